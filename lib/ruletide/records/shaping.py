"""What changes records before they are counted: exclusions, levels and a largest size. And what their items are worth.

All but the size is settled on a batch of rows, where each name is looked up once.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import require
from ruletide.read.arrays import as_mask
from ruletide.read.formula import Formula
from ruletide.read.names import clean_names
from ruletide.read.numbers import NUMBER_HINT, as_amounts
from ruletide.read.request import FILE
from ruletide.read.text import SKIP_HINT
from ruletide.records.chunk import Chunk
from ruletide.records.hashing import hash_texts
from ruletide.records.item_table import ItemTable
from ruletide.records.layout import Layout
from ruletide.records.lists import Lists
from ruletide.records.packing import Numbered, Tally, number_names
from ruletide.records.sightings import OUTSIZE
from ruletide.records.units import Unit
from ruletide.records.worths import as_worths

_JOINT = "\x1f"


class Named(NamedTuple):
    """A name for each mention, as its number among `names`. len(names) is none."""

    names: pa.Array
    numbers: np.ndarray

    @property
    def present(self) -> np.ndarray:
        return self.numbers < len(self.names)

    @property
    def uses(self) -> np.ndarray:
        return np.bincount(self.numbers, minlength=len(self.names) + 1)[:-1]

    def without(self, unwanted: np.ndarray) -> "Named":
        return Named(self.names, np.where(unwanted, np.uint32(len(self.names)), self.numbers))

    def renamed(self, names: pa.Array, fold_case: bool = False) -> "Named":
        """With one of `names`, or null, in the place of each of its own."""
        distinct, numbers = number_names(names, fold_case)
        return Named(distinct, np.append(numbers, np.uint32(len(distinct)))[self.numbers])

    def paired(self, other: "Named") -> tuple[pa.Array, pa.Array, np.ndarray]:
        """The distinct pairs of its name and the other's, null for none, and each mention's number among them."""
        width = len(other.names) + 1
        pairs = pa.array(self.numbers.astype(np.int64) * width + other.numbers).dictionary_encode()
        own, others = np.divmod(pairs.dictionary.to_numpy(), width)
        return Named(self.names, own).spelled(), Named(other.names, others).spelled(), pairs.indices.to_numpy()

    def encoded(self) -> pa.DictionaryArray:
        return pa.DictionaryArray.from_arrays(pa.array(self.numbers, pa.int32(), mask=~self.present), self.names)

    def spelled(self) -> pa.Array:
        return self.encoded().dictionary_decode()


@dataclass(frozen=True)
class Shaping:
    """A column is the item table's if that has it, and otherwise the input's."""

    table: ItemTable | None = None
    table_label: str | None = None
    level: str | None = None
    across: str | None = None
    formula: Formula | None = None
    # Each name that --exclude stands for, with the values that the user gave for it.
    excluded: Mapping[str, Sequence[str]] = field(default_factory=dict)
    max_record_size: int | None = None
    skip_bad_rows: bool = False

    @property
    def category_columns(self) -> list[str]:
        """Those of the input."""
        return [name for name in (self.level, self.across) if name and not (self.table and name in self.table.texts)]

    @property
    def amount_columns(self) -> list[str]:
        """Those of the input."""
        named = self.formula.columns if self.formula else ()
        return [name for name in named if not (self.table and name in self.table.amounts)]

    @property
    def keeps_items_apart(self) -> bool:
        """A record's size is in items, so until it is whole, each category is followed by its item."""
        return bool(self.level and self.max_record_size)

    def with_amounts(
        self, layout: Layout, rows: pa.RecordBatch, paths: Sequence[str]
    ) -> tuple[pa.RecordBatch, np.ndarray]:
        """The rows with a list of doubles for each column that --value reads, and those that have no number there."""
        is_bad = np.zeros(len(rows), bool)
        for column in self.amount_columns:
            lengths, values = layout.for_each_item(rows, column)
            amounts, unreadable = as_amounts(values, column)
            starts = Lists.of(lengths, np.empty(0)).starts.astype(np.int32)
            if len(places := pc.indices_nonzero(unreadable).to_numpy()):
                bad = starts.searchsorted(places, "right") - 1
                value, path = values[int(places[0])].as_py(), paths[rows[FILE][int(bad[0])].as_py()]
                cause = f"--value needs a number, but {column!r} is {value[:80]!r} in {path}."
                require(self.skip_bad_rows, f"{cause} {NUMBER_HINT}, {SKIP_HINT}.")
                is_bad[bad] = True
            rows = rows.append_column(_JOINT + column, pa.ListArray.from_arrays(starts, amounts))
        return rows, is_bad

    def shape_rows(
        self,
        layout: Layout,
        rows: pa.RecordBatch,
        found: Numbered,
        units: list[Unit],
        unit_of: np.ndarray,
        tally: Tally,
    ) -> Numbered:
        batch = _RowShaper(self, layout, rows, found.lengths, Named(found.names, found.items), tally)
        return batch.shaped(found.labels, units, unit_of)

    def shape_records(self, chunk: Chunk, tally: Tally) -> Chunk:
        """For a chunk whose records are whole."""
        if not self.max_record_size:
            return chunk
        records, names, labels = chunk.records, chunk.inventory.names, chunk.inventory.labels
        kept = np.flatnonzero(records.lengths <= self.max_record_size)
        tally.dropped[OUTSIZE] += records.size - len(kept)
        if self.keeps_items_apart:
            names, numbers = Named(names, records.values).renamed(_categories_in(names))
            records = Lists(records.starts, numbers)
            labels = labels and labels.set_column(0, "item", _categories_in(labels["item"])).drop_null()
        elif len(kept) == records.size:
            return chunk
        return Chunk.pack(records, kept, names, labels, chunk.ids and chunk.ids.take(kept), chunk.worths)


def _categories_in(names: pa.Array) -> pa.Array:
    return clean_names(pc.list_element(pc.split_pattern(names, _JOINT, max_splits=1), 0), False)


class _RowShaper:
    def __init__(
        self, shaping: Shaping, layout: Layout, rows: pa.RecordBatch, lengths: np.ndarray, items: Named, tally: Tally
    ) -> None:
        self.shaping, self.layout, self.rows, self.lengths, self.items = shaping, layout, rows, lengths, items
        self.dropped, self.seen = tally.dropped, tally.sightings
        self.table_rows = shaping.table.rows_of(items.names) if shaping.table else pa.nulls(0)

    def shaped(self, labels: pa.Array | None, units: list[Unit], unit_of: np.ndarray) -> Numbered:
        shaping, fold_case = self.shaping, self.layout.fold_case
        level = self._column(shaping.level, fold_case) if shaping.level else None
        if shaping.excluded:
            self._exclude([self.items, level, None if labels is None else Named(*number_names(labels, fold_case))])
        if shaping.table:
            self._note_lacking()
        mined = self._by_level(level) if level else self.items
        if shaping.across:
            self._note_sides(mined, shaping.across, units, unit_of)
        if shaping.table_label:
            labels = self._column(shaping.table_label).encoded()
        worths = self._worths(shaping.formula, mined.present) if shaping.formula else None
        if shaping.keeps_items_apart:
            categories, items, numbers = mined.paired(self.items)
            names = pc.binary_join_element_wise(categories, items, _JOINT, null_handling="replace")
            mined = Named(names, numbers.astype(np.uint32)).without(~self.items.present)
        return Numbered(self.lengths, *mined, labels if self.layout.is_labelled else None, worths)

    def _column(self, name: str, fold_case: bool = False) -> Named:
        if (table := self.shaping.table) and name in table.texts:
            return self.items.renamed(table.texts[name].take(self.table_rows), fold_case)
        return Named(*number_names(self.layout.for_each_item(self.rows, name).items, fold_case))

    def _exclude(self, spellings: Sequence[Named | None]) -> None:
        excluded, is_out = self.shaping.excluded, np.zeros(len(self.items.numbers), bool)
        for own in filter(None, spellings):
            is_named = as_mask(pc.is_in(own.names, pa.array(list(excluded), pa.string())))
            is_out |= np.append(is_named, False)[own.numbers]
            for name in own.names.filter(is_named & (own.uses > 0)).to_pylist():
                self.seen.excluded.update(excluded[name])
        self.dropped["excluded items"] += int(np.count_nonzero(is_out & self.items.present))
        self.items = self.items.without(is_out)

    def _note_lacking(self) -> None:
        uses, is_lacking = self.items.uses, as_mask(self.table_rows.is_null())
        self.seen.lacking.update(self.items.names.filter(is_lacking & (uses > 0)).to_pylist())
        self.seen.joined += int(uses[~is_lacking].sum())

    def _by_level(self, level: Named) -> Named:
        self.dropped["items with no category"] += int(np.count_nonzero(self.items.present & ~level.present))
        level = level.without(~self.items.present)
        self.seen.levels.update(level.names.filter(level.uses > 0)[:2].to_pylist())  # two show that it has several
        return level

    def _note_sides(self, mined: Named, across: str, units: list[Unit], unit_of: np.ndarray) -> None:
        names, categories, pair_of = mined.paired(self._column(across, self.layout.fold_case))
        self.seen.sides.update(pair for pair in zip(names.to_pylist(), categories.to_pylist(), strict=True) if pair[0])
        if across in self.shaping.category_columns:
            hashes = hash_texts(pc.binary_join_element_wise(names, categories, _JOINT, null_handling="replace"))
            sums = np.zeros(len(units) + 1, np.uint64)
            np.add.at(sums, np.repeat(unit_of, self.lengths), hashes[pair_of])
            self.seen.sides_hash.update(dict(zip(units, sums.tolist(), strict=False)))

    def _worths(self, formula: Formula, is_mined: np.ndarray) -> np.ndarray:
        values = np.where(is_mined, formula.apply({column: self._amounts(column) for column in formula.columns}), 0)
        self.seen.negative += int(np.count_nonzero(values < 0))
        self.seen.unvalued += int(np.count_nonzero(np.isnan(values)))
        return as_worths(values)

    def _amounts(self, column: str) -> np.ndarray:
        if (table := self.shaping.table) and column in table.amounts:
            of_name = table.amounts[column].take(self.table_rows).to_numpy(zero_copy_only=False)
            return np.append(of_name, np.nan)[self.items.numbers]
        lists = self.rows[_JOINT + column]
        require(
            np.array_equal(pc.list_value_length(lists).to_numpy(), self.lengths),
            f"With --items, {column!r} in --value must list one number for each item of the row. "
            "Or take each item's price from --item-table.",
        )
        return lists.flatten().to_numpy(zero_copy_only=False)
