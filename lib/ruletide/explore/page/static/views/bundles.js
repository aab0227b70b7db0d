// Bundles, each with its items and its strongest link.

import { outline, tableIfAny } from "page/data.js";
import { h } from "page/dom.js";
import { amount, whole } from "page/format.js";
import { keyAt } from "page/keys.js";
import { itemLinks, labelsOf } from "page/names.js";
import { within } from "page/scope.js";
import { Table } from "page/table.js";
import { term } from "page/terms.js";
import { evidence, listView } from "page/views/parts.js";

/** A row a bundle, with the figures of the pair within it that most records hold. */
export async function bundlesIn(scope) {
  const [members, links] = await Promise.all(["bundles", "links"].map((name) => tableIfAny(name, scope)));
  return members.once("bundles", () => {
    const place = ["period", ...outline.by];
    const [bundleKey, memberKey] = ["bundle", "item"].map((name) => keyAt(members, [name], place));
    const [bundles, homes] = [new Map(), new Map()];
    members.rows().forEach((row, at) => {
      if (!bundles.has(bundleKey(at))) bundles.set(bundleKey(at), emptyBundle(row, place));
      const bundle = bundles.get(bundleKey(at));
      bundle.members = bundle.items.push(row.item);
      bundle.items_label.push(...labelsOf(row, "item"));
      homes.set(memberKey(at), bundle);
    });
    addLeadingPairs(
      links,
      ["item", "other"].map((name) => keyAt(links, [name], place)),
      homes,
    );
    return Table.of([...bundles.values()]);
  });
}

export function members(bundle, limit = Infinity) {
  const links = itemLinks(bundle, "items");
  const shown = links.length > limit + 1 ? links.slice(0, limit) : links;
  return h(
    "span.chips",
    shown,
    shown.length < links.length && h("span.muted", `and ${whole(links.length - limit)} more`),
  );
}

export function bundleEvidence({ count, expected, value }) {
  const worth = value === null ? "" : `, worth ${amount(value)}`;
  return count !== null && `Its top pair${worth}: ${evidence({ count, expected }).toLowerCase()}`;
}

export async function bundlesView(scope) {
  const lede = [
    "Sets of three or more items that are closely ",
    term("link", "linked"),
    ". The first are those that most ",
    term("record", "records"),
    " bear out.",
  ];
  const spec = {
    noun: "bundles",
    subject: "Bundle",
    source: "bundles",
    isMerged: true,
    items: ["items"],
    name: (row) => members(row),
    shown: ["rank", "members", "count", "value"],
    terms: {
      members: { title: "Items", format: whole, meaning: "How many items the bundle has." },
      count: { title: "Top pair", meaning: "How many records hold the bundle’s commonest linked pair." },
      expected: { title: "Top pair expected", meaning: "How many records would hold that pair by chance." },
      value: {
        title: "Top pair’s worth",
        meaning: "What the commonest linked pair came to, in the records that hold both.",
      },
    },
    none: `No bundles stand out from chance${within(scope)}.`,
  };
  return listView("Bundles", lede, await bundlesIn(scope), spec, scope);
}

function emptyBundle(row, place) {
  const where = Object.fromEntries(place.map((name) => [name, row[name]]));
  return {
    ...where,
    rank: row.bundle,
    items: [],
    items_label: [],
    members: 0,
    count: null,
    expected: null,
    value: null,
  };
}

function addLeadingPairs(links, [itemKey, otherKey], homes) {
  const counts = links.numbers("count");
  for (const at of links.places()) {
    const bundle = homes.get(itemKey(at));
    if (!bundle || counts[at] <= bundle.count || bundle !== homes.get(otherKey(at))) continue;
    for (const name of ["count", "expected", "value"]) bundle[name] = links.column(name)(at);
  }
}
