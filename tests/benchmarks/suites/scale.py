"""Very large inputs, the nightly update of one, and very many groups."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import duckdb

from tests.benchmarks import event_log, ours
from tests.benchmarks.answers import MismatchError, rules_in, same_counts
from tests.benchmarks.bench import Bench
from tests.benchmarks.datasets import count_records
from tests.benchmarks.generate import SHAPES
from tests.benchmarks.processes import Run
from tests.benchmarks.table import GIGABYTE, Row, Verdict, at_most, speed_up, time_share
from tests.benchmarks.timing import REPEATS, Timing, peer, repeated

MEGABYTE = 1e6
BY_MONTH = {"items": "items", "time": "date", "period": "month"}
# Of the last month. Its first days list the most new rules, and each of its last has nearly all of it mined again.
FIRST_DAYS, LAST_DAYS = -31, -REPEATS


def giant(bench: Bench) -> Iterator[Row]:
    """One period of 20M records with a ubiquitous item and huge records, on Spark: time against 2M, memory, tasks."""
    yield from _giant(bench, "Pair rules")


def giant_longer(bench: Bench) -> Iterator[Row]:
    """The same, with antecedents of up to 3 items."""
    yield from _giant(bench, "Antecedents up to 3", max_antecedent=3)


def giant_shared(bench: Bench) -> Iterator[Row]:
    """The same, with the `shared` estimator."""
    yield from _giant(bench, "`shared`", estimator=["shared"])


def _giant(bench: Bench, work: str, **options: object) -> Iterator[Row]:
    whole, tenth = bench.data.generated("giant"), bench.data.generated("giant", records=SHAPES["giant"].records // 10)
    events = bench.new_folder()
    with bench.worker(event_log.environment(events)) as worker:

        def mine(data: Path) -> Timing:
            run = worker.run(ours.mine, data, bench.new_folder(), cap=bench.cap(900), items="items", **options)
            return Timing(f"{count_records(data):,} records", [run])

        for warm_up in (ours.mine, ours.mine_in_shards):
            worker.run(warm_up, bench.data.small.generated(periods=1), bench.new_folder(), items="items", **options)
        small = mine(tenth)
        start = time.time()
        large = mine(whole)
        end = time.time()
        worker.run(ours.stop_session)
    tasks = event_log.tasks_between(events, start, end)

    work, checked = f"{work}, one generated period of {large.name}", same_counts(rules_in(large.answer), whole)
    yield Row(f"{work}, warm Spark session", large, small, time_share(large, small, 12), checked)
    worker_bytes = large.runs[0].memory.largest_python_worker
    yield Row("Its largest Python worker", verdict=at_most(worker_bytes / GIGABYTE, 1.5, " GB"))
    share = max(task.seconds for task in tasks) / sum(task.seconds for task in tasks)
    yield Row(f"The longest of its {len(tasks)} tasks", verdict=at_most(share, 0.15, " of all task time"))
    written = sum(task.shuffle_bytes_written for task in tasks) / MEGABYTE
    most_read = max(task.shuffle_bytes_read for task in tasks) / MEGABYTE
    yield Row("Its shuffles", verdict=Verdict(f"{written:,.0f} MB written, at most {most_read:,.0f} MB read by a task"))


def nightly(bench: Bench) -> Iterator[Row]:
    """10M generated records in daily files over 24 months: adding one day, against a run from scratch."""
    with bench.worker() as worker:
        mine = partial(worker.run, ours.mine, **BY_MONTH)
        yield from _one_more_day(bench, mine, ", warm Spark session", 0.2, ["rules"], [LAST_DAYS])


def nightly_trends(bench: Bench) -> Iterator[Row]:
    """The same with `--trends`, on Spark and as the whole embedded command, at a month's start and at its end."""
    options, tables, days = BY_MONTH | {"trends": True}, ["rules", "history", "trends"], [FIRST_DAYS, LAST_DAYS]

    def command(inbox: Path, out: Path) -> Run:
        return bench.module("ruletide", "mine", inbox, *ours.as_arguments(out=out, **options))

    yield from _one_more_day(bench, command, " with `--trends`, whole command", 1 / 3, tables, days)
    with bench.worker() as worker:
        mine = partial(worker.run, ours.mine, **options)
        yield from _one_more_day(bench, mine, " with `--trends`, warm Spark session", 1 / 3, tables, days)


def _one_more_day(
    bench: Bench, mine: Callable[[Path, Path], Run], how: str, target: float, tables: list[str], starts: list[int]
) -> Iterator[Row]:
    """From each of the `starts`, a few files are added one by one."""
    days = sorted(bench.data.generated("daily").iterdir())
    inbox, out = bench.new_folder(), bench.new_folder()
    inbox.mkdir()

    def mine_with(files: list[Path]) -> Run:
        for file in files[len(os.listdir(inbox)) :]:
            os.link(file, inbox / file.name)
        return mine(inbox, out)

    for start in (start % len(days) for start in starts):
        mine_with(days[:start])
        added = Timing("ruletide", [mine_with(days[: start + more + 1]) for more in range(REPEATS)])
        full = Timing("a run from scratch", [mine(inbox, scratch := bench.new_folder())])
        work = f"Adding one day, from {days[start].stem} on, to {count_records(inbox):,} generated records{how}"
        yield Row(work, added, full, time_share(added, full, target), _same_rows(out, scratch, tables))


def groups(bench: Bench) -> Iterator[Row]:
    """5,000 generated groups of 100 records as a whole command, against DuckDB: the top 100 of each."""
    yield _groups(bench, 100)


def groups_default_top(bench: Bench) -> Iterator[Row]:
    """The same with the default top, which lists 50 million rules."""
    yield _groups(bench, 10_000)


def _groups(bench: Bench, top: int) -> Row:
    data, small = bench.data.generated("groups"), bench.data.small.generated("groups", groups=10)
    options = {"items": "items", "by": "store", "estimator": ours.DIRECT, "top": top}

    def duckdb_on(data: Path, cap: float | None = None) -> Run:
        out = bench.new_folder()
        run = bench.module("tests.benchmarks.peers.duckdb_groups", data, out, top, ours.PENALTY, cap=cap)
        return replace(run, answer=out)

    mined = repeated(lambda: bench.command("mine", data, **options), lambda: bench.command("mine", small, **options))
    other = peer("DuckDB", lambda cap: duckdb_on(data, cap), lambda: duckdb_on(small), bench.cap(400))
    work = f"Top {top:,} pair rules in each of {SHAPES['groups'].groups:,} generated groups, whole command"
    checked = _same_rows(mined.answer, other.answer, ["rules"]) if other.runs else ""
    return Row(work, mined, other, speed_up(mined, other, 3), checked)


def _same_rows(ours: Path, theirs: Path, tables: list[str]) -> str:
    """In all of their columns. The files are streamed, as 50 million rules would not fit in memory twice."""
    database, checked = duckdb.connect(), []
    for table in tables:
        ours_rows, their_rows = (database.read_parquet(str(folder / table / "*.parquet")) for folder in (ours, theirs))
        row = ", ".join(f'"{name}"::{kind}' for name, kind in zip(their_rows.columns, their_rows.types, strict=True))
        sums = [rows.aggregate(f"count(*), sum(hash({row}))").fetchall()[0] for rows in (ours_rows, their_rows)]
        if sums[0] != sums[1]:
            raise MismatchError(f"The number of rows of {table}, and the sum of their hashes, differ: {sums}.")
        checked.append(f"{sums[0][0]:,} rows of {table}")
    return f"the same {', '.join(checked)}"
