"""Rows of result tables on their way to files: one file for each table and period."""

import hashlib
import json
import re
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ruletide.limits import limits
from ruletide.location import Location
from ruletide.miners.miner import Note, Rows
from ruletide.records.units import Unit
from ruletide.runners.runner import Message
from ruletide.schema import REAL, TEXT, Columns, build_table

WHOLE_TABLE, EMPTY_TABLE = "all.parquet", "empty.parquet"
# One task has all of a period's files. Its next rows are spelled out while these encode the last.
WRITING_THREADS = 2


class Part(NamedTuple):
    """Rows of one unit, and the file that they belong in."""

    unit: Unit
    file: str
    rows: Rows


class Written(NamedTuple):
    table: str
    file: str


def period_file(period: str | None) -> str:
    """The label itself is in a column. The name only has to be safe, and distinct even where case is ignored."""
    readable = re.sub(r"[^A-Za-z0-9-]+", "-", period or "")[:40].strip("-") or "period"
    return f"{readable}-{hashlib.sha256(json.dumps(period).encode()).hexdigest()[:12]}.parquet"


@dataclass(frozen=True)
class Tables:
    """The schemas of a run's tables, which all start with the group columns."""

    schemas: dict[str, pa.Schema]
    by: dict[str, pa.DataType]

    def keys(self, unit: Unit) -> Columns:
        """The unit's period and group values, in their columns' types."""
        values = zip(self.by.items(), unit.group, strict=True)
        return {
            "period": unit.period,
            **{name: _as_type(text, kind) for (name, kind), text in values},
        }

    def rows(self, table: str, unit: Unit, columns: Columns) -> pa.Table:
        return build_table(self.schemas[table], self.keys(unit) | columns)

    def build(self, part: Part, keeps_codes: bool = False) -> pa.Table:
        table, columns = part.rows
        own = columns() if callable(columns) else columns
        return build_table(self.schemas[table], self.keys(part.unit) | own, keeps_codes)


def _as_type(text: str | None, kind: pa.DataType) -> object:
    return text if kind == TEXT else pa.scalar(text, TEXT).cast(kind).as_py()


def write_parts(tables: Tables, folder: str, messages: Iterator[Message[Part]]) -> Iterator[Note]:
    """Write the files in `folder`, which tasks and driver share. Parts of one file must arrive together."""
    with ThreadPoolExecutor(WRITING_THREADS) as threads:
        for file, parts in groupby((message.content for message in messages), lambda part: part.file):
            writers: dict[str, _FileWriter] = {}
            for part in parts:
                table, rows = part.rows.table, tables.build(part, keeps_codes=True)
                if table not in writers:
                    writers[table] = _FileWriter(Location.of(folder) / table / file, rows.schema, threads)
                writers[table].add(rows)
            for writer in writers.values():
                writer.flush()
            for table, writer in writers.items():
                writer.close()
                yield Note(Written(table, file))


class _FileWriter:
    """`schema` says which columns are coded on their way. Readers get plain text either way."""

    def __init__(self, location: Location, schema: pa.Schema, threads: Executor) -> None:
        # A retried task may overlap with its first attempt, so each writes a draft of its own.
        self.location, self.draft = location, location.draft()
        lists = [field.name for field in schema if pa.types.is_list(field.type)]
        plain = [name for name in schema.names if name not in lists]
        repeating = [name for name in plain if name != "rank" and schema.field(name).type != REAL]
        self.writer = pq.ParquetWriter(
            self.draft.path,
            schema,
            filesystem=location.filesystem,
            store_schema=False,
            # Both are slow where they are of no use: ratios seldom repeat, and no reader skips by the least item.
            use_dictionary=[*repeating, *(f"{name}.list.element" for name in lists)],
            write_statistics=[name for name in plain if name not in ("item", "label")],
            write_batch_size=1 << 16,
        )
        self.held: list[pa.Table] = []
        self.rows = 0
        self._threads = threads
        self._writing: Future | None = None

    def add(self, rows: pa.Table) -> None:
        self.held.append(rows if rows.schema == self.writer.schema else rows.cast(self.writer.schema))
        self.rows += len(rows)
        if self.rows >= limits().rows_in_a_part:
            self.flush()

    def flush(self) -> None:
        """The rows that are held start to be written, once those before them are."""
        if self.held:
            rows = pa.concat_tables(self.held).unify_dictionaries()
            self._wait()
            self._writing = self._threads.submit(self.writer.write_table, rows)
        self.held, self.rows = [], 0

    def close(self) -> None:
        self._wait()
        self.writer.close()
        self.draft.move_to(self.location)

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()
