// The keys.

import { focusRow, markedRow, rateCurrent, rowInView, step } from "page/cursor.js";
import { h } from "page/dom.js";
import { canRate, undo } from "page/ratings.js";
import { hideTip } from "page/terms.js";
import { act } from "page/turns.js";

// In a list of choices, letters pick one.
const TAKES_LETTERS = "select, textarea, input:not([type=range])";
const TAKES_ENTER = "a, button, summary, input";
const MOVES = { j: 1, k: -1, ArrowDown: 1, ArrowUp: -1 };
const RATINGS = { y: () => rateCurrent(true), n: () => rateCurrent(false), c: () => rateCurrent(null), u: undo };

export function onKey(event) {
  if (event.defaultPrevented || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = event.target.matches(TAKES_LETTERS) ? inControl(event) : onPage(event);
  if (!action) return;
  event.preventDefault();
  action();
}

export function keyHelp() {
  const keys = [
    canRate() && [["y", "n"], "relevant, or not"],
    canRate() && [["u", "c"], "undo, clear"],
    [["↓", "↑"], "move (or j, k)"],
    [["Enter"], "open"],
    [["/"], "search"],
  ];
  return h(
    "dl.keys",
    keys.filter(Boolean).map(([names, does]) => [
      h(
        "dt",
        names.map((name) => h("kbd", name)),
      ),
      h("dd", does),
    ]),
  );
}

function inControl({ key, target }) {
  const leavesSearch = target.type === "search" && ["Enter", "ArrowDown"].includes(key);
  if (!leavesSearch && key !== "Escape") return null;
  return () => {
    target.blur();
    if (leavesSearch) act(() => step(0));
  };
}

function onPage({ key, target, repeat }) {
  if (Object.hasOwn(RATINGS, key) && canRate()) {
    // A key held down must not rate rule after rule unseen.
    return () => repeat || act(RATINGS[key]);
  }
  if (Object.hasOwn(MOVES, key) && markedRow()) {
    const scrolls = key.startsWith("Arrow") && (target.matches("input") || !markedRow().matches("tr"));
    return !scrolls && (() => act(() => step(MOVES[key])));
  }
  if (key === "Enter" && !target.matches(TAKES_ENTER)) return () => act(openCurrent);
  if (key === "Escape") return () => hideTip() || document.querySelector("a.back")?.click();
  const search = key === "/" && document.querySelector("input[type=search]");
  return search && (() => search.focus());
}

function openCurrent() {
  const row = rowInView();
  if (!row?.matches("tr")) return;
  focusRow(row);
  row.querySelector("a")?.click();
}
