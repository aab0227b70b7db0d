// Rows as a table, which on a phone becomes a stack of cards.

import { asRow, rateRule } from "page/cursor.js";
import { outline } from "page/data.js";
import { h } from "page/dom.js";
import { periodName } from "page/format.js";
import { ruleKey } from "page/keys.js";
import { canRate, ratingButtons } from "page/ratings.js";
import { hint } from "page/terms.js";

/**
 * `spec.name(row)` draws a row's subject, with `spec.remarks(row)` in small print. A column is a term, which may have
 * `cell(row)` in place of its value and `under(row)` below it. `sorting` is {key, isDescending, onSort(key)}.
 */
export function grid(spec, columns, rows, scope, sorting) {
  const rates = spec.rule && canRate();
  const [leading, following] = [columns.filter(isRank), columns.filter((column) => !isRank(column))];
  const head = h(
    "tr",
    leading.map((column) => header(column, sorting)),
    h("th", { scope: "col" }, spec.subject),
    following.map((column) => header(column, sorting)),
    rates && h("th.number.screen-only", { scope: "col" }, "Rate"),
  );

  function line(row) {
    const remarks = [...whereFrom(row, scope), ...(spec.remarks?.(row) ?? [])].filter(Boolean);
    const rule = spec.rule?.(row);
    const element = h(
      "tr",
      { onclick: openOnClick },
      leading.map((column) => cell(column, row)),
      h(
        "td.subject",
        spec.name(row),
        remarks.length > 0 &&
          h(
            "span.remarks",
            remarks.map((remark) => h("span", remark)),
          ),
      ),
      following.map((column) => cell(column, row)),
      rates && h("td.rating.screen-only", ratingButtons(rule, rateRule)),
    );
    const key = rule
      ? ruleKey(rule, outline.by)
      : JSON.stringify([...spec.items, "period", ...outline.by].map((name) => row[name]));
    return asRow(element, key, rule);
  }
  return h("table.grid", h("thead", head), h("tbody", rows.map(line)));
}

const isRank = ({ key }) => key === "rank";

/** A row's period and group, where the list has several. */
function whereFrom(row, scope) {
  const period = scope.period === null && outline.periods.length > 1 && row.period && periodName(row.period);
  return [
    period,
    ...outline.by
      .filter((column) => !Object.hasOwn(scope.group, column))
      .map((column) => column in row && `${column}: ${row[column]}`),
  ];
}

function header(column, sorting) {
  const { key, title, isPicture } = column;
  const order = sorting?.key === key ? (sorting.isDescending ? "descending" : "ascending") : null;
  const name =
    sorting && !isPicture ? h("button.sort", { "data-sort": key, onclick: () => sorting.onSort(key) }, title) : title;
  return h(
    `th.${isPicture ? "picture" : "number"}`,
    { scope: "col", "aria-sort": order },
    h("span", name, hint(column)),
  );
}

function cell(column, row) {
  const { key, title, format, isPicture, under } = column;
  const note = under?.(row);
  return h(
    `td.${isPicture ? "picture" : "number"}${isRank(column) ? ".rank" : ""}`,
    { "data-title": title },
    column.cell ? column.cell(row) : format(row[key]),
    note && h("span.note", note),
  );
}

/** Where a row has one link, all of it leads there. */
function openOnClick({ target, currentTarget }) {
  const links = currentTarget.querySelectorAll("a");
  if (links.length === 1 && !target.closest("a, .rating") && getSelection().isCollapsed) links[0].click();
}
