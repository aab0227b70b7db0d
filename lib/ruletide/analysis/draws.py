"""Choosing records at random in a way that depends on no order of rows: for a hold-out, and for the hit rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.records.hashing import hash_records
from ruletide.records.lists import Lists
from ruletide.records.sorting import earlier_equals

HELD_OUT_ONE_IN = 4
RECORDS_FOR_HIT_RATE = 1_000
_STEP_BETWEEN_COPIES = np.uint64(0x9E3779B97F4A7C15)


class Draws:
    """A random number for each record, from its items. Copies get different ones if one `Draws` sees them all."""

    def __init__(self) -> None:
        self._hashes, self._copies = np.empty(0, np.uint64), np.empty(0, np.int64)

    def for_next(self, records: Lists, names: pa.Array) -> np.ndarray:
        hashes, known = hash_records(records, names), len(self._hashes)
        self._hashes, numbers = np.unique(np.concatenate([self._hashes, hashes]), return_inverse=True)
        copies, own = np.zeros(len(self._hashes), np.int64), numbers[known:]
        copies[numbers[:known]] = self._copies
        self._copies = copies + np.bincount(own, minlength=len(copies))
        return hashes + (copies[own] + earlier_equals(own)).astype(np.uint64) * _STEP_BETWEEN_COPIES


def is_held_out(draws: np.ndarray) -> np.ndarray:
    return draws % np.uint64(HELD_OUT_ONE_IN) == 0


@dataclass(frozen=True)
class Sample:
    """Of some records of two items or more, those with the lowest draws. `rows` has their `items` and `draw`."""

    rows: pa.Table

    @classmethod
    def empty(cls) -> "Sample":
        return cls(pa.schema({"items": pa.list_(pa.string()), "draw": pa.uint64()}).empty_table())

    @classmethod
    def of(cls, records: Lists, names: pa.Array, draws: np.ndarray) -> "Sample":
        usable = np.flatnonzero(records.lengths > 1)
        if len(usable) > RECORDS_FOR_HIT_RATE:
            usable = usable[np.argpartition(draws[usable], RECORDS_FOR_HIT_RATE)[:RECORDS_FOR_HIT_RATE]]
        chosen = records.take(usable)
        items = pa.ListArray.from_arrays(chosen.starts.astype(np.int32), names.take(chosen.values))
        return cls(pa.table({"items": items, "draw": draws[usable]}))

    @classmethod
    def merge(cls, parts: Sequence["Sample"]) -> "Sample":
        rows = pa.concat_tables([part.rows for part in parts])
        return cls(rows.take(rows["draw"].to_numpy().argsort()[:RECORDS_FOR_HIT_RATE]))

    def hide_one_item(self) -> "Quiz":
        """A record's draw picks the item, from its items in the order of their names."""
        lists = self.rows["items"].combine_chunks()
        names, lengths = lists.flatten().unique().sort(), lists.value_lengths().to_numpy().astype(np.int64)
        items = pc.index_in(lists.flatten(), value_set=names).to_numpy()
        items = items[np.lexsort([items, np.repeat(np.arange(len(lengths)), lengths)])]
        picks = (self.rows["draw"].to_numpy() >> np.uint64(8)).astype(np.int64) % lengths
        places = lengths.cumsum() - lengths + picks
        return Quiz(names, Lists.of(lengths - 1, np.delete(items, places)), items[places])


class Quiz(NamedTuple):
    """Records that each lack one item, and those items, as numbers into `names`."""

    names: pa.Array
    shown: Lists
    hidden: np.ndarray
