"""A unit's items, numbered in the order of their names, and its records in those numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.limits import limits
from ruletide.progress import reached
from ruletide.records.chunk import Chunk, SideBySide
from ruletide.records.inventory import Inventory, label_uses, lengths_in, numbered_by_name, summed, summed_uses
from ruletide.records.lengths import length_classes
from ruletide.records.lists import Lists
from ruletide.records.segments import in_batches, segment_of, segment_starts
from ruletide.records.sorting import distinct_keys

RECORDS_AT_ONCE = 16_384


@dataclass(frozen=True, eq=False)
class ItemDictionary:
    """Numbers follow names, so comparing numbers breaks ties just as comparing names would.

    That of a cohort has one unit's items after another's. A name then has a number in each unit that uses it.
    """

    names: pa.Array
    counts: np.ndarray
    reach: np.ndarray
    labels: pa.Array | None
    records_of_length: np.ndarray
    prefixes: tuple[str, ...] | None  # as in `Inventory`
    unit_starts: np.ndarray  # the first item of each unit, and then the number of items
    # By unit and class of lengths.
    records_of_class: np.ndarray
    entries_of_class: np.ndarray
    coded_names: pa.DictionaryArray | None  # only in a cohort, where names repeat

    @classmethod
    def of(cls, *units: Sequence[Inventory]) -> tuple["ItemDictionary", np.ndarray]:
        """Returns also the number that each item of each inventory has in it."""
        parts = [part for own in units for part in own]
        unit_of = segment_of(segment_starts(list(map(len, units)))).astype(np.int64)
        distinct, [name_of] = numbered_by_name([pa.concat_arrays([part.names for part in parts])])
        keys, numbers = distinct_keys((unit_of * len(distinct)).repeat([len(part.counts) for part in parts]) + name_of)
        unit_starts = keys.searchsorted(np.arange(len(units) + 1) * len(distinct))
        coded = pa.DictionaryArray.from_arrays((keys % len(distinct)).astype(np.int32), distinct, safe=False)
        names, labels = coded.dictionary_decode(), None
        if found := label_uses(parts):
            uses, starts = found
            use_keys = pc.add(pc.index_in(uses["item"], distinct), (unit_of * len(distinct)).repeat(np.diff(starts)))
            commonest = _commonest_labels(keys, uses.set_column(0, "item", use_keys))
            labels = _told_apart(pc.coalesce(commonest, names), names, unit_starts)

        lengths, records = lengths_in(parts)
        classes = length_classes(lengths)
        cells = unit_of.repeat([len(part.records_of_length) for part in parts]), classes
        of_class = np.zeros((2, len(units), int(classes.max()) + 1), np.int64)
        np.add.at(of_class[0], cells, records)
        np.add.at(of_class[1], cells, records * lengths)
        of_length = np.bincount(lengths, records).astype(np.int64)
        of_units = unit_starts, of_class[0], of_class[1], coded if len(units) > 1 else None
        counts, reach = summed(parts, numbers)
        whole = cls(names, counts, reach, labels, of_length, parts[0].prefixes, *of_units)
        return whole, numbers.astype(np.uint32)

    @property
    def units(self) -> int:
        return len(self.unit_starts) - 1

    @cached_property
    def unit_of(self) -> np.ndarray:
        """For each item."""
        return segment_of(self.unit_starts)

    @cached_property
    def records(self) -> int:
        return int(self.records_of_length.sum())

    @property
    def records_of_unit(self) -> np.ndarray:
        return self.records_of_class.sum(axis=1)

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
        return _renumbered(chunks, numbers)


def assemble(*units: list[Chunk]) -> tuple[ItemDictionary, Lists]:
    """The lists are emptied, as by `encode`."""
    dictionary, numbers = ItemDictionary.of(*([chunk.inventory for chunk in own] for own in units))
    chunks = [chunk for own in units for chunk in own]
    for own in units:
        own.clear()
    return dictionary, _renumbered(chunks, numbers)


def _renumbered(chunks: list[Chunk], numbers: np.ndarray) -> Lists:
    """`numbers` has one for each item of each chunk."""
    entries = sum(chunk.entries for chunk in chunks)

    def pieces(numbers: np.ndarray) -> Iterator[Lists]:
        from_the_last = (chunks.pop() for _ in range(len(chunks)))
        for batch in in_batches(from_the_last, lambda chunk: chunk.entries, limits().entries_side_by_side):
            together = SideBySide(batch[::-1])
            numbers, own = np.split(numbers, [len(numbers) - together.item_starts[-1]])
            # In steps, since numpy first copies the indices to 64 bits, and that copy should stay in the cache.
            for first in range(0, together.records.size, RECORDS_AT_ONCE):
                starts, values = together.records.between(first, first + RECORDS_AT_ONCE)
                yield Lists(starts, own.take(values))
            reached()

    return Lists.joined(pieces(numbers), entries)


def _commonest_labels(items: np.ndarray, uses: pa.Table) -> pa.Array:
    """Each item's most used label, the first by name among equals, or null."""
    totals = summed_uses(uses).sort_by([("rows", "descending"), ("label", "ascending")])
    return totals["label"].take(pc.index_in(items, value_set=totals["item"].combine_chunks())).combine_chunks()


def _told_apart(labels: pa.Array, names: pa.Array, unit_starts: np.ndarray) -> pa.Array:
    """A label that several items of a unit share is followed by the item, as in RED MUG (84997A)."""
    label_of = labels.dictionary_encode().indices.to_numpy()
    _, numbers = distinct_keys(segment_of(unit_starts).astype(np.int64) * len(labels) + label_of)
    is_shared = pc.and_(np.bincount(numbers)[numbers] > 1, pc.not_equal(labels, names))
    return pc.if_else(is_shared, pc.binary_join_element_wise(labels, " (", names, ")", ""), labels)
