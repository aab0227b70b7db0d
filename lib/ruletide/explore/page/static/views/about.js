// The run itself: when, on what, with which settings, and what the mailed file leaves out.

import { catalog } from "page/data.js";
import { card, h, heading } from "page/dom.js";
import { capitalized, inWords, moment, periodName, plural, whole } from "page/format.js";
import { entries, figures, tableName } from "page/views/parts.js";

const [INPUTS_TOLD, CELLS_TOLD] = [3, 300];
const COUNTS = { records: "Records", items: "Items", pairs: "Pairs", true_rules: "True rules" };

export async function aboutView() {
  const { command, version, time, inputs, totals, notes, dropped, periods } = catalog;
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
      !catalog.served && omissionsCard(),
      remarks.length > 0 && card("Notes", null, entries(remarks.map((remark) => [remark]))),
      h("section.card", catalog.cells.length > 0 && periodsTable(), settingsTable()),
    ],
  };
}

function omissionsCard() {
  const told = Object.entries(catalog.omissions).map(([name, kept]) => [
    [h("strong", `Of the ${tableName(name)}`), `, it holds ${kept}.`],
  ]);
  const note = told.length
    ? "To stay under 10 MB it keeps the best of each long list. “ruletide review” shows the whole folder."
    : "Only ratings, which “ruletide review” shows. Every list is here in full.";
  return card("What this file leaves out", note, told.length > 0 && entries(told));
}

const folded = (title, ...content) =>
  h("details", h("summary", title), h("div.scroll", { tabindex: 0, role: "group", "aria-label": title }, content));

function periodsTable() {
  const { cells, by } = catalog;
  const counts = Object.keys(COUNTS).filter((name) => cells.measures(name));
  const line = (cell) =>
    h(
      "tr",
      by.map((column) => h("td", cell[column])),
      h("td", periodName(cell.period)),
      counts.map((name) => h("td.number", whole(cell[name]))),
    );
  return folded(
    "Periods",
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          [...by, "Period"].map((name) => h("th", name)),
          counts.map((name) => h("th.number", COUNTS[name])),
        ),
      ),
      h("tbody", cells.rows(CELLS_TOLD).map(line)),
    ),
    cells.length > CELLS_TOLD &&
      h("p.note", `The first ${CELLS_TOLD} of ${plural(cells.length, "row")}. “Groups” has the rest.`),
  );
}

function settingsTable() {
  const given = Object.entries(catalog.settings).filter(
    ([, value]) => value !== null && value !== false && value.length !== 0,
  );
  return folded(
    "Settings",
    h(
      "table",
      h(
        "tbody",
        given.map(([name, value]) =>
          h(
            "tr",
            h("th", { scope: "row" }, h("code", `--${name.replaceAll("_", "-")}`)),
            h("td", value === true ? "on" : [value].flat().join(", ")),
          ),
        ),
      ),
    ),
  );
}
