// The best rules by support and confidence. Many can lie on one spot, so a list beside the chart names them all.
import { countOf, table } from "page/data.js";
import { card, h } from "page/dom.js";
import { percent, plural, whole } from "page/format.js";
import { ruleLink } from "page/names.js";
import { SHARE_TICKS, plot, seriesColour, token } from "page/pictures/plot.js";
import { logRange, logTicks } from "page/pictures/ticks.js";
import { within } from "page/scope.js";
import { term } from "page/terms.js";

const PLOTTED = 2000;
const DOT = 7;
const AXIS_ROOM = 80;

export async function ruleScatter(scope) {
  const rules = (await table("rules", scope)).rows(PLOTTED);
  if (!rules.length) return null;
  const spots = spotsOf(rules);
  const list = new SpotList(spots, (place) => chart.pointAt(place));
  const all = logRange(spots.map((spot) => spot.x));
  let range = all;
  const events = {
    plotly_relayout: (change) => {
      if ("xaxis.range[0]" in change) range = [change["xaxis.range[0]"], change["xaxis.range[1]"]];
      else if (Object.keys(change).some((name) => name.startsWith("xaxis."))) range = all;
      chart.redraw();
    },
    plotly_hover: ({ points }) => list.pointAt(covered(spots, points[0])),
    plotly_click: ({ points }) => list.pin(covered(spots, points[0])),
  };
  const total = await countOf("rules", scope);
  const best = rules.length < total ? `best ${whole(rules.length)} of ` : "";
  const shown = `${best}${plural(total, "rule")}${within(scope)}`;
  const note = [
    `The ${shown}. Further right is more `,
    term("support", "support"),
    ", and higher up is more ",
    term("confidence", "confidence"),
    ". A larger dot is several rules with the same figures.",
    h("span.screen-only", " Point at a dot to list its rules, and click to keep them."),
    h("span.screen-only.with-mouse", " Drag to zoom, and double-click to return."),
  ];
  const chart = plot(`Support and confidence of the ${shown}`, 400, (width) => figure(spots, range, width), events);
  return card("Support and confidence", note, h("div.beside", chart, list.element));
}

/** Rules with the same support and confidence, by the rank of their best. */
function spotsOf(rules) {
  const alike = Map.groupBy(rules, (rule) => `${rule.count}/${rule.antecedent_count}`);
  return [...alike.values()].map((own) => ({ x: own[0].support, y: own[0].confidence, rules: own }));
}

/** The spot pointed at, and those whose dots hide it or are hidden by it. */
function covered(spots, { pointIndex, xaxis, yaxis }) {
  const own = spots[pointIndex];
  const gap = (spot) => Math.hypot(xaxis.d2p(spot.x) - xaxis.d2p(own.x), yaxis.d2p(spot.y) - yaxis.d2p(own.y));
  return [own, ...spots.filter((spot) => spot !== own && gap(spot) <= Math.max(size(own), size(spot)) / 2)];
}

const size = (spot) => DOT + 2 * Math.log2(spot.rules.length);

function figure(spots, range, width) {
  const dots = {
    x: spots.map((spot) => spot.x),
    y: spots.map((spot) => spot.y),
    text: spots.map((spot) => `Support ${percent(spot.x)}<br>Confidence ${percent(spot.y)}`),
    hoverinfo: "text",
    mode: "markers",
    cliponaxis: false,
    marker: { size: spots.map(size), color: seriesColour(0), opacity: 0.55, line: { color: token("paper"), width: 1 } },
  };
  const shares = logTicks(range, width - AXIS_ROOM).filter((share) => share <= 1);
  const ticks = { tickvals: shares, tickformat: SHARE_TICKS, tickangle: 0 };
  return {
    data: [dots],
    layout: {
      xaxis: { title: { text: "Support" }, type: "log", range: [...range], ...ticks },
      yaxis: { title: { text: "Confidence" }, tickformat: SHARE_TICKS },
    },
  };
}

class SpotList {
  #heading = h("h3", { "aria-live": "polite" });
  #rules = h("ol");
  #release = h("button", { hidden: true, onclick: () => this.#setPinned(false) }, "Follow the pointer");

  /** `onStep` gets the place among `spots` that a button leads to. */
  constructor(spots, onStep) {
    Object.assign(this, { spots, onStep });
    const step = (name, by) => h("button", { onclick: () => this.#step(by) }, name);
    const buttons = h("div.buttons", step("Previous dot", -1), step("Next dot", 1), this.#release);
    this.element = h("div.spot.screen-only", this.#heading, buttons, this.#rules);
    this.#show(spots.slice(0, 1));
  }

  pointAt(spots) {
    if (this.#release.hidden) this.#show(spots);
  }

  pin(spots) {
    this.#setPinned(true);
    this.#show(spots);
  }

  #setPinned(isPinned) {
    this.#release.hidden = !isPinned;
  }

  #step(by) {
    const place = (this.spots.indexOf(this.shown) + by + this.spots.length) % this.spots.length;
    this.#show([this.spots[place]]);
    this.onStep(place);
  }

  #show(spots) {
    const rules = spots.flatMap((spot) => spot.rules);
    const counts = (rule) => h("span.muted", ` ${whole(rule.count)} of ${whole(rule.antecedent_count)}`);
    this.shown = spots[0];
    const place = `support ${percent(this.shown.x)}, confidence ${percent(this.shown.y)}`;
    this.#heading.textContent = `${plural(rules.length, "rule")} ${spots.length > 1 ? "around" : "at"} ${place}`;
    this.#rules.replaceChildren(...rules.map((rule) => h("li", ruleLink(rule), counts(rule))));
  }
}
