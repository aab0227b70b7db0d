// The controls above a list. Each writes to the address, and `show` sets them from it.

import { address, change } from "page/address.js";
import { h, select } from "page/dom.js";
import { isLimited, limitsOf, optionOf } from "page/list/choosing.js";
import { hint } from "page/terms.js";

export function toolbar(spec, { measures, orders, onExport }) {
  const search = h("input", {
    type: "search",
    autocomplete: "off",
    "aria-label": spec.searchTitle,
    placeholder: spec.searchTitle,
    title: "All the words must be in one item. Put a comma between two items.",
    oninput: () => change({ search: search.value || null }, "search"),
  });
  const facets = spec.facets.map((facet) =>
    select(
      facet.title,
      facet.options.map(({ value, title }) => [value, title]),
      (value) =>
        change({ [facet.name]: value || null, ...facet.options.find((option) => option.value === value).also }),
    ),
  );
  const sort = select(
    "Sort by",
    orders.map(({ key, title }) => [key, title]),
    (key) => change({ sort: key || null, reverse: null }),
  );
  const reverse = h(
    "button",
    { title: "Reverse the order", "aria-label": "Reverse the order", onclick: toggleReverse },
    "⇅",
  );
  const limits = limitsPanel(measures);
  const panels = [measures.length > 0 && limits, ...(spec.panels ?? [])].filter(Boolean);

  const element = h(
    "div.toolbar.screen-only",
    h(
      "div.tools",
      search,
      facets.map(({ element }) => element),
      h("div.sorting", sort.element, reverse),
      panels.map(opener),
      h("button", { onclick: onExport }, "Export CSV"),
    ),
    panels.map(({ element }) => element),
  );

  function show(order) {
    setValue(search, address().get("search") ?? "");
    spec.facets.forEach((facet, place) => setValue(facets[place].control, optionOf(facet).value));
    setValue(sort.control, orders.some(({ key }) => key === order.key) ? order.key : "");
    reverse.ariaPressed = address().has("reverse");
    for (const panel of panels) panel.show();
  }
  return { element, show };
}

export const toggleReverse = () => change({ reverse: address().has("reverse") ? null : 1 });

/** Setting the same value again would move the caret. */
function setValue(control, value) {
  if (control.value !== value) control.value = value;
}

function opener({ title, element }) {
  element.hidden = true;
  const onclick = () => (button.ariaExpanded = !(element.hidden = !element.hidden));
  const button = h("button", { "aria-expanded": false, onclick }, title);
  return button;
}

/** A least and a most for every measure. Shares are typed as percentages. */
function limitsPanel(measures) {
  const inputs = measures.map((measure) => ["min", "max"].map((end) => limitInput(measure, end)));
  const cleared = Object.fromEntries(
    measures.flatMap(({ key }) => [
      [`min.${key}`, null],
      [`max.${key}`, null],
    ]),
  );
  const element = h(
    "div.panel",
    measures.map((measure, place) =>
      h("div.limit", h("span", measure.title, measure.isShare && " (%)", hint(measure)), inputs[place]),
    ),
    h("div.panel-end", h("button", { onclick: () => change(cleared) }, "Clear the filters")),
  );

  function show() {
    measures.forEach((measure, place) =>
      limitsOf(measure.key).forEach((limit, end) => {
        const [input, value] = [inputs[place][end], shifted(limit, measure.isShare ? 2 : 0)];
        if (!Object.is(input.valueAsNumber, value)) input.value = Number.isNaN(value) ? "" : value;
      }),
    );
  }
  return { title: "Filter", element, show };
}

function limitInput({ key, title, isShare }, end) {
  const [name, words] = [`${end}.${key}`, end === "min" ? "at least" : "at most"];
  const oninput = ({ target }) =>
    change({ [name]: target.value ? shifted(target.valueAsNumber, isShare ? -2 : 0) : null }, name);
  return h("input", { type: "number", step: "any", placeholder: words, "aria-label": `${title} ${words}`, oninput });
}

/** Times a power of ten, with no rounding error: 7% must be the very 0.07 that 7 in 100 gives. */
const shifted = (value, places) => Number((value * 10 ** places).toPrecision(15));

/** The filters in force, in words: they must show while their panel is shut, and on paper. */
export function filtersInWords(spec, measures) {
  const limits = measures
    .filter(isLimited)
    .flatMap(({ key, title, isShare }) =>
      limitsOf(key).map(
        (limit, end) =>
          !Number.isNaN(limit) && `${title} ${end ? "≤" : "≥"} ${isShare ? `${shifted(limit, 2)}%` : limit}`,
      ),
    );
  const facets = spec.facets.map((facet) => optionOf(facet) !== facet.options[0] && optionOf(facet).title);
  return [address().get("search") && `“${address().get("search")}”`, ...facets, ...limits].filter(Boolean);
}
