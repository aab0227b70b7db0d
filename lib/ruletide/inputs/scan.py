"""The executors' side of reading: tasks' shares of the files in, batches of rows out."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ruletide.inputs.files import InputFile
from ruletide.inputs.parquet import ParquetFile
from ruletide.inputs.reading import BLOCK_CHARACTERS, Reading
from ruletide.inputs.request import FILE, Request
from ruletide.inputs.tables import Types, read_file

_TASK_BYTES = 128 << 20
_OPENING_BYTES = 16 << 10  # opening a file takes about as long as reading this much
# Only the text before a line break tells whether it is inside quotes, so each part skims all the parts before it.
_MOST_TEXT_PARTS = 16
BATCH_ROWS = 1 << 16
_BATCH_BYTES = 8 << 20

Batches = Iterator[pa.RecordBatch]
Piece = tuple[int, tuple[int, int]]  # a file's position, and which of how many shares of it


def plan_tasks(files: Sequence[InputFile], tasks: int) -> list[list[Piece]]:
    """Local files dealt out evenly by size, large ones in several pieces."""
    total = sum(file.size for file in files)
    tasks = max(tasks, 1, -(-total // _TASK_BYTES))
    pieces = []
    for position, file in enumerate(files):
        parts = -(-file.size * tasks // total) if file.size else 1
        if parts > 1:
            parts = max(1, min(parts, _most_parts(file)))
        pieces += [(file.size // parts + _OPENING_BYTES, (position, (part, parts))) for part in range(parts)]
    plan: list[list[Piece]] = [[] for _ in range(min(tasks, len(pieces)))]
    loads = [(0, task) for task in range(len(plan))]
    for size, piece in sorted(pieces, reverse=True):
        load, task = loads[0]
        plan[task].append(piece)
        heapq.heapreplace(loads, (load + size, task))
    return [sorted(task) for task in plan]


def _most_parts(file: InputFile) -> int:
    if file.format == "parquet":
        return ParquetFile(Reading(file.path)).row_groups
    return min(file.size // BLOCK_CHARACTERS, _MOST_TEXT_PARTS)


@dataclass(frozen=True)
class Scan:
    """Reads the files that a frame names: by a task's number in `id`, or by `path` with the bytes in `content`."""

    files: Sequence[InputFile]
    plan: list[list[Piece]]
    request: Request
    types: Types
    numbers_files: bool = True

    def __call__(self, batches: Batches, skipped: Counter[str]) -> Batches:
        return joined(self._read(batches, skipped))

    def _read(self, batches: Batches, skipped: Counter[str]) -> Batches:
        request = self.request
        for (position, share), content in self._pieces(batches):
            file = self.files[position]
            reading = Reading(file.path, request.encoding, request.skip_bad_rows, content, skipped, share)
            for rows in read_file(file, reading, self.types, request):
                number = position if self.numbers_files else -1
                yield rows.append_column(FILE, pa.array(np.full(len(rows), number, np.int32)))

    def _pieces(self, batches: Batches) -> Iterator[tuple[Piece, pa.Buffer | None]]:
        positions = {file.path: position for position, file in enumerate(self.files)}
        for batch in batches:
            if "content" in batch.schema.names:
                for path, content in zip(batch["path"].to_pylist(), batch["content"], strict=True):
                    yield (positions[path], (0, 1)), content.as_buffer()
            else:
                yield from ((piece, None) for task in batch["id"].to_pylist() for piece in self.plan[task])


def joined(batches: Iterable[pa.RecordBatch]) -> Batches:
    """Small batches joined and empty ones dropped, since every later step has a cost per batch."""
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in filter(len, batches):
        held.append(batch)
        rows, size = rows + len(batch), size + batch.get_total_buffer_size()
        if rows >= BATCH_ROWS or size >= _BATCH_BYTES:
            yield from pa.Table.from_batches(held).combine_chunks().to_batches()
            held, rows, size = [], 0, 0
    if held:
        yield from pa.Table.from_batches(held).combine_chunks().to_batches()
