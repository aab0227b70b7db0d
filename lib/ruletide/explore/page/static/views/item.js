// One item: what goes with it, what stands in for it, its bundle and its history.

import { address, hrefOf, ruleHref } from "page/address.js";
import { has, outline, periodsOf, recordsIn, table, tableIfAny } from "page/data.js";
import { card, h, heading } from "page/dom.js";
import { amount, percent, plural, whole } from "page/format.js";
import { SIDES } from "page/keys.js";
import { itemLinks, labelsOf, listOf, pairAsRule, readable, ruleLink } from "page/names.js";
import { itemHistory } from "page/pictures/index.js";
import { within } from "page/scope.js";
import { term } from "page/terms.js";
import { bundleEvidence, bundlesIn, members } from "page/views/bundles.js";
import { ITEMSETS } from "page/views/items.js";
import { backLink, cutAmong, cutNotice, entries, evidence, pictured, shareOf } from "page/views/parts.js";

const TOLD = 8;
const DRAWN_ON = ["links", "substitutes", "bundles", "companions", "rules", "itemsets"];

/** The rows that hold the item in one of these columns. */
function holding(rows, columns, item) {
  const values = columns.map((name) => rows.column(name));
  return rows.take(rows.places().filter((row) => values.some((at) => listOf(at(row)).includes(item))));
}

/** An item's row in each period of the scope's group. */
export const usesOf = async (item, scope) => (await table("items", { group: scope.group, item })).rows();

export async function itemView(scope) {
  const id = address().get("item") ?? "";
  const [uses, rules, cut] = await Promise.all([
    usesOf(id, scope),
    tableIfAny("rules", scope),
    cutAmong(DRAWN_ON, scope),
  ]);
  const [from, to] = SIDES.map((side) => holding(rules, [side], id));
  const use = uses.find(({ period }) => period === scope.period);
  const label = readable(id, (use ?? uses[0])?.label ?? labelIn(id, from, to));
  const item = { id, search: label === id ? id : `${id} ${label}` };

  const findings = has("links") && (await findingCards(item, scope));
  const cards = [
    has("itemsets") && (await itemsetsCard(item, scope)),
    rulesCard(findings ? "Rules from it" : "What goes with it", from, item),
    rulesCard("What leads to it", to, item),
  ].filter(Boolean);
  const listed = cards.length ? h("div.columns", cards) : h("p.notice", `No listed rule holds it${within(scope)}.`);
  const history =
    outline.periods.length > 1 && uses.length > 0 && (await pictured(itemHistory, pointsOf(uses, scope), scope));
  const top = [backLink("items"), heading(label, label !== id && `Item ${id}. `, presence(use, scope)), cutNotice(cut)];
  return { content: [top, findings ? [h("div.columns", findings), history, listed] : [listed, history]] };
}

async function findingCards({ id, search }, scope) {
  const [links, substitutes, bundles, companions] = await Promise.all([
    table("links", scope),
    tableIfAny("substitutes", scope),
    bundlesIn(scope),
    tableIfAny("companions", { ...scope, item: id }),
  ]);
  const [linked, standIns] = [links, substitutes].map((rows) => holding(rows, ["item", "other"], id));
  const [bundle] = holding(bundles, ["items"], id).rows(1);
  const partner = (row) => itemLinks(row, row.item === id ? "other" : "item");
  const pair = (row) => h("a.aside.screen-only", { href: ruleHref(pairAsRule(row)) }, "the pair");

  const goesWith = card(
    "What goes with it",
    ["Its ", term("link", "links"), ", the most surprising first."],
    best(
      linked,
      (row) => [[partner(row), " ", pair(row)], evidence(row)],
      "No item is with it more than chance explains.",
    ),
    linked.length > TOLD && searchLink("links", search),
  );
  const standsIn = card(
    "What stands in for it",
    ["Its ", term("substitute", "substitutes"), "."],
    best(standIns, (row) => [partner(row), evidence(row)], "None stands out from chance."),
  );
  const home = bundle
    ? card("Its bundle", bundleEvidence(bundle), members(bundle))
    : card("Its bundle", "It is in none.");
  const offers =
    companions.length > 0 &&
    card(
      "What to offer with it",
      "Its “bought together” list, the best offer first.",
      h(
        "span.chips",
        companions.rows(TOLD).map((row) => itemLinks(row, "other")),
      ),
    );
  const [left, right] = linked.length > TOLD / 2 ? [null, offers] : [offers, null];
  return [h("div.stack", goesWith, left), h("div.stack", standsIn, home, right)];
}

async function itemsetsCard({ id }, scope) {
  const sets = holding(await table("itemsets", scope), ["items"], id).where("items", (items) => items.length > 1);
  return card(
    "What goes with it",
    ["The commonest ", term("itemset", "itemsets"), " that hold it."],
    best(
      sets,
      (row) => [ITEMSETS.name(row), plural(row.count, "record")],
      "No listed itemset holds it with another item.",
    ),
  );
}

function rulesCard(title, listed, { search }) {
  const [counts, expected] = ["count", "expected"].map((name) => listed.numbers(name));
  const rules = listed.take(listed.places().filter((row) => !(counts[row] <= expected[row])));
  const chance = (row) => row.expected != null && `, where chance gives ${amount(row.expected)}`;
  const entry = (row) => [ruleLink(row), [shareOf(row.count, row.antecedent_count), chance(row)]];
  const note = "Of the records with the left side, the share that also hold the right.";
  const none = "Chance alone explains each of these rules.";
  return listed.length > 0 && card(title, note, best(rules, entry, none), searchLink("rules", search));
}

const searchLink = (page, search) =>
  h("a.more.screen-only", { href: hrefOf({ page, view: "all", category: null, search }) }, `Search the ${page} for it`);

const best = (rows, entry, none) => (rows.length ? entries(rows.rows(TOLD).map(entry)) : h("p.muted", none));

function labelIn(item, ...sides) {
  const labels = sides.flatMap((rules, place) =>
    rules.rows(1).map((row) => labelsOf(row, SIDES[place])[row[SIDES[place]].indexOf(item)]),
  );
  return labels[0];
}

function presence(use, scope) {
  if (!use)
    return outline.omissions.items
      ? `This file has no count of it${within(scope)}.`
      : `No record holds it${within(scope)}.`;
  if (use.count === null) return "";
  const records = recordsIn(scope);
  return [
    `It is in ${whole(use.count)} of the ${whole(records)} `,
    term("record", "records"),
    `${within(scope)} (${percent(use.count / records)}).`,
  ];
}

/** A period without a row had none of the item, unless the mailed file left rows out. */
function pointsOf(uses, scope) {
  const counts = new Map(uses.map(({ period, count }) => [period, count]));
  return periodsOf(scope.group).map((cell) => ({
    ...cell,
    count: counts.get(cell.period) ?? (outline.omissions.items ? null : 0),
  }));
}
