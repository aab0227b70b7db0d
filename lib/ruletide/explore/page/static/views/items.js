// The lists of items, of itemsets and of recommendations.

import { outline, table } from "page/data.js";
import { h, joined } from "page/dom.js";
import { whole } from "page/format.js";
import { keyAt } from "page/keys.js";
import { itemLinks, joiner, labelsOf } from "page/names.js";
import { within } from "page/scope.js";
import { term } from "page/terms.js";
import { listView } from "page/views/parts.js";

export const ITEMSETS = {
  noun: "itemsets",
  subject: "Itemset",
  items: ["items"],
  name: (row) => joined(itemLinks(row, "items"), joiner("+")),
  shown: ["rank", "members", "count", "support"],
  terms: {
    members: { title: "Items", format: whole, meaning: "How many items the set has." },
    count: { title: "Records" },
  },
};

export async function itemsetsView(scope) {
  const stored = await table("itemsets", scope);
  const rows = stored.with({ members: (row) => stored.column("items")(row).length });
  const lede = ["Sets of items that are all in the same ", term("record", "record"), ", the commonest first."];
  return listView(
    "Itemsets",
    lede,
    rows,
    { ...ITEMSETS, source: "itemsets", none: `This run listed no itemsets${within(scope)}.` },
    scope,
  );
}

export async function itemsView(scope) {
  const stored = await table("items", scope);
  const [itemsCell, cell] = [stored, outline.cells].map((rows) => keyAt(rows, ["period"], outline.by));
  const records = new Map(outline.cells.rows().map(({ records }, place) => [cell(place), records]));
  const rows = stored.with({ support: (row) => stored.numbers("count")[row] / records.get(itemsCell(row)) || null });
  const spec = {
    noun: "items",
    subject: "Item",
    source: "items",
    items: ["item"],
    usualOrder: "Records",
    name: (row) => itemLinks(row, "item"),
    remarks: (row) => [labelsOf(row, "item")[0] !== row.item && row.item],
    shown: ["count", "support"],
    terms: {
      count: { title: "Records", meaning: "How many records hold the item." },
      support: { title: "Share", meaning: "The share of all records that hold the item." },
    },
  };
  return listView("Items", ["Open an item to see what goes with it, and how it fares over time."], rows, spec, scope);
}

export async function recommendationsView(scope) {
  const rows = await table("recommendations", scope);
  const ids = outline.keys.filter((name) => rows.has(name) && !outline.by.includes(name));
  const spec = {
    noun: "recommendations",
    subject: "Recommendation",
    source: "recommendations",
    items: ["item", "antecedent", ...ids],
    searchTitle: "Search items and records",
    usualOrder: "Record",
    name: (row) => [
      h("span.muted", ids.map((name) => `${name} ${row[name]}`).join(", "), ids.length > 0 && ": "),
      h("strong", labelsOf(row, "item")),
    ],
    remarks: (row) => [
      row.antecedent.length ? `because it holds ${labelsOf(row, "antecedent").join(" + ")}` : row.offered_as,
    ],
    shown: ["rank", "score"],
    terms: { rank: { meaning: "The place in that record’s list, where 1 is the best offer." } },
  };
  return listView(
    "Recommendations",
    ["What to offer each ", term("record", "record"), " next, and why."],
    rows,
    spec,
    scope,
  );
}
