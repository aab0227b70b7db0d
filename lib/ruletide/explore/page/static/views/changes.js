// Contrasts: what changed since the period before, and what differs between groups.

import { outline, table } from "page/data.js";
import { h } from "page/dom.js";
import { amount, outOf, percent, points, whole } from "page/format.js";
import { SIDES } from "page/keys.js";
import { equal, whose } from "page/list/choosing.js";
import { groupName, ruleLink } from "page/names.js";
import { within } from "page/scope.js";
import { term } from "page/terms.js";
import { listView, shareOf } from "page/views/parts.js";

export const [PREVIOUS, OTHERS] = ["previous period", "other groups"];
const CAUSES = {
  "not on sale": "the second item was not on sale on one side",
  "consequent's sales": "the second item’s own sales account for it",
  "record length": "the length of the records accounts for it",
};

const CHANGES = {
  noun: "changes",
  subject: "Rule",
  source: "contrasts",
  items: SIDES,
  name: (row) => ruleLink(row),
  remarks: (row) => [causeOf(row)],
  facets: [
    {
      name: "cause",
      title: "Cause",
      options: [
        { value: "", title: "No simpler cause", test: equal("explained_by", null) },
        { value: "simpler", title: "A simpler cause", test: whose("explained_by", Boolean) },
        { value: "any", title: "Any cause" },
      ],
    },
  ],
  shown: ["other_confidence", "confidence", "change", "score"],
  terms: {
    other_confidence: {
      format: percent,
      isShare: true,
      meaning: "The confidence in the period before, or in all the other groups together.",
      under: (row) => outOf(row.other_count, row.other_antecedent_count),
    },
    confidence: { under: (row) => outOf(row.count, row.antecedent_count) },
    change: { cell: (row) => changeBadge(row.change) },
    score: {
      format: amount,
      meaning:
        "How many records the change moves, less what a simpler cause or a few long records explain. It sets the rank.",
    },
    other_count: { title: "Together there", meaning: "How many records hold both items on the other side." },
    other_antecedent_count: { title: "Records with the left side there", format: whole },
  },
  noneInTab: "No change here lacks a simpler cause. Choose “Any cause” to see the others.",
};

/** Those that nothing simpler explains. */
export async function contrastsIn(scope, against) {
  const rows = await table("contrasts", scope);
  return rows.where("against", (each) => each === against).where("explained_by", (cause) => cause === null);
}

export const causeOf = (row) => CAUSES[row.explained_by] ?? row.explained_by;

export const changeBadge = (change) =>
  h(`span.badge${change ? (change > 0 ? ".rising" : ".falling") : ""}`, points(change));

export function movement(row) {
  const [here, there] = [
    shareOf(row.count, row.antecedent_count),
    shareOf(row.other_count, row.other_antecedent_count),
  ];
  if (row.against === OTHERS) return `${here} in ${groupName(row)}, against ${there} elsewhere`;
  return `${row.change > 0 ? "Up" : "Down"} to ${here}, from ${there} in ${row.other_period}`;
}

export async function changesView(scope) {
  const stored = await table("contrasts", scope);
  const ratio = (over, under) => (row) => stored.numbers(over)[row] / stored.numbers(under)[row];
  const rows = stored.with({
    confidence: ratio("count", "antecedent_count"),
    other_confidence: ratio("other_count", "other_antecedent_count"),
  });
  const sides = [
    outline.periods.length > 1 && {
      value: "period",
      title: "Since the period before",
      test: equal("against", PREVIOUS),
    },
    outline.by.length > 0 && { value: "groups", title: "Against the other groups", test: equal("against", OTHERS) },
  ].filter(Boolean);
  const there = !outline.by.length ? "Before" : outline.periods.length > 1 ? "Before or elsewhere" : "Elsewhere";
  const spec = {
    ...CHANGES,
    terms: { ...CHANGES.terms, other_confidence: { ...CHANGES.terms.other_confidence, title: there } },
    tabs: sides.length ? { name: "view", options: sides } : undefined,
    none: `No change stands out from chance${within(scope)}. The first period and partial ones are not compared.`,
  };
  const simpler =
    "The second item was not on sale, or sold more or less everywhere, or records grew longer or shorter.";
  const lede = [
    "Rules whose ",
    term("confidence", "confidence"),
    " moved by more than chance. Those with a ",
    term(null, "simpler cause", simpler),
    " are set apart.",
  ];
  return listView("Changes", lede, rows, spec, scope);
}
