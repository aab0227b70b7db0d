"""Christian Borgelt's C miners, on records that are already in memory."""

from functools import cache
from pathlib import Path

import fim
import pyarrow.parquet as pq

from tests.benchmarks.peers.thresholds import Thresholds

ALGORITHMS = ("fpgrowth", "eclat")


def rules(algorithm: str, data: Path, thresholds: Thresholds) -> list[tuple]:
    return getattr(fim, algorithm)(
        _in_memory(data),
        target="r",
        supp=-thresholds.count,
        conf=100 * thresholds.confidence,
        zmin=2,
        zmax=thresholds.max_antecedent + 1,
        report="ab",
        # Support counts both sides of the rule. By default it would count the antecedent alone.
        mode="o",
    )


def as_rows(found: list[tuple]) -> list[dict]:
    return [
        {"antecedent": antecedent, "consequent": [consequent], "count": count, "antecedent_count": antecedent_count}
        for consequent, antecedent, count, antecedent_count in found
    ]


@cache
def _in_memory(data: Path) -> list[list[str]]:
    return pq.read_table(data)["items"].to_pylist()
