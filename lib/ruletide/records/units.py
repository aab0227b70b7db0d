"""A unit is what is mined on its own: one period of one group."""

import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from ruletide.read.names import clean_names
from ruletide.records.chunk import Chunk, SideBySide
from ruletide.records.segments import segment_of, segment_sums

ONLY_PERIOD = "all"
_BITS = 33  # the bit lengths that a record's length can have

Group = tuple[str | None, ...]
Value = TypeVar("Value")


class Unit(NamedTuple):
    period: str | None
    group: Group = ()

    @property
    def address(self) -> int:
        """A hash that is the same in every process."""
        return zlib.crc32(ascii(tuple(self)).encode())

    @property
    def order(self) -> tuple:
        return natural_order(self.period), tuple(map(natural_order, self.group))

    def __str__(self) -> str:
        return " ".join("(null)" if value is None else value for value in (self.period, *self.group))


class UnitChunk(NamedTuple):
    unit: Unit
    chunk: Chunk


@lru_cache(maxsize=1 << 16)
def natural_order(label: str | None) -> tuple:
    """Digits sort as numbers, so that week 9 comes before week 10. Null is last."""
    parts = re.split(r"([0-9]{1,30})", label or "")
    return label is None, tuple(int(part) if place % 2 else part for place, part in enumerate(parts)), label or ""


def rows_by_key(columns: Sequence[pa.Array]) -> dict[tuple, np.ndarray]:
    """The rows, in order, under each combination of values in some stored key columns, spelled as units spell them."""
    keys = {str(at): clean_names(column, False) for at, column in enumerate(columns)}
    rows = pa.table({**keys, "row": np.arange(len(columns[0]))})
    groups = rows.group_by(list(keys), use_threads=False).aggregate([("row", "list")])
    values = zip(*(groups[name].to_pylist() for name in keys), strict=True)
    return {key: members.values.to_numpy() for key, members in zip(values, groups["row_list"], strict=True)}


@dataclass
class UnitSize:
    """What the driver knows of a unit's records. Sizes of chunks add up."""

    records: int = 0
    entries: int = 0
    pairs: int = 0
    fingerprint: int = 0
    most_items: int = 0  # in one chunk
    # Entries by the bit length of their record's length: enough to foresee how far splitting will spread them.
    entries_by_length: np.ndarray = field(default_factory=lambda: np.zeros(_BITS), compare=False)
    tasks: int = 1  # that hold some of the records

    @classmethod
    def of(cls, chunk: Chunk) -> "UnitSize":
        return cls.of_each(SideBySide([chunk]))[0]

    @classmethod
    def of_each(cls, chunks: SideBySide) -> list["UnitSize"]:
        lengths, starts = chunks.records.lengths.astype(np.int64), chunks.record_starts
        cells = segment_of(starts) * _BITS + np.frexp(lengths)[1]
        by_length = np.bincount(cells, lengths, len(chunks.chunks) * _BITS).reshape(-1, _BITS)
        records, entries, items = map(np.diff, (starts, chunks.entry_starts, chunks.item_starts))
        totals = records, entries, segment_sums(lengths**2, starts), chunks.fingerprints(), items
        return list(map(cls, *(column.tolist() for column in totals), by_length))

    @classmethod
    def total(cls, sizes: Iterable["UnitSize"]) -> "UnitSize":
        total = cls()
        for size in sizes:
            total.add(size)
        return total

    def add(self, other: "UnitSize") -> None:
        self.records += other.records
        self.entries += other.entries
        self.pairs += other.pairs
        self.most_items = max(self.most_items, other.most_items)
        self.fingerprint = (self.fingerprint + other.fingerprint) % 2**64
        self.entries_by_length += other.entries_by_length


def by_group(units: Mapping[Unit, Value]) -> dict[Group, dict[Unit, Value]]:
    """Each group's units, in the order of their periods."""
    groups: dict[Group, dict[Unit, Value]] = {}
    for unit in sorted(units, key=lambda unit: unit.order):
        groups.setdefault(unit.group, {})[unit] = units[unit]
    return groups
