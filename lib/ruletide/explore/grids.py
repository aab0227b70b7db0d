"""Tables made ready to read, for the terminal and the report alike."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from ruletide.errors import printable
from ruletide.explore.keys import MISSING, SIDES
from ruletide.explore.labels import AND, rule_text, side_labels

BLANK = "–"


class Column(NamedTuple):
    title: str
    cells: list[str]
    numeric: bool = False
    remarks: Sequence[str] = ()  # A line in small print under each cell.


class Grid(NamedTuple):
    title: str
    columns: list[Column]
    note: str = ""

    @property
    def height(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0


def number(value: float | None, style: str = ",") -> str:
    if value is None or math.isnan(value):
        return BLANK
    return str(value).replace("inf", "∞") if math.isinf(value) else format(value, style)


def text(value: object) -> str:
    if isinstance(value, list):
        return AND.join(map(text, value))
    return MISSING if value is None else printable(str(value))


def texts(title: str, values: Sequence[object]) -> Column:
    return Column(printable(title), [text(value) for value in values])


def numbers(title: str, values: Sequence[float | None], style: str = ",") -> Column:
    return Column(printable(title), [number(value, style) for value in values], numeric=True)


def plain_grid(title: str, table: pa.Table, note: str = "") -> Grid:
    """Any table, under its own column names."""

    def column(field: pa.Field) -> Column:
        values = table[field.name].to_pylist()
        return numbers(field.name, values, ".3f") if pa.types.is_floating(field.type) else texts(field.name, values)

    return Grid(title, [column(field) for field in table.schema], note)


def rules_grid(rules: pa.Table) -> Grid:
    """Rows of rules/. A period, group or estimator that all rows share goes into the title."""
    rows, names = rules.to_pylist(), rules.column_names

    def each(name: str) -> list[Any]:
        return [row[name] for row in rows]

    def described(title: str, describe: Callable[[dict[str, Any]], object]) -> Column:
        return texts(title, [describe(row) for row in rows])

    # The --by columns lead every table.
    context = {name: name for name in names[: names.index("period")]} | {"period": "Period", "ranking": "Estimator"}
    shared = [name for name in context if name in names and len(set(each(name))) <= 1]
    columns = [texts(title, each(name)) for name, title in context.items() if name in names and name not in shared]
    reasons = each("reason") if "reason" in names else []
    columns += [
        numbers("Rank", each("rank")),
        described("Rule", _name)._replace(remarks=reasons),
        numbers("Relevance", each("relevance"), ".3f") if any(reasons) else numbers("Score", each("score"), ".3f"),
        Column("Count", [f"{row['count']:,}/{row['antecedent_count']:,}" for row in rows], numeric=True),
        numbers("Conf.", each("confidence"), ".0%"),
        numbers("Lift", each("lift"), ",.1f"),
    ]
    if "trend" in names and any(map(_movement, rows)):
        columns.append(described("Trend", _movement))
    title = " · ".join(f"{context[name]} {text(rows[0][name])}" for name in shared) if rows else ""
    return Grid(printable(title), columns)


def _name(row: dict[str, Any]) -> str:
    return rule_text(*(side_labels(row, side) for side in SIDES))


def _movement(row: dict[str, Any]) -> str:
    return ", ".join(word for word in (row["trend"], row["status"]) if word and word != "insufficient")
