"""A unit is what is mined on its own: one period of one group."""

import json
import re
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from ruletide.read.names import clean_names
from ruletide.records.chunk import Chunk

ONLY_PERIOD = "all"

Group = tuple[str | None, ...]
Value = TypeVar("Value")


class Unit(NamedTuple):
    period: str | None
    group: Group = ()

    @property
    def address(self) -> int:
        """A hash that is the same in every process."""
        return zlib.crc32(json.dumps(self).encode())

    @property
    def order(self) -> tuple:
        return natural_order(self.period), tuple(map(natural_order, self.group))

    def __str__(self) -> str:
        return " ".join("(null)" if value is None else value for value in (self.period, *self.group))


class UnitChunk(NamedTuple):
    unit: Unit
    chunk: Chunk


def natural_order(label: str | None) -> tuple:
    """Digits sort as numbers, so that week 9 comes before week 10. Null is last."""
    parts = re.split(r"([0-9]{1,30})", label or "")
    return label is None, [int(part) if place % 2 else part for place, part in enumerate(parts)], label or ""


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
    entries_by_length: Counter[int] = field(default_factory=Counter)
    tasks: int = 1  # that hold some of the records

    @classmethod
    def of(cls, chunk: Chunk, hashes: np.ndarray | None = None) -> "UnitSize":
        """`hashes` are the chunk's, if they are at hand."""
        lengths = chunk.records.lengths
        spread = np.bincount(np.frexp(lengths)[1], lengths).tolist()
        pairs = int(chunk.inventory.reach.sum())
        return cls(
            len(lengths),
            len(chunk.records.values),
            pairs,
            chunk.fingerprint(chunk.hashes() if hashes is None else hashes),
            len(chunk.inventory.names),
            Counter(dict(enumerate(spread))),
        )

    def add(self, other: "UnitSize") -> None:
        self.records += other.records
        self.entries += other.entries
        self.pairs += other.pairs
        self.most_items = max(self.most_items, other.most_items)
        self.fingerprint = (self.fingerprint + other.fingerprint) % 2**64
        self.entries_by_length.update(other.entries_by_length)


def by_group(units: Mapping[Unit, Value]) -> dict[Group, dict[Unit, Value]]:
    """Each group's units, in the order of their periods."""
    groups: dict[Group, dict[Unit, Value]] = {}
    for unit in sorted(units, key=lambda unit: unit.order):
        groups.setdefault(unit.group, {})[unit] = units[unit]
    return groups
