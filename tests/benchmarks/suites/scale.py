"""Very large inputs, and the nightly update of one."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from tests.benchmarks import event_log, ours
from tests.benchmarks.answers import rules_in, same_counts, same_rules
from tests.benchmarks.bench import Bench
from tests.benchmarks.datasets import count_records
from tests.benchmarks.generate import SHAPES
from tests.benchmarks.table import GIGABYTE, Row, Verdict, at_most, time_share
from tests.benchmarks.timing import REPEATS, Timing

MEGABYTE = 1e6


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
    days = sorted(bench.data.generated("daily").iterdir())
    inbox, out = bench.new_folder(), bench.new_folder()
    inbox.mkdir()
    options = {"items": "items", "time": "date", "period": "month"}
    with bench.worker() as worker:
        for day in days[:-REPEATS]:
            os.link(day, inbox / day.name)
        worker.run(ours.mine, inbox, out, **options)
        added = Timing("ruletide")
        # The month's last days, so each update mines nearly a whole month again.
        for day in days[-REPEATS:]:
            os.link(day, inbox / day.name)
            added.runs.append(worker.run(ours.mine, inbox, out, **options))
        full = Timing("a run from scratch", [worker.run(ours.mine, inbox, bench.new_folder(), **options)])
    work = f"Adding one day to {count_records(inbox):,} generated records in {len(days)} files, warm Spark session"
    yield Row(work, added, full, time_share(added, full, 0.2), same_rules(rules_in(out), rules_in(full.answer)))
