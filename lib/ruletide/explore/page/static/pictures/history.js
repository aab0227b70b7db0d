// A rule's confidence, or an item's share of the records, period by period.
import { card } from "page/dom.js";
import { BLANK, percent, periodName, whole } from "page/format.js";
import { foldedFigures } from "page/pictures/figures.js";
import { periodLayout } from "page/pictures/periods.js";
import { plot, plotText, seriesColour, token } from "page/pictures/plot.js";

// As `trends` asks of a period before it calls a rule stable.
export const FEW_RECORDS = 20;

export function ruleHistory(history, scope) {
  const note = "Of the records with the left side, the share that also hold the right.";
  const points = history.map((point) => ({ ...point, total: point.antecedent_count }));
  return historyCard(points, scope, note, "Confidence");
}

export function itemHistory(history, scope) {
  const points = history.map((point) => ({ ...point, total: point.records }));
  return historyCard(points, scope, "The share of each period's records that hold the item.", "Share of records");
}

function historyCard(points, scope, note, measure) {
  if (points.length < 2) return null;
  const periods = points.map((point) => point.period);
  const known = points.filter(isKnown);
  const hollow = ` A hollow point is a partial period, or rests on fewer than ${FEW_RECORDS} records.`;
  const ends = [known[0], known.at(-1)].filter(Boolean).map(reading).join(", to ");
  const figure = (width) => ({ data: [line(points)], layout: periodLayout(periods, scope.period, width, measure) });
  const rows = points.map((point) => [periodName(point.period), ...cells(point)]);
  return card(
    "History",
    note + (known.some(isShaky) ? hollow : ""),
    plot(`${measure} by period, from ${ends}`, 240, figure),
    foldedFigures("History", ["Period", "Records", "Out of", measure], rows),
  );
}

const isKnown = (point) => point.count !== null && point.total > 0;
const isShaky = (point) => point.complete === false || point.total < FEW_RECORDS;

function cells(point) {
  if (!isKnown(point)) return [BLANK, BLANK, BLANK];
  return [whole(point.count), whole(point.total), percent(point.count / point.total)];
}

function reading(point) {
  const [count, total, share] = cells(point);
  return `${periodName(point.period)}: ${count} of ${total} (${share})`;
}

function line(points) {
  const colour = seriesColour(0);
  const fills = points.map((point) => (isShaky(point) ? token("paper") : colour));
  return {
    y: points.map((point) => (isKnown(point) ? point.count / point.total : null)),
    text: points.map((point) => plotText(reading(point))),
    hoverinfo: "text",
    mode: "lines+markers",
    cliponaxis: false,
    line: { color: colour, width: 2 },
    marker: { size: points.length > 40 ? 4 : 8, color: fills, line: { color: colour, width: 1.5 } },
  };
}
