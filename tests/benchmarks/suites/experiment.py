"""What comparing every estimator costs."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tests.benchmarks import ours
from tests.benchmarks.bench import Bench
from tests.benchmarks.datasets import Datasets, count_records
from tests.benchmarks.table import Row, time_share
from tests.benchmarks.timing import repeated


def evaluate_newspaper(bench: Bench) -> Iterator[Row]:
    """`evaluate` on a generated newspaper of the paper's size, against `mine` and against starting Spark."""
    articles, options = _newspaper(bench.data)
    name = f"{count_records(articles):,} generated articles"
    yield _against_mine(bench, name, articles, options)

    few_articles, few_options = _newspaper(bench.data.small)
    whole = repeated(
        lambda: bench.command("evaluate", articles, **options),
        lambda: bench.command("evaluate", few_articles, **few_options),
    )
    floor = bench.start_and_count(articles)
    yield Row(f"`evaluate`, {name}, whole command", whole, floor, time_share(whole, floor, 5))


def evaluate_retail(bench: Bench) -> Iterator[Row]:
    """`evaluate` with no truth on Online Retail by month, against `mine`."""
    yield _against_mine(bench, "Online Retail by month", bench.data.online_retail(by_month=True), ours.BASKETS)


def _newspaper(data: Datasets) -> tuple[Path, dict]:
    folder = data.newspaper()
    options = {"text": "text", "time": "date", "period": "half-year", "truth": str(folder / "truth.csv")}
    return folder / "articles.parquet", options


def _against_mine(bench: Bench, name: str, data: Path, options: dict) -> Row:
    with bench.worker() as worker:
        mined = replace(bench.warm(worker, ours.mine, data, **options), name="`mine`")
        evaluated = bench.warm(worker, ours.evaluate, data, **options)
    return Row(f"`evaluate`, all estimators, {name}, warm session", evaluated, mined, time_share(evaluated, mined, 2))
