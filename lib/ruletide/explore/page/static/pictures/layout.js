// Where the map's boxes go. They stand in columns and each item has a row, so no two names can collide.
// The layout follows from the data alone, and is the same on every screen.
import { boxesByItem } from "page/pictures/boxes.js";

export const SIZES = { box: 304, gutter: 64, gap: 18, head: 30, row: 28, foot: 6 };
const COLUMNS = 3;
const BRIDGES_A_BOX = 3;
const LONGEST_BRIDGE = 320;
// A box may go this much further down than the shortest column, to stand beside one that it is linked with.
const SLACK = 120;

/** Gives each box its `column`, `x`, `y` and `height`, and keeps the bridges that can run in a gutter. */
export function layOut(boxes, bridges) {
  const boxOf = boxesByItem(boxes);
  const ends = (bridge) => bridge.items.map((item) => boxOf.get(item));
  const heights = Array(Math.min(COLUMNS, boxes.length)).fill(0);
  boxes.forEach((box, place) => {
    const partners = bridges.map(ends).filter((pair) => pair.includes(box)).flat();
    box.column = bestColumn(heights, partners.filter((other) => boxes.indexOf(other) < place));
    box.x = box.column * (SIZES.box + SIZES.gutter);
    box.y = heights[box.column];
    box.height = SIZES.head + box.labels.size * SIZES.row + SIZES.foot;
    heights[box.column] += box.height + SIZES.gap;
  });
  const width = heights.length * (SIZES.box + SIZES.gutter) - SIZES.gutter;
  return { width, height: Math.max(...heights) - SIZES.gap, boxOf, bridges: strongest(bridges, ends) };
}

/** The middle of an item's row, from the top of its box. */
export function rowMiddle(box, item) {
  return SIZES.head + ([...box.labels.keys()].indexOf(item) + 0.5) * SIZES.row;
}

function bestColumn(heights, partners) {
  const open = [...heights.keys()].filter((column) => heights[column] <= Math.min(...heights) + SLACK);
  const near = (column) => partners.filter((other) => Math.abs(other.column - column) <= 1).length;
  return open.sort((one, other) => near(other) - near(one) || heights[one] - heights[other])[0];
}

/** One for each two boxes, and a few for each box, so that a line can be followed. */
function strongest(bridges, ends) {
  const kept = [];
  const keptAt = (...boxes) => kept.filter((bridge) => boxes.every((box) => ends(bridge).includes(box))).length;
  for (const bridge of bridges) {
    const [one, other] = ends(bridge);
    const hasRoom = !keptAt(one, other) && Math.max(keptAt(one), keptAt(other)) < BRIDGES_A_BOX;
    const drop = Math.abs(one.y + rowMiddle(one, bridge.items[0]) - other.y - rowMiddle(other, bridge.items[1]));
    if (hasRoom && Math.abs(one.column - other.column) <= 1 && drop <= LONGEST_BRIDGE) kept.push(bridge);
  }
  return kept;
}
