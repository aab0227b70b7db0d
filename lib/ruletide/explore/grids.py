"""Tables made ready to read, for the terminal and the report alike."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ruletide.errors import printable
from ruletide.explore.keys import MISSING
from ruletide.explore.labels import AND

BLANK = "–"


class Column(NamedTuple):
    title: str
    cells: list[str]
    numeric: bool = False
    remarks: Sequence[str] = ()  # A line in small print under each cell.
    names_items: bool = False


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


def amount(value: float | None) -> str:
    """Money or an expected count, with no more digits than a reader takes in."""
    if value is not None and 0 < value < 0.05:
        return "<0.1"
    return number(value, ",.0f" if abs(value or 0) >= 9.95 else ".1f")
