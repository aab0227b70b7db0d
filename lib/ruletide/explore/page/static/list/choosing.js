// Which rows of a list the address asks for, and in which order.

import { address } from "page/address.js";
import { searched } from "page/list/search.js";
import { labelColumn, listOf, readable } from "page/names.js";
import { kept } from "page/table.js";
import { termOf } from "page/terms.js";

const BY_NAME = "name";
const NO_MEASURES = ["parameter", "second_parameter"];

/** `places` are the numbers of the chosen rows in their order, and `parts` has the same for each tab. */
export function choose({ stored, table = stored, order: usual = table.places() }, spec) {
  const measures = measuresOf(table, spec);
  const others = measures.filter(({ title }) => title !== spec.usualOrder);
  const orders = [{ key: "", title: spec.usualOrder }, { key: BY_NAME, title: "Name", leastFirst: true }, ...others];
  const order = [...orders, ...measures].find(({ key }) => key === address().get("sort")) ?? orders[0];
  const isReversed = address().has("reverse");
  // An order by a stored column holds from one rating to the next.
  const owner = stored.has(order.key) || order.key === BY_NAME ? stored : table;
  const inOrder = order.key ? sorted(owner, order, isReversed, spec.items[0]) : isReversed ? usual.toReversed() : usual;
  const passed = passing(inOrder, { table, stored }, spec, measures);
  const parts = new Map(spec.tabs?.options.map((tab) => [tab, tab.test ? kept(passed, tab.test(table)) : passed]));
  return {
    table,
    measures,
    orders,
    order,
    isReversed,
    parts,
    places: spec.tabs ? parts.get(optionOf(spec.tabs)) : passed,
  };
}

/** Every column of numbers, those on show first. */
export function measuresOf(table, spec) {
  const keys = [...new Set([...spec.shown, ...table.names])].filter(
    (key) => !NO_MEASURES.includes(key) && table.measures(key),
  );
  return keys.map((key) => termOf(key, spec.terms));
}

/** A test for a tab or a facet. */
export const whose = (column, passes) => (table) => {
  const at = table.column(column);
  return (row) => passes(at(row));
};

export const equal = (column, value) => whose(column, (each) => each === value);

/** The least and the most that are asked of a measure; NaN where there is no limit. */
export const limitsOf = (key) => ["min", "max"].map((end) => parseFloat(address().get(`${end}.${key}`)));

export const isLimited = ({ key }) => limitsOf(key).some((limit) => !Number.isNaN(limit));

/** A facet is {name, options: [{value, title, test}]}, and its first option is the usual one. */
export const optionOf = ({ name, options }) => options.find(({ value }) => value === address().get(name)) ?? options[0];

/** The numbers of the rows that pass the search, the limits and the facets, in this order. */
function passing(order, { table, stored }, spec, measures) {
  const tests = [
    ...searched(stored, spec.items, address().get("search") ?? "").map((mask) => (row) => mask[row]),
    ...measures.filter(isLimited).map(({ key }) => within(table.numbers(key), ...limitsOf(key))),
    ...spec.facets.map((facet) => optionOf(facet).test?.(table)).filter(Boolean),
  ];
  return tests.reduce(kept, order);
}

/** The best first, unless reversed. Ties keep their order, and rows without the measure come last either way. */
function sorted(table, { key, leastFirst }, isReversed, nameColumn) {
  const sign = Boolean(leastFirst) === isReversed ? -1 : 1;
  return table.once(`sorted ${key} ${sign}`, () => {
    const values = key === BY_NAME ? alphabetical(table, nameColumn) : table.numbers(key);
    const known = kept(table.places(), (row) => !Number.isNaN(values[row]));
    const order = new Uint32Array(table.length);
    order.set(Array.from(known).sort((a, b) => sign * (values[a] - values[b]) || a - b));
    order.set(
      kept(table.places(), (row) => Number.isNaN(values[row])),
      known.length,
    );
    return order;
  });
}

const within = (values, least, most) => (row) =>
  !(Number.isNaN(values[row]) || values[row] < least || values[row] > most);

function alphabetical(table, column) {
  const [items, labels] = [column, labelColumn(column, (name) => table.has(name))].map((name) => table.column(name));
  const names = Array.from(table.places(), (row) => readable(listOf(items(row))[0] ?? "", listOf(labels(row))[0]));
  const inOrder = [...new Set(names)].sort(new Intl.Collator(undefined, { numeric: true }).compare);
  const places = new Map(inOrder.map((name, place) => [name, place]));
  return names.map((name) => places.get(name));
}
