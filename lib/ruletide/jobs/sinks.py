"""Where a job's tables go: to Spark's cache, or to a result folder."""

import io
from collections.abc import Callable, Iterator
from copy import copy
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from ruletide.errors import RuletideError
from ruletide.location import Location, literal_path
from ruletide.runners.parts import FILE_COLUMN, WHOLE_TABLE, Part, Written, rows_of, write_parts
from ruletide.runners.spark.flow import Batches, Flow, Parcel, note
from ruletide.store.folder import ResultFolder
from ruletide.store.update import Update

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


def spark_schema(schema: pa.Schema) -> Any:
    from pyspark.sql.pandas.types import from_arrow_schema

    return from_arrow_schema(schema)


class Sink:
    """Tables in Spark's cache."""

    stored: ResultFolder | None = None

    def __init__(self, session: Callable[[], "SparkSession"]) -> None:
        self.session = session  # a run with nothing to do never starts Spark
        self.schemas: dict[str, pa.Schema] = {}
        self._flows: list[Flow] = []

    def put(self, parts: Flow) -> list[Any]:
        """Take in a flow of parts, and return its notes."""
        kept, notes = parts.keep()
        self._flows.append(kept)
        return notes

    def put_table(self, table: str, rows: pa.Table) -> None:
        """Take in a small table that the driver made."""
        part = Part(table, WHOLE_TABLE, partial(copy, rows))
        self._flows.append(Flow(self.session().range(0, 1, 1, 1), partial(_one_part, part)))

    def keep(self, table: str, file: str) -> None:
        raise NotImplementedError("only a folder has stored files")

    def frame(self, table: str) -> "DataFrame":
        rows, schema = partial(rows_of, table, False), spark_schema(self.schemas[table])
        return reduce(lambda left, right: left.union(right), (flow.to_frame(rows, schema) for flow in self._flows))


def _one_part(part: Part, batches: Batches) -> Iterator[Parcel]:
    return (Parcel(0, part) for _ in batches)


class FolderSink(Sink):
    """Tables staged in a result folder, to be committed together."""

    def __init__(self, session: Callable[[], "SparkSession"], update: Update) -> None:
        super().__init__(session)
        self.update, self.stored = update, update.stored
        self._staged: dict[str, Location] = {}
        self._kept: set[str] = set()

    def put(self, parts: Flow) -> list[Any]:
        if not self.update.folder.is_local:
            return self._put_through_spark(parts)
        # Writing where the rows are made saves a Spark job for each table, and the rows' trip through the JVM.
        notes = parts.then(partial(write_parts, self.update.staging.path)).collect()
        for table, file in (each for each in notes if isinstance(each, Written)):
            self._staged[f"{table}/{file}"] = staged = self.update.staging / table / file
            if not staged.exists():
                raise RuletideError(
                    f"The executors do not share the local folder {self.update.folder} with the driver. "
                    "Give --out a URI that they all reach, such as hdfs:// or s3a://."
                )
        return [each for each in notes if not isinstance(each, Written)]

    def _put_through_spark(self, parts: Flow) -> list[Any]:
        kept, notes = parts.then(_announce).keep()
        for table in {each.table for each in notes if isinstance(each, Written)}:
            schema = spark_schema(self.schemas[table].append(pa.field(FILE_COLUMN, pa.string())))
            folder = self.update.staging / table
            writer = kept.to_frame(partial(rows_of, table, True), schema).write
            writer.option("maxRecordsPerFile", 0).partitionBy(FILE_COLUMN).parquet(folder.uri)
            for partition in (name for name in folder.names() if name.startswith(FILE_COLUMN)):
                [file] = (name for name in (folder / partition).names() if name.startswith("part-"))
                self._staged[f"{table}/{partition.partition('=')[2]}"] = folder / partition / file
        return [each for each in notes if not isinstance(each, Written)]

    def put_table(self, table: str, rows: pa.Table, file: str = WHOLE_TABLE) -> None:
        content = io.BytesIO()
        pq.write_table(rows, content, store_schema=False)
        self._staged[f"{table}/{file}"] = staged = self.update.staging / table / file
        staged.write(content.getvalue())

    def keep(self, table: str, file: str) -> None:
        """Leave a stored file as it is."""
        self._kept.add(f"{table}/{file}")

    def _files(self, table: str) -> list[Location]:
        files = {name: self.update.folder / name for name in self._kept} | self._staged
        return [file for name, file in files.items() if name.startswith(f"{table}/")]

    def frame(self, table: str) -> "DataFrame":
        files = [literal_path(file.uri) for file in self._files(table)]
        schema = spark_schema(self.schemas[table])
        return (
            self.session().read.schema(schema).parquet(*files) if files else self.session().createDataFrame([], schema)
        )

    def commit(self, manifest: dict[str, Any]) -> None:
        for table, schema in self.schemas.items():
            if not self._files(table):
                self.put_table(table, schema.empty_table(), "empty.parquet")
        self.update.commit(self._staged, self._kept, {**manifest, "tables": list(self.schemas)})


def _announce(parcels: Iterator[Parcel]) -> Iterator[Parcel]:
    written = set()
    for parcel in parcels:
        written.add(Written(parcel.content.table, parcel.content.file))
        yield parcel
    yield from map(note, written)
