// All that views and pictures read, whether from the server or from the file itself.

import { fixedBy, inScope } from "page/keys.js";
import { embedded } from "page/sources/embedded.js";
import { servedFolder, server } from "page/sources/server.js";
import { Table } from "page/table.js";

const KEPT = 24;
const source = servedFolder ? server : embedded;
const cache = new Map();
let library;

/** What outline.py tells, with `cells`, a row for each period of each group, and the items' `categories`. */
export const outline = { served: Boolean(servedFolder) };

export const has = (name) => outline.tables.includes(name);

/** At the start, and again after each new run. */
export async function openResult() {
  cache.clear();
  Object.assign(outline, await source.json("outline"));
  [outline.cells, outline.categories] = await Promise.all([tableIfAny("periods"), tableIfAny("categories")]);
}

/** The rows of a scope in reading order. A scope may also name an `item`, or a `depth` past which no rank is needed. */
export function table(name, scope = {}) {
  return cached([name, fixedBy(scope), scope.depth], () => source.table(name, scope, outline.by));
}

/** How many rows the folder holds for a scope. The mailed file may have fewer. */
export async function countOf(name, scope) {
  if (!has(name)) return 0;
  return sum(inScope(await table(`${name}-sizes`), scope).numbers("count_all"));
}

/** Whether the mailed file lacks some of a scope's rows, so that nothing may be said to be absent. */
export async function isCut(name, scope) {
  return Boolean(outline.omissions[name]) && (await table(name, scope)).length < (await countOf(name, scope));
}

/** As `table`, with no rows where the result lacks it. */
export const tableIfAny = async (name, scope) => (has(name) ? table(name, scope) : Table.of([]));

export const recordsIn = (scope) => sum(inScope(outline.cells, scope).numbers("records"));

/** For each rule, its counts in every period of its group; or null, if they were not followed or not mailed. */
export async function histories(rules, scope) {
  if (!has("history") || !rules.length) return rules.map(() => null);
  const grouped = rules.map((rule) => ({ ...scope.group, ...rule }));
  const found = await source.histories(grouped, scope, outline.by);
  return found.map((series) => (series?.count.some((count) => count !== null) ? historyOf(series) : null));
}

/** The periods in which a row's group has records, in time order. */
export function periodsOf(row) {
  const group = Object.fromEntries(outline.by.map((column) => [column, row[column]]));
  return outline.cells.once(JSON.stringify(group), () =>
    inScope(outline.cells, { group })
      .rows()
      .map(({ period, records }) => ({ period, records, complete: !outline.partial.includes(period) })),
  );
}

/** Plotly is several megabytes, so nothing waits for it but a chart. */
export function plotly() {
  library ??= source.text("plotly").then((code) => {
    const { nonce } = document.querySelector("script[nonce]");
    document.head.append(Object.assign(document.createElement("script"), { nonce, text: code }));
    if (!window.Plotly) throw new Error("The chart library did not start.");
    return window.Plotly;
  });
  library.catch(() => (library = undefined));
  return library;
}

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

function historyOf(series) {
  const places = new Map(outline.periods.map((period, place) => [period, place]));
  const share = (count, total) => (count !== null && total ? count / total : null);
  return periodsOf(series).map((cell) => {
    const [count, antecedent_count] = [series.count, series.antecedent_count].map(
      (each) => each[places.get(cell.period)],
    );
    const shares = { confidence: share(count, antecedent_count), support: share(count, cell.records) };
    return { ...cell, count, antecedent_count, ...shares };
  });
}

function cached(about, load) {
  const key = JSON.stringify(about);
  const answer = cache.get(key) ?? load();
  answer.catch(() => cache.delete(key));
  cache.delete(key);
  cache.set(key, answer);
  if (cache.size > KEPT) cache.delete(cache.keys().next().value);
  return answer;
}
