// The matrix of categories: how many links, or pair rules, join each two. A cell lists its pairs.
import { ruleHref } from "page/address.js";
import { countOf, has, outline, table } from "page/data.js";
import { card, fill, h, select } from "page/dom.js";
import { amount, outOf, plural, whole } from "page/format.js";
import { crossed, pairsOf } from "page/pictures/pairs.js";
import { triangle } from "page/pictures/triangle.js";
import { within } from "page/scope.js";

const CATEGORIES = 16;
const LISTED = 10;

export async function categoryMatrix(scope) {
  if (!has("categories")) return null;
  const [source, noun] = has("links") ? ["links", "link"] : ["rules", "pair"];
  const [stored, rows] = [outline.categories, await table(source, scope)];
  const pairs = pairsOf(rows.rows());
  if (!pairs.length || !stored.length) return null;
  const columns = Map.groupBy(stored.rows(), (row) => row.item_column);
  const names = [...columns.keys()];
  const body = h("div");
  const show = (column) => {
    const categoryOf = new Map(columns.get(column).map((row) => [row.item, row.item_category]));
    fill(body, matrix(crossed(pairs, categoryOf, CATEGORIES), column, noun));
  };
  show(names[0]);
  const what = source === "links" ? "links" : "pairs with a rule of two items";
  const total = await countOf(source, scope);
  const part = rows.length < total ? ` Only the best ${outOf(rows.length, total)} ${source} are counted.` : "";
  const note = `How many ${what} join each two categories${within(scope)}. Darker is more.${part}`;
  const choice = names.length > 1 && select("Categories by", names.map((name) => [name, name]), show).element;
  return card("Categories", note, choice, body);
}

function matrix({ names, between, typicalOf, namesLeftOut, pairsLeftOut }, column, noun) {
  if (!names.length) return h("p.muted", `No ${noun} has a ${column} for both of its items.`);
  const list = h("div.spot");
  const heading = (one, other) =>
    `${plural(between(one, other).length, noun)} ${one === other ? `within ${one}` : `between ${one} and ${other}`}`;
  const grid = triangle(names, {
    title: `Categories by ${column}`,
    // A number says nothing of what is in a category.
    remark: (name) => /^\d+$/.test(name) && `e.g. ${typicalOf(name)}`,
    size: (one, other) => between(one, other).length,
    describe: heading,
    onChoose: (one, other) => fill(list, h("h3", heading(one, other)), pairList(between(one, other))),
  });
  const omissions = [
    `The categories are those of the column ${column}.`,
    namesLeftOut > 0 && ` Another ${whole(namesLeftOut)}, with fewer ${noun}s, are left out.`,
    pairsLeftOut > 0 && ` For ${plural(pairsLeftOut, noun)}, an item has none.`,
  ];
  return [h("div.beside.matrix-beside", h("div.scroll", grid), list), h("p.note", omissions)];
}

function pairList(pairs) {
  const entry = ({ items, labels, row }) => {
    const href = ruleHref({ ...row, antecedent: [items[0]], consequent: [items[1]] });
    const expected = Number.isFinite(row.expected) ? `, ${amount(row.expected)} expected` : "";
    const counts = h("span.muted", ` together ${plural(row.count, "time")}${expected}`);
    return h("li", h("a.name", { href }, labels.join(" + ")), counts);
  };
  return [pairs.length > LISTED && h("p.note", `The best ${LISTED}:`), h("ol", pairs.slice(0, LISTED).map(entry))];
}
