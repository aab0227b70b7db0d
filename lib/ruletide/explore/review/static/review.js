// The page's state, and its talk with the server.

import { showDetail } from "./detail.js";
import { byId, ruleRow, ruleText, whole } from "./elements.js";

const TYPING_PAUSE_MS = 150;
const [filters, weights, detail] = ["filters", "weights", "detail"].map(byId);
const state = { view: "unrated", start: 0, cursor: 0, page: { rules: [] }, opened: null, undo: [] };

// Actions run one after another, so that a slow answer never overwrites a later one.
let queue = Promise.resolve();
let waiting = 0;
function act(action) {
  byId("list").ariaBusy = ++waiting > 0;
  queue = queue
    .then(action)
    .then(() => showError(""), (error) => showError(error.message))
    .finally(() => (byId("list").ariaBusy = --waiting > 0));
}

function showError(message) {
  Object.assign(byId("error"), { textContent: message, hidden: !message });
  if (message) detail.close();
}

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The server does not answer, so that did not go through. Start `ruletide review` again.");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response.status === 204 ? null : response.json();
}

const choices = () => new URLSearchParams([...new FormData(filters), ...new FormData(weights), ["view", state.view]]);

async function refresh() {
  const query = choices();
  if (location.hash !== `#${query}`) history.replaceState(null, "", `#${query}`);
  for (const label of weights.querySelectorAll(".value")) label.textContent = (+label.nextElementSibling.value).toFixed(2);
  state.page = await ask(`api/rules?${query}&start=${state.start}`);
  state.start = state.page.start;
  byId("export").href = `rules.csv?${query}`;
  showPage();
  if (detail.open) await loadDetail(state.opened);
}

function showPage() {
  const { rules, start, total, views } = state.page;
  byId("rules").replaceChildren(...rules.map((rule, index) => {
    const row = ruleRow(rule, { rate, showPeriod: !filters.period.value });
    row.onclick = () => {
      moveTo(index);
      open(rule);
    };
    return row;
  }));
  for (const tab of byId("views").children) {
    tab.ariaPressed = tab.dataset.view === state.view;
    tab.firstElementChild.textContent = whole(views[tab.dataset.view]);
  }
  byId("empty").hidden = total > 0;
  byId("range").textContent = total ? `${whole(start + 1)} to ${whole(start + rules.length)} of ${whole(total)}` : "";
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + rules.length >= total;
  moveTo(state.cursor);
}

function moveTo(index) {
  const rows = [...byId("rules").children];
  state.cursor = Math.max(0, Math.min(index, rows.length - 1));
  rows.forEach((row, position) => (row.ariaCurrent = position === state.cursor));
  return rows[state.cursor];
}

async function loadDetail(rule) {
  const found = await ask(`api/rules/${rule.row}?${choices()}`);
  state.opened = found.rule;
  showDetail(found, { rate, open });
}

function open(rule) {
  if (rule) act(() => loadDetail(rule));
}

async function save(rule, relevant) {
  const { antecedent, consequent } = rule.values;
  const body = JSON.stringify({ antecedent, consequent, relevant });
  await ask("api/ratings", { method: "POST", headers: { "Content-Type": "application/json" }, body });
  rule.relevant = relevant;
}

function report(outcome, rule) {
  byId("status").textContent = `${outcome}: ${ruleText(rule)}`;
  byId("undo").disabled = !state.undo.length;
  return refresh();
}

function rate(rule, relevant) {
  act(async () => {
    if (!rule || rule.relevant === relevant) return;
    const before = rule.relevant;
    await save(rule, relevant);
    state.undo.push({ rule, before });
    await report({ true: "Saved as relevant", false: "Saved as not relevant", null: "Cleared" }[relevant], rule);
  });
}

function undo() {
  act(async () => {
    if (!state.undo.length) return;
    const { rule, before } = state.undo.at(-1);
    await save(rule, before);
    state.undo.pop();
    await report("Undone", rule);
  });
}

function showFrom(start) {
  act(async () => {
    Object.assign(state, { start, cursor: 0 });
    await refresh();
    scrollTo(0, 0);
  });
}

const current = () => (detail.open ? state.opened : state.page.rules[state.cursor]);
const step = (rows) => detail.open || moveTo(state.cursor + rows)?.scrollIntoView({ block: "nearest" });
const MOVES = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };
const KEYS = {
  y: () => rate(current(), true),
  n: () => rate(current(), false),
  c: () => rate(current(), null),
  u: undo,
  Enter: () => open(current()),
  "/": () => filters.search.focus(),
};

document.onkeydown = (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target === filters.search) return void (key === "Enter" && target.blur());
  const controlsKey = key === "Enter" ? "button, a, summary, select" : key.startsWith("Arrow") && "input, select, dialog *";
  if (controlsKey && target.matches(controlsKey)) return;
  if (key in MOVES) step(MOVES[key]);
  else if (!(key in KEYS)) return;
  // A key held down must not rate rule after rule unseen.
  else if (!event.repeat) KEYS[key]();
  event.preventDefault();
};

let typing;
filters.oninput = weights.oninput = weights.onreset = () => {
  clearTimeout(typing);
  typing = setTimeout(() => showFrom(0), TYPING_PAUSE_MS);
};
// A rule that is gone is, by definition, not in the latest period.
filters.trend.onchange = () => filters.trend.value === "gone" && (filters.period.value = "");
filters.onsubmit = (event) => event.preventDefault();
for (const tab of byId("views").children) {
  tab.onclick = () => {
    state.view = tab.dataset.view;
    showFrom(0);
  };
}
// After a click, Enter should open the current rule and not press the same button again.
document.onclick = (event) => event.detail && event.target.closest("button")?.blur();
byId("previous").onclick = () => showFrom(state.start - state.page.pageRows);
byId("next").onclick = () => showFrom(state.start + state.page.pageRows);
byId("undo").onclick = undo;
byId("close").onclick = () => detail.close();
detail.onclick = (event) => event.target === detail && detail.close();
// Ratings may have come from another tab or from the command line.
document.onvisibilitychange = () => document.hidden || act(refresh);

// The address holds the filters and weights, so a reload or a bookmark keeps them.
for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
  const control = filters.elements.namedItem(name) ?? weights.elements.namedItem(name);
  if (name === "view") state.view = value;
  else if (control && (!control.options || [...control.options].some((option) => option.value === value))) control.value = value;
}
byId("weights-card").open = getComputedStyle(byId("weights-card").parentElement).position === "sticky";
act(refresh);
