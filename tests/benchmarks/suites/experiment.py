"""What comparing every estimator costs."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tests.benchmarks import ours
from tests.benchmarks.bench import Bench
from tests.benchmarks.datasets import count_records
from tests.benchmarks.table import Row, time_share


def evaluate_newspaper(bench: Bench) -> Iterator[Row]:
    """`evaluate` on a generated newspaper of the paper's size, against `mine`."""
    folder = bench.data.newspaper()
    articles = folder / "articles.parquet"
    options = {"text": "text", "time": "date", "period": "half-year", "truth": str(folder / "truth.csv")}
    yield _against_mine(bench, f"{count_records(articles):,} generated articles", articles, options)


def evaluate_retail(bench: Bench) -> Iterator[Row]:
    """`evaluate` with no truth on Online Retail by month, against `mine`."""
    yield _against_mine(bench, "Online Retail by month", bench.data.online_retail(by_month=True), ours.BASKETS)


def _against_mine(bench: Bench, name: str, data: Path, options: dict) -> Row:
    with bench.worker() as worker:
        mined = replace(bench.warm(worker, ours.mine, data, **options), name="`mine`")
        evaluated = bench.warm(worker, ours.evaluate, data, **options)
    return Row(
        f"`evaluate`, all estimators, {name}, warm Spark session", evaluated, mined, time_share(evaluated, mined, 2)
    )
