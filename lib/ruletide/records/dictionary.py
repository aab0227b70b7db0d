"""A period's items, numbered in the order of their names, and its records in those numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.progress import reached
from ruletide.records.chunk import Chunk, Inventory
from ruletide.records.lengths import length_classes
from ruletide.records.lists import Lists

RECORDS_AT_ONCE = 16_384


@dataclass(frozen=True, eq=False)
class ItemDictionary:
    """Numbers follow names, so comparing numbers breaks ties just as comparing names would."""

    names: pa.Array
    counts: np.ndarray
    reach: np.ndarray
    labels: pa.Array | None
    records: int
    records_of_length: np.ndarray
    prefixes: tuple[str, ...] | None = None  # as in `Inventory`

    @classmethod
    def of(cls, inventories: Sequence[Inventory]) -> "ItemDictionary":
        return cls.of_merged(Inventory.merge(inventories)[0])

    @classmethod
    def of_merged(cls, merged: Inventory) -> "ItemDictionary":
        labels = None if merged.labels is None else _commonest_labels(merged.names, merged.labels)
        of_length = merged.records_of_length
        return cls(merged.names, merged.counts, merged.reach, labels, int(of_length.sum()), of_length, merged.prefixes)

    def __len__(self) -> int:
        return len(self.names)

    def numbers(self, names: pa.Array) -> np.ndarray:
        """The number of each name, or len(self) for one that the period lacks."""
        return pc.index_in(names, value_set=self.names).fill_null(len(self)).to_numpy()

    def columns(self, **numbers: np.ndarray) -> dict[str, pa.Array]:
        """Columns of items by their names, each with its column of labels if there are any."""
        labels = (
            {} if self.labels is None else {f"{name}_label": self.labels.take(own) for name, own in numbers.items()}
        )
        return {name: self.names.take(own) for name, own in numbers.items()} | labels

    def classes_of(self, lengths: np.ndarray) -> np.ndarray:
        """How many cells a row of attributes fills says nothing, so those are all of one class."""
        return np.zeros(len(lengths), np.uint8) if self.prefixes else length_classes(lengths)

    def among(self, names: pa.Array | None) -> np.ndarray:
        """Which items are among `names`; all of them if there is no list."""
        if names is None:
            return np.ones(len(self), bool)
        return pc.is_in(self.names, value_set=names).to_numpy(zero_copy_only=False)

    def encode(self, chunks: list[Chunk]) -> Lists:
        """The chunks' records in this dictionary's numbers. The list is emptied, so they are not held twice."""
        numbers = self.numbers(pa.chunked_array([chunk.inventory.names for chunk in chunks])).astype(np.uint32)
        ends = np.cumsum([len(chunk.inventory.names) for chunk in chunks])
        return _renumbered(chunks, np.split(numbers, ends[:-1]))


def assemble(chunks: list[Chunk]) -> tuple[ItemDictionary, Lists]:
    """The list is emptied, as by `encode`."""
    merged, numbers = Inventory.merge([chunk.inventory for chunk in chunks])
    return ItemDictionary.of_merged(merged), _renumbered(chunks, numbers)


def _renumbered(chunks: list[Chunk], numbers: list[np.ndarray]) -> Lists:
    def pieces() -> Iterator[Lists]:
        for own in reversed(numbers):
            records = chunks.pop().records
            # In steps, since numpy first copies the indices to 64 bits, and that copy should stay in the cache.
            for first in range(0, records.size, RECORDS_AT_ONCE):
                starts = records.starts[first : first + RECORDS_AT_ONCE + 1]
                yield Lists(starts - starts[0], own.take(records.values[starts[0] : starts[-1]]))
            reached()

    return Lists.joined(pieces(), sum(len(chunk.records.values) for chunk in chunks))


def _commonest_labels(names: pa.Array, uses: pa.Table) -> pa.Array:
    """Each item's most used label, the first by name among equals; the item itself if it has none."""
    totals = uses.sort_by([("rows", "descending"), ("label", "ascending")])
    labels = totals["label"].take(pc.index_in(names, value_set=totals["item"].combine_chunks()))
    return _told_apart(pc.coalesce(labels.combine_chunks(), names), names)


def _told_apart(labels: pa.Array, names: pa.Array) -> pa.Array:
    """A label that several items share is followed by the item, as in RED MUG (84997A)."""
    numbers = labels.dictionary_encode().indices.to_numpy()
    is_shared = pc.and_(np.bincount(numbers)[numbers] > 1, pc.not_equal(labels, names))
    return pc.if_else(is_shared, pc.binary_join_element_wise(labels, " (", names, ")", ""), labels)
