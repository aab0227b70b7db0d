// The matrix of categories: how many links, or pair rules, join each two. A cell lists its pairs.
import { catalog, countOf, table } from "page/data.js";
import { card, h } from "page/dom.js";
import { amount, plural, whole } from "page/format.js";
import { crossed, pairsOf } from "page/pictures/pairs.js";
import { inScope } from "page/pictures/text.js";
import { ruleHref } from "page/address.js";

const CATEGORIES = 16;
const LISTED = 10;

export async function categoryMatrix(scope) {
  if (!catalog.tables.includes("categories")) return null;
  const source = catalog.tables.includes("links") ? "links" : "rules";
  const [stored, rows, total] = await Promise.all([table("categories", scope), table(source, scope), countOf(source, scope)]);
  const pairs = pairsOf(rows.rows());
  if (!pairs.length) return null;
  const noun = source === "links" ? "link" : "pair";
  const columns = Map.groupBy(stored.rows(), (row) => row.item_column);
  const body = h("div");
  const show = (column) => {
    const categoryOf = new Map(columns.get(column).map((row) => [row.item, row.item_category]));
    body.replaceChildren(...matrix(crossed(pairs, categoryOf, CATEGORIES), column, noun));
  };
  show([...columns.keys()][0]);
  const what = source === "links" ? "links" : "pairs with a rule of two items";
  const part = rows.length < total ? ` This file has the best ${whole(rows.length)} of ${whole(total)} ${source}.` : "";
  const note = `How many ${what} join each two categories${inScope(scope)}. Darker is more.${part}`;
  return card("Categories", note, columns.size > 1 && columnChoice([...columns.keys()], show), body);
}

function columnChoice(names, show) {
  const options = names.map((name) => h("option", { value: name }, name));
  return h("label.column-choice", "Categories by ", h("select", { onchange: (event) => show(event.target.value) }, options));
}

function matrix({ names, between, namesLeftOut, pairsLeftOut }, column, noun) {
  if (!names.length) return [h("p.muted", `No ${noun} has a ${column} for both of its items.`)];
  const cells = names.flatMap((one, row) => names.slice(0, row + 1).map((other) => [one, other]));
  const most = Math.max(...cells.map((cell) => between(...cell).length));
  const list = h("div.spot", { "aria-live": "polite" });
  const buttons = new Map();
  const choose = (cell) => {
    for (const [own, button] of buttons) button.ariaPressed = own === cell;
    list.replaceChildren(...pairList(cell, between(...cell), noun));
  };
  const tile = (cell) => {
    const { length } = between(...cell);
    if (!length) return h("td.none");
    const depth = Math.log1p(length) / Math.log1p(most);
    const attributes = { style: `--depth: ${depth ** 2}`, "aria-label": heading(cell, length, noun), onclick: () => choose(cell) };
    buttons.set(cell, h("button", { ...attributes, title: attributes["aria-label"] }, whole(length)));
    return h("td", buttons.get(cell));
  };
  const rows = names.map((name) => h("tr", h("th", { scope: "row" }, name), cells.filter(([one]) => one === name).map(tile)));
  const foot = h("tr", h("td"), names.map((name) => h("th", { scope: "col" }, h("span", name))));
  const grid = h("table.matrix", { "aria-label": `Categories by ${column}` }, h("tbody", rows), h("tfoot", foot));
  choose(fullest([...buttons.keys()], between));
  const omissions = [
    namesLeftOut && `Left out: ${whole(namesLeftOut)} more of ${column}, with fewer ${noun}s.`,
    pairsLeftOut && `For ${plural(pairsLeftOut, noun)}, an item has no ${column}.`,
  ];
  return [h("div.beside.matrix-beside", h("div.scroll", grid), list), h("p.note", omissions.filter(Boolean).join(" "))];
}

/** Of two different categories, if there is such a cell: that items of one kind go together is no news. */
function fullest(cells, between) {
  const isMixed = ([one, other]) => one !== other;
  return cells.toSorted((a, b) => isMixed(b) - isMixed(a) || between(...b).length - between(...a).length)[0];
}

function heading([one, other], count, noun) {
  return `${plural(count, noun)} ${one === other ? `within ${one}` : `between ${one} and ${other}`}`;
}

function pairList(cell, pairs, noun) {
  const entry = ({ items, labels, row }) => {
    const href = ruleHref({ ...row, antecedent: [items[0]], consequent: [items[1]] });
    const expected = Number.isFinite(row.expected) ? `, ${amount(row.expected)} expected` : "";
    return h("li", h("a", { href }, labels.join(" + ")), h("span.muted", ` ${plural(row.count, "time")}${expected}`));
  };
  const best = pairs.length > LISTED ? `: the best ${LISTED}` : "";
  return [h("h3", heading(cell, pairs.length, noun) + best), h("ol", pairs.slice(0, LISTED).map(entry))];
}
