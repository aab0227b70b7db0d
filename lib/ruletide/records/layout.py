"""Where a table's items are: in arrays, delimited text, one to a row, in articles, or a column each."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError
from ruletide.read.cells import split_cells
from ruletide.read.dates import PeriodReader
from ruletide.read.names import clean_names, recoded
from ruletide.read.request import CELLS, FILE, ITEMS, LINE
from ruletide.records.one_hot import Marks, marked_items
from ruletide.records.totals import refuse_totals, rows_of_totals

if TYPE_CHECKING:
    from ruletide.read.name_finder import NameFinder
    from ruletide.read.words import WordFinder
    from ruletide.records.attributes.attribute import Attributes
    from ruletide.records.shaping import Shaping
    from ruletide.records.watching import Watch

ID_SEPARATOR = "\x1f"
# What databases, R and pandas write for no value.
_NO_ID = pa.array(["NULL", "null", "Null", r"\N", "NA", "N/A", "n/a", "#N/A", "nan", "NaN", "None", "<NA>"])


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
    finder: "NameFinder | WordFinder | None" = None
    one_hot: bool = False
    wide: bool = False
    has_attributes: bool = False
    attributes: "Attributes | None" = None  # once a scan has settled them
    label: str | None = None
    fold_case: bool = False
    time: str | None = None
    calendar: PeriodReader | None = None
    period_column: str | None = None
    by: tuple[str, ...] = ()
    shaping: "Shaping | None" = None
    watch: "Watch | None" = None
    keeps_ids: bool = False  # as text
    gives_examples: bool = False  # Then ids are kept too, and a record that is only numbered keeps a number.

    @property
    def columns(self) -> tuple[str, ...]:
        named = (self.items, *self.record, self.item, self.text, self.label, self.time, self.period_column, *self.by)
        shaped = (*self.shaping.category_columns, *self.shaping.amount_columns) if self.shaping else ()
        return tuple(dict.fromkeys(filter(None, named + shaped)))

    @property
    def name_columns(self) -> tuple[str, ...]:
        categories, amounts = (self.shaping.category_columns, self.shaping.amount_columns) if self.shaping else ([], [])
        others = (*self.record, self.time, self.period_column, *self.by, *amounts)
        return tuple(name for name in (self.items, self.item, self.label, *categories) if name and name not in others)

    @property
    def is_labelled(self) -> bool:
        """A label in the input names an item, and so cannot name its category."""
        return bool(self.shaping.table_label or (self.label and not self.shaping.level) if self.shaping else self.label)

    @property
    def numbers_rows(self) -> bool:
        """Whether a record is known only by its row's number."""
        return not (self.record or self.is_baskets)

    @property
    def is_baskets(self) -> bool:
        return not (self.items or self.item or self.text or self.one_hot or self.wide or self.has_attributes)

    def unnamed(self, titles: Iterable[str]) -> list[str]:
        """Among the columns that were read, those that no option names."""
        named = {*self.columns, FILE}
        return [title for title in titles if title not in named]

    def mentions(self, rows: pa.RecordBatch, marks: Marks) -> Mentions:
        """`marks` gains what the columns of a one-hot table hold."""
        if self.one_hot:
            columns = {name: _single(rows, name) for name in self.unnamed(rows.schema.names)}
            return Mentions(*marked_items(columns, marks))
        if self.attributes:
            return Mentions(*self.attributes.mentions(rows, self.unnamed(rows.schema.names)))
        if self.item:
            return self.for_each_item(rows, self.item)
        if self.text and self.finder:
            return _flattened(self.finder.find(_single(rows, self.text)))
        return self._listed(rows[CELLS if self.wide else self.items or ITEMS])

    def labels(self, rows: pa.RecordBatch, lengths: np.ndarray) -> pa.Array | None:
        """A label for each mention."""
        if not self.label:
            return None
        labels = self.for_each_item(rows, self.label)
        if not self.item and not np.array_equal(labels.lengths, lengths):
            raise InputError(f"With --items, --label {self.label} must list one label for each item of the row.")
        return labels.items

    def for_each_item(self, rows: pa.RecordBatch, column: str) -> Mentions:
        """A column that goes with the items: a value in each row, or a list beside that of --items."""
        if self.item:
            return Mentions(np.ones(len(rows), np.int64), _single(rows, column))
        return self._listed(rows[column])

    def id_parts(self, rows: pa.RecordBatch) -> list[pa.DictionaryArray]:
        """The --record columns. A record may have many rows, so the work on ids is done on the distinct ones."""
        columns = (_single(rows, name) for name in self.record)
        return [getattr(column, "storage", column).dictionary_encode() for column in columns]

    def totals(self, id_parts: list[pa.DictionaryArray], rows: pa.RecordBatch) -> np.ndarray:
        """Which rows a spreadsheet has added as sums."""
        if self.one_hot:
            for name, part in zip(self.record, id_parts, strict=True):
                refuse_totals(part.dictionary, name)
        if self.attributes and not self.record:
            first = filter(self.attributes.names_rows, self.unnamed(rows.schema.names)[:1])
            return rows_of_totals([rows[name] for name in first], len(rows))
        return rows_of_totals(id_parts, len(rows))

    def ids(self, id_parts: list[pa.DictionaryArray], rows: pa.RecordBatch, first_number: int) -> pa.Array:
        """Each row's record id, null if all its parts are, and encoded where a row is one item. Or else its number."""
        if not self.record:
            numbers = rows[LINE] if self.is_baskets else pa.array(np.arange(len(rows)) + first_number)
            return numbers.cast(pa.string()) if self.keeps_ids else numbers
        if self.item and len(id_parts) == 1:
            return recoded(id_parts[0], _clean_ids)
        ids, *others = parts = [_clean_ids(part.dictionary).take(part.indices) for part in id_parts]
        if others:
            joined = pc.binary_join_element_wise(*parts, ID_SEPARATOR, null_handling="replace")
            ids = pc.if_else(pc.coalesce(*parts).is_valid(), joined, None)
        return ids.dictionary_encode() if self.item else ids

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
