// The lines of the map, in SVG: arcs for links, a lane for each whole rule, and bridges between boxes.
import { ruleHref } from "page/address.js";
import { svg } from "page/dom.js";
import { amount, plural, whole } from "page/format.js";
import { pairAsRule, ruleText } from "page/names.js";
import { SIZES, rowMiddle } from "page/pictures/layout.js";

const ARC_ROOM = 48;
const LANE = 14;
const ARCS_AN_ITEM = 2;

const isRule = ({ row }) => "antecedent" in row;

/** The width, left of a box's names, that its lines take. */
export function roomForLines(box) {
  return box.inside.some(isRule) ? LANE * (box.inside.length + 1) : ARC_ROOM + 10;
}

export function boxLines(box) {
  const lines = box.inside.some(isRule) ? box.inside.map((rule, place) => lane(box, rule, place)) : arcs(box);
  return svg("g", { transform: `translate(${box.x} ${box.y})`, style: `color: ${box.colour}` }, lines);
}

export function describe(joint) {
  const { row, labels } = joint;
  if (isRule(joint)) return `${ruleText(row)}: ${whole(row.count)} of ${plural(row.antecedent_count, "record")}`;
  return `${labels.join(" + ")}: together ${plural(row.count, "time")}, ${amount(row.expected)} expected`;
}

export const hrefOfJoint = (joint) => ruleHref(isRule(joint) ? joint.row : pairAsRule(joint.row));

/** Out of the order of tabs, as the list under the map has the same links. */
function line(joint, path, ...marks) {
  const strokes = ["reach", "stroke"].map((name) => svg("path", { class: name, d: path }));
  return svg("a", { href: hrefOfJoint(joint), tabindex: -1 }, svg("title", {}, describe(joint)), strokes, marks);
}

/** Each item's strongest links in its box. */
export function drawnInside(box) {
  if (box.inside.some(isRule)) return box.inside;
  const strongestOf = (item) => box.inside.filter((link) => link.items.includes(item)).slice(0, ARCS_AN_ITEM);
  return box.inside.filter((link) => link.items.some((item) => strongestOf(item).includes(link)));
}

function arcs(box) {
  const arc = (link) => {
    const [top, bottom] = link.items.map((item) => rowMiddle(box, item));
    const reach = ARC_ROOM - 8 - (7.5 * Math.abs(bottom - top)) / SIZES.row;
    return line(link, `M${ARC_ROOM} ${top}C${reach} ${top} ${reach} ${bottom} ${ARC_ROOM} ${bottom}`);
  };
  const dot = (item) => svg("circle", { class: "solid", cx: ARC_ROOM, cy: rowMiddle(box, item), r: 3.5 });
  return [...drawnInside(box).map(arc), ...[...box.labels.keys()].map(dot)];
}

/** One line through all of a rule's items: a ring for each on the left, and an arrowhead for each on the right. */
function lane(box, rule, place) {
  const x = LANE * (place + 1);
  const heights = rule.items.map((item) => rowMiddle(box, item));
  const mark = (y, index) =>
    index < rule.row.antecedent.length ? svg("circle", { class: "ring", cx: x, cy: y, r: 4 }) : arrowhead(x - 4, y, 1);
  return line(rule, `M${x} ${Math.min(...heights)}V${Math.max(...heights)}`, ...heights.map(mark));
}

function arrowhead(x, y, direction) {
  return svg("path", { class: "solid", d: `M${x} ${y - 6}l${10 * direction} 6l${-10 * direction} 6z` });
}

/** Through the gutter between two boxes, or beside their column, so that it crosses no name. */
export function bridgeLine(bridge, boxOf) {
  const boxes = bridge.items.map((item) => boxOf.get(item));
  const gutter = Math.min(...boxes.map((box) => box.column), 1);
  const [from, to] = boxes.map((box, place) => {
    const outward = box.column === gutter ? 1 : -1;
    return { x: box.x + (outward > 0 ? SIZES.box : 0), y: box.y + rowMiddle(box, bridge.items[place]), outward };
  });
  const bend = (end) => `${end.x + end.outward * SIZES.gutter * 0.6} ${end.y}`;
  const dot = (end) => svg("circle", { class: isRule(bridge) ? "ring" : "solid", cx: end.x, cy: end.y, r: 3.5 });
  const head = isRule(bridge) ? arrowhead(to.x + 6 * to.outward, to.y, -to.outward) : dot(to);
  return line(bridge, `M${from.x} ${from.y}C${bend(from)} ${bend(to)} ${to.x} ${to.y}`, dot(from), head);
}
