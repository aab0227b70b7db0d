// Links and rules of two items as plain pairs, and those pairs by the categories of their items.
import { labelsOf } from "page/names.js";

const pairKey = (one, other) => JSON.stringify([one, other].sort());

/** The items of a link or a rule, left side first, with their labels. */
export function itemsOf(row) {
  const columns = "antecedent" in row ? ["antecedent", "consequent"] : ["item", "other"];
  return { items: columns.flatMap((name) => row[name]), labels: columns.flatMap((name) => labelsOf(row, name)), row };
}

/** In the order of the rows. A rule and its reverse are one pair, and a longer rule is none. */
export function pairsOf(rows) {
  const pairs = rows.map(itemsOf).filter(({ items }) => items.length === 2);
  return [...Map.groupBy(pairs, ({ items }) => pairKey(...items)).values()].map(([best]) => best);
}

/** `names` are the categories with the most pairs, `between` gives the pairs of two, and `typicalOf` an item of one. */
export function crossed(pairs, categoryOf, most) {
  const categoriesOf = ({ items }) => items.map((item) => categoryOf.get(item));
  const placed = pairs.filter((pair) => !categoriesOf(pair).includes(undefined));
  const cells = Map.groupBy(placed, (pair) => pairKey(...categoriesOf(pair)));
  const between = (one, other) => cells.get(pairKey(one, other)) ?? [];
  const uses = Map.groupBy(placed.flatMap((pair) => [...new Set(categoriesOf(pair))]), (name) => name);
  const total = (name) => uses.get(name).length;
  const left = [...uses.keys()].sort((one, other) => total(other) - total(one)).slice(0, most);

  // Each follows the one that has the largest share of its pairs, so that blocks show.
  const names = left.splice(0, 1);
  while (left.length) {
    const shares = left.map((name) => between(names.at(-1), name).length / total(name));
    names.push(...left.splice(shares.indexOf(Math.max(...shares)), 1));
  }
  const commonestFirst = placed.toSorted((one, other) => other.row.count - one.row.count);
  const typicalOf = (name) => {
    const own = commonestFirst.find((pair) => categoriesOf(pair).includes(name));
    return own.labels[categoriesOf(own).indexOf(name)];
  };
  const leftOut = { namesLeftOut: uses.size - names.length, pairsLeftOut: pairs.length - placed.length };
  return { names, between, typicalOf, ...leftOut };
}
