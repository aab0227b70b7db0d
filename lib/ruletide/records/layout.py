"""Where a table's items are: in arrays, delimited text, one to a row, in articles, or a column each."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError
from ruletide.inputs.request import FILE, ITEMS, LINE
from ruletide.inputs.text import NameFinder, clean_names
from ruletide.inputs.times import PeriodReader

ID_SEPARATOR = "\x1f"
_TOTALS = pa.array(["total", "totals", "grand total", "sum", "all"])
_PRESENT = pa.array(["true", "t", "yes", "y", "x"])
_ABSENT = pa.array(["false", "f", "no", "n", "?", "-", "na", "nan", "null"])


class Mentions(NamedTuple):
    """How many items each row mentions, and those items in turn, before any cleaning."""

    lengths: np.ndarray
    items: pa.Array


@dataclass(frozen=True)
class Layout:
    items: str | None = None
    separator: str = ","
    record: tuple[str, ...] = ()
    item: str | None = None
    text: str | None = None
    finder: NameFinder | None = None
    one_hot: bool = False
    label: str | None = None
    fold_case: bool = False
    time: str | None = None
    calendar: PeriodReader | None = None
    period_column: str | None = None
    by: tuple[str, ...] = ()
    keeps_ids: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        named = (self.items, *self.record, self.item, self.text, self.label, self.time, self.period_column, *self.by)
        return tuple(dict.fromkeys(filter(None, named)))

    @property
    def is_baskets(self) -> bool:
        return not (self.items or self.item or self.text or self.one_hot)

    def mentions(self, rows: pa.RecordBatch) -> Mentions:
        if self.one_hot:
            for name in self.record:
                _refuse_totals(_single(rows, name), name)
            return _one_hot(rows, [name for name in rows.schema.names if name not in (*self.columns, FILE)])
        if self.item:
            return Mentions(np.ones(len(rows), np.int64), _single(rows, self.item))
        if self.text and self.finder:
            return _flattened(self.finder.find(_single(rows, self.text)))
        return self._listed(rows[self.items or ITEMS])

    def labels(self, rows: pa.RecordBatch, lengths: np.ndarray) -> pa.Array | None:
        """A label for each mention."""
        if not self.label:
            return None
        if self.item:
            return _single(rows, self.label)
        labels = self._listed(rows[self.label])
        if not np.array_equal(labels.lengths, lengths):
            raise InputError(f"With --items, --label {self.label} must list one label for each item of the row.")
        return labels.items

    def ids(self, rows: pa.RecordBatch, first_number: int) -> pa.Array:
        """Each row's record id, null if all its parts are. Rows with no id column are numbered."""
        if not self.record:
            numbers = rows[LINE] if self.is_baskets else pa.array(np.arange(len(rows)) + first_number)
            return numbers.cast(pa.string())
        parts = [clean_names(_single(rows, name), False) for name in self.record]
        if len(parts) == 1:
            return parts[0]
        joined = pc.binary_join_element_wise(*parts, ID_SEPARATOR, null_handling="replace")
        return pc.if_else(pc.coalesce(*parts).is_valid(), joined, None)

    def _listed(self, column: pa.Array) -> Mentions:
        if pa.types.is_nested(column.type):
            if not hasattr(column.type, "value_type") or pa.types.is_nested(column.type.value_type):
                raise InputError(f"--items needs an array of single values, or text, and the column is {column.type}.")
            return _flattened(column)
        texts = clean_names(column, False)
        split = pc.split_pattern(texts, self.separator)
        if not pc.starts_with(texts, "[").true_count:
            return _flattened(split)
        # Lists as pandas and JSON write them into a CSV cell.
        is_list = pc.match_substring_regex(texts, r"""^\[\s*(["'].*["']\s*)?\]$""")
        inner = pc.replace_substring_regex(texts, r"""^\[\s*["']?|["']?\s*\]$""", "")
        return _flattened(pc.if_else(is_list, pc.split_pattern_regex(inner, r"""["']\s*,?\s*["']"""), split))


def _single(rows: pa.RecordBatch, name: str) -> pa.Array:
    if pa.types.is_nested(rows[name].type):
        raise InputError(f"The column {name!r} holds {rows[name].type}, not single values. For arrays, use --items.")
    return rows[name]


def _flattened(lists: pa.Array) -> Mentions:
    return Mentions(pc.list_value_length(lists).fill_null(0).to_numpy(), lists.flatten())


def _one_hot(rows: pa.RecordBatch, names: list[str]) -> Mentions:
    if not names:
        raise InputError("--one-hot found no item columns: every column is named by another option.")
    holders = [np.flatnonzero(_is_present(_single(rows, name), name)) for name in names]
    row = np.concatenate(holders)
    item = np.repeat(np.arange(len(names), dtype=np.int32), list(map(len, holders)))
    items = pa.DictionaryArray.from_arrays(item[np.argsort(row, kind="stable")], pa.array(names))
    return Mentions(np.bincount(row, minlength=len(rows)), items)


def _refuse_totals(ids: pa.Array, name: str) -> None:
    """A pivot table's last row would pass for a record that holds every item."""
    totals = ids.filter(pc.is_in(clean_names(ids, True), _TOTALS))
    if len(totals):
        raise InputError(
            f"The row whose {name} is {totals[0].as_py()!r} looks like a row of totals, not a record. "
            "Delete it, or leave it out with --where."
        )


def _is_present(column: pa.Array, name: str) -> np.ndarray:
    if pa.types.is_boolean(column.type):
        return column.fill_null(False).to_numpy(zero_copy_only=False)
    encoded = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
    values = clean_names(encoded.dictionary, True)
    is_number = pc.match_substring_regex(values, r"^\d+([.,]\d+)?$")
    is_known = pc.or_(is_number, pc.or_(pc.is_in(values, _PRESENT), pc.is_in(values, _ABSENT)))
    if (stray := pc.index(is_known, False).as_py()) >= 0:
        raise InputError(
            f"--one-hot takes every column as an item, but {name!r} holds {encoded.dictionary[stray].as_py()!r}, "
            "not 0, 1, true or false. If it is an id, name it with --record."
        )
    present = pc.or_(pc.is_in(values, _PRESENT), pc.and_(is_number, pc.match_substring_regex(values, "[1-9]")))
    return present.take(encoded.indices).fill_null(False).to_numpy(zero_copy_only=False)
