"""Christian Borgelt's C miners, on records that are already in memory."""

import gc
import sys
from functools import cache, lru_cache
from pathlib import Path

import fim
import pyarrow.parquet as pq

from tests.benchmarks.peers.thresholds import Thresholds

ALGORITHMS = ("fpgrowth", "eclat")
# Its other algorithms and variants were never clearly quicker than the best of these, on the benchmarks' data.
# fpgrowth:t, which can be a little quicker, crashes on mushroom.
ITEMSET_ALGORITHMS = ("eclat", "fpgrowth", "fpgrowth:c", "relim")
TARGETS = {"frequent": "s", "closed": "c", "maximal": "m"}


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


def itemsets(algorithm: str, data: Path, kind: str, thresholds: Thresholds) -> list[tuple]:
    """The worker's garbage collector is turned off, as it would take longer over the tuples than the search does."""
    name, _, variant = algorithm.partition(":")
    options = {"algo": variant} if variant else {}
    gc.disable()
    return getattr(fim, name)(_interned(data), target=TARGETS[kind], supp=-thresholds.count, zmin=2, **options)


def as_rows(found: list[tuple]) -> list[dict]:
    return [
        {"antecedent": antecedent, "consequent": [consequent], "count": count, "antecedent_count": antecedent_count}
        for consequent, antecedent, count, antecedent_count in found
    ]


@cache
def _in_memory(data: Path) -> list[list[str]]:
    return pq.read_table(data)["items"].to_pylist()


@lru_cache(1)
def _interned(data: Path) -> list[list[str]]:
    """One object for each name, which pyfim looks up soonest."""
    return [list(map(sys.intern, items)) for items in pq.read_table(data)["items"].to_pylist()]
