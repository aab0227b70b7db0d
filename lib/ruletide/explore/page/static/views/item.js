// One item: what goes with it, what stands in for it, its bundle and its history.

import { address, hrefOf, ruleHref } from "page/address.js";
import { catalog, has, periodsOf, recordsIn, table, tableIfAny } from "page/data.js";
import { card, h, heading } from "page/dom.js";
import { percent, plural, whole } from "page/format.js";
import { SIDES } from "page/keys.js";
import { itemLinks, labelsOf, listOf, pairAsRule, readable, ruleLink } from "page/names.js";
import { itemHistory } from "page/pictures/index.js";
import { term } from "page/terms.js";
import { bundleEvidence, bundlesIn, members } from "page/views/bundles.js";
import { ITEMSETS } from "page/views/items.js";
import { backLink, cutAmong, cutNotice, entries, evidence, moreLink, pictured, shareOf, within } from "page/views/parts.js";

const TOLD = 8;

/** The rows that hold the item in one of these columns. */
function holding(rows, columns, item) {
  const values = columns.map((name) => rows.column(name));
  return rows.take(rows.places().filter((row) => values.some((at) => listOf(at(row)).includes(item))));
}

/** An item's row in each period of the scope's group. */
export const usesOf = async (item, scope) => (await table("items", { group: scope.group, item })).rows();

export async function itemView(scope) {
  const item = address().get("item") ?? "";
  const [uses, bundles, companions, links, substitutes, rules, itemsets] = await Promise.all([
    usesOf(item, scope), bundlesIn(scope), tableIfAny("companions", { ...scope, item }),
    ...["links", "substitutes", "rules", "itemsets"].map((name) => tableIfAny(name, scope)),
  ]);
  const [linked, standIns] = [links, substitutes].map((rows) => holding(rows, ["item", "other"], item));
  const [from, to] = SIDES.map((side) => holding(rules, [side], item));
  const use = uses.find(({ period }) => period === scope.period);
  const label = readable(item, (use ?? uses[0])?.label ?? labelIn(item, from, to));
  const [bundle] = holding(bundles, ["items"], item).rows(1);
  const partner = (row) => itemLinks(row, row.item === item ? "other" : "item");
  const search = label === item ? item : `${item} ${label}`;
  const ruleCard = (title, note, rows) => rows.length > 0 && card(title, note,
    entries(rows.rows(TOLD).map((row) => [ruleLink(row), `${shareOf(row.count, row.antecedent_count)} · ${evidence(row).toLowerCase()}`])),
    h("a.more.screen-only", { href: hrefOf({ page: "rules", view: "all", search }) }, "Search the rules for it"));
  const sets = holding(itemsets, ["items"], item);

  const cards = [
    has("links") && h("div.stack", card("What goes with it", ["Its ", term("link", "links"), ", the most surprising first."],
      linked.length ? entries(linked.rows(TOLD).map((row) => [[partner(row), " ", pairDetails(row)], evidence(row)])) : none("No item is with it more than chance explains."),
      linked.length > TOLD && moreLink(linked.length, "link", { page: "links", search }))),
    has("substitutes") && h("div.stack",
      card("What stands in for it", ["Its ", term("substitute", "substitutes"), "."],
        standIns.length ? entries(standIns.rows(TOLD).map((row) => [partner(row), evidence(row)])) : none("None stands out from chance.")),
      card("Its bundle", bundle && bundleEvidence(bundle), bundle ? members(bundle) : none("It is in no bundle.")),
      companions.length > 0 && card("What to offer with it", "Its “bought together” list, the best offer first.",
        h("span.chips", companions.rows(TOLD).map((row) => itemLinks(row, "other"))))),
    ruleCard(has("links") ? "Rules from it" : "What goes with it", "Of the records with the left side, the share that also hold the right.", from),
    ruleCard("What leads to it", "Rules that end in this item.", to),
    has("itemsets") && card("What goes with it", ["The commonest ", term("itemset", "itemsets"), " that hold it."],
      sets.length ? entries(sets.rows(TOLD).map((row) => [ITEMSETS.name(row), plural(row.count, "record")])) : none("No listed itemset holds it.")),
  ].filter(Boolean);
  const history = catalog.periods.length > 1 && uses.length > 0 && (await pictured(itemHistory, pointsOf(uses, scope), scope));
  const cut = await cutAmong(["links", "substitutes", "bundles", "companions", "rules", "itemsets"], scope);
  const top = heading(label, label !== item && `Item ${item}. `, presence(use, scope));
  return { content: [backLink("items"), top, cutNotice(cut), cards.length ? h("div.columns", cards) : h("p.notice", `No listed rule holds it${within(scope)}.`), history] };
}

const none = (words) => h("p.muted", words);

const pairDetails = (link) => h("a.aside.screen-only", { href: ruleHref(pairAsRule(link)) }, "the pair");

function labelIn(item, ...sides) {
  const labels = sides.flatMap((rules, place) => rules.rows(1).map((row) => labelsOf(row, SIDES[place])[row[SIDES[place]].indexOf(item)]));
  return labels[0];
}

function presence(use, scope) {
  if (!use) return catalog.omissions.items ? `This file has no count of it${within(scope)}.` : `No record holds it${within(scope)}.`;
  if (use.count === null) return "";
  const records = recordsIn(scope);
  return [`It is in ${whole(use.count)} of the ${whole(records)} `, term("record", "records"), `${within(scope)} (${percent(use.count / records)}).`];
}

/** A period without a row had none of the item, unless the mailed file left rows out. */
function pointsOf(uses, scope) {
  const counts = new Map(uses.map(({ period, count }) => [period, count]));
  return periodsOf(scope.group).map((cell) => ({ ...cell, count: counts.get(cell.period) ?? (catalog.omissions.items ? null : 0) }));
}
