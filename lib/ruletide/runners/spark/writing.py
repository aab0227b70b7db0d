"""Parts of tables as Spark DataFrames, and as files on a file system that only the JVM can reach."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

from ruletide.location import Location
from ruletide.miners.miner import Note
from ruletide.read.source import Batches
from ruletide.runners.parts import Part, Tables, Written
from ruletide.runners.runner import Flow, Message, Notes
from ruletide.runners.spark.runner import SparkRunner

_FILE_COLUMN = "ruletide_file"


def as_frame(runner: SparkRunner, rows: Flow[pa.RecordBatch], schema: pa.Schema) -> DataFrame:
    return runner.adopt(rows).to_frame(lambda messages: (each.content for each in messages), from_arrow_schema(schema))


def write_remotely(parts: Any, tables: Tables, folder: Location) -> tuple[dict[str, Location], Notes]:
    """Returns where each table/file went, and the flow's notes."""
    kept, notes = parts.map(_announce).keep()
    staged = {}
    for table in {each.table for each in notes.of(Written)}:
        _write_table(kept, tables, table, folder / table)
        for partition in (name for name in (folder / table).names() if name.startswith(_FILE_COLUMN)):
            [file] = (name for name in (folder / table / partition).names() if name.startswith("part-"))
            staged[f"{table}/{partition.partition('=')[2]}"] = folder / table / partition / file
    return staged, notes


def _write_table(parts: Any, tables: Tables, table: str, folder: Location) -> None:
    def batches(messages: Iterable[Message[Part]]) -> Batches:
        for _, part, _ in messages:
            if part.rows.table == table:
                rows = tables.build(part)
                yield from rows.append_column(_FILE_COLUMN, pa.repeat(part.file, len(rows))).to_batches()

    schema = from_arrow_schema(tables.schemas[table].append(pa.field(_FILE_COLUMN, pa.string())))
    parts.to_frame(batches, schema).write.option("maxRecordsPerFile", 0).partitionBy(_FILE_COLUMN).parquet(folder.uri)


def _announce(parts: Iterator[Message[Part]]) -> Iterator[Message[Part] | Note]:
    written = set()
    for message in parts:
        written.add(Written(message.content.rows.table, message.content.file))
        yield message
    yield from map(Note, written)
