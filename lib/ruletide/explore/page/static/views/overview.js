// The opening of a discovery: a few findings of each kind, in plain words.

import { change } from "page/address.js";
import { categoryFacet, inCategory } from "page/categories.js";
import { countOf, has, outline, recordsIn, table } from "page/data.js";
import { card, fill, h, heading, select } from "page/dom.js";
import { amount, capitalized, inWords, plural, whole } from "page/format.js";
import { SIDES } from "page/keys.js";
import { optionOf } from "page/list/choosing.js";
import { pairAsRule, ruleLink } from "page/names.js";
import { within } from "page/scope.js";
import { term } from "page/terms.js";
import { bundleEvidence, bundlesIn, members } from "page/views/bundles.js";
import { changeBadge, contrastsIn, movement, OTHERS, PREVIOUS } from "page/views/changes.js";
import { PAIR, substituteName } from "page/views/pairs.js";
import { cutAmong, cutNotice, entries, evidence, moreLink, seen } from "page/views/parts.js";

// The findings are chosen as explore/findings.py chooses them for the terminal.
const [LOOKED_AT, TOLD, MEMBERS_TOLD, BUNDLES_SEEN] = [200, 6, 6, 3];

export function overviewView(scope) {
  const [facet, body] = [categoryFacet([]), h("div.stack")];
  const options = facet?.options.map(({ value, title }) => [value, title]);
  const choice = facet && select(facet.title, options, (value) => change({ category: value || null }));

  async function refresh() {
    const category = facet && optionOf(facet);
    if (choice) choice.control.value = category.value;
    fill(body, await findings(scope, category?.test && category.title));
  }
  return { content: [choice && h("div.screen-only", choice.element), body], refresh };
}

async function findings(scope, category) {
  const [allBundles, allLinks] = await Promise.all([bundlesIn(scope), table("links", scope)]);
  const [bundles, links] = [inCategory(allBundles, ["items"]), inCategory(allLinks, PAIR)];
  const homes = new Map(allBundles.rows().flatMap(({ items, rank }) => items.map((item) => [item, rank])));
  const pick = (rows, known = []) => varied(rows.rows(LOOKED_AT), homes, known);
  const pickLinks = (rows) =>
    pick(
      rows,
      bundles.rows(BUNDLES_SEEN).map(({ rank }) => rank),
    );
  const hasPeriodBefore =
    outline.periods.filter((period) => !outline.partial.includes(period)).indexOf(scope.period) > 0;
  const topics = await Promise.all(
    [
      bundleTopic(bundles),
      pairTopic("link", "Pairs that are together far more often than by chance.", linkName, scope, pickLinks),
      pairTopic("substitute", "They keep the same company, and avoid each other.", substituteName, scope, pick),
      has("contrasts") && hasPeriodBefore && contrastTopic("change", PREVIOUS, "period", scope, pick),
      has("contrasts") && outline.by.length > 0 && contrastTopic("difference", OTHERS, "groups", scope, pick),
    ].filter(Boolean),
  );

  const found = topics.filter(({ told }) => told.length);
  const cards = found.map(({ noun, meaning, total, to, told }) => [
    card(capitalized(`${noun}s`), meaning, entries(told), moreLink(total, noun, to)),
    noun === "link" && links.measures("value_beyond_chance") && moneyCard(links, total, pick),
  ]);
  const cut = await cutAmong(["bundles", "links", "substitutes", "contrasts"], scope);
  return [opening(scope, category, topics, cut.length > 0), cutNotice(cut), h("div.columns.findings", cards)];
}

const linkName = (row) => ruleLink(pairAsRule(row), "+");

function bundleTopic(bundles) {
  const told = bundles.rows(TOLD).map((bundle) => [members(bundle, MEMBERS_TOLD), bundleEvidence(bundle)]);
  return {
    noun: "bundle",
    meaning: "Sets of items that go together.",
    total: bundles.length,
    to: { page: "bundles" },
    told,
  };
}

async function pairTopic(noun, meaning, name, scope, pick) {
  const page = `${noun}s`;
  const [all, stored] = await Promise.all([table(page, scope), countOf(page, scope)]);
  const rows = inCategory(all, PAIR);
  const total = rows === all ? stored : rows.length;
  return { noun, meaning, total, to: { page }, told: pick(rows).map((row) => [name(row), evidence(row)]) };
}

async function contrastTopic(noun, against, view, scope, pick) {
  const rows = inCategory(await contrastsIn(scope, against), SIDES);
  const meaning = `How often the first item comes with the second, against the ${against}.`;
  const told = pick(rows).map((row) => [[ruleLink(row), " ", changeBadge(row.change)], movement(row)]);
  return { noun, meaning, total: rows.length, to: { page: "changes", view }, told };
}

function opening(scope, category, topics, isCut) {
  const found = topics.filter(({ told }) => told.length);
  const about = `${within(scope)}${category ? `: ${category}` : ""}`;
  const records = [whole(recordsIn(scope)), " ", term("record", recordsIn(scope) === 1 ? "record" : "records")];
  const absent = topics.filter(({ total }) => !total).map(({ noun }) => `${noun}s`);
  if (isCut) return heading(`What goes together${about}`, "The strongest findings in ", records, ".");
  if (!found.length) return heading(`Findings${about}`, "There are ", records, ". ", outline.nothingFound);
  return heading(
    `What goes together${about}`,
    records,
    ` show ${inWords(found.map(({ total, noun }) => plural(total, noun)))}. `,
    absent.length > 0 && `No ${inWords(absent, "disjunction")} stand out from chance.`,
  );
}

function moneyCard(links, total, pick) {
  const worth = links.numbers("value_beyond_chance");
  const told = pick(links.take(links.places().toSorted((a, b) => worth[b] - worth[a]))).map((row) => [
    linkName(row),
    [
      h("strong", `Worth ${amount(row.value)}`),
      `, of which ${amount(row.value_beyond_chance)} is beyond chance · ${seen(row.count).toLowerCase()}`,
    ],
  ]);
  const meaning = ["The links with the most ", term("value_beyond_chance", "worth beyond chance"), "."];
  return card(
    "Where the money is",
    meaning,
    entries(told),
    moreLink(total, "link", { page: "links", sort: "value_beyond_chance" }),
  );
}

/** The best row, then each time the best of those whose items, or their bundles, were told least. No pair repeats. */
function varied(rows, homes, known) {
  const itemsOf = (row) => (row.antecedent ? [...row.antecedent, ...row.consequent] : [row.item, row.other]);
  const families = (row) => itemsOf(row).map((item) => homes.get(item) ?? item);
  const [times, told] = [new Map(known.map((family) => [family, 1])), []];
  const weariness = (row) => Math.max(...families(row).map((family) => times.get(family) ?? 0));
  while (rows.length && told.length < TOLD) {
    const next = told.length ? rows.reduce((best, row) => (weariness(row) < weariness(best) ? row : best)) : rows[0];
    told.push(next);
    for (const family of new Set(families(next))) times.set(family, (times.get(family) ?? 0) + 1);
    rows = rows.filter((row) => !itemsOf(row).every((item) => itemsOf(next).includes(item)));
  }
  return told;
}
