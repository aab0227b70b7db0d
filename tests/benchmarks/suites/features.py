"""Every feature, timed once on several shapes of generated data. There are no targets: look for the outlier."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from tests.benchmarks import ours
from tests.benchmarks.answers import RANKED, rules_in, same_rules
from tests.benchmarks.bench import Bench
from tests.benchmarks.datasets import CHECKOUT, Datasets, count_records
from tests.benchmarks.generate import SHAPES
from tests.benchmarks.processes import Run, UnfinishedError, Worker, run_command
from tests.benchmarks.table import Row, Verdict
from tests.benchmarks.timing import Timing

RECORDS = 100_000
SWEPT_SHAPES = ("standard", "sparse", "dense", "skewed", "long-names")
ESTIMATORS = ("direct", "apriori", "additive", "mle", "beta", "lower-bound", "predictive", "shared")
MOST_ONE_HOT_COLUMNS = 1_000


class Case(NamedTuple):
    name: str
    job: Callable[..., Path]
    data: Path
    options: dict[str, Any]


def features(bench: Bench) -> Iterator[Row]:
    """Each layout, estimator and option in a warm session, on five shapes. Runs only when named."""
    with bench.worker() as worker:
        # Compiles every kernel, so that no timed case pays for that.
        for case in _cases(bench.data.small, "dense"):
            _timed(bench, worker, case)
        for shape in SWEPT_SHAPES:
            yield from _sweep(bench, worker, shape)
        groups = Case("by store", ours.mine, bench.data.generated("groups"), {**ours.BASKETS, "by": ["store"]})
        yield _row(f"{SHAPES['groups'].groups:,} groups", groups.data, _timed(bench, worker, groups))


def ways_in(bench: Bench) -> Iterator[Row]:
    """One input through Python, the ML stage, the command and spark-submit. Runs only when named."""
    data = bench.data.generated(records=RECORDS)
    options = {**ours.BASKETS, "trends": True}
    with bench.worker() as worker:
        in_python = bench.warm(worker, ours.mine, data, **options)
        yield _row("`ruletide.mine` with trends, warm session", data, in_python)
        stage = bench.warm(worker, ours.fit_and_transform, data, top=10_000, maxAntecedent=2, estimator=ours.DIRECT)
        yield _row("The ML stage, fit and transform, warm session", data, stage)

    result = in_python.answer
    for name, run in [
        ("`ruletide mine` with trends", bench.command("mine", data, **options)),
        ("`spark-submit jobs/mine.py` with trends", _spark_submit(bench, data, options)),
    ]:
        yield _row(name, data, Timing("ruletide", [run]), same_rules(rules_in(run.answer), rules_in(result)))
    for name, run in [
        ("evaluate", bench.command("evaluate", data, **ours.BASKETS)),
        ("recommend", bench.command("recommend", result, data, record="id", items="items")),
        ("show", bench.module("ruletide", "show", result)),
        ("report", bench.module("ruletide", "report", result)),
        ("--help", bench.module("ruletide", "--help")),
    ]:
        yield Row(f"`ruletide {name}`", Timing("ruletide", [run]))


def _sweep(bench: Bench, worker: Worker, shape: str) -> Iterator[Row]:
    data = bench.data.generated(shape, records=RECORDS)
    results = {}
    for case in _cases(bench.data, shape):
        timing = results[case.name] = _timed(bench, worker, case)
        checked = ""
        if case.name.startswith("layout") and timing.runs:
            checked = same_rules(rules_in(timing.answer), rules_in(results["arrays"].answer), RANKED)
        yield _row(f"{shape}: {case.name}", data, timing, checked)

    recommend = Case("recommend", ours.recommend, data, {"result": results["top 10 per antecedent"].answer})
    yield _row(f"{shape}: recommend", data, _timed(bench, worker, recommend))
    report = bench.module("ruletide", "report", results["trends by week"].answer)
    yield _row(f"{shape}: report, whole command", data, Timing("ruletide", [report]))


def _cases(datasets: Datasets, shape: str) -> Iterator[Case]:
    data = datasets.generated(shape, records=RECORDS)
    yield Case("arrays", ours.mine, data, {"items": "items"})
    for name, (file, options) in _layouts(datasets, shape, data).items():
        yield Case(f"layout, {name}", ours.mine, file, options)
    for estimator in ESTIMATORS:
        yield Case(f"estimator {estimator}", ours.mine, data, {**ours.BASKETS, "estimator": [estimator]})
    for name, options in {
        "all rules": {**ours.BASKETS, "top": "all"},
        "top 10 per antecedent": {**ours.BASKETS, "top_per_antecedent": 10},
        "antecedents up to 3": {**ours.BASKETS, "max_antecedent": 3},
        "daily periods": {"items": "items", "time": "date", "period": "day"},
        "trends by week": {"items": "items", "time": "date", "period": "week", "trends": True},
    }.items():
        yield Case(name, ours.mine, data, options)
    yield Case("evaluate", ours.evaluate, data, ours.BASKETS)


def _layouts(datasets: Datasets, shape: str, data: Path) -> dict[str, tuple[Path, dict]]:
    """The same records as each kind of file, with the options that read it."""
    baskets = f"'{data}/*.parquet'"
    entries = f"SELECT id, unnest(items) AS item FROM {baskets}"

    def export(name: str, query: str, options: str = "FORMAT csv") -> Path:
        return datasets.exported(name, query, options)

    def joined(separator: str) -> str:
        return f"array_to_string(items, '{separator}') AS items FROM {baskets}"

    vocabulary = export("vocabulary.txt", f"SELECT DISTINCT item FROM ({entries})", "FORMAT csv, HEADER false")
    layouts = {
        "JSON Lines": (export("arrays.jsonl", f"SELECT items FROM {baskets}", "FORMAT json"), {"items": "items"}),
        "delimited CSV": (export("joined.csv", f"SELECT id, {joined('|')}"), {"items": "items", "item_separator": "|"}),
        "a CSV row per item": (export("rows.csv", entries), {"record": ["id"], "item": "item"}),
        "basket file": (export("baskets.dat", f"SELECT {joined(' ')}", "FORMAT csv, HEADER false"), {}),
        "text": (
            export("text.parquet", f"SELECT {joined(' and ')}", "FORMAT parquet"),
            {"text": "items", "vocabulary": str(vocabulary)},
        ),
    }
    if SHAPES[shape].items <= MOST_ONE_HOT_COLUMNS:
        flags = f"SELECT * EXCLUDE (id) FROM (PIVOT ({entries}) ON item USING count(*) GROUP BY id)"
        layouts["one-hot CSV"] = (export("one-hot.csv", flags), {"one_hot": True})
    return layouts


def _timed(bench: Bench, worker: Worker, case: Case) -> Timing:
    """One case that fails or hangs does not hide the others."""
    try:
        return Timing(
            "ruletide", [worker.run(case.job, case.data, bench.new_folder(), cap=bench.cap(120), **case.options)]
        )
    except UnfinishedError as error:
        worker.run(ours.mine, bench.data.small.generated(), bench.new_folder(), **ours.BASKETS)
        return Timing("ruletide", failure=f"failed: {error}")


def _spark_submit(bench: Bench, data: Path, options: dict) -> Run:
    out = bench.new_folder()
    launcher = [str(Path(sys.executable).with_name("spark-submit")), "--master", "local[*]"]
    job = [str(CHECKOUT / "jobs" / "mine.py"), str(data), *ours.as_arguments(out=out, **options)]
    return replace(run_command([*launcher, *job], bench.log), answer=out)


def _row(work: str, data: Path, timing: Timing, checked: str = "") -> Row:
    rate = Verdict(f"{count_records(data) / timing.seconds:,.0f} records/s") if timing.runs else None
    return Row(work, timing, verdict=rate, answers=checked)
