// The one list behind every table of the page: search, filters, order, pages and export.

import { address, change, hrefWith } from "page/address.js";
import { categoryFacet } from "page/categories.js";
import { countOf, isCut, outline } from "page/data.js";
import { fill, h } from "page/dom.js";
import { whole } from "page/format.js";
import { choose, isLimited, optionOf } from "page/list/choosing.js";
import { saveCsv } from "page/list/csv.js";
import { grid } from "page/list/grid.js";
import { mentions } from "page/list/search.js";
import { filtersInWords, toggleReverse, toolbar } from "page/list/toolbar.js";
import { failure } from "page/messages.js";
import { glossary, termOf } from "page/terms.js";
import { act } from "page/turns.js";

const PAGE_ROWS = 25;
const USUAL = { facets: [], hasCategories: true, terms: {}, searchTitle: "Search items", usualOrder: "Rank" };

/**
 * `held` is a table. For rows that change while on show it is `async () => {stored, table?, order?}`, where `table`
 * is `stored` with more columns. Besides what `grid` takes, `spec` has:
 * - `noun`, for the rows; `items`, the columns that are searched; `shown`, the columns on show; `terms`, its own terms
 * - `source`, the stored table behind it; `isMerged`, unless they are row for row; or else its own `omission`
 * - `none` and `noneInTab`, which say why there are no rows at all, or none in the part on show
 * - `tabs` and `facets`, which choose among the rows, and `panels` of further controls
 * - `annotate(rows, places)`, which adds to the rows of one page, and `exported(table, places)` to those of an export
 */
export function list(held, own, scope) {
  const spec = { ...USUAL, ...own };
  spec.facets = [spec.hasCategories && categoryFacet(spec.items), ...spec.facets].filter(Boolean);
  const [tabs, body, foot] = [h("nav.tabs", { "aria-label": "Parts of the list" }), h("div.rows"), h("footer.pager")];
  const [summary, omission, terms] = [h("p.filters"), h("p.notice", { hidden: true }), h("div")];
  const explained = h("details.explained", h("summary", "What the figures mean"), terms);
  const element = h("section.card.list", spec.tabs && tabs, summary, body, foot);
  let tools, chosen;

  async function refresh() {
    const given = held.call ? await held() : { stored: held };
    const choice = choose(given, spec);
    const { table, places } = choice;
    const start = startOf(places.length);
    const onPage = places.slice(start, start + PAGE_ROWS);
    const rows = Array.from(onPage, (place) => table.row(place));
    const [left] = await Promise.all([leftOut(given.stored, spec, scope), spec.annotate?.(rows, onPage)]);

    chosen = choice;
    tools ??= addTools(given.stored);
    tools.show(choice.order);
    Object.assign(omission, { textContent: left || "", hidden: !left });
    keepingFocus(element, () => show(rows, start, given.stored, Boolean(left)));
  }

  function addTools(stored) {
    const made = toolbar(spec, { ...chosen, onExport: () => act(save) });
    summary.before(made.element);
    setTimeout(() => mentions(stored, spec.items), 300); // So that the first letter of a search does not wait.
    return made;
  }

  function show(rows, start, stored, isPartial) {
    const { table, measures, order, isReversed, parts, places } = chosen;
    const columns = columnsOf(
      table,
      spec,
      measures.filter((measure) => measure.key === order.key || isLimited(measure)),
    );
    const sorting = { key: order.key, isDescending: Boolean(order.leastFirst) === isReversed, onSort };
    const filters = filtersInWords(spec, measures);
    const none = h("p.empty", emptyWords(stored, spec, isPartial || filters.length > 0));
    fill(
      tabs,
      [...parts].map(([tab, { length }]) => tabLink(spec.tabs, tab, length)),
    );
    fill(summary, filters.length > 0 && ["Chosen: ", filters.map((words) => h("span.badge", words))]);
    fill(body, rows.length ? grid(spec, columns, rows, scope, sorting) : none);
    fill(foot, places.length > 0 && pager(start, places.length, element));
    fill(terms, glossary(columns));
    explained.hidden = !rows.length || !columns.length;
  }

  async function save() {
    const rows = chosen.table.take(chosen.places);
    saveCsv((await spec.exported?.(rows, chosen.places)) ?? rows, spec.noun);
    failure.show();
  }

  return { element: [omission, element, explained], refresh };
}

/** The columns on show, then any other by which the list is sorted or filtered. */
export function columnsOf(table, spec, inUse = []) {
  const shown = spec.shown
    .map((key) => termOf(key, spec.terms))
    .filter((column) => column.isOnShow?.(table) ?? table.measures(column.key));
  return [...shown, ...inUse.filter(({ key }) => !shown.some((column) => column.key === key))];
}

function startOf(total) {
  const page = Math.min(Math.floor(address().get("start") / PAGE_ROWS) || 0, Math.ceil(total / PAGE_ROWS) - 1);
  return Math.max(0, page) * PAGE_ROWS;
}

function onSort(key) {
  if (address().get("sort") === key) toggleReverse();
  else change({ sort: key, reverse: null });
}

function tabLink(tabs, tab, count) {
  const href = hrefWith({ [tabs.name]: tab.value, start: null });
  return h(
    "a",
    { href, "data-tab": tab.value, "aria-current": tab === optionOf(tabs) },
    tab.title,
    " ",
    h("span", whole(count)),
  );
}

function pager(start, total, list) {
  const button = (title, to, disabled) =>
    h(
      "button.screen-only",
      {
        "data-turn": title,
        disabled,
        onclick() {
          change({ start: to || null });
          if (list.getBoundingClientRect().top < 0) list.scrollIntoView();
        },
      },
      title,
    );
  const end = Math.min(start + PAGE_ROWS, total);
  return [
    h("span.range", `${whole(start + 1)} to ${whole(end)} of ${whole(total)}`),
    total > PAGE_ROWS && [button("Previous", start - PAGE_ROWS, start === 0), button("Next", end, end === total)],
  ];
}

function emptyWords(stored, { noun, none, noneInTab }, isNarrowed) {
  if (isNarrowed) return `No ${noun} here match. Try another search, filter or period.`;
  return (stored.length ? noneInTab : none) ?? `There are no ${noun} here.`;
}

/** A sentence, if the list has fewer rows than the folder. */
async function leftOut(stored, { source, noun, isMerged, omission }, scope) {
  if (omission) return omission;
  if (!source || !(outline.served ? source === "recommendations" : await isCut(source, scope))) return null;
  const rest = `“ruletide ${outline.served ? "show" : "review"}” has them all.`;
  if (isMerged) return `To stay small enough to mail, this file may leave out some of these ${noun}. ${rest}`;
  const total = await countOf(source, scope);
  const holder = outline.served ? "This page" : "To stay small enough to mail, this file";
  return total > stored.length
    ? `${holder} holds ${whole(stored.length)} of these ${whole(total)} ${noun}. ${rest}`
    : null;
}

/** Tabs, headers and page buttons are drawn anew, and the keyboard must not lose its place among them. */
function keepingFocus(element, redraw) {
  const [[name, value] = []] = element.contains(document.activeElement)
    ? Object.entries(document.activeElement.dataset)
    : [];
  redraw();
  if (name) element.querySelector(`[data-${name}="${CSS.escape(value)}"]`)?.focus({ preventScroll: true });
}
