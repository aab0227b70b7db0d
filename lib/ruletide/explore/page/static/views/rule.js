// One rule: what it says, seen against expected, its history, example records, and the rules near it.

import { address } from "page/address.js";
import { asRow, rateRule } from "page/cursor.js";
import { histories, isCut, outline, recordsIn, table, tableIfAny } from "page/data.js";
import { card, fill, h, heading, joined } from "page/dom.js";
import { amount, inWords, percent, whole } from "page/format.js";
import { ruleKey, SIDES } from "page/keys.js";
import { grid } from "page/list/grid.js";
import { measuresOf } from "page/list/choosing.js";
import { columnsOf } from "page/list/list.js";
import { itemLinks, joiner, labelsOf, pairAsRule } from "page/names.js";
import { ruleHistory, seenAgainstExpected } from "page/pictures/index.js";
import { allRatings, canRate, ratingButtons, reasonsFor, verdictOf } from "page/ratings.js";
import { within } from "page/scope.js";
import { Table } from "page/table.js";
import { term } from "page/terms.js";
import { causeOf, movement } from "page/views/changes.js";
import { usesOf } from "page/views/item.js";
import { backLink, entries, figures, pictured } from "page/views/parts.js";
import { badges, RULES } from "page/views/rules.js";

const RELATED = 8;
const IN_THE_SENTENCE = ["antecedent_count", "consequent_count", "item_count", "other_count", "records"];

export async function ruleView(scope) {
  const asked = Object.fromEntries(SIDES.map((side) => [side, address().getAll(side)]));
  if (SIDES.some((side) => !asked[side].length)) throw new Error("This address names no rule.");
  const [rules, links, contrasts, [history]] = await Promise.all([
    table("rules", scope),
    tableIfAny("links", scope),
    tableIfAny("contrasts", scope),
    histories([asked], scope),
  ]);
  const [place] = placesOf(asked, rules);
  const link = linkOf(asked, links);
  const changes = contrasts.take(placesOf(asked, contrasts)).rows();
  const listed = place === undefined ? null : rules.row(place);
  const rule =
    listed ??
    (await unlisted(asked, link ?? changes[0] ?? history?.find(({ period }) => period === scope.period), scope));
  if (canRate()) await allRatings();
  // An address can name any two items, and those are no rule of this result.
  const isRateable = canRate() && (rule.count != null || Boolean(history) || verdictOf(rule) !== null);
  const related = rules.take(relatedPlaces(asked, rules, place));

  const [verdict, relatedRows] = [h("div.judging.screen-only"), h("div.rows")];
  const title = joined(
    SIDES.map((side) => joined(itemLinks(rule, side), joiner("+"))),
    joiner("→"),
  );
  const pictures = [
    rule.consequent_count != null && (await pictured(seenAgainstExpected, rule)),
    link?.examples.length > 0 && examplesCard(link),
  ].filter(Boolean);
  const subject = h(
    "div.stack",
    heading(title, sentence(rule, scope), !listed && ` ${absence(link, await isCut("rules", scope))}`),
    isRateable && verdict,
    rule.count != null && measuresCard(rule),
    pictures.length > 0 && h("div.columns", pictures),
    !link?.examples.length &&
      h("p.note", "Example records are kept only for the links that “ruletide discover” finds."),
    changes.length > 0 && changesCard(changes),
    history && history.length > 1 && (await pictured(ruleHistory, history, scope)),
  );

  async function refresh() {
    const [reason] = canRate() && listed ? await reasonsFor([place], scope) : [];
    fill(verdict, ratingButtons(rule, rateRule), h("p", verdictWords(rule, reason)));
    fill(
      relatedRows,
      related.length
        ? grid(RULES, columnsOf(rules, RULES), related.rows(), scope)
        : h("p.empty", "No other rule shares its items."),
    );
  }
  const near = h("section.card.list.related", h("h2", "Related rules"), relatedRows);
  return { content: [backLink("rules"), asRow(subject, "subject", isRateable ? rule : null), near], refresh };
}

function placesOf(asked, rows) {
  const [antecedent, consequent] = SIDES.map((side) => rows.column(side));
  return rows
    .places()
    .filter(
      (row) =>
        antecedent(row).includes(asked.antecedent[0]) &&
        ruleKey({ antecedent: antecedent(row), consequent: consequent(row) }) === ruleKey(asked),
    );
}

/** The link between the rule's two items, turned to run the rule's way. */
function linkOf({ antecedent, consequent }, links) {
  const items = [...antecedent, ...consequent];
  if (items.length > 2) return null;
  const [link] = links
    .where("item", (item) => items.includes(item))
    .where("other", (item) => items.includes(item))
    .rows(1);
  if (!link) return null;
  const turned =
    link.item === antecedent[0] ? link : { ...link, item_count: link.other_count, other_count: link.item_count };
  return pairAsRule(turned);
}

/** A rule that this scope does not list, with whatever counts another table has of it. */
async function unlisted(asked, counts, scope) {
  const { count, antecedent_count, consequent_count, expected, value, value_beyond_chance } = counts ?? {};
  const rule = {
    ...asked,
    count,
    antecedent_count,
    consequent_count,
    expected,
    value,
    value_beyond_chance,
    records: recordsIn(scope),
  };
  for (const side of SIDES) {
    rule[`${side}_label`] = await Promise.all(
      asked[side].map(async (item) => (await usesOf(item, { group: {} }))[0]?.label),
    );
  }
  return antecedent_count ? { ...rule, confidence: count / antecedent_count, support: count / rule.records } : rule;
}

/** The other rules that have the largest share of their items in common with this one. */
function relatedPlaces(asked, rules, own) {
  const items = new Set(SIDES.flatMap((side) => asked[side]));
  const [antecedent, consequent] = SIDES.map((side) => rules.column(side));
  const likeness = Float32Array.from(rules.places(), (row) => {
    const others = [...antecedent(row), ...consequent(row)];
    return row === own ? 0 : others.filter((item) => items.has(item)).length / Math.sqrt(others.length);
  });
  return rules
    .places()
    .filter((row) => likeness[row])
    .sort((a, b) => likeness[b] - likeness[a] || a - b)
    .slice(0, RELATED);
}

function sentence(rule, scope) {
  const { count, antecedent_count, expected } = rule;
  const [left, right] = SIDES.map((side) => inWords(labelsOf(rule, side)));
  if (count == null) return `There are no counts of this rule${within(scope)}.`;
  if (!antecedent_count) return `No record holds ${left}${within(scope)}.`;
  return [
    `Of the ${whole(antecedent_count)} `,
    term("record", antecedent_count === 1 ? "record" : "records"),
    ` with ${left}${within(scope)}, `,
    h("strong", `${whole(count)} (${percent(count / antecedent_count)})`),
    ` also hold${count === 1 ? "s" : ""} ${right}.`,
    expected != null && ` Chance would give ${amount(expected)}.`,
  ];
}

function absence(link, isLeftOut) {
  if (isLeftOut) return "It is not among the rules that this file holds here.";
  return link ? "The pair is a link, though not among the listed rules." : "It is not among the rules listed here.";
}

function measuresCard(rule) {
  const measures = measuresOf(Table.of([rule]), RULES).filter(({ key }) => !IN_THE_SENTENCE.includes(key));
  const trend = badges(rule).length > 0 && [
    term("trend", "Trend"),
    badges(rule),
    ["rising", "falling"].includes(rule.support_trend) && `support ${rule.support_trend}`,
  ];
  return h(
    "section.card",
    figures([
      ...measures.map(({ key, title, meaning, format }) => [
        term(null, title, meaning),
        format(rule[key]),
        key === "score" && rule.ranking,
      ]),
      trend,
    ]),
  );
}

function examplesCard({ examples }) {
  const chips = examples.map((id) => h("span.example", `${outline.recordNoun} ${id}`));
  return card(
    "Example records",
    "The shortest records that hold both items. Look them up in the input.",
    h("span.chips", chips),
  );
}

function changesCard(changes) {
  const entry = (row) => [movement(row), row.explained_by && `There is a simpler cause: ${causeOf(row)}.`];
  return card("What changed", null, entries(changes.map(entry)));
}

function verdictWords(rule, reason) {
  if (verdictOf(rule) !== null) return `You rated this rule ${verdictOf(rule) ? "" : "not "}relevant.`;
  return ["Is this rule relevant?", reason?.text && h("span.note", `${reason.text}: ${reason.example}`)];
}
