// What surrounds every view: the result's name, the pages, and the choice of period, group and estimator.

import { hrefOf } from "page/address.js";
import { outline } from "page/data.js";
import { fill, h } from "page/dom.js";
import { moment } from "page/format.js";
import { keyHelp } from "page/keyboard.js";
import { scopeControls, scopeName } from "page/scope.js";
import { hint, termOf } from "page/terms.js";
import { offeredPages } from "page/views/index.js";

export const main = h("main", h("p.muted", "Opening the result…"));

export function layout() {
  const pages = offeredPages().filter(({ title }) => title);
  const links = pages.map(({ title }) => h("a", title));
  const controls = scopeControls();
  const printed = h("p.print-only");
  const bar = h(
    "section.choices",
    { "aria-label": "What is shown" },
    controls.element,
    outline.rankings.length > 1 && hint(termOf("estimator")),
  );
  const skip = h("button.skip", { onclick: () => main.querySelector("h1").focus() }, "Skip to the content");
  const name = h(
    "div.result",
    h("p.brand", "ruletide"),
    h("p.result-name", outline.name),
    outline.time && h("p.note", `Run of ${moment(outline.time)}`),
    printed,
  );
  const side = h("header.side", skip, name, h("nav", { "aria-label": "Pages" }, links), keyHelp());
  fill(document.querySelector(".page"), side, h("div.content", bar, main));

  function show(page, scope) {
    pages.forEach(({ name }, place) => {
      links[place].href = hrefOf({ page: name });
      links[place].ariaCurrent = name === page.name ? "page" : null;
    });
    const current = links.find((link) => link.ariaCurrent);
    // On a phone the pages are a strip that scrolls sideways.
    if (current) current.parentElement.scrollLeft = current.offsetLeft - (innerWidth - current.offsetWidth) / 2;
    bar.hidden = controls.isEmpty || page.span === "none";
    printed.textContent = bar.hidden ? "" : scopeName(page.span === "groups" ? { ...scope, group: {} } : scope, true);
    controls.show(scope, page.span);
  }
  return { show };
}
