// Pieces that several views share.

import { canGoBack, hrefOf } from "page/address.js";
import { isCut } from "page/data.js";
import { h, heading } from "page/dom.js";
import { amount, inWords, outOf, percent, plural, whole } from "page/format.js";
import { list } from "page/list/list.js";

/** A view that is a heading and a list. */
export function listView(title, lede, rows, spec, scope) {
  const { element, refresh } = list(rows, spec, scope);
  return { content: [heading(title, ...lede), element], refresh };
}

export const seen = (count) => ["Never together", "Together once"][count] ?? `Together ${whole(count)} times`;

export function evidence({ count, expected, value }) {
  const parts = [`${seen(count)}${expected == null ? "" : `, where chance gives ${amount(expected)}`}`];
  return [...parts, ...(value == null ? [] : [`worth ${amount(value)}`])].join(" · ");
}

export const shareOf = (count, total) => (total ? `${percent(count / total)} (${outOf(count, total)})` : "none");

/** Entries are [subject, small print]. */
export const entries = (told) =>
  h(
    "ul.entries",
    told.map(([subject, note]) => h("li", h("p", subject), note && h("p.note", note))),
  );

export const moreLink = (total, noun, changes) =>
  h(
    "a.more.screen-only",
    { href: hrefOf(changes) },
    total > 1 ? `All ${plural(total, noun)}` : `The ${noun} in its list`,
  );

/** Figures are [title, value, small print]. */
export const figures = (told) =>
  h(
    "dl.measures",
    told
      .filter(Boolean)
      .map(([title, value, note]) => h("div", h("dt", title), h("dd", value, note && h("span.note", note)))),
  );

/** Where the reader came from, or else to the list. */
export function backLink(page) {
  function onclick(event) {
    if (!canGoBack()) return;
    event.preventDefault();
    event.stopPropagation();
    history.back();
  }
  return h("a.back.screen-only", { href: hrefOf({ page }), onclick }, "← Back");
}

/** Those of these tables that the mailed file holds only in part here. */
export async function cutAmong(names, scope) {
  const cut = await Promise.all(names.map((name) => isCut(name, scope)));
  return names.filter((_, place) => cut[place]);
}

export const cutNotice = (names) =>
  names.length > 0 &&
  h(
    "p.notice",
    `To stay small enough to mail, this file leaves out some or all of the ${inWords(names.map(tableName))} here.`,
  );

export const tableName = (name) =>
  ({ contrasts: "changes", history: "histories", companions: "“bought together” lists" })[name] ??
  name.replaceAll("_", " ");

/** A picture that fails leaves the rest of its view standing. */
export async function pictured(draw, ...given) {
  try {
    return await draw(...given);
  } catch (error) {
    if (error.isStale || error.mayPass) throw error;
    return h("p.notice", { role: "alert" }, `A picture cannot be drawn: ${error.message}`);
  }
}
