// Every term and measure of the page: its name, what it means, and how its values are written.

import { h } from "page/dom.js";
import { amount, capitalized, decimal, percent, points, pValue, whole } from "page/format.js";

const share = { format: percent, isShare: true };
const leastFirst = { leastFirst: true };

const TERMS = {
  record: { meaning: "One basket, order, text or row: the unit in which items are seen together." },
  rule: { meaning: "A → B says that records with A tend to hold B too. A is the antecedent, and B the consequent." },
  link: { meaning: "Two items that are in the same record far more often than chance explains." },
  bundle: { meaning: "Three or more items that are closely linked. Not every record with one of them holds them all." },
  substitute: {
    meaning: "Two items that keep the same company, yet are seldom in the same record: one stands in for the other.",
  },
  itemset: { meaning: "Items that are all in the same record." },
  estimator: { meaning: "The formula that scores rules, and so sets their order." },
  trend: {
    meaning:
      "Whether confidence rises, falls, is stable or is irregular over the complete periods, beyond what chance gives.",
  },
  history: {
    title: "Over time",
    meaning: "Confidence in each period, from 0 to 100%. A period without the left side is a gap.",
  },
  rank: { format: whole, ...leastFirst, meaning: "The place in its period and group, where 1 is the strongest." },
  score: { meaning: "What the list is ranked by. Higher is stronger." },
  count: { title: "Together", format: whole, meaning: "How many records hold all of these items." },
  expected: {
    format: amount,
    meaning: "How many records would hold them all by chance, given how common the items are and how long the records.",
  },
  confidence: { ...share, meaning: "Of the records with the left side, the share that also hold the right side." },
  support: { ...share, meaning: "The share of all records that hold all of these items." },
  lift: { meaning: "How many times as common the right side is with the left side as overall. 1 means no difference." },
  value: {
    title: "Worth",
    format: amount,
    meaning: "What these items came to, in the records that hold them all. It is in the money of the input.",
  },
  value_beyond_chance: {
    title: "Worth beyond chance",
    format: amount,
    meaning: "The part of their worth that chance does not explain. It promises no extra sales.",
  },
  p_value: {
    title: "p-value",
    format: pValue,
    ...leastFirst,
    meaning: "How often chance alone would give a figure this extreme. Smaller is surer.",
  },
  similarity: { meaning: "How alike the company is that the two items keep, from 0 to 1." },
  change: { format: points, isShare: true, meaning: "The difference in confidence, in percentage points." },
  relevance: {
    meaning: "How like the rules that you rated relevant this one is, less how like those that you rated not relevant.",
  },
  records: { format: whole, meaning: "How many records the period has." },
  antecedent_count: {
    title: "Records with the left side",
    format: whole,
    meaning: "How many records hold the left side.",
  },
  consequent_count: {
    title: "Records with the right side",
    format: whole,
    meaning: "How many records hold the right side.",
  },
  item_count: { title: "Records with the first", format: whole, meaning: "How many records hold the first item." },
  other_count: { title: "Records with the second", format: whole, meaning: "How many records hold the second item." },
  antecedent_support: {
    title: "Support of the left side",
    ...share,
    meaning: "The share of all records that hold the left side.",
  },
  consequent_support: {
    title: "Support of the right side",
    ...share,
    meaning: "The share of all records that hold the right side.",
  },
  representativity: { meaning: "The share of records in which the rule can be judged, which here is all of them." },
  leverage: { meaning: "Support, less the support that two unrelated sides would have." },
  conviction: { meaning: "How many times as often the rule would fail if its sides were unrelated." },
  zhangs_metric: {
    title: "Zhang’s metric",
    meaning: "From −1, where the sides avoid each other, to 1, where they always go together.",
  },
  jaccard: { meaning: "Of the records with either side, the share with both, from 0 to 1." },
  certainty: { meaning: "How far the left side takes the right side from its usual share toward certainty, up to 1." },
  kulczynski: { meaning: "The mean of the confidences in both directions." },
  odds_ratio: { meaning: "The odds of the right side with the left side, over its odds without." },
  phi: { meaning: "The correlation between the two sides, from −1 to 1." },
  log_likelihood_ratio: {
    title: "Log-likelihood ratio",
    meaning: "The weight of evidence that the sides are related (G²).",
  },
  fisher_p: {
    title: "Fisher’s p",
    format: pValue,
    ...leastFirst,
    meaning: "How often unrelated sides would be together this much. Smaller is surer.",
  },
  confidence_low: {
    title: "Confidence, at least",
    ...share,
    meaning: "The lower end of the 95% interval for the confidence.",
  },
  confidence_high: {
    title: "Confidence, at most",
    ...share,
    meaning: "The upper end of the 95% interval for the confidence.",
  },
};

/** `own` holds what one list calls, means or writes differently. */
export const termOf = (key, own = {}) => ({
  key,
  title: capitalized(key.replaceAll("_", " ")),
  format: decimal,
  ...TERMS[key],
  ...own[key],
});

const tip = h("div.tip", { id: "tip", role: "tooltip", hidden: true });

/** A word that explains itself when it is pointed at, tapped or focused. */
export function term(key, word, meaning = TERMS[key]?.meaning) {
  return meaning ? explaining(h("button.term", { type: "button" }, word), meaning) : word;
}

/** The same beside a word that is a control already. */
export const hint = ({ title, meaning }) =>
  meaning && explaining(h("button.hint", { type: "button", "aria-label": `Explain: ${title}` }, "?"), meaning);

export const glossary = (terms) =>
  h(
    "dl.glossary",
    terms.filter(({ meaning }) => meaning).map(({ title, meaning }) => h("div", h("dt", title), h("dd", meaning))),
  );

/** Returns whether one was showing. */
export function hideTip() {
  document.querySelector("[aria-describedby=tip]")?.removeAttribute("aria-describedby");
  return !tip.hidden && (tip.hidden = true);
}

function explaining(button, meaning) {
  for (const event of ["mouseenter", "focus", "click"]) button.addEventListener(event, () => showTip(button, meaning));
  for (const event of ["mouseleave", "blur"]) button.addEventListener(event, hideTip);
  return button;
}

function showTip(button, meaning) {
  const EDGE = 8;
  hideTip();
  document.body.append(Object.assign(tip, { textContent: meaning, hidden: false }));
  button.setAttribute("aria-describedby", tip.id);
  tip.style.left = 0;
  const { left, bottom } = button.getBoundingClientRect();
  tip.style.left = `${Math.max(EDGE, Math.min(left, document.documentElement.clientWidth - tip.offsetWidth - EDGE))}px`;
  tip.style.top = `${scrollY + bottom + EDGE / 2}px`;
}
