// The lists of links and of substitutes.

import { table } from "page/data.js";
import { joined } from "page/dom.js";
import { itemLinks, joiner, pairAsRule, ruleLink } from "page/names.js";
import { within } from "page/scope.js";
import { term } from "page/terms.js";
import { listView } from "page/views/parts.js";

export const PAIR = ["item", "other"];

export const LINKS = {
  noun: "links",
  subject: "Link",
  items: PAIR,
  name: (row) => ruleLink(pairAsRule(row), "+"),
  shown: ["rank", "count", "expected", "score", "value", "value_beyond_chance"],
  terms: {
    score: { title: "Surprise", meaning: "The records with both, over those expected plus 2. It sets the rank." },
  },
};

export const substituteName = (row) =>
  joined(
    PAIR.flatMap((column) => itemLinks(row, column)),
    joiner("↔"),
  );

export async function linksView(scope) {
  const lede = [
    "Pairs of items that are in the same ",
    term("record", "record"),
    " far more often than chance explains.",
  ];
  const spec = {
    ...LINKS,
    source: "links",
    none: `No two items are together more than chance explains${within(scope)}.`,
  };
  return listView("Links", lede, await table("links", scope), spec, scope);
}

export async function substitutesView(scope) {
  const lede = [
    "Pairs of items that keep the same company, yet are seldom in the same ",
    term("record", "record"),
    ": one stands in for the other.",
  ];
  const spec = {
    noun: "substitutes",
    subject: "Pair",
    source: "substitutes",
    items: PAIR,
    name: substituteName,
    shown: ["rank", "count", "expected", "similarity"],
    none: `No substitutes stand out from chance${within(scope)}. It takes many records to show one.`,
  };
  return listView("Substitutes", lede, await table("substitutes", scope), spec, scope);
}
