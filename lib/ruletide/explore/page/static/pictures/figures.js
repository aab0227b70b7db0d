// The figures of a picture as a table, for those who cannot see it or want them exactly.
import { h } from "page/dom.js";

/** `columns` are `{title, numeric}`, and each row has a cell for each. */
export function figureTable(name, columns, rows) {
  const kind = (place) => (columns[place].numeric ? ".number" : "");
  const head = h("tr", columns.map((column, place) => h(`th${kind(place)}`, { scope: "col" }, column.title)));
  const body = rows.map((cells) => h("tr", cells.map((cell, place) => h(`td${kind(place)}`, cell))));
  const frame = { tabindex: 0, role: "group", "aria-label": name };
  return h("div.scroll.figures", frame, h("table", h("thead", head), h("tbody", body)));
}

/** The first column names the row, and the others are figures. */
export function foldedFigures(name, titles, rows) {
  const columns = titles.map((title, place) => ({ title, numeric: place > 0 }));
  return h("details.folded-figures", h("summary", "The figures"), figureTable(name, columns, rows));
}
