"""The exact top pair rules per period, from Parquet to Parquet."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tests.benchmarks import ours
from tests.benchmarks.answers import rules_in, same_rules
from tests.benchmarks.bench import Bench
from tests.benchmarks.datasets import count_records, real
from tests.benchmarks.peers import spark
from tests.benchmarks.processes import Run
from tests.benchmarks.table import Row, at_most, speed_up, time_share
from tests.benchmarks.timing import Timing, peer, race, repeated

TOP = 12_000
OPTIONS = {**ours.BASKETS, "estimator": [ours.DIRECT], "top": TOP}
WITHOUT_SPARK = {"DuckDB": "duckdb_pairs", "fastapriori": "fastapriori_pairs"}


def pairs_retail(bench: Bench) -> Iterator[Row]:
    """Online Retail by month in a warm session, against the better plain DataFrame plan."""
    data = bench.data.online_retail(by_month=True)
    yield from _against_plain_plans(bench, "Online Retail by month", data, target=25)


def pairs_1m(bench: Bench) -> Iterator[Row]:
    """1M generated records in a warm session, against the better plain DataFrame plan."""
    data = bench.data.generated()
    yield from _against_plain_plans(bench, f"{count_records(data):,} generated records", data, target=50)


def command_1m(bench: Bench) -> Iterator[Row]:
    """1M generated records as a whole command, against the faster of DuckDB and fastapriori."""
    yield from _against_tools_without_spark(bench, 1_000_000, target=1)


def command_10m(bench: Bench) -> Iterator[Row]:
    """10M generated records as a whole command, against the same two, in time and in memory."""
    rows = _against_tools_without_spark(bench, 10_000_000, target=3)
    yield from rows
    mined, best = rows[0].ours, rows[0].other
    if best.runs:
        yield Row(
            "The same, peak memory", mined, best, at_most(mined.peak_bytes / best.peak_bytes, 0.5, "× the memory")
        )


def bakery(bench: Bench) -> Iterator[Row]:
    """A small file as a whole command, against starting Spark and counting its rows."""
    file = real("bakery.csv")
    mined = repeated(lambda: bench.command("mine", file, record="Transaction", item="Item"))
    floor = bench.start_and_count(file)
    yield Row("`mine` on bakery.csv, whole command", mined, floor, time_share(mined, floor, 1.5))


def _against_plain_plans(bench: Bench, name: str, data: Path, target: float) -> list[Row]:
    with bench.worker() as worker:
        mined = bench.warm(worker, ours.mine, data, **OPTIONS)
    with bench.worker() as worker:

        def measure(plan: str, cap: float) -> Timing:
            def run(cap: float | None, data: Path = data) -> Run:
                return worker.run(spark.pair_rules, plan, data, bench.new_folder(), TOP, ours.PENALTY, cap=cap)

            return peer(plan, run, lambda: run(None, bench.data.small.generated()), cap)

        plans = race(spark.PLANS, measure, bench.cap(400))
    return _rows(f"Top {TOP:,} pair rules, {name}, warm session", mined, plans, target)


def _against_tools_without_spark(bench: Bench, records: int, target: float) -> list[Row]:
    data, small = bench.data.generated(records=records), bench.data.small.generated()
    mined = repeated(lambda: bench.command("mine", data, **OPTIONS), lambda: bench.command("mine", small, **OPTIONS))

    def measure(tool: str, cap: float) -> Timing:
        def run(cap: float | None, data: Path = data) -> Run:
            out = bench.new_folder()
            module = f"tests.benchmarks.peers.{WITHOUT_SPARK[tool]}"
            return replace(bench.module(module, data, out, TOP, ours.PENALTY, cap=cap), answer=out)

        return peer(tool, run, lambda: run(None, small), cap)

    tools = race(WITHOUT_SPARK, measure, bench.cap(400))
    work = f"Top {TOP:,} pair rules, {count_records(data):,} generated records, whole command"
    return _rows(work, mined, tools, target)


def _rows(work: str, mined: Timing, fastest_first: list[Timing], target: float) -> list[Row]:
    """The target is set against the best peer alone."""
    return [
        Row(
            "The same" if place else work,
            mined,
            other,
            speed_up(mined, other, None if place else target),
            same_rules(rules_in(mined.answer), rules_in(other.answer)) if other.runs else "",
        )
        for place, other in enumerate(fastest_first)
    ]
