// The one model of the view: the part of the address after #. So Back, reload and bookmarks need nothing more.

import { outline } from "page/data.js";

// These follow the reader from page to page.
const LASTING = /^(period|estimator|category|group\..*|weight\..*)$/s;
// These change a view in place, so that the control in hand keeps its focus.
const REFINING = /^(search|sort|reverse|start|view|trend|cause|category|of|(min|max|weight|versus)\..*)$/s;

let listener;
let lastControl;
let depth = history.state?.depth ?? 0;

export const address = () => new URLSearchParams(location.hash.slice(1));

/** The address without its refinements. A view is built anew only when this changes. */
export const frame = () => String(new URLSearchParams([...address()].filter(([name]) => !REFINING.test(name))));

/** Another page, in the same period, group and estimator unless `changes` names others. */
export const hrefOf = (changes) =>
  changed(
    [...address()].filter(([name]) => LASTING.test(name)),
    changes,
  );

export const hrefWith = (changes) => changed(address(), changes);

export const itemHref = (item, row = {}) => hrefOf({ page: "item", item, ...placeOf(row) });

export const ruleHref = (row) =>
  hrefOf({ page: "rule", antecedent: row.antecedent, consequent: row.consequent, ...placeOf(row) });

/** The changes that lead to a row's own period and group. */
export function placeOf(row) {
  const columns = [["period", row.period], ...outline.by.map((column) => [`group.${column}`, row[column]])];
  return Object.fromEntries(columns.filter(([, value]) => value != null));
}

/** Successive changes by one `control`, such as the letters of a search, are a single step for Back. */
export function change(changes, control) {
  const href = hrefWith({ start: null, ...changes });
  if (control && control === lastControl) history.replaceState({ depth }, "", href);
  else history.pushState({ depth: ++depth }, "", href);
  lastControl = control;
  listener();
}

export const canGoBack = () => depth > 0;

/** Keep something with this step of the history, for the reader's return. */
export const remember = (notes) => history.replaceState({ depth, ...notes }, "");

export function followAddress(onChange) {
  listener = onChange;
  history.scrollRestoration = "manual";
  history.replaceState({ ...history.state, depth }, "");
  addEventListener("popstate", ({ state }) => {
    depth = state?.depth ?? depth + 1;
    if (!state) remember({});
    lastControl = undefined;
    onChange();
  });
}

/** Null takes a name out, and a list repeats it. */
function changed(entries, changes) {
  const kept = [...entries].filter(([name]) => !Object.hasOwn(changes, name));
  const added = Object.entries(changes).flatMap(([name, value]) => [value ?? []].flat().map((each) => [name, each]));
  return `#${new URLSearchParams([...added, ...kept].sort(([a], [b]) => (b === "page") - (a === "page")))}`;
}
