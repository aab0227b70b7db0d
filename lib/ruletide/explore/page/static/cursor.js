// The current row, on which the keys act. It is always one in view: clicks, Tab and scrolling all move it.

import { rate, verdictOf } from "page/ratings.js";

const ENOUGH_IN_VIEW = 120;

const about = new WeakMap();
// The row is known by its key, as every redraw makes new elements. Where it has left the list, its place is taken.
let current = { place: 0 };
let justRated;

/** Make an element a row. Only one with a `rule` can be rated. */
export function asRow(element, key, rule) {
  about.set(element, { key, rule });
  element.dataset.row = "";
  for (const event of ["pointerdown", "click", "focusin"]) element.addEventListener(event, () => moveTo(element), true);
  return element;
}

export function resetCursor(key) {
  current = { key, place: 0 };
  justRated = undefined;
}

export const cursorKey = () => current.key;

/** After a redraw. */
export function restoreCursor() {
  const all = rows();
  const row = all.find((each) => about.get(each).key === current.key) ?? all[Math.min(current.place, all.length - 1)];
  if (row) mark(row);
  return row;
}

/** The current row, or if that is out of view the nearest that is not. */
export function rowInView() {
  const [all, row] = [rows(), markedRow()];
  if (row && isInView(row)) return row;
  const visible = all.filter(isInView);
  const nearest = all.indexOf(row) > all.indexOf(visible.at(-1)) ? visible.at(-1) : visible[0];
  if (nearest) moveTo(nearest);
  return nearest;
}

export function step(by) {
  const [all, from] = [rows(), rowInView()];
  const row = from ? (all[all.indexOf(from) + by] ?? from) : markedRow();
  if (!row) return;
  moveTo(row);
  focusRow(row);
  row.scrollIntoView({ block: "nearest" });
}

export const focusRow = (row) => row?.querySelector("h1, a")?.focus({ preventScroll: true });

export async function rateRule(rule, relevant) {
  const { key } = current;
  await rate(rule, relevant);
  justRated = rule;
  if (current.key === key && !isInView(markedRow())) markedRow()?.scrollIntoView({ block: "nearest" });
}

export async function rateCurrent(relevant) {
  const rule = about.get(rowInView())?.rule;
  // A rule leaves some lists as it is rated. Until the cursor is moved, it is still the one to clear.
  const meant = relevant === null && justRated ? justRated : rule;
  if (meant && verdictOf(meant) !== relevant) await rateRule(meant, relevant);
}

const rows = () => [...document.querySelectorAll("[data-row]")];

export const markedRow = () => document.querySelector("[data-row][aria-current]");

function moveTo(row) {
  if (about.get(row).key !== current.key) justRated = undefined;
  mark(row);
}

function mark(row) {
  markedRow()?.removeAttribute("aria-current");
  row.ariaCurrent = true;
  current = { key: about.get(row).key, place: rows().indexOf(row) };
}

function isInView(row) {
  const { top, bottom, height } = row?.getBoundingClientRect() ?? {};
  return Math.min(bottom, innerHeight) - Math.max(top, 0) >= Math.min(0.8 * height, ENOUGH_IN_VIEW);
}
