// The map as elements: names are ordinary links in boxes, and the lines lie over them.
import { h, svg } from "page/dom.js";
import { whole } from "page/format.js";
import { itemLink } from "page/names.js";
import { SIZES, layOut } from "page/pictures/layout.js";
import { boxLines, bridgeLine, drawnInside, roomForLines } from "page/pictures/lines.js";
import { COLOURS, seriesColour } from "page/pictures/plot.js";

/** Gives the `element`, its `width` and `height`, and the links or rules that are `drawn`. */
export function drawBoard({ boxes, bridges }) {
  const { width, height, boxOf, bridges: kept } = layOut(boxes, bridges);
  // Grey is kept for pairs in no bundle.
  boxes.forEach((box, place) => (box.colour = box.isLone ? "var(--muted)" : seriesColour(place % (COLOURS - 1))));
  const joints = [...boxes.flatMap((box) => box.inside), ...bridges];
  const rows = new Map();
  const light = (item) => {
    const partners = new Set(joints.flatMap(({ items }) => (items.includes(item) ? items : [])));
    for (const [own, row] of rows) row.classList.toggle("lit", partners.has(own));
  };
  const itemRow = ([item, label]) => {
    const [on, off] = [() => light(item), () => light(null)];
    const events = { onpointerenter: on, onfocusin: on, onpointerleave: off, onfocusout: off };
    rows.set(item, h("li", { title: label, ...events }, itemLink(item, label)));
    return rows.get(item);
  };
  const lines = [boxes.map(boxLines), svg("g", { class: "bridges" }, kept.map((bridge) => bridgeLine(bridge, boxOf)))];
  const element = h(
    "div.board",
    { style: pixels({ width, height, "--head": SIZES.head, "--row": SIZES.row }) },
    boxes.map((box) => boxElement(box, [...box.labels].map(itemRow))),
    svg("svg", { width, height, "aria-hidden": "true" }, lines.flat()),
  );
  return { element, width, height, drawn: [...boxes.flatMap(drawnInside), ...kept] };
}

function boxElement(box, rows) {
  const frame = { left: box.x, top: box.y, width: SIZES.box, height: box.height, "--lines": roomForLines(box) };
  const part = box.size > rows.length && h("span.muted", ` ${rows.length} of its ${whole(box.size)} items`);
  return h("div.box", { style: `${pixels(frame)}; --colour: ${box.colour}` }, h("h3", box.title, part), h("ul", rows));
}

function pixels(lengths) {
  return Object.entries(lengths).map(([name, length]) => `${name}: ${length}px`).join("; ");
}
