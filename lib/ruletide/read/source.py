"""Any input as one table: its columns, the splits that tasks read, and each split's rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import require
from ruletide.read.baskets import common_separator
from ruletide.read.columns import InputColumns, Projection
from ruletide.read.files import InputFile
from ruletide.read.filtering import Filter
from ruletide.read.frames import DATAFRAME
from ruletide.read.parquet import parquet_schema, read_parquet
from ruletide.read.request import FILE, Request
from ruletide.read.splits import Split
from ruletide.read.text import BadRows, Joined
from ruletide.read.text_files import TextFile, whole_rows
from ruletide.read.types import is_encoded

Batches = Iterator[pa.RecordBatch]

# Raise this when a release reads some file differently, so that stored results read their input again.
READER_VERSION = 2
_BATCH_BYTES = 4 << 20
_BASKET_FILES_SAMPLED = 50
_FILES_AT_ONCE = 16  # a remote file's first lines are mostly a wait


@dataclass(frozen=True)
class Source:
    """Its batches hold `columns.types` or `columns.encoded`, then FILE. They have not yet been through `filter`."""

    files: Sequence[InputFile]
    request: Request
    columns: InputColumns = field(default_factory=InputColumns)
    filter: Filter | None = None
    separator: str | None = None  # of basket files
    schemas: Sequence[pa.Schema] = ()  # of the files that were looked at
    loaded_sheet: dict[str, Any] = field(default_factory=dict)  # shared by its `TextFile`s

    @classmethod
    def of_files(cls, files: Sequence[InputFile], request: Request) -> "Source":
        """Look at the start of the files, and fail if they do not fit the request. If all are empty, it has none."""
        source = cls(files, request)
        texts = [source.text(file) for file in files if file.format in ("text", "workbook")]
        with ThreadPoolExecutor(_FILES_AT_ONCE if "://" in files[0].path else 1) as pool:
            if request.is_baskets and texts and not request.item_separator:
                heads = pool.map(TextFile.head, texts[:: 1 + len(texts) // _BASKET_FILES_SAMPLED])
                source = replace(source, separator=common_separator(list(heads), texts[0].file))
            # All CSV columns are text, so one header tells the types. The others are checked as they are read.
            first = next((one for one in texts if len(texts) == 1 or one.head().strip()), None)
            unseen = {one.file.path for one in texts if one is not first and not request.takes_all_columns}
            schemas = list(pool.map(lambda one: pa.schema([]) if one.path in unseen else source._schema(one), files))
        seen = [(file, schema) for file, schema in zip(files, schemas, strict=True) if schema.names]
        if not seen:
            return replace(source, files=[], columns=InputColumns(dict.fromkeys(request.columns, pa.string())))
        return replace(source, schemas=schemas).with_columns(seen)

    def with_columns(self, schemas: Sequence[tuple[InputFile, pa.Schema]]) -> "Source":
        columns = InputColumns.of(schemas, self.request)
        if not self.request.where:
            return replace(self, columns=columns.encoding(self.request))
        from ruletide.read.where import parse_where  # sqlglot takes a tenth of a second to import

        condition = parse_where(self.request.where, columns.available)
        columns = columns.reading(operand.column for operand in condition.operands)
        # Dictionaries cannot go to the JVM for a verdict.
        return replace(self, columns=columns.encoding(self.request) if condition.step else columns, filter=condition)

    def for_tasks(self) -> "Source":
        """Without what only planning needs, and the bytes that reach a task another way."""
        return replace(self, files=[replace(file, content=None) for file in self.files], schemas=(), loaded_sheet={})

    def text(self, file: InputFile) -> TextFile:
        return TextFile(file, self.request, self.separator, self.loaded_sheet)

    def splits(self, position: int, size: int) -> list[Split]:
        """A file in ranges of `size` bytes. Those of a text file must be `stitched` before they are read."""
        file, dialect = self.files[position], None
        if (
            file.size <= size
            or file.compression
            or not (file.format == "parquet" or self.text(file).is_lines_of_bytes())
        ):
            return [Split(position, 0, file.size)]
        if file.format != "parquet":
            with self.text(file).texts(Split(position, 0, file.size)) as texts:
                dialect, _ = self.text(file).sniff(texts, self.columns.names)
        edges = pairwise([*range(0, file.size, size), file.size])
        return [Split(position, start, end, end == file.size, dialect) for start, end in edges]

    def read(self, split: Split, skipped: Counter[str], fetched: Joined | pa.Buffer | None = None) -> Batches:
        """Where a task cannot open the file, another has `fetched` the split's lines, or a whole file's bytes."""
        file = self.files[split.file]
        if isinstance(fetched, pa.Buffer):
            file, fetched = replace(file, content=fetched), None
        if file.format == "parquet":
            yield from read_parquet(file, split.start, split.end, partial(self.select, split.file))
            return
        own, bad_rows = self.text(file), BadRows(file.path, self.request.skip_bad_rows, skipped)
        with own.texts(split, fetched) as texts:
            dialect, texts = (split.dialect, texts) if split.dialect else own.sniff(texts, self.columns.names)
            projection = None
            for block, _ in whole_rows(texts, split, dialect, bad_rows):
                if dialect.titles and block.text and not block.text.isspace():
                    projection = projection or self.select(split.file, dialect.titles)
                    yield from projection.conform(dialect.parse(block, projection.positions, bad_rows))

    def filtered(self, batches: Batches, skipped: Counter[str]) -> Batches:
        """The rows that meet a condition which Arrow can judge."""
        if not self.filter:
            yield from batches
            return
        for batch in joined(batches, _BATCH_BYTES):
            values, doubts = self.filter.prepare(batch)
            yield self.kept(batch, self.filter.judge(values, self.filter.step), doubts, skipped)

    def kept(self, batch: pa.RecordBatch, verdict: pa.Array, doubts: pa.Array, skipped: Counter[str]) -> pa.RecordBatch:
        """An unreadable value is a fault only where it leaves the verdict open."""
        if self.filter and doubts.null_count < len(doubts):
            for row in pc.indices_nonzero(pc.and_(verdict.is_null(), doubts.is_valid())).to_pylist():
                use, message = self.filter.fault(doubts[row].as_py(), self.paths[batch[FILE][row].as_py()])
                require(self.request.skip_bad_rows, message)
                skipped[f"unreadable {use}"] += 1
        return batch.select([*self.columns.requested, FILE]).filter(verdict)

    @cached_property
    def paths(self) -> list[str]:
        """What FILE stands for."""
        return [*(file.path for file in self.files), DATAFRAME]

    def select(self, position: int, titles: Sequence[str]) -> Projection:
        return self.columns.select(self.files[position], position, titles, self.request)

    def _schema(self, file: InputFile) -> pa.Schema:
        if file.format == "parquet":
            require(file.size, f"{file.path} is empty.")
            return parquet_schema(file)
        with self.text(file).texts() as texts:
            dialect, texts = self.text(file).sniff(texts, self.request.columns)
            return pa.schema(zip(dialect.titles, dialect.types, strict=True) if any(map(str.strip, texts)) else [])


def joined(batches: Batches, size: int) -> Batches:
    """Batches of about `size` bytes or more, and none empty, since every later step has a cost for each."""
    held: list[pa.RecordBatch] = []
    filled = 0
    for batch in filter(len, batches):
        held.append(batch)
        filled += batch.nbytes
        if filled >= size:
            yield _as_one(held)
            filled = 0
    if held:
        yield _as_one(held)


def _as_one(held: list[pa.RecordBatch]) -> pa.RecordBatch:
    """The list is emptied, so that the rows are not held twice."""
    if any(batch.schema != held[0].schema for batch in held):  # One file may store as a dictionary what another spells.
        fields = zip(*(batch.schema for batch in held), strict=True)
        schema = pa.schema(max(each, key=lambda field: is_encoded(field.type)) for each in fields)
        held[:] = [batch.cast(schema) for batch in held]
    [whole] = pa.Table.from_batches(held).combine_chunks().to_batches()
    held.clear()
    return whole
