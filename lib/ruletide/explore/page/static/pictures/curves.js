// Each estimator's quality against the number of rules read.
import { countOf, outline, table } from "page/data.js";
import { card, h } from "page/dom.js";
import { percent, whole } from "page/format.js";
import { COLOURS, SHARE_TICKS, plot, plotText, seriesColour } from "page/pictures/plot.js";
import { LEFT_OUT } from "page/pictures/text.js";
import { within } from "page/scope.js";

const MEASURES = {
  recall: ["Recall", "The share of the true rules that are among the top rules"],
  held_out_confidence: ["Next-period confidence", "How often the top rules held in records they were not mined from"],
};

export async function curveCards(scope) {
  const everyEstimator = { ...scope, estimator: null };
  const rows = (await table("curves", everyEstimator)).rows();
  const total = await countOf("curves", everyEstimator);
  if (!total && scope.period) return [card("Curves", `No rules were scored${within(scope)}. Choose another period.`)];
  if (rows.length < total) return [card("Curves", LEFT_OUT)];
  const filled = Object.keys(MEASURES).filter((measure) => rows.some((row) => row[measure] !== null));
  return filled.map((measure) => curveCard(measure, rows, scope));
}

function curveCard(measure, rows, scope) {
  const [title, meaning] = MEASURES[measure];
  const lines = outline.rankings
    .map((name, place) => ({ name, place, means: meanCurve(rows.filter((row) => row.ranking === name), measure) }))
    .filter((line) => line.means.size)
    .sort((one, other) => meanOf(other.means) - meanOf(one.means));
  const figure = (width) => ({
    data: lines.map((line) => trace(line, line.name === scope.estimator)),
    layout: {
      hovermode: "x unified",
      hoverlabel: { namelength: -1 },
      xaxis: { title: { text: "Rules read, from the top" }, tickformat: ",.8~r", nticks: Math.floor(width / 80) },
      yaxis: { title: { text: title }, tickformat: SHARE_TICKS, hoverformat: ".1%" },
    },
  });
  const ends = lines.map(({ name, means }) => [name, ...[...means].at(-1)]);
  const told = ends.map(([name, rank, mean]) => `${name} ends at ${percent(mean)} after ${whole(rank)} rules`);
  const over = scope.period ? "" : ", averaged over the periods";
  return card(
    `${title} by rank`,
    `${meaning}${within(scope)}${over}. Higher is better, and the key starts with the highest curve.`,
    h("ul.key", lines.map(keyEntry)),
    plot(`${title} by rank: ${told.join("; ")}`, 380, figure),
  );
}

/** By rank. A period whose list has ended keeps its last value, so that every point averages the same periods. */
function meanCurve(rows, measure) {
  const latest = new Map();
  const means = new Map();
  const inOrder = rows.filter((row) => row[measure] !== null).sort((one, other) => one.rank - other.rank);
  for (const [rank, own] of Map.groupBy(inOrder, (row) => row.rank)) {
    for (const row of own) latest.set(JSON.stringify([row.period, outline.by.map((name) => row[name])]), row[measure]);
    means.set(rank, meanOf(latest));
  }
  return means;
}

const meanOf = (map) => [...map.values()].reduce((sum, value) => sum + value) / map.size;
const isDashed = (place) => place >= COLOURS;

function trace({ name, place, means }, isChosen) {
  const line = { color: seriesColour(place), width: isChosen ? 3.5 : 1.8, dash: isDashed(place) ? "dash" : "solid" };
  return { name: plotText(name), x: [...means.keys()], y: [...means.values()], mode: "lines", line };
}

function keyEntry({ name, place }) {
  return h(isDashed(place) ? "li.dashed" : "li", { style: `--colour: ${seriesColour(place)}` }, name);
}
