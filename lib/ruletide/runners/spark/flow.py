"""Messages on their way through Spark, as rows of bytes.

Spark moves a few large messages where it would otherwise move millions of rows. Steps with no exchange between
them run in one Python call.
"""

import gc
import json
import pickle
import sys
import weakref
import zipimport
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
import pyarrow as pa
from pyspark import Accumulator, StorageLevel, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from ruletide.limits import Limits
from ruletide.miners.miner import Note
from ruletide.read.source import Batches
from ruletide.runners.runner import Content, Flow, Message, Notes, Other, apply_step, as_task

_DRIVER = -1  # the address of notes
_COLUMNS = pa.schema({"address": pa.int64(), "turn": pa.int64(), "content": pa.binary()})
_BATCH_BYTES = 4 << 20

Decoder = Callable[[Batches], Iterable[Message | Note]]


def _unpack(batches: Batches) -> Iterator[Message | Note]:
    for batch in batches:
        for address, turn, pickled in zip(*batch.columns, strict=True):
            content = pickle.loads(pickled.as_buffer())
            yield Note(content) if address.as_py() == _DRIVER else Message(address.as_py(), content, turn.as_py())


def _pack(messages: Iterable[Message | Note]) -> Batches:
    rows, size = [], 0
    for each in messages:
        address, content, turn = Message(_DRIVER, each.content) if isinstance(each, Note) else each
        rows.append((address, turn, pickle.dumps(content, protocol=5)))
        size += len(rows[-1][2])
        if size >= _BATCH_BYTES:
            yield pa.record_batch(list(map(list, zip(*rows, strict=True))), schema=_COLUMNS)
            rows, size = [], 0
    if rows:
        yield pa.record_batch(list(map(list, zip(*rows, strict=True))), schema=_COLUMNS)


class TaskSetting(NamedTuple):
    """What every task takes with it. Spark adds up their progress as they end; over Connect it cannot."""

    limits: Limits
    progress: Accumulator | None

    def around(self, work: Callable[[Batches], Batches]) -> Callable[[Batches], Batches]:
        def task(batches: Batches) -> Batches:
            context, gains = TaskContext.get(), [0.0]
            with as_task(context.partitionId() if context else 0, self.limits, gains.append):
                yield from work(batches)
            if self.progress:
                self.progress.add(sum(gains))
            _ready_for_next_task()

        return task


def _ready_for_next_task() -> None:
    """Around each task, Spark collects garbage and has Python read every open archive of modules again."""
    _freeze_libraries()
    for path, finder in list(sys.path_importer_cache.items()):
        if isinstance(finder, zipimport.zipimporter):
            del sys.path_importer_cache[path]


@cache
def _freeze_libraries() -> None:
    gc.collect()
    gc.freeze()


class Branch(NamedTuple):
    """In each task of `frame`, `decode` makes messages of its batches, and they go through the `steps`."""

    frame: DataFrame
    decode: Decoder = _unpack
    steps: tuple[Callable, ...] = ()

    def to_frame(self, convert: Callable[[Any], Batches], schema: Any, setting: TaskSetting) -> DataFrame:
        decode, steps = self.decode, self.steps

        def work(batches: Batches) -> Batches:
            return convert(reduce(lambda received, step: apply_step(step, received), steps, decode(batches)))

        return self.frame.mapInArrow(setting.around(work), schema)


@dataclass(frozen=True)
class SparkFlow(Flow[Content]):
    branches: tuple[Branch, ...]
    setting: TaskSetting
    is_one_task: bool = False
    caches: tuple["_Cache", ...] = ()

    def map(self, step: Callable[[Iterator[Message[Content]]], Iterable[Message[Other] | Note]]) -> "SparkFlow[Other]":
        branches = tuple(branch._replace(steps=(*branch.steps, step)) for branch in self.branches)
        return SparkFlow(branches, self.setting, self.is_one_task, self.caches)

    def union(self, other: Any) -> "SparkFlow[Any]":
        return SparkFlow(self.branches + other.branches, self.setting, False, self.caches + other.caches)

    def route(self, routes: Mapping[int, Sequence[int]]) -> "SparkFlow[Content]":
        """The JVM looks addresses up by a slot, which two may share."""
        slots: list[set[int]] = [set() for _ in range(8 * len(routes) + 1)]
        for address, targets in routes.items():
            slots[address % len(slots)].update(targets)
        table = sql.from_json(sql.lit(json.dumps([[_DRIVER], *map(sorted, slots)])), "array<array<bigint>>")
        slot = sql.expr(f"if(address = {_DRIVER}, 0, 1 + int(address % {len(slots)}))")
        copies = self._packed().select(sql.explode(table[slot]).alias("address"), "turn", "content")
        return replace(self, branches=(Branch(copies),))

    def exchange(self, tasks: int, ordered: bool = False) -> "SparkFlow[Content]":
        if self.is_one_task and tasks == 1 and not ordered:
            return self
        keys = sql.from_json(sql.lit(json.dumps(_keys_that_hash_to(tasks))), "array<int>")
        frame = self._packed().repartition(tasks, keys[sql.expr(f"int(pmod(address, {tasks}))")])
        frame = frame.sortWithinPartitions("turn") if ordered else frame
        return replace(self, branches=(Branch(frame),), is_one_task=tasks == 1)

    def collect(self) -> Notes:
        return _notes_in(self._packed())

    def keep(self) -> tuple["SparkFlow[Content]", Notes]:
        # Spark reuses the cache of any equal plan, even if the files behind it have changed since.
        kept = _Cache(self.map(partial(_made_distinct, uuid4()))._packed())
        messages = Branch(kept.frame.where(f"address != {_DRIVER}"))
        return replace(self, branches=(messages,), caches=(kept,)), _notes_in(kept.frame)

    def to_frame(self, convert: Callable[[Iterable[Message[Content]]], Batches], schema: Any) -> DataFrame:
        """For a flow without notes."""
        return _united(branch.to_frame(convert, schema, self.setting) for branch in self.branches)

    def _packed(self) -> DataFrame:
        return _united(
            branch.frame
            if branch.decode is _unpack and not branch.steps
            else branch.to_frame(_pack, "address long, turn long, content binary", self.setting)
            for branch in self.branches
        )


def _united(frames: Iterable[DataFrame]) -> DataFrame:
    return reduce(lambda left, right: left.union(right), frames)


def _notes_in(packed: DataFrame) -> Notes:
    return Notes(pickle.loads(row[0]) for row in packed.where(f"address = {_DRIVER}").select("content").collect())


def _made_distinct(_token: object, messages: Iterator[Message]) -> Iterator[Message]:
    return messages


class _Cache:
    """Keeps a frame cached for as long as something refers to it."""

    def __init__(self, frame: DataFrame) -> None:
        self.frame = frame
        # Some hosted services forbid caching. There the input is read twice.
        with suppress(Exception):
            frame.persist(StorageLevel.DISK_ONLY)  # read once or twice, and mostly from the page cache
            weakref.finalize(self, _release, frame).atexit = False


def _release(frame: DataFrame) -> None:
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
