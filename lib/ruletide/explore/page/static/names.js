// Items and rules under their readable names.

import { itemHref, ruleHref } from "page/address.js";
import { has, outline } from "page/data.js";
import { h, joined } from "page/dom.js";
import { SIDES } from "page/keys.js";

export const readable = (item, label) => label?.trim() || item;

/** items/ has a plain `label`, where other tables have one for each column of items. */
export const labelColumn = (column, isThere) => (column === "item" && isThere("label") ? "label" : `${column}_label`);

export const listOf = (value) => (Array.isArray(value) ? value : value == null ? [] : [value]);

export function labelsOf(row, column) {
  const labels = listOf(row[labelColumn(column, (name) => name in row)]);
  return listOf(row[column]).map((item, place) => readable(item, labels[place]));
}

export const ruleText = (row) => SIDES.map((side) => labelsOf(row, side).join(" + ")).join(" → ");

export const joiner = (sign) => () => h("span.joiner", ` ${sign} `);

export function ruleLink(row, sign = "→") {
  const [antecedent, consequent] = SIDES.map((side) => joined(labelsOf(row, side), joiner("+")));
  const sides = [h("span.antecedent", antecedent), " ", h("span.consequent", h("span.joiner", `${sign} `), consequent)];
  return h("a.name", { href: ruleHref(row) }, sides);
}

/** A result of recommendations has no view of an item. */
export const itemLink = (item, label, row) =>
  has("items") ? h("a.name", { href: itemHref(item, row) }, readable(item, label)) : readable(item, label);

export function itemLinks(row, column) {
  const labels = labelsOf(row, column);
  return listOf(row[column]).map((item, place) => itemLink(item, labels[place], row));
}

/** A link, as the rule from its first item to its second. */
export const pairAsRule = (link) => ({
  ...link,
  antecedent: [link.item],
  antecedent_label: labelsOf(link, "item"),
  antecedent_count: link.item_count,
  consequent: [link.other],
  consequent_label: labelsOf(link, "other"),
  consequent_count: link.other_count,
});

export const groupName = (row) => outline.by.map((column) => row[column]).join(", ");
