"""The jobs as Python calls. Options are the command line's, with underscores: docs/options.md lists them."""

import os
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ruletide import __version__
from ruletide.errors import unknown
from ruletide.job_file import read_job_file
from ruletide.jobs.job import Job
from ruletide.jobs.sinks import FolderSink, MemorySink
from ruletide.jobs.summary import Summary
from ruletide.location import Location, literal_path
from ruletide.schema import TABLES
from ruletide.settings import DiscoverSettings, EvaluateSettings, ItemsetSettings, MineSettings, RecommendSettings
from ruletide.store.folder import ResultFolder
from ruletide.store.update import updating

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from pyspark.sql import DataFrame

    from ruletide.explore.result import StoredResult
    from ruletide.runners.spark.publishing import Publisher

# A DataFrame may outlive its Result, so the latest results stay cached. Older ones are computed again if used.
_RECENT: deque[MemorySink] = deque(maxlen=8)


class Result:
    """A job's tables. Each is a Spark DataFrame under its own name, such as `result.rules` or `result.metrics`.

    `to_pandas` and `to_arrow` give them with no Spark. Without `out=` or `to_tables=`, the input has been read, and
    the rest is computed when it is first asked for.
    """

    def __init__(self, job: Job, tables: Sequence[str]) -> None:
        self._job = job
        self._summary: Summary | None = None
        job.attempt(lambda: self._start(tables))

    def _start(self, tables: Sequence[str]) -> None:
        job = self._job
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
        """The table called `name`, which starts Spark if none is running; docs/tables.md describes each."""
        holder, spark = self._holder_of(name), self._job.engine.spark
        spark.reason = (
            spark.reason or "a Spark DataFrame was asked for, where `to_pandas` or `to_arrow` would need none"
        )
        if isinstance(holder, MemorySink):
            return holder.to_frame(name)
        return spark.session.read.parquet(literal_path((holder.location / name).uri))

    def to_arrow(self, name: str | None = None) -> "pa.Table":
        """A table, whole, in this process. By default it is rules, or the job's like: links, itemsets, metrics."""
        holder = self._holder_of(name := name or self._job.main_table)
        return holder.read(name) if isinstance(holder, ResultFolder) else holder.to_arrow(name)

    def to_pandas(self, name: str | None = None) -> "pd.DataFrame":
        """The same as a pandas DataFrame."""
        return self.to_arrow(name).to_pandas()

    def __getattr__(self, name: str) -> "DataFrame":
        if name not in TABLES:
            raise AttributeError(name)
        return self.table(name)

    def write(self, out: str | os.PathLike[str]) -> None:
        """Write a result folder, or bring one up to date."""
        self._job.engine.reach(os.fspath(out))
        self._job.attempt(lambda: self._write(out, None))

    def _holder_of(self, name: str) -> ResultFolder | MemorySink:
        holder = ResultFolder(Location.of(out)) if (out := self._job.settings.out) else self._in_memory[0]
        names = holder.manifest["tables"] if isinstance(holder, ResultFolder) else holder.tables.schemas
        if name not in names:
            raise unknown("table", name, names)
        return holder

    def _write(self, out: str | os.PathLike[str], publisher: "Publisher | None") -> None:
        job = self._job
        with updating(Location.of(out), job.command) as update:
            sink = FolderSink(job.engine, update)
            summary, details = job.run(sink)
            settings = job.settings.model_dump(exclude={"out", "estimator"}) | {"by": list(job.layout.by)}
            estimators = getattr(job.settings, "estimator", None)
            if isinstance(estimators, list):
                estimators = [getattr(each, "name", each) for each in estimators]
            manifest: dict[str, Any] = {"version": __version__, "command": job.command, "inputs": job.addresses}
            manifest |= {"time": datetime.now(UTC).isoformat(timespec="seconds")}
            manifest |= {"settings": settings | {"estimator": estimators}, "summary": asdict(summary)}
            sink.commit(manifest | details)
            if job.writes_report:
                from ruletide.explore.page.report import write_report

                write_report(ResultFolder(update.folder))
            if publisher:  # under the lock, so that no other run changes the files meanwhile
                summary.notes += publisher.publish(self.table)
        self._summary = summary

    @cached_property
    def _in_memory(self) -> tuple[MemorySink, Summary]:
        def run() -> tuple[MemorySink, Summary]:
            sink = MemorySink(self._job.engine)
            return sink, self._job.run(sink)[0]

        sink, summary = self._job.attempt(run)
        if summary.engine == "spark":
            _RECENT.append(sink)
        return sink, summary


def discover(data: Any = None, **options: Any) -> Result:
    """Find what goes together in `data`, what stands in for what, and what changed. It takes `mine`'s input options.

    >>> discover(sales, record="invoice", item="product", label="name").to_pandas("bundles")  # doctest: +SKIP
    """
    settings = DiscoverSettings.load(options)
    from ruletide.jobs.discover import Discovering

    job = Discovering(_input(data, options), settings)
    return Result(job, job.table_names)


def mine(data: Any = None, **options: Any) -> Result:
    """Find the strongest rules in each period of `data`: a Spark or pandas DataFrame, or files, folders and globs.

    >>> mine(sales, record="invoice", item="product", time="date", period="month").rules  # doctest: +SKIP
    """
    settings = MineSettings.load(options)
    from ruletide.jobs.mine import Mining

    job = Mining(_input(data, options), settings)
    return Result(job, job.table_names)


def itemsets(data: Any = None, **options: Any) -> Result:
    """Find the sets of items that occur together most, in each period of `data`. It takes `mine`'s input options.

    >>> itemsets(sales, record="invoice", item="product", min_size=3).to_pandas()  # doctest: +SKIP
    """
    settings = ItemsetSettings.load(options)
    from ruletide.jobs.itemsets import ListingItemsets

    job = ListingItemsets(_input(data, options), settings)
    return Result(job, job.table_names)


def evaluate(data: Any = None, **options: Any) -> Result:
    """Compare estimators on `data`: by recall with `truth=`, and otherwise by how rules hold in the next period."""
    settings = EvaluateSettings.load(options)
    from ruletide.jobs.evaluate import Evaluating

    job = Evaluating(_input(data, options), settings)
    return Result(job, job.table_names)


def recommend(
    rules: "str | os.PathLike[str] | Result | StoredResult | DataFrame | pd.DataFrame", data: Any = None, **options: Any
) -> Result:
    """For each record of `data`, the best items that it lacks.

    `rules` is a result of `discover` or `mine`, its folder, or a Spark or pandas DataFrame of its rules or companions.

    >>> recommend(result.rules.where("lift > 3"), carts, record="cart", item="product")  # doctest: +SKIP
    """
    settings = RecommendSettings.load(options)
    from ruletide.jobs.recommend.job import Recommending
    from ruletide.jobs.recommend.sources import ResultSource, RuleSource

    source: RuleSource
    if isinstance(rules, str | os.PathLike):
        source = ResultSource.in_folder(rules, settings)
    elif isinstance(folder := getattr(rules, "folder", None), ResultFolder):  # from `ruletide.open`
        source = ResultSource.in_folder(str(folder.location), settings)
    elif not isinstance(rules, Result):
        from ruletide.jobs.recommend.frames import FrameSource

        source = FrameSource(rules, settings)
    elif isinstance(holder := rules._holder_of("rules"), MemorySink):
        source = ResultSource.in_memory(rules._job, holder, settings)
    else:
        source = ResultSource.in_folder(str(holder.location), settings)
    return Result(Recommending(source, _input(data, options), settings), ["recommendations"])


def _checked_publisher(job: Job, tables: Sequence[str]) -> "Publisher | None":
    if not job.settings.to_tables:
        return None
    from ruletide.runners.spark.publishing import Prefix, Publisher

    prefix = Prefix.parse(job.settings.to_tables)
    publisher = Publisher(job.engine.spark.session, prefix, job.command, tables, job.settings.from_table)
    publisher.check()
    return publisher


def _input(data: Any, options: dict[str, Any]) -> Any:
    return read_job_file(options["config"]).get("input") if data is None and options.get("config") else data
