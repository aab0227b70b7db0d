"""Where a table's items are: in arrays, delimited text, one to a row, in articles, or a column each."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError
from ruletide.read.cells import split_cells
from ruletide.read.dates import PeriodReader
from ruletide.read.names import NameFinder, clean_names, recoded
from ruletide.read.request import CELLS, FILE, ITEMS, LINE
from ruletide.records.one_hot import Marks, marked_items, refuse_totals

ID_SEPARATOR = "\x1f"
# What databases, R and pandas write for no value.
_NO_ID = pa.array(["NULL", "null", "Null", r"\N", "NA", "N/A", "n/a", "#N/A", "nan", "NaN", "None", "<NA>"])
_TOTALS = pa.array(
    case(word) + colon
    for word in ("total", "totals", "grand total", "subtotal")
    for case in (str.lower, str.upper, str.title, str.capitalize)
    for colon in ("", ":")
)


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
    wide: bool = False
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
    def name_columns(self) -> tuple[str, ...]:
        others = (*self.record, self.time, self.period_column, *self.by)
        return tuple(name for name in (self.items, self.item, self.label) if name and name not in others)

    @property
    def is_baskets(self) -> bool:
        return not (self.items or self.item or self.text or self.one_hot or self.wide)

    def mentions(self, rows: pa.RecordBatch, marks: Marks) -> Mentions:
        """`marks` gains what the columns of a one-hot table hold."""
        if self.one_hot:
            columns = {name: _single(rows, name) for name in rows.schema.names if name not in (*self.columns, FILE)}
            return Mentions(*marked_items(columns, marks))
        if self.item:
            return Mentions(np.ones(len(rows), np.int64), _single(rows, self.item))
        if self.text and self.finder:
            return _flattened(self.finder.find(_single(rows, self.text)))
        return self._listed(rows[CELLS if self.wide else self.items or ITEMS])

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

    def id_parts(self, rows: pa.RecordBatch) -> list[pa.DictionaryArray]:
        """The --record columns. A record may have many rows, so the work on ids is done on the distinct ones."""
        columns = (_single(rows, name) for name in self.record)
        return [getattr(column, "storage", column).dictionary_encode() for column in columns]

    def totals(self, id_parts: list[pa.DictionaryArray], rows: int) -> np.ndarray:
        """Which rows a spreadsheet has added as sums."""
        is_total = np.zeros(rows, bool)
        for name, part in zip(self.record, id_parts, strict=True):
            if self.one_hot:
                refuse_totals(part.dictionary, name)
            elif part.dictionary.type == pa.string():
                is_word = pc.is_in(pc.ascii_trim_whitespace(part.dictionary), _TOTALS)
                is_total[pc.indices_nonzero(is_word.take(part.indices))] = True
        return is_total

    def ids(self, id_parts: list[pa.DictionaryArray], rows: pa.RecordBatch, first_number: int) -> pa.DictionaryArray:
        """Each row's record id, null if all its parts are. Rows with no id column are numbered."""
        if not self.record:
            numbers = rows[LINE] if self.is_baskets else pa.array(np.arange(len(rows)) + first_number)
            return pa.DictionaryArray.from_arrays(np.arange(len(rows)), numbers.cast(pa.string()))
        parts = [recoded(part, _clean_ids) for part in id_parts]
        if len(parts) == 1:
            return parts[0]
        parts = [part.dictionary_decode() for part in parts]
        joined = pc.binary_join_element_wise(*parts, ID_SEPARATOR, null_handling="replace")
        return pc.if_else(pc.coalesce(*parts).is_valid(), joined, None).dictionary_encode()

    def _listed(self, column: pa.Array) -> Mentions:
        if pa.types.is_nested(column.type):
            if not hasattr(column.type, "value_type") or pa.types.is_nested(column.type.value_type):
                raise InputError(f"--items needs an array of single values, or text, and the column is {column.type}.")
            return _flattened(column)
        return _flattened(split_cells(clean_names(column, False), self.separator))


def _single(rows: pa.RecordBatch, name: str) -> pa.Array:
    if pa.types.is_nested(rows[name].type):
        raise InputError(f"The column {name!r} holds {rows[name].type}, not single values. For arrays, use --items.")
    return rows[name]


def _clean_ids(column: pa.Array) -> pa.Array:
    names = clean_names(column, False)
    is_null = pc.is_in(names, _NO_ID) if column.type == pa.string() else None
    return pc.if_else(is_null, None, names) if is_null and is_null.true_count else names


def _flattened(lists: pa.Array) -> Mentions:
    return Mentions(pc.list_value_length(lists).fill_null(0).to_numpy(), lists.flatten())
