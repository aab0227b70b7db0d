"""Reading the input once, into kept chunks and a tally for the driver."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ruletide.limits import limits
from ruletide.miners.miner import Note
from ruletide.read.source import Source
from ruletide.records.chunk import Chunk, SideBySide, joined_by_id
from ruletide.records.hashing import hash_texts
from ruletide.records.layout import Layout
from ruletide.records.one_hot import refuse_numbers
from ruletide.records.packing import Packer, Tally
from ruletide.records.segments import in_batches, segment_sums
from ruletide.records.units import Unit, UnitChunk, UnitSize
from ruletide.runners.reading import SkippedRows
from ruletide.runners.runner import Flow, Message, Runner, grouped, task_number

_ROW_BITS = 33


class _RowsRead(NamedTuple):
    task: int
    rows: int


class _HashSums(NamedTuple):
    task: int
    of_unit: Counter[Unit]


class RowNumbering(NamedTuple):
    """A task numbers its own rows, as it cannot know how many come before them."""

    rows_of_task: dict[int, int]

    def in_input(self, in_task: np.ndarray) -> np.ndarray:
        rows = np.array([self.rows_of_task.get(task, 0) for task in range(max(self.rows_of_task) + 1)])
        task, row = np.divmod(in_task, 1 << _ROW_BITS)
        return (rows.cumsum() - rows)[task] + row


@dataclass(frozen=True)
class Intake:
    """Each chunk is under its unit's address."""

    chunks: Flow[UnitChunk]
    tally: Tally
    types: dict[str, pa.DataType]
    row_numbering: RowNumbering


class InputRows(NamedTuple):
    """Where a row is one item, each record's rows are joined in one of the `buckets`."""

    flow: Flow[pa.RecordBatch]
    source: Source
    tasks: int
    buckets: int


@contextmanager
def rows_of_files(runner: Runner, source: Source) -> Iterator[InputRows]:
    size = sum(file.size for file in source.files)
    tasks = min(runner.cores, 1 + size // limits().bytes_worth_a_task)
    with runner.read(source, tasks) as rows:
        yield InputRows(rows, source, tasks, buckets=1 + size // limits().bytes_in_a_bucket)


def take_in(input_rows: InputRows, layout: Layout) -> Intake:
    rows, source, tasks, buckets = input_rows
    steps = _Packing(layout, source.paths, buckets if layout.item else 1)
    packed = rows.map(steps.pack)
    if layout.item:
        packed = packed.exchange(max(tasks, buckets)).map(steps.join_fragments)
    chunks, notes = packed.map(steps.finish).keep()
    total = Tally()
    for tally in (*(Tally(dropped=each.by_reason) for each in notes.of(SkippedRows)), *notes.of(Tally)):
        total.add(tally)
    for unit, holders in Counter(unit for tally in notes.of(Tally) for unit in tally.units).items():
        total.units[unit].tasks = holders
    refuse_numbers(total.marks, total.rows)
    numbering = RowNumbering(dict(notes.of(_RowsRead)))
    _complete_fingerprints(total, notes.of(_HashSums), numbering)
    for unit in [unit for unit, size in total.units.items() if not size.records]:  # all were too large
        del total.units[unit]
    return Intake(chunks, total, source.columns.requested, numbering)


def _complete_fingerprints(total: Tally, hash_sums: list[_HashSums], numbering: RowNumbering) -> None:
    """Tasks multiply each record's hash by its row's number in the task. That becomes its number in the input."""
    missing = Counter(total.sightings.sides_hash)
    for task, sums in hash_sums:
        shift = int(numbering.in_input(np.array(task << _ROW_BITS))) - (task << _ROW_BITS)
        missing.update({unit: shift * own for unit, own in sums.items()})
    for unit, rest in missing.items():
        total.units[unit].add(UnitSize(fingerprint=rest))


@dataclass(frozen=True)
class _Packing:
    layout: Layout
    paths: list[str]
    buckets: int

    def pack(self, rows: Iterator[Message[pa.RecordBatch]]) -> Iterator[Message[UnitChunk] | Note]:
        packer = Packer(self.layout, self.paths, self.buckets, first_row_number=(task_number() << _ROW_BITS) + 1)
        for unit, bucket, chunk in packer.pack(message.content for message in rows):
            yield Message(unit.address + bucket, UnitChunk(unit, chunk))
        yield Note(packer.tally)
        yield Note(_RowsRead(task_number(), packer.tally.rows))

    def join_fragments(self, fragments: Iterator[Message[UnitChunk]]) -> Iterator[Message[UnitChunk]]:
        buckets = grouped(fragments)
        drained = (buckets.popitem() for _ in range(len(buckets)))
        for batch in in_batches(drained, _entries_in_a_bucket, limits().entries_side_by_side):
            for ((_, unit), _), chunk in zip(batch, joined_by_id([own for _, own in batch]), strict=True):
                yield Message(unit.address, UnitChunk(unit, chunk))

    def finish(self, chunks: Iterator[Message[UnitChunk]]) -> Iterator[Message[UnitChunk] | Note]:
        """The records are whole by now."""
        layout, tally, hash_sums = self.layout, Tally(), Counter[Unit]()
        shaped = self._shaped(chunks, tally)
        for batch in in_batches(shaped, lambda each: each.content.chunk.entries, limits().entries_side_by_side):
            self._measure([message.content for message in batch], tally, hash_sums)
            for address, (unit, chunk), _ in batch:
                has_spare_ids = chunk.ids is not None and not (layout.gives_examples or layout.keeps_ids)
                yield Message(address, UnitChunk(unit, replace(chunk, ids=None) if has_spare_ids else chunk))
        yield Note(tally)
        if layout.gives_examples and layout.numbers_rows:
            yield Note(_HashSums(task_number(), hash_sums))

    def _shaped(self, chunks: Iterator[Message[UnitChunk]], tally: Tally) -> Iterator[Message[UnitChunk]]:
        layout = self.layout
        prefixes = layout.attributes.prefixes(layout.fold_case) if layout.attributes else None
        for address, (unit, chunk), _ in chunks:
            chunk = layout.shaping.shape_records(chunk, tally) if layout.shaping else chunk
            chunk.check_lengths()
            chunk = chunk.of_attributes(prefixes) if prefixes else chunk
            if layout.watch:
                tally.sightings.watched |= layout.watch.matches(chunk.inventory)
            yield Message(address, UnitChunk(unit, chunk))

    def _measure(self, chunks: list[UnitChunk], tally: Tally, hash_sums: Counter[Unit]) -> None:
        units, together = [each.unit for each in chunks], SideBySide([each.chunk for each in chunks])
        for unit, size in zip(units, UnitSize.of_each(together), strict=True):
            tally.units[unit].add(size)
        if self.layout.gives_examples:  # Then a period must be mined again if its ids change.
            with_ids = segment_sums(together.hashes * _as_numbers(together.ids), together.record_starts).tolist()
            sums = segment_sums(together.hashes, together.record_starts).tolist()
            for unit, fingerprint, hash_sum in zip(units, with_ids, sums, strict=True):
                tally.units[unit].add(UnitSize(fingerprint=fingerprint))
                hash_sums[unit] += hash_sum


def _entries_in_a_bucket(bucket: tuple[object, list[Chunk]]) -> int:
    return sum(fragment.entries for fragment in bucket[1])


def _as_numbers(ids: pa.Array) -> np.ndarray:
    return hash_texts(ids.fill_null("")) if ids.type == pa.string() else ids.to_numpy().view(np.uint64)
