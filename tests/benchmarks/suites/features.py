"""Every feature, timed once on several shapes of generated data. There are no targets: look for the outlier."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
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
ENGINES = ("embedded", "spark")
SWEPT_SHAPES = ("standard", "sparse", "dense", "skewed", "long-names")
ESTIMATORS = ("direct", "apriori", "additive", "mle", "beta", "lower-bound", "predictive", "shared")


class Case(NamedTuple):
    name: str
    job: Callable[..., Path]
    data: Path
    options: dict[str, Any]


def features(bench: Bench) -> Iterator[Row]:
    """Each estimator and option in a warm process, on five shapes and both runners. Runs only when named."""
    first_answers: dict[str, Path] = {}
    for engine in ENGINES:
        with bench.worker() as worker:
            timed = partial(_timed, bench, worker, engine)
            # Compiles every kernel, so that no timed case pays for that.
            for case in _cases(bench.data.small, "dense"):
                timed(case)
            for shape in SWEPT_SHAPES:
                for row in _sweep(bench, timed, shape, first_answers):
                    yield replace(row, work=f"{engine}, {row.work}")
            groups = Case("by store", ours.mine, bench.data.generated("groups"), {**ours.BASKETS, "by": ["store"]})
            yield _row(f"{engine}, {SHAPES['groups'].groups:,} groups", groups.data, timed(groups))


def ways_in(bench: Bench) -> Iterator[Row]:
    """One input through Python and the command on both runners, the ML stage and spark-submit. Runs only when named."""
    data = bench.data.generated(records=RECORDS)
    options = {**ours.BASKETS, "trends": True}
    with bench.worker() as worker:
        mined = {
            f"`ruletide.mine` with trends, warm, {engine}": bench.warm(
                worker, ours.mine, data, engine=engine, **options
            )
            for engine in ENGINES
        }
        stage = bench.warm(worker, ours.fit_and_transform, data, top=10_000, maxAntecedent=2, estimator=ours.DIRECT)
    for engine in ENGINES:
        mined[f"`ruletide mine` with trends, {engine}"] = _once(bench.command("mine", data, engine=engine, **options))
    mined["`spark-submit jobs/mine.py` with trends"] = _once(_spark_submit(bench, data, options))

    result = next(iter(mined.values())).answer
    for name, timing in mined.items():
        yield _row(name, data, timing, "" if timing.answer == result else _compared(timing.answer, result))
    yield _row("The ML stage, fit and transform, warm", data, stage)
    for engine in ENGINES:
        evaluated = bench.command("evaluate", data, engine=engine, **ours.BASKETS)
        yield Row(f"`ruletide evaluate`, {engine}", _once(evaluated))
        recommended = bench.command("recommend", result, data, engine=engine, record="id", items="items")
        yield Row(f"`ruletide recommend`, {engine}", _once(recommended))
    for words in (["show", result], ["report", result], ["--help"]):
        yield Row(f"`ruletide {words[0]}`", _once(bench.module("ruletide", *words)))


def _sweep(bench: Bench, timed: Callable[[Case], Timing], shape: str, first_answers: dict[str, Path]) -> Iterator[Row]:
    """Rules are compared with the first that were mined for the same question, by either runner."""
    data = bench.data.generated(shape, records=RECORDS)
    for case in _cases(bench.data, shape):
        timing, checked = timed(case), ""
        if case.job is ours.mine and timing.runs:
            first = first_answers.setdefault(f"{shape}: {case.name}", timing.answer)
            checked = "" if first == timing.answer else _compared(timing.answer, first)
        yield _row(f"{shape}: {case.name}", data, timing, checked)

    recommend = Case("recommend", ours.recommend, data, {"result": first_answers[f"{shape}: top 10 per antecedent"]})
    yield _row(f"{shape}: recommend", data, timed(recommend))
    report = bench.module("ruletide", "report", first_answers[f"{shape}: trends by week"])
    yield _row(f"{shape}: report, whole command", data, _once(report))


def _compared(result: Path, other: Path) -> str:
    return same_rules(rules_in(result), rules_in(other), ["period", *RANKED])


def _once(run: Run) -> Timing:
    return Timing("ruletide", [run])


def _cases(datasets: Datasets, shape: str) -> Iterator[Case]:
    data = datasets.generated(shape, records=RECORDS)
    yield Case("arrays", ours.mine, data, {"items": "items"})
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


def _timed(bench: Bench, worker: Worker, engine: str, case: Case) -> Timing:
    """One case that fails or hangs does not hide the others."""
    try:
        return _once(
            worker.run(case.job, case.data, bench.new_folder(), cap=bench.cap(120), engine=engine, **case.options)
        )
    except UnfinishedError as error:
        worker.run(ours.mine, bench.data.small.generated(), bench.new_folder(), engine=engine, **ours.BASKETS)
        return Timing("ruletide", failure=f"failed: {error}")


def _spark_submit(bench: Bench, data: Path, options: dict) -> Run:
    out = bench.new_folder()
    launcher = [str(Path(sys.executable).with_name("spark-submit")), "--master", "local[*]"]
    job = [str(CHECKOUT / "jobs" / "mine.py"), str(data), *ours.as_arguments(out=out, **options)]
    return replace(run_command([*launcher, *job], bench.log), answer=out)


def _row(work: str, data: Path, timing: Timing, checked: str = "") -> Row:
    rate = Verdict(f"{count_records(data) / timing.seconds:,.0f} records/s") if timing.runs else None
    return Row(work, timing, verdict=rate, answers=checked)
