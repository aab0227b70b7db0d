// Narrowing lists and findings to one category of the item table.

import { address } from "page/address.js";
import { outline } from "page/data.js";
import { listOf } from "page/names.js";

/** A facet over these columns of items, or null where there is nothing to choose. */
export function categoryFacet(columns) {
  if (!outline.categories.length || outline.omissions.categories) return null;
  const options = outline.categories.once("kinds", kindsOf).map(({ value, title, items }) => ({
    value,
    title,
    test(table) {
      const values = columns.map((name) => table.column(name));
      return (row) => values.some((at) => listOf(at(row)).some((item) => items.has(item)));
    },
  }));
  return { name: "category", title: "Category", options: [{ value: "", title: "Every category" }, ...options] };
}

/** The rows that have an item of the chosen category, if there is one. */
export function inCategory(table, columns) {
  const test = categoryFacet(columns)?.options.find(({ value }) => value === address().get("category"))?.test;
  return test ? table.take(table.places().filter(test(table))) : table;
}

function kindsOf() {
  const columns = Map.groupBy(outline.categories.rows(), (row) => row.item_column);
  const alphabetical = new Intl.Collator(undefined, { numeric: true }).compare;
  return [...columns].flatMap(([column, rows]) =>
    [...Map.groupBy(rows, (row) => row.item_category)]
      .sort(([one], [other]) => alphabetical(one, other))
      .map(([name, own]) => ({
        value: `${column}=${name}`,
        title: columns.size > 1 ? `${column}: ${name}` : name,
        items: new Set(own.map(({ item }) => item)),
      })),
  );
}
