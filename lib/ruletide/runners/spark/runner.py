"""Tasks on Spark, through the DataFrame API alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from ruletide.errors import RuletideError
from ruletide.location import Location, literal_path
from ruletide.miners.miner import Note
from ruletide.read.files import InputFile
from ruletide.read.request import Request
from ruletide.read.source import Batches, Source
from ruletide.records.layout import Layout
from ruletide.runners.intake import InputRows
from ruletide.runners.reading import SkippedRows
from ruletide.runners.runner import Flow, Message, Other, Runner
from ruletide.runners.spark.feeds import Feed, by_position, file_feeds, quoted
from ruletide.runners.spark.flow import Branch, HeldFlow, SparkFlow, numbered_tasks
from ruletide.runners.spark.judging import filtered
from ruletide.runners.spark.session import get_session, is_connect
from ruletide.runners.spark.tables import table_feed
from ruletide.runners.spark.task import TaskSetting

# Spark Connect does not tell how many cores it has.
ASSUMED_CORES = 8


class SparkRunner(Runner):
    """Spark is started when it is first needed, as a run with nothing to do needs none."""

    name = "spark"

    def __init__(self, session: SparkSession | None = None, uses_catalog: bool = False) -> None:
        super().__init__()
        self._given, self._uses_catalog = session, uses_catalog
        self.reason: str | None = None  # why a job that began embedded needs it

    @cached_property
    def session(self) -> SparkSession:
        try:
            return self._given or get_session(self._uses_catalog)
        except RuletideError as error:
            raise RuletideError(
                f"This job needs Spark, because {self.reason}. " * bool(self.reason) + str(error)
            ) from None

    @cached_property
    def _setting(self) -> TaskSetting:
        return TaskSetting(
            self.limits, None if is_connect(self.session) else self.session.sparkContext.accumulator(0.0)
        )

    @property
    def cores(self) -> int:
        if is_connect(self.session):
            return int(self.session.conf.get("spark.default.parallelism", None) or ASSUMED_CORES)
        return self.session.sparkContext.defaultParallelism

    @property
    def entries_in_a_task(self) -> int:
        return self.limits.entries_in_a_task

    def done(self) -> float:
        return self._setting.progress.value if self._setting.progress else 0

    @contextmanager
    def read(self, source: Source, tasks: int) -> Iterator[Flow[pa.RecordBatch]]:
        with file_feeds(self.session, source, tasks) as feeds:
            rows = self._rows(feeds, source, is_one_task=tasks == len(feeds) == 1)
            size = sum(file.size for file in source.files)
            # Over Connect the driver is the client, which may be too far away to hold records.
            yield rows if is_connect(self.session) else replace(rows, input_bytes=size)

    def table_rows(self, table: DataFrame, files: Sequence[InputFile], request: Request, layout: Layout) -> InputRows:
        source, feed = table_feed(table, files, request)
        buckets = 1 + feed.frame.count() // self.limits.rows_in_a_bucket if layout.item else 1
        return InputRows(self._rows([feed], source, is_one_task=False), source, self.cores, buckets)

    def _rows(self, feeds: Sequence[Feed], source: Source, is_one_task: bool) -> SparkFlow[pa.RecordBatch]:
        branches = (_branch_of(filtered(feed, source), is_one_task) for feed in feeds)
        return SparkFlow(tuple(branches), self._setting, is_one_task)

    def read_stored(self, files: Sequence[Location], schema: pa.Schema) -> Flow[pa.RecordBatch]:
        def decode(batches: Batches) -> Iterator[Message]:
            return (Message(0, pa.record_batch(batch.columns, schema.names)) for batch in batches)

        stored = self.session.read.schema(from_arrow_schema(schema)).parquet(
            *(literal_path(file.uri) for file in files)
        )
        return SparkFlow((Branch(by_position(stored, list(map(quoted, schema.names))), decode),), self._setting)

    def send(self, messages: Sequence[Message[Other]]) -> SparkFlow[Other]:
        branch = Branch(numbered_tasks(self.session, 1), lambda batches: (each for _ in batches for each in messages))
        return SparkFlow((branch,), self._setting, is_one_task=True)

    def adopt(self, flow: Flow[Other]) -> SparkFlow[Other]:
        """A kept flow of either runner, on Spark."""
        if isinstance(flow, HeldFlow):
            return flow.in_tasks()
        if isinstance(flow, SparkFlow):
            return flow
        return self.send(flow.map(lambda messages: map(Note, messages)).collect().of(Message))


def _branch_of(feed: Feed, is_one_task: bool) -> Branch:
    read = feed.decode

    def decode(batches: Batches) -> Iterator[Message | Note]:
        skipped: Counter[str] = Counter()
        yield from (Message(0, batch) for batch in read(batches, skipped))
        yield Note(SkippedRows(skipped))

    return Branch(feed.frame.coalesce(1) if is_one_task else feed.frame, decode)
