// How often a rule's items were seen together, beside how often chance would bring them together.
import { card, h } from "page/dom.js";
import { amount, whole } from "page/format.js";
import { term } from "page/terms.js";

export function seenAgainstExpected(rule) {
  const knowsLengths = Number.isFinite(rule.expected);
  const expected = knowsLengths ? rule.expected : (rule.antecedent_count * rule.consequent_count) / rule.records;
  if (!Number.isFinite(expected)) return null;
  const longest = Math.max(rule.count, expected);
  const bar = (kind, name, value, figure) => [
    h("dt", name),
    h("dd", h(`span.bar.${kind}`, { style: `--share: ${value / longest}` }), h("b", figure)),
  ];
  const chance = knowsLengths
    ? "Chance allows for how common the items are, and for long records."
    : "Chance here allows only for how common the items are, not for long records.";
  return card(
    "Seen against expected",
    `${comparison(rule.count, expected)} ${chance}`,
    h(
      "dl.bars",
      bar("seen", "Seen", rule.count, whole(rule.count)),
      bar("expected", term("expected", "Expected"), expected, amount(expected)),
    ),
  );
}

function comparison(count, expected) {
  if (count === 1) return "One record holds them all, which is too few to tell from chance.";
  if (expected < 0.1) return `${whole(count)} records hold them all, where chance would give hardly any.`;
  const times = count / expected;
  if (times >= 1.1) return `They are together ${amount(times)} times as often as chance would make them.`;
  return `They are together ${times > 0.9 ? "about as often as" : "less often than"} chance would make them.`;
}
