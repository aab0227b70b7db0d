// The sliders that say what makes a rule like a rated one.

import { address, change } from "page/address.js";
import { has, outline } from "page/data.js";
import { h } from "page/dom.js";

export function weightsPanel() {
  const sliders = outline.weights.map(slider);
  const usual = Object.fromEntries(outline.weights.map(({ name }) => [`weight.${name}`, null]));
  const element = h(
    "div.panel",
    h(
      "p.note.panel-end",
      "How much each kind of likeness to a rated rule counts. ",
      "The antecedent is a rule’s left side, and the consequent its right. ",
      !has("history") &&
        "This result has no histories, so the time-series terms are off. Mine with --trends to use them.",
    ),
    sliders.map(({ element }) => element),
    h("div.panel-end", h("button", { onclick: () => change(usual) }, "Reset the weights")),
  );
  return { title: "Weights", element, show: () => sliders.forEach(({ show }) => show()) };
}

function slider({ name, title, start, needsHistory }) {
  const key = `weight.${name}`;
  const value = h("span.muted", { "aria-hidden": true });
  const showValue = () => (value.textContent = input.valueAsNumber.toFixed(2));
  // Every rating is scored anew for a new weight, so the list waits until the slider is let go.
  const input = h("input", {
    type: "range",
    min: 0,
    max: 1,
    step: 0.01,
    disabled: needsHistory && !has("history"),
    oninput: showValue,
    onchange: () => change({ page: "rules", [key]: input.value }, key),
  });

  function show() {
    input.value = address().get(key) ?? start;
    showValue();
  }
  return { element: h("label.weight", { title: `--weight ${name}` }, h("span", title), value, input), show };
}
