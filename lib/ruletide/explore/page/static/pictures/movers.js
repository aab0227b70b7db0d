// Risers and Fallers: the rules whose confidence moved the most, each between two named periods.
import { hrefOf } from "page/address.js";
import { outline, table } from "page/data.js";
import { card, h } from "page/dom.js";
import { percent, plural, whole } from "page/format.js";
import { labelsOf, ruleLink } from "page/names.js";
import { FEW_RECORDS } from "page/pictures/history.js";
import { periodLayout } from "page/pictures/periods.js";
import { plot, plotText, seriesColour } from "page/pictures/plot.js";
import { shortened } from "page/pictures/text.js";
import { within } from "page/scope.js";
import { term } from "page/terms.js";

const TITLES = { rising: "Risers", falling: "Fallers" };
const TALLIES = {
  rising: ["Rising", "Its confidence differs between periods by more than chance, and steadily upward."],
  falling: ["Falling", "Its confidence differs between periods by more than chance, and steadily downward."],
  irregular: ["Irregular", "Its confidence differs between periods by more than chance, in no steady direction."],
  stable: ["Stable", "No difference shows, though there are records enough to show one."],
  insufficient: ["Too little data", "Fewer than five complete periods have it, or too few records."],
  new: ["New", "Of the two latest complete periods, only the later lists it, and its counts show a change."],
  gone: ["Gone", "Of the two latest complete periods, only the earlier lists it, and its counts show a change."],
};
const FAIR =
  "A period counts if it is complete, the rule's items are on sale, " +
  `and ${FEW_RECORDS} or more records hold its left side.`;
// Plotly answers only near a point, so a line gets unseen ones this many pixels apart.
const POINTING_STEP = 5;

export async function movers(scope) {
  const allPeriods = { ...scope, period: null };
  const [tallies, found] = await Promise.all([table("trend_tallies", allPeriods), table("movers", allPeriods)]);
  const rulesThatAre = (word) =>
    tallies.rows().reduce((sum, row) => sum + ([row.trend, row.status].includes(word) ? row.rules : 0), 0);
  if (!["rising", "falling", "irregular", "stable"].some(rulesThatAre)) {
    const needs = "A trend needs five complete periods, each with enough records. Side by side compares any two.";
    return h("div.picture-stack", talliesCard(rulesThatAre, allPeriods), card("Too little data for trends", needs));
  }
  const sides = Object.keys(TITLES).map((trend) =>
    side(trend, found.rows().filter((row) => row.trend === trend), rulesThatAre(trend), scope),
  );
  return h("div.picture-stack", talliesCard(rulesThatAre, allPeriods), sides);
}

function talliesCard(rulesThatAre, scope) {
  const tallies = Object.entries(TALLIES).map(([word, [name, meaning]]) =>
    h("div", h("dt", term(null, name, meaning)), h("dd", listLink(word, rulesThatAre(word)))),
  );
  const partial = outline.partial.length ? ` Partial periods take no part: ${outline.partial.join(", ")}.` : "";
  const note = `How the confidence of each rule that was followed${within(scope)} moves over the periods.${partial}`;
  return card("Rules by trend", note, h("dl.tallies", tallies));
}

function listLink(trend, count) {
  const attributes = { href: hrefOf({ page: "rules", period: "", category: null, trend }), title: "List them" };
  return count ? h("a", attributes, whole(count)) : "0";
}

function side(trend, rows, moving, scope) {
  const title = TITLES[trend];
  if (!moving) return card(title, `No rule is ${trend} by more than chance${within({ ...scope, period: null })}.`);
  const tally = `${plural(moving, "rule")} ${moving === 1 ? "is" : "are"} ${trend}.`;
  const among = outline.rankings.length > 1 ? ` that “${scope.estimator}” lists` : "";
  if (!rows.length) {
    return card(title, `${tally} None${among} differs clearly between its first period and its last. ${FAIR}`);
  }
  const periods = outline.periods.filter((period) => rows.some((row) => row.periods.includes(period)));
  const figure = (width) => ({
    data: rows.flatMap((row, place) => traces(row, seriesColour(place), periods, width)),
    layout: periodLayout(periods, scope.period, width, "Confidence"),
  });
  const shown = rows.length < rows[0].borne_out ? ` ${whole(rows.length)} of those are drawn.` : "";
  return card(
    title,
    `${tally} For ${whole(rows[0].borne_out)}${among}, the first and the last period clearly differ.${shown} ${FAIR}`,
    h(
      "div.beside",
      plot(`The confidence of ${plural(rows.length, "rule")} by period. Their figures follow.`, 320, figure),
      h("ol.movers", rows.map(entry)),
    ),
  );
}

function reading(row, place) {
  const [count, total] = [row.counts.at(place), row.antecedent_counts.at(place)];
  return `${percent(count / total)} in ${row.periods.at(place)} (${whole(count)} of ${whole(total)})`;
}

function entry(row, place) {
  const right = labelsOf(row, "consequent").join(" + ");
  const sales = row.explained_by && h("div.muted", `${right} is ${row.trend} in other records too.`);
  const ends = [h("span.end", `From ${reading(row, 0)}`), " ", h("span.end", `to ${reading(row, -1)}`)];
  const key = { style: `--colour: ${seriesColour(place)}` };
  return h("li", key, ruleLink(row), h("div", ends), sales);
}

/** The line through the periods with records enough, and the unseen points along it. */
function traces(row, colour, periods, width) {
  const places = [...row.periods.keys()].filter((place) => row.antecedent_counts[place] >= FEW_RECORDS);
  const x = places.map((place) => periods.indexOf(row.periods[place]));
  const y = places.map((place) => row.counts[place] / row.antecedent_counts[place]);
  const [left, right] = ["antecedent", "consequent"].map((name) =>
    plotText(shortened(labelsOf(row, name).join(" + "), width - 120)),
  );
  const along = { x: [], y: [], text: [] };
  for (let from = 0; from < places.length - 1; from++) {
    const steps = Math.ceil(Math.hypot(((x[from + 1] - x[from]) * width) / periods.length, 150) / POINTING_STEP);
    for (let step = 0; step <= steps; step++) {
      along.x.push(x[from] + ((x[from + 1] - x[from]) * step) / steps);
      along.y.push(y[from] + ((y[from + 1] - y[from]) * step) / steps);
      const nearest = places[from + Math.round(step / steps)];
      along.text.push(`${left}<br>→ ${right}<br><b>${plotText(reading(row, nearest))}</b>`);
    }
  }
  return [
    { x, y, mode: "lines+markers", hoverinfo: "skip", cliponaxis: false, line: { color: colour }, marker: { size: 5 } },
    { ...along, mode: "lines", hoverinfo: "text", line: { width: 0 }, hoverlabel: { bordercolor: colour } },
  ];
}
