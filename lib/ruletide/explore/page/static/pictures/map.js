// The map: a discovery's bundles and links, or the best rules of `mine`.
import { countOf, has, table } from "page/data.js";
import { card, h } from "page/dom.js";
import { plural, whole } from "page/format.js";
import { drawBoard } from "page/pictures/board.js";
import { bundleBoxes, ruleBoxes } from "page/pictures/boxes.js";
import { describe, hrefOfJoint } from "page/pictures/lines.js";
import { LEFT_OUT } from "page/pictures/text.js";
import { zoomFrame } from "page/pictures/zoom.js";
import { within } from "page/scope.js";
import { term } from "page/terms.js";

const BOXES_AT_ONCE = 12;
const RULES_READ = 2000;

export async function itemMap(scope) {
  const kind = await (has("links") ? findings : rules)(scope);
  if (!kind.total) return card(kind.title, `There are no ${kind.noun}s${within(scope)} to draw.`);
  const body = h("div");
  const show = (wanted) => {
    const chosen = kind.boxes(wanted);
    if (!chosen.boxes.length) return body.append(h("p", LEFT_OUT));
    const board = drawBoard(chosen);
    const showMore = () => {
      show(wanted + BOXES_AT_ONCE);
      body.querySelectorAll(".box")[wanted].querySelector("a").focus();
    };
    const drawn = `Drawn: ${whole(board.drawn.length)} of ${plural(kind.total, kind.noun)}${within(scope)}.`;
    const more = chosen.hasMore && h("button.screen-only", { onclick: showMore }, "Show more");
    body.replaceChildren(...zoomFrame(board, kind.title), h("p.buttons", h("span.muted", drawn), more), linesTold(board));
  };
  show(BOXES_AT_ONCE);
  const hint = h("span.screen-only", " Point at a name to light up all that it goes with here, and click to open it.");
  return card(kind.title, [...kind.key, hint], body);
}

async function findings(scope) {
  const [bundles, links] = await Promise.all([table("bundles", scope), table("links", scope)]);
  return {
    title: "Map of bundles and links",
    noun: "link",
    total: await countOf("links", scope),
    boxes: (wanted) => bundleBoxes(bundles.rows(), links.rows(), wanted),
    key: [
      "A coloured box is a ",
      term("bundle", "bundle"),
      ", the best first. Its arcs are each item's strongest ",
      term("link", "links"),
      ", and a grey line is the strongest between two boxes that stand near each other.",
    ],
  };
}

async function rules(scope) {
  const rows = (await table("rules", scope)).rows(RULES_READ);
  return {
    title: "Map of the best rules",
    noun: "rule",
    total: await countOf("rules", scope),
    boxes: (wanted) => ruleBoxes(rows, wanted),
    key: [
      "Rules that share items share a box. Each line is one whole rule: records that hold all the items at its ",
      "rings (○) tend to hold the item at its arrowhead (▶).",
    ],
  };
}

function linesTold({ drawn }) {
  const entries = drawn.map((joint) => h("li", h("a", { href: hrefOfJoint(joint) }, describe(joint))));
  return h("details.folded-figures.screen-only", h("summary", "The lines, in words"), h("ol", entries));
}
