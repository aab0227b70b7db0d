// Rules as single strings, and the rows that a scope selects. A scope is {period, group: {column: value}, estimator}.

export const SIDES = ["antecedent", "consequent"];

export const ruleKey = (rule, by = []) =>
  JSON.stringify([...SIDES.map((side) => rule[side].toSorted()), ...by.map((column) => rule[column])]);

/** For each row number, the key of its items in these columns, within its group. */
export function keyAt(table, columns, by = []) {
  const values = [...columns, ...by].map((name) => table.column(name));
  return (row) => JSON.stringify(values.map((at) => at(row)));
}

/** A scope as the columns that it fixes. */
export function fixedBy({ period, group, estimator, item }) {
  return Object.entries({ ...group, period, ranking: estimator, item }).filter(([, value]) => value != null);
}

export const inScope = (table, scope) =>
  fixedBy(scope).reduce(
    (rows, [name, value]) => (rows.has(name) ? rows.where(name, (each) => each === value) : rows),
    table,
  );
