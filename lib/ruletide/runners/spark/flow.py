"""Messages on their way through Spark, as rows of bytes.

Spark moves a few large messages where it would otherwise move millions of rows. Steps with no exchange between
them run in one Python call. Each call on a DataFrame costs a young JVM milliseconds, so plans are kept short.
"""

import json
import math
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from itertools import chain
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from ruletide.miners.miner import Note
from ruletide.read.source import Batches
from ruletide.runners.runner import Content, Flow, Message, Notes, Other, apply_step
from ruletide.runners.spark.parcels import DRIVER, PARCELS, Parcel, pack, unpack
from ruletide.runners.spark.task import TaskSetting

Decoder = Callable[[Batches], Iterable[Message | Note]]


def numbered_tasks(spark: SparkSession, tasks: int) -> DataFrame:
    return spark.range(0, tasks, 1, tasks)


def task_numbers(batches: Batches) -> Iterator[int]:
    """In a task of `numbered_tasks`."""
    return (number for batch in batches for number in batch["id"].to_pylist())


class Branch(NamedTuple):
    """In each task of `frame`, `decode` makes messages of its batches, and they go through the `steps`."""

    frame: DataFrame
    decode: Decoder = unpack
    steps: tuple[Callable, ...] = ()

    def to_frame(self, convert: Callable[[Any], Batches], schema: Any, setting: TaskSetting) -> DataFrame:
        decode, steps = self.decode, self.steps

        def work(batches: Batches) -> Batches:
            return convert(reduce(lambda received, step: apply_step(step, received), steps, decode(batches)))

        return self.frame.mapInArrow(setting.around(work), schema)


@dataclass(frozen=True)
class SparkFlow(Flow[Content]):
    """It keeps the `caches` that it reads alive. Where its `input_bytes` are known, they decide where it is kept."""

    branches: tuple[Branch, ...]
    setting: TaskSetting
    is_one_task: bool = False
    caches: tuple["_Cache", ...] = ()
    input_bytes: float = math.inf

    def map(self, step: Callable[[Iterator[Message[Content]]], Iterable[Message[Other] | Note]]) -> "SparkFlow[Other]":
        branches = tuple(branch._replace(steps=(*branch.steps, step)) for branch in self.branches)
        return SparkFlow(branches, self.setting, self.is_one_task, self.caches, self.input_bytes)

    def union(self, other: Any) -> "SparkFlow[Any]":
        other = other.in_tasks() if isinstance(other, HeldFlow) else other
        return SparkFlow(self.branches + other.branches, self.setting, False, self.caches + other.caches)

    def route(self, routes: Mapping[int, Sequence[int]]) -> "SparkFlow[Content]":
        """The JVM looks addresses up by a slot, which two may share."""
        slots: list[set[int]] = [set() for _ in range(8 * len(routes) + 1)]
        for address, targets in routes.items():
            slots[address % len(slots)].update(targets)
        table = sql.from_json(sql.lit(json.dumps([[DRIVER], *map(sorted, slots)])), "array<array<bigint>>")
        slot = sql.expr(f"if(address = {DRIVER}, 0, 1 + int(address % {len(slots)}))")
        copies = self._packed().select(sql.explode(table[slot]).alias("address"), "turn", "content")
        return replace(self, branches=(Branch(copies),))

    def exchange(self, tasks: int, ordered: bool = False) -> "SparkFlow[Content]":
        if self.is_one_task and tasks == 1 and not ordered:
            return self
        key = f"array({', '.join(map(str, _keys_that_hash_to(tasks)))})[int(pmod(address, {tasks}))]"
        frame = self._packed().repartition(tasks, sql.expr(key)) if tasks > 1 else self._packed().repartition(1)
        frame = frame.sortWithinPartitions("turn") if ordered else frame
        return replace(self, branches=(Branch(frame),), is_one_task=tasks == 1)

    def collect(self) -> Notes:
        return _notes_in(self.map(_discard)._packed())

    def keep(self) -> tuple[Flow[Content], Notes]:
        limits = self.setting.limits
        # Packed records can take a few times the bytes of their Parquet.
        if 4 * self.input_bytes < limits.bytes_through_the_driver and (held := self._held()):
            return held
        # Spark reuses the cache of any equal plan, even if the files behind it have changed since.
        kept = _Cache(self.map(partial(_made_distinct, uuid4()))._packed(), self.input_bytes <= limits.bytes_in_a_split)
        messages = Branch(kept.frame.where(f"address != {DRIVER}"))
        notes = _notes_in(kept.frame.where(f"address = {DRIVER}"))
        return SparkFlow((messages,), self.setting, self.is_one_task, (kept,)), notes

    def _held(self) -> tuple[Flow[Content], Notes] | None:
        """None if the messages prove too large."""
        notes = self.map(partial(_hand_over, self.setting.limits.bytes_through_the_driver)).collect()
        tasks = [handed.parcels for handed in notes.of(_HandedOver) if handed.parcels is not None]
        if len(tasks) < len(notes.of(_HandedOver)):
            return None
        others = Notes(note for note in notes if not isinstance(note, _HandedOver))
        return HeldFlow(self.branches[0].frame.sparkSession, tasks or [[]], self.setting), others

    def to_frame(self, convert: Callable[[Iterable[Message[Content]]], Batches], schema: Any) -> DataFrame:
        """For a flow without notes."""
        return _united(branch.to_frame(convert, schema, self.setting) for branch in self.branches)

    def _packed(self) -> DataFrame:
        return _united(
            branch.frame
            if branch.decode is unpack and not branch.steps
            else branch.to_frame(pack, PARCELS, self.setting)
            for branch in self.branches
        )


@dataclass(frozen=True)
class HeldFlow(Flow[Content]):
    """Each task's messages, on the driver. It routes and exchanges them itself, which saves Spark a shuffle."""

    spark: SparkSession
    tasks: list[list[Parcel]]
    setting: TaskSetting

    def in_tasks(self) -> SparkFlow[Content]:
        tasks = self.tasks

        def decode(batches: Batches) -> Iterator[Message | Note]:
            return (parcel.opened() for task in task_numbers(batches) for parcel in tasks[task])

        return SparkFlow((Branch(numbered_tasks(self.spark, len(tasks)), decode),), self.setting, len(tasks) == 1)

    def map(self, step: Callable[[Iterator[Message[Content]]], Iterable[Message[Other] | Note]]) -> SparkFlow[Other]:
        return self.in_tasks().map(step)

    def union(self, other: Any) -> SparkFlow[Any]:
        return self.in_tasks().union(other)

    def route(self, routes: Mapping[int, Sequence[int]]) -> "HeldFlow[Content]":
        def copies(parcels: list[Parcel]) -> list[Parcel]:
            return [each._replace(address=target) for each in parcels for target in routes.get(each.address, ())]

        return replace(self, tasks=list(map(copies, self.tasks)))

    def exchange(self, tasks: int, ordered: bool = False) -> "HeldFlow[Content]":
        inboxes: list[list[Parcel]] = [[] for _ in range(tasks)]
        for parcel in sorted(chain(*self.tasks), key=lambda parcel: parcel.turn * ordered):
            inboxes[parcel.address % tasks].append(parcel)
        return replace(self, tasks=inboxes)

    def collect(self) -> Notes:
        return Notes()

    def keep(self) -> tuple["HeldFlow[Content]", Notes]:
        return self, Notes()


class _HandedOver(NamedTuple):
    parcels: list[Parcel] | None


def _hand_over(most_bytes: int, messages: Iterator[Message]) -> list[Note]:
    parcels, size = [], 0
    for parcel in map(Parcel.of, messages):
        if (size := size + len(parcel.content)) <= most_bytes:
            parcels.append(parcel)
    return [Note(_HandedOver(parcels if size <= most_bytes else None))]


def _united(frames: Iterable[DataFrame]) -> DataFrame:
    return reduce(lambda left, right: left.union(right), frames)


def _notes_in(packed: DataFrame) -> Notes:
    return Notes(Parcel(*row).opened().content for row in packed.collect())


def _discard(messages: Iterator[Message]) -> Iterable[Message]:
    """The steps before it still run to their end."""
    return deque(messages, maxlen=0)


def _made_distinct(_token: object, messages: Iterator[Message]) -> Iterator[Message]:
    return messages


class _Cache:
    """Keeps a frame cached for as long as something refers to it."""

    def __init__(self, frame: DataFrame, is_small: bool) -> None:
        self.frame = frame
        # Some hosted services forbid caching. There the input is read twice.
        with suppress(Exception):
            # A large one would crowd the heap, and is read mostly from the page cache.
            frame.persist(StorageLevel.MEMORY_AND_DISK_DESER if is_small else StorageLevel.DISK_ONLY)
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
