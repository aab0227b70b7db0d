"""Rules with several items on the left, with and without thresholds, and recommendations from them."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil
from pathlib import Path
from statistics import geometric_mean

import pyarrow as pa
import pyarrow.parquet as pq

from tests.benchmarks import ours
from tests.benchmarks.answers import COUNTED, rules_in, same_recommendations, same_rules, same_top
from tests.benchmarks.bench import Bench
from tests.benchmarks.datasets import count_records
from tests.benchmarks.peers import pyfim, spark
from tests.benchmarks.peers.classic import PEERS
from tests.benchmarks.peers.thresholds import Thresholds
from tests.benchmarks.processes import Run, Worker
from tests.benchmarks.table import GIGABYTE, Row, at_least, at_most, speed_up
from tests.benchmarks.timing import Timing, peer, race, repeated

TOP = 1_000
RECOMMENDATIONS = 10
# Support and confidence. On retail.dat these give about 40,000 rules.
CLASSIC = {"retail.dat": (0.00029, 0.3), "chess.dat": (0.7, 0.9), "mushroom.dat": (0.2, 0.9)}
# Round figures that give from some thousands to some hundred thousand rules, with consequents of any length.
CLASSIC_COMMANDS = {
    "retail.dat": (0.001, 0.3),
    "BMS2.txt": (0.001, 0.5),
    "Online Retail": (0.01, 0.3),
    "chess.dat": (0.8, 0.9),
    "mushroom.dat": (0.3, 0.9),
}
# On a sample, a low support would come to one record and list every subset of every basket.
LOWEST_COUNT = 5


def longer(bench: Bench) -> Iterator[Row]:
    """The top 1,000 longer rules in a warm Spark session, against FPGrowth handed the support that they imply."""
    with bench.worker() as worker, bench.worker() as rival:
        for (work, data, length), target in zip(_searches(bench), (62, 40, 15), strict=True):
            mined = bench.warm(worker, ours.mine, data, **_top_options(length))
            answer = rules_in(mined.answer)
            thresholds = Thresholds.implied_by(answer, count_records(data), length)
            # FPGrowth may never end, so it is given only a little more than the target asks of it.
            other = _fpgrowth(bench, rival, data, thresholds, cap=max(60, 1.2 * target * mined.seconds))
            checked = same_top(answer, rules_in(other.answer).to_pylist(), TOP, ours.PENALTY) if other.runs else ""
            yield Row(f"{work}, warm Spark session", mined, other, speed_up(mined, other, target), checked)


def search(bench: Bench) -> Iterator[Row]:
    """The same three searches with no Spark, against pyfim handed the implied support and confidence."""
    ratios = []
    for work, data, length in _searches(bench):
        row = _search_alone(bench, work, data, length)
        ratios.append(_ratio(row))
        yield row
    yield Row("The geometric mean of the three", verdict=at_least(geometric_mean(ratios), 2, "× as fast"))


def search_untuned(bench: Bench) -> Iterator[Row]:
    """The same on three sets that no constant was set with."""
    for name, data, length in [
        ("Fruithut", bench.data.fruithut(), 3),
        ("Reuters' long words", bench.data.reuters_words(), 2),
        ("generated records", bench.data.generated(records=200_000, periods=1), 3),
    ]:
        yield _search_alone(bench, f"Top {TOP:,}, antecedents up to {length}, {name}", data, length)


def dense(bench: Bench) -> Iterator[Row]:
    """The top 1,000 with antecedents up to 3 on chess and mushroom: the whole command's memory."""
    for file in ("chess.dat", "mushroom.dat"):
        data = bench.data.fimi(file)
        mined = Timing("ruletide", [bench.command("mine", data, **_top_options(3))])
        _, checked = _pyfim(bench, data, rules_in(mined.answer), 3)
        verdict = at_most(mined.peak_bytes / GIGABYTE, 2, " GB")
        yield Row(f"Top {TOP:,}, antecedents up to 3, {file}, whole command", mined, None, verdict, checked)


def classic(bench: Bench) -> Iterator[Row]:
    """Every rule above a support and a confidence in a warm Spark session, against FPGrowth."""
    with bench.worker() as worker, bench.worker() as rival:
        for file, target in zip(CLASSIC, (10, 10, 10), strict=True):
            data, thresholds = _classic_case(bench, file)
            mined = bench.warm(worker, ours.mine, data, **_classic_options(thresholds))
            other = _fpgrowth(bench, rival, data, thresholds, cap=120)
            checked = same_rules(rules_in(mined.answer), rules_in(other.answer), COUNTED) if other.runs else ""
            work = f"Classic mode, {file}, confidence {thresholds.confidence}, warm Spark session"
            yield Row(work, mined, other, speed_up(mined, other, target), checked)


def classic_command(bench: Bench) -> Iterator[Row]:
    """Every rule above a support and a confidence, as a whole command, against mlxtend and Efficient-Apriori."""
    ratios = []
    for name, shares in CLASSIC_COMMANDS.items():
        data = bench.data.online_retail(by_month=False) if name == "Online Retail" else bench.data.fimi(name)
        row = _classic_command(bench, name, data, _thresholds(data, *shares))
        ratios.append(_ratio(row))
        yield row
    yield Row("The geometric mean of the five", verdict=at_least(geometric_mean(ratios), 10, "× as fast"))


def recommend(bench: Bench) -> Iterator[Row]:
    """Recommendations for retail.dat from about 40,000 rules, against FPGrowth's `transform` with the same rules."""
    data, thresholds = _classic_case(bench, "retail.dat")
    with bench.worker() as worker:
        result = worker.run(ours.mine, data, bench.new_folder(), **_classic_options(thresholds)).answer
        recommended = bench.warm(worker, ours.recommend, data, result=result, top=RECOMMENDATIONS, no_fill=True)
    with bench.worker() as rival:

        def run(cap: float | None, baskets: Path = data) -> Run:
            return rival.run(spark.fpgrowth_transform, data, thresholds, baskets, bench.new_folder(), cap=cap)

        other = peer(
            "FPGrowth's transform", run, lambda: run(None, bench.data.small.fimi("retail.dat")), bench.cap(180)
        )
    checked = ""
    if other.runs:
        chosen = pq.read_table(recommended.answer / "recommendations")
        checked = same_recommendations(chosen, pq.read_table(other.answer), RECOMMENDATIONS)
    work = f"`recommend`, retail.dat, {rules_in(result).num_rows:,} rules, warm Spark session"
    yield Row(work, recommended, other, speed_up(recommended, other, 10), checked)


def _searches(bench: Bench) -> list[tuple[str, Path, int]]:
    cases = [
        ("retail.dat", bench.data.fimi("retail.dat"), 3),
        ("BMS2", bench.data.fimi("BMS2.txt"), 3),
        ("Online Retail as one period", bench.data.online_retail(by_month=False), 2),
    ]
    return [(f"Top {TOP:,}, antecedents up to {length}, {name}", data, length) for name, data, length in cases]


def _top_options(length: int) -> dict:
    return {"items": "items", "estimator": [ours.DIRECT], "top": TOP, "max_antecedent": length}


def _classic_case(bench: Bench, file: str) -> tuple[Path, Thresholds]:
    data = bench.data.fimi(file)
    return data, _thresholds(data, *CLASSIC[file])


def _thresholds(data: Path, support: float, confidence: float) -> Thresholds:
    records = count_records(data)
    return Thresholds(records, max(LOWEST_COUNT, ceil(support * records)), confidence)


def _classic_options(thresholds: Thresholds) -> dict:
    return {
        "items": "items",
        "classic": True,
        "min_support": thresholds.support,
        "min_confidence": thresholds.confidence,
    }


def _classic_command(bench: Bench, name: str, data: Path, thresholds: Thresholds) -> Row:
    mined = repeated(lambda: bench.command("mine", data, max_consequent="all", **_classic_options(thresholds)))

    def measure(tool: str, cap: float) -> Timing:
        def run(cap: float | None, baskets: Path = data, least: Thresholds = thresholds) -> Run:
            out = bench.new_folder()
            arguments = tool, baskets, out, least.support, least.confidence
            return replace(bench.module("tests.benchmarks.peers.classic", *arguments, cap=cap), answer=out)

        small = bench.data.small.fimi("mushroom.dat")
        return peer(tool, run, lambda: run(None, small, _thresholds(small, 0.8, 0.9)), cap)

    other = race(PEERS, measure, bench.cap(60))[0]
    checked = same_rules(rules_in(mined.answer), rules_in(other.answer), COUNTED) if other.runs else ""
    work = f"Classic mode, {name}, {thresholds.count} records, confidence {thresholds.confidence}, whole command"
    return Row(work, mined, other, speed_up(mined, other, 1), checked)


def _ratio(row: Row) -> float:
    """A peer that was ended at the cap counts as having finished then."""
    return (row.other.at_least_seconds or row.other.seconds) / row.ours.seconds


def _search_alone(bench: Bench, work: str, data: Path, length: int) -> Row:
    with bench.worker() as worker:
        searched = repeated(lambda: worker.run(ours.search_alone, data, TOP, length))
    other, checked = _pyfim(bench, data, searched.answer, length)
    return Row(f"{work}, search alone", searched, other, speed_up(searched, other), checked)


def _pyfim(bench: Bench, data: Path, answer: pa.Table, length: int) -> tuple[Timing, str]:
    """The faster of pyfim's algorithms, and the comparison of its answer with ours."""
    thresholds = Thresholds.implied_by(answer, count_records(data), length)
    with bench.worker() as worker:

        def measure(algorithm: str, cap: float) -> Timing:
            return peer(
                f"pyfim {algorithm} at {thresholds.count} records",
                lambda cap: worker.run(pyfim.rules, algorithm, data, thresholds, cap=cap),
                # A support that no rule reaches: this only loads the records.
                lambda: worker.run(pyfim.rules, algorithm, data, thresholds._replace(count=thresholds.records)),
                cap,
            )

        best = race(pyfim.ALGORITHMS, measure, bench.cap(60))[0]
    return best, same_top(answer, pyfim.as_rows(best.answer), TOP, ours.PENALTY) if best.runs else ""


def _fpgrowth(bench: Bench, worker: Worker, data: Path, thresholds: Thresholds, cap: float) -> Timing:
    small = bench.data.small.generated()
    easy = Thresholds(count_records(small), count=20, confidence=0.5)
    return peer(
        f"FPGrowth at {thresholds.count} records",
        lambda cap: worker.run(spark.fpgrowth_rules, data, bench.new_folder(), thresholds, cap=cap),
        lambda: worker.run(spark.fpgrowth_rules, small, bench.new_folder(), easy),
        bench.cap(cap),
    )
