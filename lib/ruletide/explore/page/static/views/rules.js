// The list of rules, which on the served page follows the ratings.

import { has, histories, outline, table } from "page/data.js";
import { h, svg } from "page/dom.js";
import { amount, BLANK, decimal, outOf, percent } from "page/format.js";
import { SIDES } from "page/keys.js";
import { equal } from "page/list/choosing.js";
import { ruleLink } from "page/names.js";
import { canRate, rankingOf, reasonsFor } from "page/ratings.js";
import { within } from "page/scope.js";
import { term } from "page/terms.js";
import { listView } from "page/views/parts.js";
import { weightsPanel } from "page/views/weights.js";

const TREND = {
  name: "trend",
  title: "Trend",
  options: [
    { value: "", title: "Any trend" },
    ...["rising", "falling", "stable", "irregular"].map((value) => ({
      value,
      title: `Confidence ${value}`,
      test: equal("trend", value),
    })),
    { value: "insufficient", title: "Too little data", test: equal("trend", "insufficient") },
    ...["rising", "falling"].map((way) => ({
      value: `support-${way}`,
      title: `Support ${way}`,
      test: equal("support_trend", way),
    })),
    { value: "new", title: "New", test: equal("status", "new") },
    // A rule that is gone is, by definition, not in the latest period.
    { value: "gone", title: "Gone", test: equal("status", "gone"), also: { period: "" } },
  ],
};

// Every rating sorts all rules into these tabs anew, so they read the server's numbers as they are.
const judged = (verdict) => (rows) => {
  const verdicts = rows.numbers("relevant");
  return (row) => verdicts[row] === verdict;
};

const VERDICTS = {
  name: "view",
  options: [
    { value: "unrated", title: "To rate", test: judged(0) },
    { value: "liked", title: "Relevant", test: judged(1) },
    { value: "disliked", title: "Not relevant", test: judged(-1) },
    { value: "all", title: "All" },
  ],
};

export const badges = ({ trend, status }) =>
  [trend, status].filter((word) => word && word !== "insufficient").map((word) => h(`span.badge.${word}`, word));

/** How rules are shown in any table. */
export const RULES = {
  noun: "rules",
  subject: "Rule",
  items: SIDES,
  name: (row) => ruleLink(row),
  rule: (row) => row,
  remarks: (row) => [row.reason?.text && h("span.reason", { title: row.reason.example }, row.reason.text)],
  shown: ["rank", "confidence", "count", "lift", "value"],
  terms: {
    confidence: { under: (row) => outOf(row.count, row.antecedent_count) },
    count: {
      under: (row) => row.expected != null && `${amount(row.expected)} by chance`,
      meaning: "How many records hold all of these items, and below, where it is known, how many would by chance.",
    },
    score: { meaning: "What the estimator makes of the rule. It sets the rank." },
    history: {
      isPicture: true,
      isOnShow: () => has("history") && outline.periods.length > 1,
      cell: (row) => [sparkline(row.history), badges(row)],
    },
    relevance: {
      isOnShow: (rows) => rows.numbers("relevance").some(Boolean),
      format: (value) => (value ? decimal(value) : BLANK),
    },
  },
};

export async function rulesView(scope) {
  const [rules] = await Promise.all([table("rules", scope), canRate() && rankingOf(scope)]);
  const spec = {
    ...RULES,
    source: "rules",
    isMerged: scope.period === null,
    shown: [...RULES.shown, "history", "relevance"],
    facets: has("trends") ? [TREND] : [],
    none: `This run listed no rules${within(scope)}.`,
    async annotate(rows, places) {
      const [series, reasons] = await Promise.all([histories(rows, scope), canRate() && reasonsFor(places, scope)]);
      rows.forEach((row, place) => Object.assign(row, { history: series[place], reason: reasons[place] }));
    },
    ...(canRate() && rated(scope)),
  };
  const lede = [
    "A ",
    term("rule", "rule"),
    " A → B says that ",
    term("record", "records"),
    " with A tend to hold B too. ",
    canRate() &&
      (outline.readOnly
        ? "This folder is read-only, so ratings cannot be saved."
        : "Rate a few, and the rest reorder."),
  ];
  return listView("Rules", lede, canRate() ? () => byRelevance(rules, scope) : rules, spec, scope);
}

function rated(scope) {
  return {
    tabs: VERDICTS,
    usualOrder: "Relevance",
    panels: [weightsPanel()],
    async exported(rows, places) {
      const reasons = await reasonsFor(places, scope);
      return rows.with({ reason: (row) => reasons[row].text });
    },
  };
}

async function byRelevance(stored, scope) {
  const ranking = await rankingOf(scope);
  const verdicts = ranking.numbers("verdict");
  const relevant = Object.assign((row) => (verdicts[row] ? verdicts[row] > 0 : null), { numbers: verdicts });
  const added = { relevance: ranking.column("relevance"), relevant };
  return ranking.once("arranged", () => ({
    stored,
    table: stored.with(added),
    order: new Uint32Array(ranking.numbers("order")),
  }));
}

/** Confidence from 0 to 1, on the same scale in every row. */
function sparkline(history) {
  if (!history) return BLANK;
  const [width, height, edge] = [88, 24, 2];
  const steps = history.map(({ confidence }, place) => {
    if (confidence === null) return "";
    const x = edge + (place * (width - 2 * edge)) / Math.max(history.length - 1, 1);
    const point = `${x.toFixed(1)} ${(height - edge - confidence * (height - 2 * edge)).toFixed(1)}`;
    return history[place - 1]?.confidence == null ? `M${point}h0` : `L${point}`;
  });
  const known = history.filter(({ confidence }) => confidence !== null);
  const words = [known[0], known.at(-1)]
    .map((point) => `${percent(point?.confidence)} in ${point?.period}`)
    .join(" to ");
  return svg(
    "svg",
    { class: "sparkline", width, height, role: "img", "aria-label": `From ${words}` },
    svg("path", { class: "floor", d: `M0 ${height - edge}H${width}` }),
    svg("path", { d: steps.join("") }),
  );
}
