// The pages, and which of them a result has.

import { address } from "page/address.js";
import { has, outline } from "page/data.js";
import { canRate } from "page/ratings.js";
import { aboutView } from "page/views/about.js";
import { bundlesView } from "page/views/bundles.js";
import { changesView } from "page/views/changes.js";
import { compareView } from "page/views/compare.js";
import { groupsView } from "page/views/groups.js";
import { itemView } from "page/views/item.js";
import { itemsetsView, itemsView, recommendationsView } from "page/views/items.js";
import { overviewView } from "page/views/overview.js";
import { linksView, substitutesView } from "page/views/pairs.js";
import { evaluationView, mapView, trendsView } from "page/views/pictured.js";
import { ratingsView } from "page/views/ratings.js";
import { ruleView } from "page/views/rule.js";
import { rulesView } from "page/views/rules.js";

/**
 * The first is the opening. A view is `async (scope) => {content, refresh?}`, and `refresh` follows ratings and
 * refinements. For `span`, see `chosenScope`. A page with no title is reached by links only.
 */
export function offeredPages() {
  const isEvaluation = outline.command === "evaluate";
  const isListing = has("rules") || has("itemsets");
  const hasTwoSides = outline.cells.length > 1 || outline.rankings.length > 1;
  return [
    [has("links"), "overview", "Overview", overviewView, "one"],
    [has("bundles"), "bundles", "Bundles", bundlesView],
    [has("links"), "links", "Links", linksView],
    [has("substitutes"), "substitutes", "Substitutes", substitutesView],
    [has("contrasts"), "changes", "Changes", changesView],
    [has("rules"), "rules", "Rules", rulesView],
    [has("itemsets"), "itemsets", "Itemsets", itemsetsView],
    [has("recommendations"), "recommendations", "Recommendations", recommendationsView],
    [has("metrics") || isEvaluation, "evaluation", isEvaluation ? "Evaluation" : "Quality", evaluationView, "all"],
    [has("items"), "items", "Items", itemsView],
    [has("rules"), "map", "Map", mapView, "one"],
    [has("trends"), "trends", "Trends", trendsView, "one"],
    [isListing && outline.by.length, "groups", "Groups", groupsView, "groups"],
    [isListing && hasTwoSides, "compare", "Side by side", compareView, "one"],
    [canRate(), "ratings", "Your ratings", ratingsView, "none"],
    [true, "about", "About this run", aboutView, "none"],
    [has("items"), "item", null, itemView, "one"],
    [has("rules"), "rule", null, ruleView, "one"],
  ]
    .filter(([isOffered]) => isOffered)
    .map(([, name, title, view, span]) => ({ name, title, view, span }));
}

export function chosenPage() {
  const pages = offeredPages();
  // Weights belong to the list of rules, so an address with those and no page means that list.
  const name = address().get("page") ?? ([...address().keys()].some((key) => key.startsWith("weight.")) && "rules");
  return pages.find((page) => page.name === name) ?? pages[0];
}
