"""Tables with a column for each item."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError, require
from ruletide.read.names import clean_names

_TOTALS = pa.array(["total", "totals", "grand total", "sum", "all"])
_PRESENT = pa.array(["true", "t", "yes", "y", "x"])
_ABSENT = pa.array(["false", "f", "no", "n", "?", "-", "na", "nan", "null"])
_WAYS_OUT = (
    "Name an id with --record, and leave another column out with --ignore. "
    "For a table of values, such as ages or answers, pass --attributes in place of --one-hot."
)

# How many rows give a column the mark ONCE, and how many some OTHER_NUMBER.
Marks = Counter[tuple[str, int]]
ONCE, OTHER_NUMBER = 1, 2


def marked_items(columns: Mapping[str, pa.Array], marks: Marks) -> tuple[np.ndarray, pa.Array]:
    """How many items each row holds, and those items in turn."""
    require(columns, "--one-hot found no item columns: every column is named by another option.")
    holders = []
    for name, column in columns.items():
        own = _marks(column, name)
        holders.append(np.flatnonzero(own))
        marks.update({(name, mark): int(np.count_nonzero(own == mark)) for mark in (ONCE, OTHER_NUMBER)})
    row = np.concatenate(holders)
    item = np.repeat(np.arange(len(columns), dtype=np.int32), list(map(len, holders)))
    items = pa.DictionaryArray.from_arrays(item[np.argsort(row, kind="stable")], pa.array(list(columns)))
    return np.bincount(row, minlength=len(own)), items


def refuse_numbers(marks: Marks, rows: int) -> None:
    """An item's counts are mostly 0 or 1. Ids, ages and incomes are hardly ever either."""
    for name, numbers in ((name, count) for (name, mark), count in marks.items() if mark == OTHER_NUMBER and count):
        is_everywhere = numbers + marks[name, ONCE] == rows and numbers >= max(2, rows - 1)
        require(
            not (is_everywhere or numbers >= max(8, 0.8 * rows) or re.search(r"(?i:(\b|_)(t?id|index))$|I[dD]$", name)),
            f"--one-hot takes every column as an item, but {name!r} seems to hold ids or measurements. {_WAYS_OUT} "
            "If it counts an item, write 1 where the item is held.",
        )


def refuse_totals(ids: pa.Array, name: str) -> None:
    """A pivot table's last row would pass for a record that holds every item."""
    if len(totals := ids.filter(pc.is_in(clean_names(ids, True), _TOTALS))):
        raise InputError(
            f"The row whose {name} is {totals[0].as_py()!r} looks like a row of totals, not a record. "
            "Delete it, or leave it out with --where."
        )


def _marks(column: pa.Array, name: str) -> np.ndarray:
    if pa.types.is_boolean(column.type):
        return column.fill_null(False).to_numpy(zero_copy_only=False)
    encoded = column.dictionary_encode()
    values = clean_names(encoded.dictionary, True)
    is_number = pc.match_substring_regex(values, r"^\d+([.,]\d+)?$")
    is_known = pc.or_(is_number, pc.or_(pc.is_in(values, _PRESENT), pc.is_in(values, _ABSENT)))
    if (stray := pc.index(is_known, False).as_py()) >= 0:
        raise InputError(
            f"--one-hot takes every column as an item, but {name!r} holds {encoded.dictionary[stray].as_py()!r}, "
            f"not 0, 1, true or false. {_WAYS_OUT}"
        )
    is_once = pc.or_(pc.is_in(values, _PRESENT), pc.match_substring_regex(values, r"^1([.,]0+)?$"))
    is_counted = pc.and_(is_number, pc.match_substring_regex(values, "[1-9]"))
    marks = pc.if_else(is_once, ONCE, pc.if_else(is_counted, OTHER_NUMBER, 0)).cast(pa.int8())
    return marks.take(encoded.indices).fill_null(0).to_numpy()
