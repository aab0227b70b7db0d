// The run itself: when, on what, with which settings, and what the mailed file leaves out.

import { outline } from "page/data.js";
import { card, h, heading } from "page/dom.js";
import { capitalized, inWords, moment, periodName, plural, whole } from "page/format.js";
import { figureTable } from "page/pictures/figures.js";
import { entries, figures, tableName } from "page/views/parts.js";

const [INPUTS_TOLD, CELLS_TOLD] = [3, 1000];
const COUNTS = { records: "Records", items: "Items", pairs: "Pairs", true_rules: "True rules" };

export async function aboutView() {
  const { command, version, time, inputs, totals, notes, dropped, periods } = outline;
  const read =
    inputs.length > INPUTS_TOLD
      ? [...inputs.slice(0, INPUTS_TOLD), `${whole(inputs.length - INPUTS_TOLD)} more`]
      : inputs;
  const lede = [
    `“ruletide ${command}” (version ${version}) ran`,
    time && ` on ${moment(time)}`,
    read.length > 0 && `, and read ${inWords(read)}`,
    ".",
  ];
  const sizes = Object.entries({ ...totals, ...(periods.length > 1 && { periods: periods.length }) });
  const remarks = [
    ...notes,
    ...Object.entries(dropped).map(([reason, count]) => `Dropped: ${reason} (${whole(count)})`),
  ];
  return {
    content: [
      heading("About this run", lede),
      sizes.length > 0 && h("section.card", figures(sizes.map(([name, count]) => [capitalized(name), whole(count)]))),
      !outline.served && omissionsCard(),
      remarks.length > 0 && card("Notes", null, entries(remarks.map((remark) => [remark]))),
      h("section.card", outline.cells.length > 0 && periodsTable(), settingsTable()),
    ],
  };
}

function omissionsCard() {
  const told = Object.entries(outline.omissions).map(([name, kept]) => [
    [h("strong", `Of the ${tableName(name)}`), `, it holds ${kept}.`],
  ]);
  const note = told.length
    ? "To stay under 10 MB it keeps the best of each long list. “ruletide review” shows the whole folder."
    : "Only ratings, which “ruletide review” shows. Every list is here in full.";
  return card("What this file leaves out", note, told.length > 0 && entries(told));
}

const folded = (title, columns, rows, note) =>
  h("details", h("summary", title), figureTable(title, columns, rows), note);

function periodsTable() {
  const { cells, by } = outline;
  const counts = Object.keys(COUNTS).filter((name) => cells.measures(name));
  const columns = [
    ...[...by, "Period"].map((title) => ({ title })),
    ...counts.map((name) => ({ title: COUNTS[name], numeric: true })),
  ];
  const line = (cell) => [
    ...by.map((column) => cell[column]),
    periodName(cell.period),
    ...counts.map((name) => whole(cell[name])),
  ];
  const rest = `The first ${whole(CELLS_TOLD)} of ${plural(cells.length, "row")}. “ruletide show --table periods” has all.`;
  return folded("Periods", columns, cells.rows(CELLS_TOLD).map(line), cells.length > CELLS_TOLD && h("p.note", rest));
}

function settingsTable() {
  const rows = Object.entries(outline.settings)
    .filter(([, value]) => value !== null && value !== false && value.length !== 0)
    .map(([name, value]) => [
      h("code", `--${name.replaceAll("_", "-")}`),
      value === true ? "on" : [value].flat().join(", "),
    ]);
  return folded("Settings", [{ title: "Option" }, { title: "Value" }], rows);
}
