"""The executors' side of reading: tasks' shares of the files in, batches of rows out."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError
from ruletide.inputs.files import InputFile
from ruletide.inputs.parquet import ParquetFile, conform
from ruletide.inputs.reading import BLOCK_CHARACTERS, SKIP_HINT, Reading
from ruletide.inputs.request import FILE, Request
from ruletide.inputs.tables import Types, read_file
from ruletide.inputs.where import Operand, operand_name, parse_numbers

# Spark's rows have no side channel, so a skipped row travels as a marker: a row whose MARKER column gives the reason.
MARKER = "_skipped"
DOUBT = "_doubt"  # the marker that a row gets if --where cannot decide on it
_FATAL = "!"  # starts a marker that is an error message

_TASK_BYTES = 128 << 20
_OPENING_BYTES = 16 << 10  # opening a file takes about as long as reading this much
# Only the text before a line break tells whether it is inside quotes, so each part skims all the parts before it.
_MOST_TEXT_PARTS = 16
_BATCH_ROWS = 1 << 16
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
        return _joined(self._read(batches, skipped))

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


@dataclass(frozen=True)
class ScanForSpark:
    """A scan whose rows go back to Spark: with the operands of --where, and with markers."""

    scan: Scan
    names: Sequence[str]
    operands: Sequence[Operand]
    schema: pa.Schema  # the named columns, FILE, the operands, DOUBT, MARKER

    def __call__(self, batches: Batches) -> Batches:
        skipped: Counter[str] = Counter()
        for batch in self.scan(batches, skipped):
            columns = [batch[name] for name in (*self.names, FILE)]
            doubts = no_marker = pa.nulls(len(batch), pa.string())
            for operand in self.operands:
                values = batch[operand.column]
                if operand.as_number:
                    values, unreadable = parse_numbers(values)
                    if operand.must_be_number and unreadable.true_count:
                        doubts = pc.if_else(unreadable, self._doubts(batch, operand.column), doubts)
                elif values.type == pa.string():
                    values = pc.utf8_trim_whitespace(values)
                columns.append(values)
            yield pa.record_batch([*columns, doubts, no_marker], schema=self.schema)
        for reason, count in skipped.items():
            for start in range(0, count, _BATCH_ROWS):
                size = min(_BATCH_ROWS, count - start)
                empty = [pa.nulls(size, kind) for kind in self.schema.types[:-1]]
                yield pa.record_batch([*empty, pa.repeat(reason, size)], schema=self.schema)

    def _doubts(self, batch: pa.RecordBatch, column: str) -> pa.Array | str:
        if self.scan.request.skip_bad_rows:
            return "unreadable number"
        paths = pa.array([file.path for file in self.scan.files]).take(pc.max_element_wise(batch[FILE], 0))
        return pc.binary_join_element_wise(
            f"{_FATAL}--where compares {column!r} with a number, but it is '",
            pc.utf8_slice_codeunits(batch[column], 0, 80),
            "' in ",
            paths,
            f". Write it like 1234.5, put the number in quotes to compare as text, {SKIP_HINT}.",
            "",
        )


def spark_schema(row_types: Types, operands: Sequence[Operand], types: Types) -> pa.Schema:
    """The schema of the batches of a `ScanForSpark`."""
    copies = [
        (operand_name(at), pa.float64() if operand.as_number else types[operand.column])
        for at, operand in enumerate(operands)
    ]
    return pa.schema([*row_types.items(), (FILE, pa.int32()), *copies, (DOUBT, pa.string()), (MARKER, pa.string())])


@dataclass(frozen=True)
class StripMarkers:
    """Turns batches of `Source.rows()` into decoded batches. Columns added since then pass through."""

    row_names: dict[str, str]
    types: Types

    def __call__(self, batches: Batches, skipped: Counter[str]) -> Batches:
        return _joined(self._strip(batch, skipped) for batch in batches)

    def _strip(self, batch: pa.RecordBatch, skipped: Counter[str]) -> pa.RecordBatch:
        if MARKER in batch.schema.names:
            markers, batch = batch[MARKER], batch.drop_columns([MARKER])
            if markers.null_count < len(markers):
                for reason, count in Counter(markers.drop_null().to_pylist()).items():
                    if reason.startswith(_FATAL):
                        raise InputError(reason.removeprefix(_FATAL))
                    skipped[reason] += count
                batch = batch.filter(markers.is_null())
        typed = {row_name: name for name, row_name in self.row_names.items()}
        names = [typed.get(name, name) for name in batch.schema.names]
        columns = zip(names, batch.columns, strict=True)
        return pa.record_batch([conform(values, self.types.get(name, values.type)) for name, values in columns], names)


def _joined(batches: Iterable[pa.RecordBatch]) -> Batches:
    """Small batches joined and empty ones dropped, since every later step has a cost per batch."""
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in filter(len, batches):
        held.append(batch)
        rows, size = rows + len(batch), size + batch.get_total_buffer_size()
        if rows >= _BATCH_ROWS or size >= _BATCH_BYTES:
            yield from pa.Table.from_batches(held).combine_chunks().to_batches()
            held, rows, size = [], 0, 0
    if held:
        yield from pa.Table.from_batches(held).combine_chunks().to_batches()
