"""Real baskets, parted into those to learn from and those that each lack one item, which is to be guessed."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from tests.benchmarks.datasets import Datasets, real

HELD_OUT_SHARE = 0.2


class Exam(NamedTuple):
    """Both have `items`. `asked` also has `id` and `hidden`."""

    known: pd.DataFrame
    asked: pd.DataFrame

    @classmethod
    def of(cls, known: pd.DataFrame, later: pd.DataFrame, seed: int) -> "Exam":
        random, baskets = np.random.default_rng(seed), [sorted(items) for items in later["items"] if len(items) > 1]
        hidden = [items.pop(random.integers(len(items))) for items in baskets]
        return cls(known[["items"]], pd.DataFrame({"id": range(len(baskets)), "items": baskets, "hidden": hidden}))

    @classmethod
    def held_out(cls, baskets: pd.DataFrame, seed: int) -> "Exam":
        is_later = np.random.default_rng(seed).random(len(baskets)) < HELD_OUT_SHARE
        return cls.of(baskets[~is_later], baskets[is_later], seed)


def exams(data: Datasets) -> Iterator[tuple[str, list[Exam]]]:
    months = [month for _, month in pd.read_parquet(data.online_retail(by_month=True)).groupby("period")]
    yield "Online Retail", [Exam.of(before, month, data.seed) for before, month in pairwise(months)]
    lines = real("fruithut/baskets.txt").read_text("latin-1").splitlines()
    fruithut = pd.DataFrame({"items": [sorted(set(line.split())) for line in lines if line[:1].isdigit()]})
    yield "Fruithut", [Exam.held_out(fruithut, data.seed)]
    for name, file in {"BMS2": "BMS2.txt", "retail.dat": "retail.dat"}.items():
        yield name, [Exam.held_out(pd.read_parquet(data.fimi(file)), data.seed)]
