// Two periods, groups or estimators side by side.

import { address, change } from "page/address.js";
import { has, histories, isCut, outline, recordsIn, table } from "page/data.js";
import { fill, h, heading, select } from "page/dom.js";
import { BLANK, capitalized, outOf, percent, plural, whole } from "page/format.js";
import { inScope, keyAt } from "page/keys.js";
import { equal, whose } from "page/list/choosing.js";
import { list } from "page/list/list.js";
import { chosenScope, scopeControls, scopeName } from "page/scope.js";
import { Table } from "page/table.js";
import { termOf } from "page/terms.js";
import { changeBadge } from "page/views/changes.js";
import { ITEMSETS } from "page/views/items.js";
import { LINKS } from "page/views/pairs.js";
import { RULES } from "page/views/rules.js";

const VERSUS = "versus.";
const ABSENT = -1;
const COMPARED = ["rank", "count", "antecedent_count", "lift", "value"];
const count = (row, side) => plural(row[`${side}_count`], "record");

// Each kind of row is compared by one share, as the two sides differ in size.
const kinds = () =>
  [
    {
      spec: RULES,
      share: "confidence",
      under: (row, side) => outOf(row[`${side}_count`], row[`${side}_antecedent_count`]),
    },
    { spec: LINKS, share: "support", under: count },
    { spec: ITEMSETS, share: "support", under: count },
  ].filter(({ spec }) => has(spec.noun));

export async function compareView(scope) {
  const controls = scopeControls(VERSUS, "Other");
  const choice = select(
    "Compare",
    kinds().map(({ spec }) => [spec.noun, capitalized(spec.noun)]),
    (of) => change({ of, sort: null }),
  );
  const body = h("div.stack");
  let shown = {};

  async function refresh() {
    const other = chosenScope("one", VERSUS, counterpart(scope));
    const kind = kinds().find(({ spec }) => spec.noun === address().get("of")) ?? kinds()[0];
    const about = JSON.stringify([other, kind.spec.noun]);
    controls.show(other, "one");
    choice.control.value = kind.spec.noun;
    const listed = about === shown.about ? shown.listed : await comparison(kind, scope, other);
    await listed.refresh();
    if (about !== shown.about) fill(body, listed.element);
    shown = { about, listed };
  }
  const lede =
    "The period and group chosen above, beside another. A difference here may be chance" +
    (has("contrasts") ? ": Changes lists those that are not." : ", most of all where the counts are small.");
  const bar = h("div.choices.screen-only", controls.element, kinds().length > 1 && choice.element);
  return { content: [heading("Side by side", lede), bar, body], refresh };
}

/** The period before; else the largest other group; else the next period or estimator. */
function counterpart(scope) {
  const periods = inScope(outline.cells, { group: scope.group })
    .rows()
    .map(({ period }) => period);
  const before = periods[periods.indexOf(scope.period) - 1];
  if (before) return { ...scope, period: before };
  const [peer] = inScope(outline.cells, { period: scope.period })
    .rows()
    .filter((cell) => outline.by.some((column) => cell[column] !== scope.group[column]))
    .sort((a, b) => b.records - a.records);
  if (peer) return { ...scope, group: peer };
  if (periods[1]) return { ...scope, period: periods[1] };
  return { ...scope, estimator: outline.rankings.find((each) => each !== scope.estimator) };
}

async function comparison(kind, scope, other) {
  const { spec, share } = kind;
  const { sides, omission } = await equallyDeep(spec.noun, [scope, other]);
  const rows = sideBySide(sides, spec.items, share, [scope, other].map(recordsIn));
  const names = sideNames(scope, other);
  const placed = (row) => {
    const { period, group } = row.this_rank === null ? other : scope;
    return { ...row, ...group, period };
  };
  const options = [
    { value: "both", title: "In both", test: whose("change", (difference) => difference !== null) },
    { value: "this", title: `Only in ${names.this}`, test: equal("other_rank", null) },
    { value: "other", title: `Only in ${names.other}`, test: equal("this_rank", null) },
  ];
  const own = {
    noun: spec.noun,
    subject: spec.subject,
    items: spec.items,
    name: (row) => spec.name(placed(row)),
    shown: [`this_${share}`, `other_${share}`, "change", "this_rank", "other_rank"],
    terms: termsOfBoth(kind, names),
    tabs: { name: "view", options },
    omission,
    annotate: spec === RULES ? (page) => addUnlisted(page, { this: scope, other }) : undefined,
  };
  return list(rows, own, scope);
}

function termsOfBoth({ share, under }, names) {
  const meaning = `${names.this} less ${names.other}, in percentage points.`;
  const terms = {
    change: { title: "Difference", meaning, cell: (row) => (row.change === null ? BLANK : changeBadge(row.change)) },
  };
  for (const [side, name] of Object.entries(names)) {
    for (const usual of [share, ...COMPARED].map((key) => termOf(key))) {
      terms[`${side}_${usual.key}`] = { ...usual, key: `${side}_${usual.key}`, title: `${usual.title}, \n${name}` };
    }
    const unlisted = (row) =>
      row.unlisted ? `${outOf(row.unlisted.count, row.unlisted.antecedent_count)}, not listed` : "not listed";
    Object.assign(terms[`${side}_${share}`], {
      isOnShow: () => true,
      cell: (row) => percent(row[`${side}_${share}`] ?? row.unlisted?.confidence),
      under: (row) => (row[`${side}_rank`] === null ? unlisted(row) : under(row, side)),
    });
  }
  return terms;
}

/** A row for whatever either side lists, with the figures of both. */
function sideBySide(sides, items, share, records) {
  const [firstKey, secondKey] = sides.map((rows) => keyAt(rows, items));
  const unmatched = new Map(Array.from(sides[1].places(), (row) => [secondKey(row), row]));
  const pairs = Array.from(sides[0].places(), (row) => {
    const match = unmatched.get(firstKey(row)) ?? ABSENT;
    unmatched.delete(firstKey(row));
    return [row, match];
  }).concat(Array.from(unmatched.values(), (row) => [ABSENT, row]));
  const from = (side, name) => (row) =>
    pairs[row][side] === ABSENT ? null : sides[side].column(name)(pairs[row][side]);

  const columns = new Map();
  for (const name of items.flatMap((column) => [column, `${column}_label`])) {
    if (sides[0].has(name)) columns.set(name, (row) => from(0, name)(row) ?? from(1, name)(row));
  }
  const shares = ["this", "other"].map((side, place) => {
    for (const name of COMPARED) if (sides[0].has(name)) columns.set(`${side}_${name}`, from(place, name));
    const counts = from(place, "count");
    const at = sides[0].has(share) ? from(place, share) : (row) => counts(row) && counts(row) / records[place];
    columns.set(`${side}_${share}`, at);
    return at;
  });
  columns.set("change", (row) => (pairs[row].includes(ABSENT) ? null : shares[0](row) - shares[1](row)));
  return new Table(pairs.length, columns);
}

/** Where the mailed file cuts one side short, the other is cut to match, or its further rows would look unmatched. */
async function equallyDeep(noun, scopes) {
  const sides = await Promise.all(scopes.map((scope) => table(noun, scope)));
  const cut = await Promise.all(scopes.map((scope) => isCut(noun, scope)));
  const depth = Math.min(...sides.filter((_, side) => cut[side]).map(({ length }) => length));
  if (depth === Infinity) return { sides };
  const omission = `This file can compare only the best ${whole(depth)} ${noun} of each side. The rest count as not listed.`;
  return { sides: sides.map((rows) => rows.where("rank", (rank) => rank <= depth)), omission };
}

/** Only what tells the two apart. */
function sideNames(scope, other) {
  const [first, second] = [scope, other].map((each) => scopeName(each, true).split(", "));
  const own = (parts, others, otherwise) => parts.filter((part) => !others.includes(part)).join(", ") || otherwise;
  return { this: own(first, second, "this side"), other: own(second, first, "the other side") };
}

/** A rule that missed one side's list may have its counts there in its history. */
async function addUnlisted(rows, scopes) {
  for (const [side, scope] of Object.entries(scopes)) {
    const missing = rows.filter((row) => row[`${side}_rank`] === null);
    (await histories(missing, scope)).forEach((history, place) => {
      const point = history?.find(({ period }) => period === scope.period);
      if (point?.antecedent_count) missing[place].unlisted = point;
    });
  }
}
