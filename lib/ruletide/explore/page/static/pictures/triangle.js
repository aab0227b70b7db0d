// The lower half of a symmetric matrix, as a table of shaded buttons.
// It is one stop for Tab, and arrows move within it.
import { h } from "page/dom.js";
import { whole } from "page/format.js";

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** `size`, `describe` and `onChoose` take a cell's two names, and `remark` a row's name. */
export function triangle(names, { title, remark, size, describe, onChoose }) {
  const rows = names.map((one, row) =>
    names.slice(0, row + 1).map((other, column) => ({ row, column, pair: [one, other], size: size(one, other) })),
  );
  const cells = rows.flat();
  const most = Math.max(...cells.map((cell) => cell.size));

  function choose(chosen) {
    for (const cell of cells) {
      cell.button.ariaPressed = cell === chosen;
      cell.button.tabIndex = cell === chosen ? 0 : -1;
    }
    onChoose(...chosen.pair);
  }

  function move(event, { row, column }) {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    const [down, right] = ARROWS[event.key];
    rows[row + down]?.[column + right]?.button.focus();
  }

  for (const cell of cells) {
    const words = describe(...cell.pair);
    const depth = (Math.log1p(cell.size) / Math.log1p(most)) ** 2;
    const open = () => choose(cell);
    const events = { onclick: open, onfocus: open, onkeydown: (event) => move(event, cell) };
    const attributes = { style: `--depth: ${depth}`, title: words, "aria-label": words, ...events };
    cell.button = cell.size ? h("button", attributes, whole(cell.size)) : h("button.none", attributes);
  }
  // That items of one kind go together is no news, so the fullest mixed cell is opened first.
  const news = (cell) => cell.size * (cell.row === cell.column ? 1 : most + 1);
  choose(cells.reduce((best, cell) => (news(cell) > news(best) ? cell : best)));

  const rowHead = (name) => h("th", { scope: "row", title: name }, remark(name) && h("span.muted", remark(name)), name);
  const body = rows.map((own, row) => h("tr", rowHead(names[row]), own.map((cell) => h("td", cell.button))));
  const foot = h("tr", h("td"), names.map((name) => h("th", { scope: "col", title: name }, h("span", name))));
  return h("table.matrix", { "aria-label": title }, h("tbody", body), h("tfoot", foot));
}
