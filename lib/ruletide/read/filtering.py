"""Applying --where to rows. Every route cleans the same operands here, whether Arrow or Spark then judges them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.read.names import clean_names
from ruletide.read.numbers import MISSING, NUMBER_HINT, parse_numbers
from ruletide.read.text import SKIP_HINT

_FIXES = {
    "number": f"{NUMBER_HINT}, put the number in quotes to compare as text",
    "date": "Write it like 2024-01-31, read it with to_date(column, 'dd/MM/yyyy')",
}


class Operand(NamedTuple):
    """A column as the condition uses it. Text that is no "number" or "date" is bad; no "figure" is merely null."""

    column: str
    use: Literal["value", "number", "figure", "date"] = "value"


# An Arrow function's name and its arguments, which are steps, operands or constants.
ArrowStep = tuple[Any, ...]


@dataclass(frozen=True)
class Filter:
    operands: tuple[Operand, ...]
    sql: str  # over columns named by `operand_name`
    step: ArrowStep | None  # the same for Arrow, if it is sure to judge as Spark would

    def prepare(self, batch: pa.RecordBatch) -> tuple[list[pa.Array], pa.Array]:
        """The operands' values, and for each row that has an unreadable one its operand's number and its text."""
        values, doubts = [], pa.nulls(len(batch), pa.string())
        for at, (column, use) in enumerate(self.operands):
            own = batch[column]
            if pa.types.is_floating(own.type):
                own = pc.if_else(pc.is_nan(own), None, own)
            elif own.type == pa.string() and use == "value":
                own = clean_names(own, False)
            elif own.type == pa.string():
                own, is_unreadable = (_iso_dates if use == "date" else parse_numbers)(own)
                if use != "figure" and is_unreadable.true_count:
                    doubts = pc.if_else(is_unreadable, pc.binary_join_element_wise(f"{at}", batch[column], " "), doubts)
            values.append(own)
        return values, doubts

    def judge(self, values: Sequence[pa.Array], step: Any) -> Any:
        if isinstance(step, Operand):
            return values[self.operands.index(step)]
        if not isinstance(step, tuple):
            return step
        return getattr(pc, step[0])(*(self.judge(values, argument) for argument in step[1:]))

    def fault(self, doubt: str, path: str) -> tuple[str, str]:
        """What a row's unreadable value should have been, and the message for it."""
        at, _, value = doubt.partition(" ")
        column, use = self.operands[int(at)]
        cause = f"--where compares {column!r} with a {use}, but it is {value[:80]!r} in {path}."
        return use, f"{cause} {_FIXES[use]}, {SKIP_HINT}."


def is_volatile(where: str) -> bool:
    """Whether a condition can select other rows of an unchanged file: by the clock, by chance or by another table."""
    calls = r"current_\w+|curdate|now|localtimestamp|unix_timestamp|rand(n|om|str)?|uuid|shuffle|uniform|select"
    return bool(re.search(rf"(?i)\b({calls})\b", where))


def operand_name(position: int) -> str:
    return f"_operand{position}"


def _iso_dates(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Only these sort as text in the order of time."""
    texts = pc.utf8_trim_whitespace(texts)
    is_date = pc.match_substring_regex(texts, r"^\d{4}-\d\d(-\d\d|$)")
    unreadable = pc.invert(pc.or_(is_date, pc.is_in(pc.utf8_lower(texts), MISSING)))
    dates = pc.if_else(is_date, pc.replace_substring_regex(texts, r"^(.{10})T", r"\1 "), None)
    return dates, unreadable.fill_null(False)
