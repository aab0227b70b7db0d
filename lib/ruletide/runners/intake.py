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
from ruletide.records.chunk import Chunk
from ruletide.records.hashing import hash_texts
from ruletide.records.layout import Layout
from ruletide.records.one_hot import refuse_numbers
from ruletide.records.packing import Packer, Tally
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
        while buckets:
            (_, unit), own = buckets.popitem()
            yield Message(unit.address, UnitChunk(unit, Chunk.join(own)))

    def finish(self, chunks: Iterator[Message[UnitChunk]]) -> Iterator[Message[UnitChunk] | Note]:
        """The records are whole by now."""
        layout, tally, hash_sums = self.layout, Tally(), Counter[Unit]()
        prefixes = layout.attributes.prefixes(layout.fold_case) if layout.attributes else None
        for address, (unit, chunk), _ in chunks:
            chunk = layout.shaping.shape_records(chunk, tally) if layout.shaping else chunk
            chunk.check_lengths()
            chunk = chunk.of_attributes(prefixes) if prefixes else chunk
            tally.sightings.watched |= layout.watch.matches(chunk.inventory) if layout.watch else set()
            tally.units[unit].add(UnitSize.of(chunk, hashes := chunk.hashes()))
            if layout.gives_examples:  # Then a period must be mined again if its ids change.
                tally.units[unit].add(UnitSize(fingerprint=int((hashes * _as_numbers(chunk.ids)).sum())))
                hash_sums[unit] += int(hashes.sum())
            elif not layout.keeps_ids:
                chunk = replace(chunk, ids=None)
            yield Message(address, UnitChunk(unit, chunk))
        yield Note(tally)
        if layout.gives_examples and layout.numbers_rows:
            yield Note(_HashSums(task_number(), hash_sums))


def _as_numbers(ids: pa.Array) -> np.ndarray:
    return hash_texts(ids.fill_null("")) if ids.type == pa.string() else ids.to_numpy().view(np.uint64)
