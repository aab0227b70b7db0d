"""Python objects on their way through Spark, as rows of bytes.

Spark moves a few large parcels where it would otherwise move millions of rows. Steps with no shuffle between
them run in one Python call.
"""

import gc
import json
import pickle
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple
from uuid import uuid4

import numpy as np
import pyarrow as pa

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

DRIVER = -1
_COLUMNS = pa.schema({"address": pa.int64(), "turn": pa.int64(), "content": pa.binary()})
_BATCH_BYTES = 4 << 20


class Parcel(NamedTuple):
    """`address` says which task it is for, and `turn` when that task gets it if the shuffle is ordered."""

    address: int
    content: Any
    turn: int = 0


def note(content: Any) -> Parcel:
    """A small message that later steps do not see, and that `Flow.collect` brings to the driver."""
    return Parcel(DRIVER, content)


def task_number() -> int:
    from pyspark import TaskContext

    task = TaskContext.get()
    return task.partitionId() if task else 0


Batches = Iterator[pa.RecordBatch]
Step = Callable[[Iterator[Parcel]], Iterator[Parcel]]


def _unpack(batches: Batches) -> Iterator[Parcel]:
    for batch in batches:
        for address, turn, content in zip(*batch.columns, strict=True):
            yield Parcel(address.as_py(), pickle.loads(content.as_buffer()), turn.as_py())


def _pack(parcels: Iterator[Parcel]) -> Batches:
    rows, size = [], 0
    for address, content, turn in parcels:
        rows.append((address, turn, pickle.dumps(content, protocol=5)))
        size += len(rows[-1][2])
        if size >= _BATCH_BYTES:
            yield pa.record_batch(list(map(list, zip(*rows, strict=True))), schema=_COLUMNS)
            rows, size = [], 0
    if rows:
        yield pa.record_batch(list(map(list, zip(*rows, strict=True))), schema=_COLUMNS)
    _settle_worker()


@cache
def _settle_worker() -> None:
    """Spark collects garbage after every task. Once is enough for the many objects that numba has loaded."""
    gc.collect()
    gc.freeze()


def _chain(source: Callable[[Batches], Iterator[Parcel]], step: Step, batches: Batches) -> Iterator[Parcel]:
    notes = []

    def without_notes() -> Iterator[Parcel]:
        for parcel in source(batches):
            if parcel.address == DRIVER:
                notes.append(parcel)
            else:
                yield parcel

    yield from step(without_notes())
    yield from notes


def _made_distinct(_token: object, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
    return parcels


@dataclass(frozen=True)
class Flow:
    """The parcels that `source` makes of `frame`'s batches, in each of its tasks."""

    frame: "DataFrame"
    source: Callable[[Batches], Iterator[Parcel]] = _unpack
    is_one_task: bool = False
    cache: "_Cache | None" = None

    def then(self, step: Step) -> "Flow":
        return replace(self, source=partial(_chain, self.source, step))

    def to_frame(self, convert: Callable[[Iterator[Parcel]], Batches], schema: Any) -> "DataFrame":
        source = self.source
        return self.frame.mapInArrow(lambda batches: convert(source(batches)), schema)

    def _parcels(self) -> "DataFrame":
        return self.frame if self.source is _unpack else self.to_frame(_pack, "address long, turn long, content binary")

    def union(self, other: "Flow") -> "Flow":
        return Flow(self._parcels().union(other._parcels()))

    def collect(self) -> list[Any]:
        """Run the flow and return its notes."""
        return [
            pickle.loads(row[0]) for row in self._parcels().where(f"address = {DRIVER}").select("content").collect()
        ]

    def keep(self) -> tuple["Flow", list[Any]]:
        """Run the flow. Returns one that starts from its other parcels, and its notes."""
        # Spark reuses the cache of any equal plan, even if the files behind it have changed since.
        kept = _Cache(self.then(partial(_made_distinct, uuid4()))._parcels())
        others = kept.frame.where(f"address != {DRIVER}")
        return Flow(others, is_one_task=self.is_one_task, cache=kept), Flow(kept.frame).collect()

    def shuffle(self, tasks: int, ordered: bool = False) -> "Flow":
        """Send each parcel to the task that its address names, modulo `tasks`."""
        if self.is_one_task and tasks == 1 and not ordered:
            return self
        from pyspark.sql import functions as sql

        keys = sql.from_json(sql.lit(json.dumps(_keys_that_hash_to(tasks))), "array<int>")
        frame = self._parcels().repartition(tasks, keys[sql.expr(f"int(pmod(address, {tasks}))")])
        return Flow(frame.sortWithinPartitions("turn") if ordered else frame, is_one_task=tasks == 1)

    def route(self, routes: Mapping[int, Sequence[int]]) -> "Flow":
        """Copy each parcel to all the addresses that `routes` lists for its own.

        The JVM looks addresses up by a slot, which two may share, so a task must pass over parcels that are not its.
        """
        from pyspark.sql import functions as sql

        slots: list[set[int]] = [set() for _ in range(8 * len(routes) + 1)]
        for address, targets in routes.items():
            slots[address % len(slots)].update(targets)
        table = sql.from_json(sql.lit(json.dumps(list(map(sorted, slots)))), "array<array<bigint>>")
        copies = sql.explode(table[sql.expr(f"int(address % {len(slots)})")]).alias("address")
        return replace(self, frame=self._parcels().select(copies, "turn", "content"), source=_unpack)


class _Cache:
    """Keeps a frame cached for as long as something refers to it."""

    def __init__(self, frame: "DataFrame") -> None:
        from pyspark import StorageLevel

        self.frame = frame
        # Some hosted services forbid caching. There the input is read twice.
        with suppress(Exception):
            frame.persist(StorageLevel.DISK_ONLY)  # read once or twice, and mostly from the page cache
            weakref.finalize(self, _release, frame).atexit = False


def _release(frame: "DataFrame") -> None:
    with suppress(Exception):  # the session may be gone
        frame.unpersist()


@cache
def _keys_that_hash_to(tasks: int) -> list[int]:
    """For each partition, an int that Spark's hash (Murmur3, seed 42) sends there, so that no two tasks collide."""

    def rotated(values: np.ndarray, bits: int) -> np.ndarray:
        return values << np.uint32(bits) | values >> np.uint32(32 - bits)

    keys = np.arange(40 * tasks, dtype=np.uint32)
    hashes = rotated(keys * np.uint32(0xCC9E2D51), 15) * np.uint32(0x1B873593)
    hashes = rotated(hashes ^ np.uint32(42), 13) * np.uint32(5) + np.uint32(0xE6546B64) ^ np.uint32(4)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        hashes = (hashes ^ hashes >> np.uint32(shift)) * np.uint32(factor)
    found = np.zeros(tasks, int)
    found[hashes.view(np.int32) % tasks] = keys
    return found.tolist()


def grouped(parcels: Iterable[Parcel]) -> dict[tuple[int, Any], list[Any]]:
    """Parcels of (key, value), as the values under each (address, key)."""
    groups: dict[tuple[int, Any], list[Any]] = {}
    for address, (key, value), _ in parcels:
        groups.setdefault((address, key), []).append(value)
    return groups
