// Rating rules, taking that back, and the order that the ratings give. Only the served page has these.

import { address } from "page/address.js";
import { has, outline } from "page/data.js";
import { h } from "page/dom.js";
import { ruleKey } from "page/keys.js";
import { failure, outcome } from "page/messages.js";
import { ruleText } from "page/names.js";
import { ask, askTable, scopeQuery } from "page/sources/server.js";
import { act, screen } from "page/turns.js";

const SAVED = new Map([
  [true, "Saved as relevant"],
  [false, "Saved as not relevant"],
  [null, "Cleared"],
]);
const CONFLICT = 409;

const undoable = [];
let standing, ranking;
let verdicts = new Map();

export const canRate = () => outline.served && has("rules");

export function forgetRatings() {
  standing = ranking = undefined;
}

/** The ratings that stand, oldest first. `ratingButtons` shows those that this last gave. */
export async function allRatings() {
  standing ??= await askTable("ratings");
  verdicts = standing.once("verdicts", () => new Map(standing.rows().map((row) => [ruleKey(row), row.relevant])));
  return standing;
}

/** See `Desk.ranking`. */
export async function rankingOf(scope) {
  const query = weighted(scope);
  if (ranking?.about !== JSON.stringify(query))
    ranking = { about: JSON.stringify(query), rows: await askTable("ranking", query) };
  return ranking.rows;
}

export const reasonsFor = async (places, scope) => (await ask("reasons", weighted(scope), [...places])).json();

/** Null clears the rating. Call it in its turn. */
export async function rate(rule, relevant) {
  if (verdictOf(rule) === relevant) return;
  undoable.push({ rule, ...(await save(rule, { relevant })) });
  await confirm(SAVED.get(relevant), rule);
}

/** The server refuses if the rule was rated elsewhere in between. */
export async function undo() {
  if (!undoable.length) return;
  const { rule, event, before } = undoable.at(-1);
  const undone = await save(rule, { relevant: before.relevant, undoes: event }).catch(async (error) => {
    if (error.status === CONFLICT) {
      undoable.pop();
      await confirm("Not undone", rule);
    }
    throw error;
  });
  undoable.pop();
  // This tab's rating before that one stands again, under a new name.
  for (const earlier of undoable) if (earlier.event === before.event) earlier.event = undone.event;
  await confirm("Undone", rule);
}

/** Pressing the button of the present rating clears it. */
export function ratingButtons(rule, onRated) {
  const button = (relevant, kind, sign, title) => {
    const isPressed = verdictOf(rule) === relevant;
    // The second click of a double click would land on whichever rule has moved under the pointer.
    const onclick = ({ detail }) => detail < 2 && act(() => onRated(rule, isPressed ? null : relevant));
    return h(`button.${kind}`, { title, "aria-label": title, "aria-pressed": isPressed, onclick }, sign);
  };
  return h("span.rate", button(true, "yes", "✓", "Relevant"), button(false, "no", "✕", "Not relevant"));
}

export const verdictOf = (rule) => verdicts.get(ruleKey(rule)) ?? null;

function weighted(scope) {
  return [...scopeQuery(scope), ...[...address()].filter(([name]) => name.startsWith("weight."))];
}

async function save({ antecedent, consequent }, rating) {
  return (await ask("rate", [], { antecedent, consequent, ...rating })).json();
}

function confirm(what, rule) {
  const button = undoable.length > 0 && h("button", { onclick: () => act(undo) }, "Undo");
  failure.show();
  outcome.show([h("strong", `${what}: `), ruleText(rule)], button);
  forgetRatings();
  return screen.draw();
}
