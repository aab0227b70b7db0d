"""The three jobs as Python calls. Options are the command line's, with underscores: docs/options.md lists them."""

import os
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ruletide import __version__
from ruletide.errors import unknown
from ruletide.jobs.job import Job, Summary
from ruletide.jobs.sinks import FolderSink, Sink
from ruletide.location import Location, literal_path
from ruletide.runners.spark.publishing import Prefix, Publisher
from ruletide.runners.spark.session import executor_errors
from ruletide.schema import TABLES
from ruletide.settings import EvaluateSettings, MineSettings, RecommendSettings, read_job_file
from ruletide.store.folder import ResultFolder
from ruletide.store.update import updating

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

# A DataFrame may outlive its Result, so the latest results stay cached. Older ones are computed again if used.
_RECENT: deque[Sink] = deque(maxlen=8)


class Result:
    """A job's tables. Each is a Spark DataFrame under its own name, such as `result.rules` or `result.metrics`.

    Without `out=` or `to_tables=`, the input has been read, and the rest is computed when it is first asked for.
    """

    def __init__(self, job: Job, tables: Sequence[str]) -> None:
        self._job = job
        self._summary: Summary | None = None
        with executor_errors():
            job.check_input()
            publisher = _checked_publisher(job, tables)
            if job.settings.out:
                self._write(job.settings.out, publisher)
            elif publisher:
                self.summary.notes.extend(publisher.publish(self.table))
            else:
                job.whole_input  # noqa: B018  bad input should fail here

    @property
    def rules(self) -> "DataFrame":
        """The ranked rules of every period."""
        return self.table("rules")

    @property
    def summary(self) -> Summary:
        """What was read, dropped and written."""
        return self._summary or self._in_memory[1]

    def table(self, name: str) -> "DataFrame":
        """The table called `name`; docs/tables.md describes each."""
        if out := self._job.settings.out:
            folder = ResultFolder(Location.of(out))
            if not folder.has(name):
                raise unknown("table", name, folder.manifest["tables"])
            return self._job.spark.read.parquet(literal_path((folder.location / name).uri))
        sink, _ = self._in_memory
        if name not in sink.schemas:
            raise unknown("table", name, sink.schemas)
        return sink.frame(name)

    def __getattr__(self, name: str) -> "DataFrame":
        if name not in TABLES:
            raise AttributeError(name)
        return self.table(name)

    def write(self, out: str | os.PathLike[str]) -> None:
        """Write a result folder, or bring one up to date."""
        self._write(out, None)

    def _write(self, out: str | os.PathLike[str], publisher: Publisher | None) -> None:
        job = self._job
        with executor_errors(), updating(Location.of(out), job.command) as update:
            sink = FolderSink(lambda: job.spark, update)
            summary, details = job.run(sink)
            settings = job.settings.model_dump(exclude={"out", "estimator"}) | {"by": list(job.layout.by)}
            estimators = job.settings.estimator  # type: ignore[attr-defined]
            if isinstance(estimators, list):
                estimators = [getattr(each, "name", each) for each in estimators]
            manifest: dict[str, Any] = {"version": __version__, "command": job.command, "inputs": job.addresses}
            manifest |= {"settings": settings | {"estimator": estimators}, "summary": asdict(summary)}
            sink.commit(manifest | details)
            if job.command == "evaluate":
                from ruletide.explore.report import write_report

                write_report(ResultFolder(update.folder))
            if publisher:  # under the lock, so that no other run changes the files meanwhile
                summary.notes += publisher.publish(self.table)
        self._summary = summary

    @cached_property
    def _in_memory(self) -> tuple[Sink, Summary]:
        spark = self._job.spark
        sink = Sink(lambda: spark)
        _RECENT.append(sink)
        with executor_errors():
            return sink, self._job.run(sink)[0]


def mine(data: Any = None, **options: Any) -> Result:
    """Find the strongest rules in each period of `data`: a Spark or pandas DataFrame, or files, folders and globs.

    >>> mine(sales, record="invoice", item="product", time="date", period="month").rules  # doctest: +SKIP
    """
    settings = MineSettings.load(options)
    from ruletide.jobs.mine import Mining

    job = Mining(_input(data, options), settings)
    return Result(job, job.table_names)


def evaluate(data: Any = None, **options: Any) -> Result:
    """Compare estimators on `data`: by recall with `truth=`, and otherwise by how rules hold in the next period."""
    settings = EvaluateSettings.load(options)
    from ruletide.jobs import evaluate as evaluating

    return Result(evaluating.Evaluating(_input(data, options), settings), evaluating.TABLES)


def recommend(rules: "str | os.PathLike[str] | Result", data: Any = None, **options: Any) -> Result:
    """For each record of `data`, the best items that it lacks. `rules` is a result of `mine`, or its folder."""
    settings = RecommendSettings.load(options)
    from ruletide.jobs.recommend import Recommending, RuleSource

    if isinstance(rules, Result):
        source = RuleSource.in_spark(rules._job, rules.table)
    else:
        source = RuleSource.in_folder(rules, catalog=settings.uses_catalog)
    return Result(Recommending(source, _input(data, options), settings), ["recommendations"])


def _checked_publisher(job: Job, tables: Sequence[str]) -> Publisher | None:
    if not job.settings.to_tables:
        return None
    prefix = Prefix.parse(job.settings.to_tables)
    publisher = Publisher(job.spark, prefix, job.command, tables, job.settings.from_table)
    publisher.check()
    return publisher


def _input(data: Any, options: dict[str, Any]) -> Any:
    return read_job_file(options["config"]).get("input") if data is None and options.get("config") else data
