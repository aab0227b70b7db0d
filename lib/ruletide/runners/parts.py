"""Rows of result tables on their way to files: one file for each table and period."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ruletide.limits import limits
from ruletide.location import Location
from ruletide.records.units import Unit
from ruletide.runners.spark.flow import Batches, Parcel, note
from ruletide.schema import TEXT, Columns, build_table

FILE_COLUMN = "ruletide_file"
WHOLE_TABLE = "all.parquet"


class Part(NamedTuple):
    """Rows are built where they are written, so that a part crosses a shuffle in its compact form."""

    table: str
    file: str
    build: Callable[[], pa.Table]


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
            **{name: pa.scalar(text, TEXT).cast(kind).as_py() for (name, kind), text in values},
        }

    def rows(self, table: str, unit: Unit, columns: Columns) -> pa.Table:
        return build_table(self.schemas[table], self.keys(unit) | columns)

    def part(self, table: str, unit: Unit, columns: Columns | Callable[[], Columns], file: str | None = None) -> Part:
        build = partial(_build, self.schemas[table], self.keys(unit), columns)
        return Part(table, file or period_file(unit.period), build)


def _build(schema: pa.Schema, keys: Columns, columns: Columns | Callable[[], Columns]) -> pa.Table:
    return build_table(schema, keys | (columns() if callable(columns) else columns))


def write_parts(folder: str, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
    """Write the files in `folder`, which executors and driver share. Parts of one file must arrive together."""
    for file, parts in groupby((parcel.content for parcel in parcels), lambda part: part.file):
        writers: dict[str, _FileWriter] = {}
        for part in parts:
            rows = part.build()
            if part.table not in writers:
                writers[part.table] = _FileWriter(Location.of(folder) / part.table / file, rows.schema)
            writers[part.table].add(rows)
        for table, writer in writers.items():
            writer.close()
            yield note(Written(table, file))


class _FileWriter:
    def __init__(self, location: Location, schema: pa.Schema) -> None:
        # A retried task may overlap with its first attempt, so each writes a draft of its own.
        self.location, self.draft = location, location.draft()
        self.writer = pq.ParquetWriter(self.draft.path, schema, filesystem=location.filesystem, store_schema=False)
        self.held: list[pa.Table] = []
        self.rows = 0

    def add(self, rows: pa.Table) -> None:
        self.held.append(rows)
        self.rows += len(rows)
        if self.rows >= limits().rows_in_a_part:
            self._flush()

    def close(self) -> None:
        self._flush()
        self.writer.close()
        self.draft.move_to(self.location)

    def _flush(self) -> None:
        if self.held:
            self.writer.write_table(pa.concat_tables(self.held))
        self.held, self.rows = [], 0


def rows_of(table: str, with_file: bool, parcels: Iterator[Parcel]) -> Batches:
    for _, part, _ in parcels:
        if part.table == table:
            rows = part.build()
            if with_file:
                rows = rows.append_column(FILE_COLUMN, pa.repeat(part.file, len(rows)))
            yield from rows.to_batches()
