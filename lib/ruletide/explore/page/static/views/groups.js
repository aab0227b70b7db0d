// Every group of a period at a glance: its size and its best rules.

import { hrefOf, placeOf } from "page/address.js";
import { has, outline, table } from "page/data.js";
import { h } from "page/dom.js";
import { capitalized, periodName, plural, whole } from "page/format.js";
import { inScope, keyAt } from "page/keys.js";
import { groupName } from "page/names.js";
import { Table } from "page/table.js";
import { ITEMSETS } from "page/views/items.js";
import { listView, shareOf } from "page/views/parts.js";
import { RULES } from "page/views/rules.js";

const TOLD = 3;

export async function groupsView({ period, estimator }) {
  const { noun, name } = has("rules") ? RULES : ITEMSETS;
  const scope = { period, estimator, group: {} };
  const [listed, sizes] = await Promise.all([table(noun, { ...scope, depth: TOLD }), table(`${noun}-sizes`)]);
  const [cells, counted] = [inScope(outline.cells, scope), inScope(sizes, scope)];
  const [best, totals] = [leading(listed), leading(counted)];
  const groupKey = keyAt(cells, outline.by);
  const rows = cells
    .rows()
    .map((cell, place) => ({
      group: groupName(cell),
      records: cell.records,
      items: cell.items,
      listed: totals.get(groupKey(place))?.[0].count_all ?? 0,
    }));
  const about = new Map(
    rows.map(({ group }, place) => [group, { cell: cells.row(place), best: best.get(groupKey(place)) ?? [] }]),
  );
  const figure = (row) => (has("rules") ? shareOf(row.count, row.antecedent_count) : plural(row.count, "record"));

  const spec = {
    noun: "groups",
    subject: `Group, with its best ${noun}`,
    items: ["group"],
    hasCategories: false,
    searchTitle: "Search groups",
    usualOrder: "Records",
    name: ({ group }) => [
      h("a.name", { href: hrefOf({ page: noun, ...placeOf(about.get(group).cell) }) }, h("strong", group)),
      h(
        "ol.best",
        about.get(group).best.map((row) => h("li", name(row), " ", h("span.muted", figure(row)))),
      ),
    ],
    shown: ["records", "items", "listed"],
    terms: {
      records: { meaning: "How many records the group has in the period." },
      items: { format: whole, meaning: "How many different items those records hold." },
      listed: { title: capitalized(noun), format: whole, meaning: `How many ${noun} the run listed for the group.` },
    },
  };
  const lede = [
    plural(rows.length, "group"),
    outline.periods.length > 1 && ` with records in ${periodName(period)}`,
    ". Open one for its whole list.",
  ];
  return listView("Groups", lede, Table.of(rows.sort((a, b) => b.records - a.records)), spec, scope);
}

/** The first rows of each group. */
function leading(rows) {
  const [groupKey, found] = [keyAt(rows, outline.by), new Map()];
  for (const place of rows.places()) {
    const kept = found.get(groupKey(place)) ?? [];
    if (kept.length < TOLD) found.set(groupKey(place), [...kept, rows.row(place)]);
  }
  return found;
}
