// Which period, group and estimator are in view, and the controls that choose them.

import { address, change } from "page/address.js";
import { outline } from "page/data.js";
import { h, select } from "page/dom.js";
import { periodName } from "page/format.js";
import { inScope } from "page/keys.js";

const EVERY = "";
const isNarrow = (span) => span === "one" || span === "groups";

/**
 * The scope that the address names. Left unnamed are the latest complete period, its largest group and the first
 * estimator. `span` says what a view makes of the rest: "one" narrows "all" likewise, and "all" starts from all.
 * A view whose span is "groups" shows them all, for one period.
 */
export function chosenScope(span, prefix = "", usual = {}) {
  // Null is all, and undefined is still open.
  function named(name, known, otherwise) {
    const value = address().get(prefix + name);
    if (known.includes(value)) return value;
    return span === "all" || (value === EVERY && !isNarrow(span)) ? null : otherwise;
  }
  const settled = (value, leading) => (value === undefined ? (leading ?? null) : value);
  const period = named("period", outline.periods, usual.period);
  const group = outline.by.map((name) => [name, named(`group.${name}`, outline.groups[name], usual.group?.[name])]);
  const cell = leadingCell({ period, group: Object.fromEntries(group) }) ?? leadingCell({}) ?? {};
  const values = group.map(([name, value]) => [name, settled(value, cell[name])]);
  return {
    period: settled(period, cell.period),
    group: Object.fromEntries(values.filter(([, value]) => value !== null)),
    estimator: named("estimator", outline.rankings, usual.estimator) ?? outline.rankings[0] ?? null,
  };
}

/** What the address names and the result lacks, as after a run on other data. */
export function unknownChoices() {
  const groups = outline.by.map((column) => [`group.${column}`, outline.groups[column], column]);
  return [["period", outline.periods, "period"], ["estimator", outline.rankings, "estimator"], ...groups]
    .filter(([name, known]) => address().get(name) && !known.includes(address().get(name)))
    .map(([name, , noun]) => `${noun} “${address().get(name)}”`);
}

export function scopeName({ period, group, estimator }, withEstimator = false) {
  return [
    outline.periods.length > 1 ? (period === null ? "all periods" : periodName(period)) : period !== "all" && period,
    ...outline.by.map((column) => group[column] ?? `every ${column}`),
    withEstimator && outline.rankings.length > 1 && estimator,
  ]
    .filter(Boolean)
    .join(", ");
}

/** " in 2011-11, France": what the scope fixes, if anything. */
export function within({ period, group }) {
  const names = [period && period !== "all" && periodName(period), ...outline.by.map((column) => group[column])];
  return names.some(Boolean) ? ` in ${names.filter(Boolean).join(", ")}` : "";
}

/** A list for each choice that the result offers. */
export function scopeControls(prefix = "", lead = "") {
  const periods = outline.periods.toReversed().map((period) => [period, periodName(period)]);
  const plain = (values) => values.map((value) => [value, value]);
  const choices = [
    { name: "period", title: "Period", every: "All periods", options: periods, of: (scope) => scope.period },
    ...outline.by.map((column) => ({
      name: `group.${column}`,
      title: column,
      every: `Every ${column}`,
      options: plain(outline.groups[column]),
      of: (scope) => scope.group[column],
    })),
    { name: "estimator", title: "Estimator", options: plain(outline.rankings), of: (scope) => scope.estimator },
  ].filter(({ options }) => options.length > 1);
  let shown;
  // The other choices are written down too, or a new period could bring another largest group.
  const pinned = () =>
    Object.fromEntries(
      choices.map(({ name, of }) => [prefix + name, address().get(prefix + name) ?? of(shown) ?? EVERY]),
    );
  const lists = choices.map(({ name, title, every, options }) =>
    select(
      lead ? `${lead} ${name.startsWith("group.") ? title : name}` : title,
      every ? [[EVERY, every], ...options] : options,
      (value) => change({ ...pinned(), [prefix + name]: value }),
    ),
  );

  function show(scope, span) {
    shown = scope;
    choices.forEach(({ every, of }, place) => {
      const { control } = lists[place];
      lists[place].element.hidden = span === "groups" && choices[place].name.startsWith("group.");
      if (every) control.options[0].disabled = isNarrow(span);
      if (control.value !== (of(scope) ?? EVERY)) control.value = of(scope) ?? EVERY;
    });
  }
  return {
    element: h(
      "div.scope",
      lists.map(({ element }) => element),
    ),
    show,
    isEmpty: !choices.length,
  };
}

function leadingCell(scope) {
  const cells = inScope(outline.cells, scope);
  const present = new Set(Array.from(cells.places(), cells.column("period")));
  const period = outline.newestFirst.find((each) => present.has(each));
  return cells
    .where("period", (each) => each === period)
    .rows()
    .sort((a, b) => b.records - a.records)[0];
}
