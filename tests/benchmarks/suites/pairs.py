"""The exact top pair rules per period, from files to files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tests.benchmarks import ours
from tests.benchmarks.answers import rules_in, same_rules
from tests.benchmarks.bench import Bench
from tests.benchmarks.datasets import count_records, real
from tests.benchmarks.peers import spark
from tests.benchmarks.processes import Run
from tests.benchmarks.table import Row, at_most, speed_up
from tests.benchmarks.timing import Timing, peer, race, repeated

TOP = 12_000
RANKING = {"estimator": [ours.DIRECT], "top": TOP}
OPTIONS = {**ours.BASKETS, **RANKING}
WITHOUT_SPARK = {"DuckDB": "duckdb_pairs", "fastapriori": "fastapriori_pairs"}
# A word from the name of each peer that may be left out.
SECOND_PEERS = ["fastapriori", "strings"]


def pairs_retail(bench: Bench) -> Iterator[Row]:
    """Online Retail by month in a warm Spark session, against the better plain DataFrame plan."""
    data = bench.data.online_retail(by_month=True)
    yield from _against_plain_plans(bench, "Online Retail by month", data, target=60)


def pairs_1m(bench: Bench) -> Iterator[Row]:
    """1M generated records in a warm Spark session, against the better plain DataFrame plan."""
    data = bench.data.generated()
    yield from _against_plain_plans(bench, f"{count_records(data):,} generated records", data, target=100)


def command_1m(bench: Bench) -> Iterator[Row]:
    """1M generated records as a whole command, against the faster of DuckDB and fastapriori."""
    yield from _against_tools_without_spark(bench, 1_000_000, target=4)


def command_10m(bench: Bench) -> Iterator[Row]:
    """10M generated records as a whole command, against the same two, in time and in memory."""
    rows = _against_tools_without_spark(bench, 10_000_000, target=8)
    yield from rows
    mined, best = rows[0].ours, rows[0].other
    if best.runs:
        yield Row(
            "The same, peak memory", mined, best, at_most(mined.peak_bytes / best.peak_bytes, 1 / 3, "× the memory")
        )


def command_retail(bench: Bench) -> Iterator[Row]:
    """Online Retail by month from its CSV files as a whole command, against DuckDB on the same files."""
    files = real("online-retail")
    layout = {"record": "InvoiceNo", "item": "StockCode", "time": "InvoiceDate", "period": "month"}
    mined = repeated(lambda: bench.command("mine", files, **layout, where="Quantity > 0", **RANKING))
    other = repeated(lambda: run_peer(bench, "duckdb_retail", files), name="DuckDB")
    yield from _rows(
        f"Top {TOP:,} pair rules, Online Retail by month from CSV, whole command", mined, [other], target=2
    )


def _against_plain_plans(bench: Bench, name: str, data: Path, target: float) -> list[Row]:
    with bench.worker() as worker:
        mined = bench.warm(worker, ours.mine, data, **OPTIONS)
    with bench.worker() as worker:

        def measure(plan: str, cap: float) -> Timing:
            def run(cap: float | None, data: Path = data) -> Run:
                return worker.run(spark.pair_rules, plan, data, bench.new_folder(), TOP, ours.PENALTY, cap=cap)

            return peer(plan, run, lambda: run(None, bench.data.small.generated()), cap)

        plans = race(bench.peers(spark.PLANS), measure, bench.cap(400))
    return _rows(f"Top {TOP:,} pair rules, {name}, warm Spark session", mined, plans, target)


def _against_tools_without_spark(bench: Bench, records: int, target: float) -> list[Row]:
    data, small = bench.data.generated(records=records), bench.data.small.generated()
    mined = repeated(lambda: bench.command("mine", data, **OPTIONS), lambda: bench.command("mine", small, **OPTIONS))

    def measure(tool: str, cap: float) -> Timing:
        module = WITHOUT_SPARK[tool]
        return peer(tool, lambda cap: run_peer(bench, module, data, cap), lambda: run_peer(bench, module, small), cap)

    tools = race(bench.peers(WITHOUT_SPARK), measure, bench.cap(400))
    work = f"Top {TOP:,} pair rules, {count_records(data):,} generated records, whole command"
    return _rows(work, mined, tools, target)


def run_peer(bench: Bench, module: str, data: Path, cap: float | None = None) -> Run:
    out = bench.new_folder()
    return replace(bench.module(f"tests.benchmarks.peers.{module}", data, out, TOP, ours.PENALTY, cap=cap), answer=out)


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
