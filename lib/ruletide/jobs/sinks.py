"""Where a job's tables go: they stay with its runner, or are staged in a result folder."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ruletide.errors import RuletideError
from ruletide.jobs.rows import with_later_columns
from ruletide.location import Location
from ruletide.miners.miner import Note
from ruletide.runners.choosing import Engine
from ruletide.runners.parts import EMPTY_TABLE, WHOLE_TABLE, Part, Tables, Written, write_parts
from ruletide.runners.runner import Flow, Message, Notes
from ruletide.store.aids import AIDS
from ruletide.store.folder import ResultFolder
from ruletide.store.update import Update

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class Sink(ABC):
    """A job sets `tables` before it puts anything in."""

    stored: ResultFolder | None = None
    takes_aids = False  # Only a folder has a next run.

    def __init__(self, engine: Engine) -> None:
        self.engine, self.tables = engine, Tables({}, {})

    @abstractmethod
    def put(self, parts: Flow[Part]) -> Notes:
        """Run the flow."""

    @abstractmethod
    def put_table(self, table: str, rows: pa.Table) -> None:
        """Take in a small table that the driver made."""

    @abstractmethod
    def rows(self, table: str, columns: Sequence[str]) -> Flow[pa.RecordBatch]:
        """What has been put in."""

    def keep(self, table: str, file: str) -> None:
        raise NotImplementedError("only a folder has stored files")


class MemorySink(Sink):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._flows: list[Flow[Part]] = []
        self._small: dict[str, pa.Table] = {}

    def put(self, parts: Flow[Part]) -> Notes:
        kept, notes = parts.keep()
        self._flows.append(kept)
        return notes

    def put_table(self, table: str, rows: pa.Table) -> None:
        self._small[table] = rows

    def rows(self, table: str, columns: Sequence[str]) -> Flow[pa.RecordBatch]:
        return self._rows(table, columns, self._flows)

    def _rows(self, table: str, columns: Sequence[str], flows: list[Flow[Part]]) -> Flow[pa.RecordBatch]:
        if table in self._small or not flows:
            whole = self._small.get(table, self.tables.schemas[table].empty_table())
            return self.engine.runner.send([Message(0, batch) for batch in whole.select(columns).to_batches()])
        spelled = (flow.map(_Spelling(self.tables, table, columns).rows) for flow in flows)
        return reduce(lambda left, right: left.union(right), spelled)

    def to_frame(self, table: str) -> "DataFrame":
        """Parts cross to Spark before they are spelled out, as rows take ten times the memory."""
        from ruletide.runners.spark.writing import as_frame

        spark, schema = self.engine.spark, self.tables.schemas[table]
        return as_frame(spark, self._rows(table, schema.names, list(map(spark.adopt, self._flows))), schema)

    def to_arrow(self, table: str, where: pc.Expression | None = None) -> pa.Table:
        def to_driver(batches: Iterator[Message[pa.RecordBatch]]) -> Iterator[Note]:
            for _, batch, turn in batches:
                yield Note(Message(0, pa.table(batch) if where is None else pa.table(batch).filter(where), turn))

        schema = self.tables.schemas[table]
        pieces = sorted(self.rows(table, schema.names).map(to_driver).collect().of(Message), key=lambda each: each.turn)
        return pa.concat_tables([schema.empty_table(), *(piece.content for piece in pieces)])


@dataclass(frozen=True)
class _Spelling:
    tables: Tables
    table: str
    columns: Sequence[str]

    def rows(self, parts: Iterator[Message[Part]]) -> Iterator[Message[pa.RecordBatch]]:
        for address, part, turn in parts:
            if part.rows.table == self.table:
                for batch in self.tables.build(part).select(self.columns).to_batches():
                    yield Message(address, batch, turn)


class FolderSink(Sink):
    """Its files are committed together."""

    takes_aids = True

    def __init__(self, engine: Engine, update: Update) -> None:
        super().__init__(engine)
        self.update, self.stored = update, update.stored
        self._staged: dict[str, Location] = {}
        self._kept: set[str] = set()
        self._stored_columns: dict[str, set[str]] = {}

    def put(self, parts: Flow[Part]) -> Notes:
        tables = replace(self.tables, schemas=self.tables.schemas | AIDS)
        if not self.update.folder.is_local:
            from ruletide.runners.spark.writing import write_remotely

            staged_files, notes = write_remotely(parts, tables, self.update.staging)
            self._staged |= staged_files
            return notes
        # Writing where the rows are made saves Spark a job for each table, and the rows' trip through the JVM.
        notes = parts.map(partial(write_parts, tables, self.update.staging.path)).collect()
        for table, file in notes.of(Written):
            self._staged[f"{table}/{file}"] = staged = self.update.staging / table / file
            if not staged.exists():
                raise RuletideError(
                    f"The executors do not share the local folder {self.update.folder} with the driver. "
                    "Give --out a URI that they all reach, such as hdfs:// or s3a://."
                )
        return notes

    def put_table(self, table: str, rows: pa.Table, file: str = WHOLE_TABLE) -> None:
        content = io.BytesIO()
        pq.write_table(rows, content, store_schema=False)
        self._staged[f"{table}/{file}"] = staged = self.update.staging / table / file
        staged.write(content.getvalue())

    def keep(self, table: str, file: str) -> None:
        """Leave a stored file as it is. One of an earlier release gains the later columns, to match the rest."""
        if self.stored and table not in AIDS and self._lacks_columns(self.stored, table):
            rows = pq.read_table(pa.BufferReader((self.stored.location / table / file).read()))
            self.put_table(table, with_later_columns(rows, self.tables.schemas[table]), file)
        else:
            self._kept.add(f"{table}/{file}")

    def _lacks_columns(self, stored: ResultFolder, table: str) -> bool:
        if table not in self._stored_columns:
            self._stored_columns[table] = set(stored.dataset(table).schema.names)
        return not self._stored_columns[table].issuperset(self.tables.schemas[table].names)

    def _files(self, table: str) -> dict[str, Location]:
        """By the names that they will have."""
        files = {name: self.update.folder / name for name in self._kept} | self._staged
        return {name.partition("/")[2]: file for name, file in files.items() if name.startswith(f"{table}/")}

    def rows(self, table: str, columns: Sequence[str]) -> Flow[pa.RecordBatch]:
        runner, schema = self.engine.runner, pa.schema(map(self.tables.schemas[table].field, columns))
        return runner.read_stored(files, schema) if (files := [*self._files(table).values()]) else runner.send([])

    def commit(self, manifest: dict[str, Any]) -> None:
        for table, schema in self.tables.schemas.items():
            if not self._files(table):
                self.put_table(table, schema.empty_table(), EMPTY_TABLE)
        aids = {aid: sorted(files) for aid in AIDS if (files := self._files(aid))}
        self.update.commit(self._staged, self._kept, {**manifest, "tables": list(self.tables.schemas), "aids": aids})
