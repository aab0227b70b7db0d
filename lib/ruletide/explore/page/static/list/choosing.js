// Which rows of a list the address asks for, and in which order.

import { address } from "page/address.js";
import { searched } from "page/list/search.js";
import { labelColumn, listOf, readable } from "page/names.js";

export const BY_NAME = "name";

/** The least and the most that are asked of a measure; NaN where there is no limit. */
export const limitsOf = (key) => ["min", "max"].map((end) => parseFloat(address().get(`${end}.${key}`)));

export const isLimited = ({ key }) => limitsOf(key).some((limit) => !Number.isNaN(limit));

/** A facet is {name, options: [{value, title, test(table) → (row → boolean)}]}. Its first option is the usual one. */
export const optionOf = ({ name, options }) => options.find(({ value }) => value === address().get(name)) ?? options[0];

/** The numbers of the rows that pass the search, the limits and the facets, in this order. */
export function passing(order, { table, stored }, spec, measures) {
  const tests = [
    ...searched(stored, spec.items, address().get("search") ?? "").map((mask) => (row) => mask[row]),
    ...measures.filter(isLimited).map(({ key }) => within(table.numbers(key), ...limitsOf(key))),
    ...spec.facets.map((facet) => optionOf(facet).test?.(table)).filter(Boolean),
  ];
  return tests.reduce((rows, test) => rows.filter(test), order);
}

/** The best first, unless reversed. Ties keep their order, and rows without the measure come last either way. */
export function sorted(table, { key, leastFirst }, isReversed, nameColumn) {
  const sign = Boolean(leastFirst) === isReversed ? -1 : 1;
  return table.once(`sorted ${key} ${sign}`, () => {
    const values = key === BY_NAME ? alphabetical(table, nameColumn) : table.numbers(key);
    const known = table.places().filter((row) => !Number.isNaN(values[row]));
    const order = new Uint32Array(table.length);
    order.set(Array.from(known).sort((a, b) => sign * (values[a] - values[b]) || a - b));
    order.set(table.places().filter((row) => Number.isNaN(values[row])), known.length);
    return order;
  });
}

const within = (values, least, most) => (row) => !(Number.isNaN(values[row]) || values[row] < least || values[row] > most);

function alphabetical(table, column) {
  const [items, labels] = [column, labelColumn(column, (name) => table.has(name))].map((name) => table.column(name));
  const names = Array.from(table.places(), (row) => readable(listOf(items(row))[0] ?? "", listOf(labels(row))[0]));
  const inOrder = [...new Set(names)].sort(new Intl.Collator(undefined, { numeric: true }).compare);
  const places = new Map(inOrder.map((name, place) => [name, place]));
  return names.map((name) => places.get(name));
}
