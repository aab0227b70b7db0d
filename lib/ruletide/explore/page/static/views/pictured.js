// The views that consist of pictures.

import { outline } from "page/data.js";
import { h, heading } from "page/dom.js";
import { categoryMatrix, evaluation, itemMap, movers, ruleScatter } from "page/pictures/index.js";
import { within } from "page/scope.js";
import { term } from "page/terms.js";
import { pictured } from "page/views/parts.js";

async function picturesView(top, pictures, scope) {
  const drawn = await Promise.all(pictures.map((draw) => pictured(draw, scope)));
  return { content: [top, drawn.some(Boolean) ? drawn : h("p.notice", `There is nothing to draw${within(scope)}.`)] };
}

export const mapView = (scope) =>
  picturesView(
    heading("Map", `How the items hang together${within(scope)}.`),
    [itemMap, categoryMatrix, ruleScatter],
    scope,
  );

export const trendsView = (scope) =>
  picturesView(
    heading("Trends", "The rules whose ", term("confidence", "confidence"), " rises or falls from period to period."),
    [movers],
    scope,
  );

export const evaluationView = (scope) =>
  picturesView(
    heading(outline.command === "evaluate" ? "Which estimator is best?" : "How good are the rules?"),
    [evaluation],
    scope,
  );
