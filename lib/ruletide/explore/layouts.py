"""The columns in which each table is read, with items under their labels."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa

from ruletide.errors import printable
from ruletide.explore.contents import Contents
from ruletide.explore.grids import BLANK, Column, Grid, amount, numbers, text, texts
from ruletide.explore.labels import AND, rule_text, side_labels
from ruletide.schema import SIDES, item_columns

RowValues = dict[str, Any]
# Each column under the name of what it shows, so that one that is sorted by is not added twice.
NamedColumns = dict[str, Column]

CONTEXT = {"period": "Period", "ranking": "Estimator", "against": "Against"}
PREVIOUS, OTHERS = "previous period", "other groups"  # what a contrast is against
P_VALUES, SHARES = ("p_value", "fisher_p"), ("support",)


def table_grid(contents: Contents, table: str, found: pa.Table, sort: str = "") -> Grid:
    """A group, period or estimator that all the rows share goes into the title."""
    rows = found.to_pylist()
    if table == "bundles":
        rows = bundled(rows, contents.by)
    if table == "contrasts":
        rows = [row if row["against"] == OTHERS else row | {"against": row["other_period"]} for row in rows]
    context = {name: name for name in contents.by} | CONTEXT
    context = {name: title for name, title in context.items() if name in found.column_names}
    shared = [name for name in context if len(set(_each(rows, name))) <= 1]
    columns = {name: texts(title, _each(rows, name)) for name, title in context.items() if name not in shared}

    def plain(name: str) -> Column:
        return (
            texts(name, _each(rows, name)) if name in contents.keys else _plain(table, rows, found.schema.field(name))
        )

    if table in LAYOUTS:
        columns |= LAYOUTS[table](rows)
    else:
        left_out = {
            *context,
            *(f"{name}_label" for name in item_columns(table)),
            *["estimator"] * ("ranking" in context),
        }
        if set(SIDES) <= set(found.column_names):
            columns["rule"], left_out = _items("Rule", rows, rule_name), {*left_out, *SIDES}
        columns |= {name: plain(name) for name in found.column_names if name not in left_out and _filled(rows, name)}
    if (
        sort in found.column_names
        and sort not in (*columns, *context)
        and sort.removesuffix("_label") not in item_columns(table)
    ):
        columns[sort] = plain(sort)

    title = [f"{context[name]} {text(rows[0][name])}" for name in shared if rows]
    if table != "rules":
        title.insert(0, table.capitalize())
    return Grid(printable(" · ".join(title)), list(columns.values()))


def rule_name(row: RowValues) -> str:
    return rule_text(*(side_labels(row, side) for side in SIDES))


def pair_name(row: RowValues, joint: str = AND) -> str:
    return joint.join(side_labels(row, "item") + side_labels(row, "other"))


def _rules(rows: list[RowValues]) -> NamedColumns:
    reasons = [row.get("reason") or "" for row in rows]
    score = "relevance" if any(reasons) else "score"
    columns = {
        "rank": numbers("Rank", _each(rows, "rank")),
        "rule": _items("Rule", rows, rule_name)._replace(remarks=reasons),
        score: numbers(score.capitalize(), _each(rows, score), ".3f"),
        "count": _figures("Count", rows, lambda row: f"{row['count']:,}/{row['antecedent_count']:,}"),
        **_amounts(rows, expected="Expected"),
        "confidence": numbers("Conf.", _each(rows, "confidence"), ".0%"),
        "lift": numbers("Lift", _each(rows, "lift"), ",.1f"),
        **_amounts(rows, value="Value"),
    }
    if any(movements := list(map(_movement, rows))):
        columns["trend"] = texts("Trend", movements)
    return columns


def _itemsets(rows: list[RowValues]) -> NamedColumns:
    return {
        "rank": numbers("Rank", _each(rows, "rank")),
        "items": _items("Itemset", rows, lambda row: AND.join(side_labels(row, "items"))),
        "count": numbers("Count", _each(rows, "count")),
        "support": numbers("Support", _each(rows, "support"), ".2%"),
    }


def _links(rows: list[RowValues]) -> NamedColumns:
    columns = {
        "rank": numbers("Rank", _each(rows, "rank")),
        "pair": _items("Link", rows, pair_name),
        "score": numbers("Score", _each(rows, "score"), ",.1f"),
        "count": numbers("Count", _each(rows, "count")),
        **_amounts(rows, expected="Expected", value="Value"),
    }
    if _filled(rows, "examples"):
        columns["examples"] = texts("Example", [(row["examples"] or [BLANK])[0] for row in rows])
    return columns


def _bundles(rows: list[RowValues]) -> NamedColumns:
    return {
        "bundle": numbers("Bundle", _each(rows, "bundle")),
        "size": numbers("Size", [len(row["members"]) for row in rows]),
        "item": _items("Items", rows, lambda row: AND.join(row["members"])),
    }


def _substitutes(rows: list[RowValues]) -> NamedColumns:
    return {
        "rank": numbers("Rank", _each(rows, "rank")),
        "pair": _items("One or the other", rows, lambda row: pair_name(row, " ↔ ")),
        "count": numbers("Count", _each(rows, "count")),
        **_amounts(rows, expected="Expected"),
        "similarity": numbers("Similarity", _each(rows, "similarity"), ".2f"),
    }


def _companions(rows: list[RowValues]) -> NamedColumns:
    return {
        "item": _items("Item", rows, lambda row: side_labels(row, "item")),
        "rank": numbers("Rank", _each(rows, "rank")),
        "other": _items("Companion", rows, lambda row: side_labels(row, "other")),
        "score": numbers("Score", _each(rows, "score"), ".3f"),
    }


def _contrasts(rows: list[RowValues]) -> NamedColumns:
    return {
        "rank": numbers("Rank", _each(rows, "rank")),
        "rule": _items("Rule", rows, rule_name)._replace(remarks=list(map(_explanation, rows))),
        "count": _figures("Count", rows, lambda row: f"{row['count']:,}/{row['antecedent_count']:,}"),
        "other_count": _figures("Other", rows, lambda row: f"{row['other_count']:,}/{row['other_antecedent_count']:,}"),
        "change": numbers("Change", _each(rows, "change"), "+.0%"),
        "p_value": numbers("p", _each(rows, "p_value"), ".2g"),
    }


def _explanation(row: RowValues) -> str:
    return f"explained by: {row['explained_by']}" if row["explained_by"] else ""


def _items_table(rows: list[RowValues]) -> NamedColumns:
    labels = {"label": _items("Label", rows, lambda row: row["label"])} if _filled(rows, "label") else {}
    return {"item": texts("Item", _each(rows, "item")), **labels, "count": numbers("Count", _each(rows, "count"))}


LAYOUTS: dict[str, Callable[[list[RowValues]], NamedColumns]] = {
    "rules": _rules,
    "itemsets": _itemsets,
    "links": _links,
    "bundles": _bundles,
    "substitutes": _substitutes,
    "companions": _companions,
    "contrasts": _contrasts,
    "items": _items_table,
}


def bundled(rows: list[RowValues], by: list[str]) -> list[RowValues]:
    bundles: dict[tuple[Any, ...], RowValues] = {}
    for row in rows:
        key = tuple(row[name] for name in (*by, "period", "bundle"))
        bundles.setdefault(key, row | {"members": []})["members"] += side_labels(row, "item")
    return list(bundles.values())


def _plain(table: str, rows: list[RowValues], field: pa.Field) -> Column:
    """Any column, under its own name."""
    name, values = field.name, _each(rows, field.name)
    if name in item_columns(table):
        return _items(name, rows, lambda row: side_labels(row, name) or BLANK)
    if name.startswith("value"):
        return _figures(name, rows, lambda row: amount(row[name]))
    if pa.types.is_floating(field.type):
        return numbers(name, values, ".2g" if name in P_VALUES else ".2%" if name in SHARES else ",.3f")
    if pa.types.is_integer(field.type):
        return numbers(name, values)
    return texts(name, [BLANK if value is None else value for value in values])


def _each(rows: list[RowValues], name: str) -> list[Any]:
    return [row[name] for row in rows]


def _filled(rows: list[RowValues], name: str) -> bool:
    return any(row.get(name) not in (None, []) for row in rows)


def _items(title: str, rows: list[RowValues], describe: Callable[[RowValues], object]) -> Column:
    return texts(title, list(map(describe, rows)))._replace(names_items=True)


def _figures(title: str, rows: list[RowValues], describe: Callable[[RowValues], str]) -> Column:
    return Column(title, list(map(describe, rows)), numeric=True)


def _amounts(rows: list[RowValues], **titles: str) -> NamedColumns:
    """Those that the result has."""
    return {
        name: Column(title, list(map(amount, _each(rows, name))), numeric=True)
        for name, title in titles.items()
        if _filled(rows, name)
    }


def _movement(row: RowValues) -> str:
    return ", ".join(word for word in (row.get("trend"), row.get("status")) if word and word != "insufficient")
