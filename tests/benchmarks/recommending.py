"""The hit rate@10 of `recommend` beside EASE's, as a Markdown table: `python -m tests.benchmarks.recommending`."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import ruletide
from tests.benchmarks.datasets import CHECKOUT, Datasets
from tests.benchmarks.peers import ease
from tests.benchmarks.quality import show
from tests.benchmarks.quizzes import Exam, exams

TOP = 10
RIDGES = (10, 20, 30, 50, 100, 200, 300)
MINED = {
    "`mine`, the default top 10,000": {},
    "`mine --top-per-antecedent 20`": {"top_per_antecedent": 20},
    "The same with `--estimator shared`": {"estimator": "shared", "top_per_antecedent": 20},
}


def hit_rate(result: ruletide.Result, asked: pd.DataFrame, **options: object) -> float:
    offered = ruletide.recommend(result, asked[["id", "items"]], record="id", items="items", top=TOP, **options)
    return len(asked.merge(offered.to_pandas(), left_on=["id", "hidden"], right_on=["id", "item"])) / len(asked)


def of_bestsellers(exam: Exam) -> float:
    ranked = exam.known["items"].explode().value_counts().index.tolist()
    offers = (
        [item for item in ranked[: TOP + len(own)] if item not in own][:TOP] for own in map(set, exam.asked["items"])
    )
    return float(np.mean([hidden in own for hidden, own in zip(exam.asked.hidden, offers, strict=True)]))


def of_ruletide(exam: Exam) -> dict[str, float]:
    rates = {"Bestsellers": of_bestsellers(exam)}
    for name, options in MINED.items():
        rates[name] = hit_rate(ruletide.mine(exam.known, items="items", **options), exam.asked)
    found = ruletide.discover(exam.known, items="items")
    return rates | {
        "`discover`, from its rules by `surprise`": hit_rate(found, exam.asked, estimator="surprise"),
        "`discover`, with `--combine best`": hit_rate(found, exam.asked, combine="best"),
        "`discover`": hit_rate(found, exam.asked),
    }


def of_ease(own: Sequence[Exam], kept: Path) -> dict[str, float]:
    """By ridge. They take minutes, so they are kept."""
    if not kept.exists():
        sides = [(known["items"], asked["items"], asked.hidden) for known, asked in own]
        rates = {ridge: np.mean([ease.hit_rate(*each, ridge, TOP) for each in sides]) for ridge in RIDGES}
        kept.write_text(json.dumps(rates))
    return json.loads(kept.read_text())


if __name__ == "__main__":
    data, columns = Datasets(CHECKOUT / "out" / "bench-data", scale=1, seed=0), {}
    for name, own in exams(data):
        by_ridge = of_ease(own, data.cache / f"ease-{name}-{data.seed}.json")
        best = {"EASE, with the best λ in hindsight": max(by_ridge.values()), "Its λ": max(by_ridge, key=by_ridge.get)}
        rates = pd.DataFrame(map(of_ruletide, own)).mean().to_dict() | best
        columns[name] = {way: f"{rate:.4f}" if isinstance(rate, float) else rate for way, rate in rates.items()}
        columns[name]["Baskets asked"] = f"{sum(len(exam.asked) for exam in own):,}"
    show(f"Hit rate@{TOP}", columns)
