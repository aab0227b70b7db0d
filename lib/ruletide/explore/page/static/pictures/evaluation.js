// What `evaluate` or `mine --truth` measured: the verdict first, then the curves and the tables behind it.
import { hrefOf, placeOf } from "page/address.js";
import { outline, table } from "page/data.js";
import { card, h } from "page/dom.js";
import { inWords, whole } from "page/format.js";
import { groupName } from "page/names.js";
import { curveCards } from "page/pictures/curves.js";
import { figureTable } from "page/pictures/figures.js";

export async function evaluation(scope) {
  const group = { ...scope, period: null, estimator: null };
  const isOneGroup = outline.by.every((name) => name in scope.group);
  const [verdicts, curves] = await Promise.all([table("verdicts", group), curveCards(scope)]);
  const grids = isOneGroup ? (await table("score_grids", group)).rows() : [];
  const outcome = grids.filter((grid) => !grid.is_detail).map((grid) => card(grid.title, grid.note, gridTable(grid)));
  const details = grids.filter((grid) => grid.is_detail).map(foldedGrid);
  const absent = isOneGroup
    ? "There are none for this group here. A saved file has those of the largest groups, and ruletide review has all."
    : "Choose a group to see its tables.";
  return h(
    "div.picture-stack",
    verdicts.length > 0 && h("section.card.verdict", isOneGroup ? verdict(verdicts.row(0)) : byGroup(verdicts.rows())),
    curves,
    grids.length ? outcome : card("Scores", absent),
    details.length > 0 && card("Behind the means", null, details),
  );
}

function verdict({ sentences: [first, ...rest] }) {
  return [h("p.lead", first), rest.map((more) => h("p", more))];
}

function byGroup(rows) {
  const led = [...Map.groupBy(rows.filter((row) => row.leader), (row) => row.leader)];
  const tallies = led
    .sort(([, one], [, other]) => other.length - one.length)
    .map(([name, own]) => `“${name}” in ${whole(own.length)}`);
  const rest = rows.some((row) => !row.leader) ? " In the rest, none leads." : "";
  const lead = `Of the ${whole(rows.length)} groups below, the best score goes to ${inWords(tallies)}.${rest}`;
  const link = (row) => h("a", { href: hrefOf({ page: "evaluation", ...placeOf(row) }) }, groupName(row));
  const columns = [{ title: outline.by.join(", ") }, { title: "The best estimator, and how sure that is" }];
  return [
    h("p.lead", led.length ? lead : "No estimator leads in any group."),
    figureTable("The verdict of each group", columns, rows.map((row) => [link(row), row.sentences[0]])),
  ];
}

function foldedGrid(grid) {
  return h("details", h("summary", grid.title), h("p.note", grid.note), gridTable(grid));
}

/** Its cells come column by column. */
function gridTable({ title, headings, numeric, cells }) {
  const height = cells.length / headings.length;
  const columns = headings.map((heading, place) => ({ title: heading, numeric: numeric[place] }));
  const rows = Array.from({ length: height }, (_, row) => headings.map((_, column) => cells[column * height + row]));
  return figureTable(title, columns, rows);
}
