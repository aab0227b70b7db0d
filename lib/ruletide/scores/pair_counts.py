"""How many pairs have each combination of counts: all that fitting a parameter needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np


def distinct_counts(count: np.ndarray, antecedent_count: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct (count, antecedent count) cells, and the cell of each input."""
    packed = antecedent_count.astype(np.int64) << 32 | count.astype(np.int64)
    cells, cell_of = np.unique(packed, return_inverse=True)
    return cells & 0xFFFFFFFF, cells >> 32, cell_of


def once_per_cell(formula: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    """Spare a costly formula the repeats: millions of rules share a few thousand pairs of counts."""

    def score(count: np.ndarray, antecedent_count: np.ndarray, *parameters: float) -> np.ndarray:
        cell_count, cell_antecedent_count, cell_of = distinct_counts(count, antecedent_count)
        return formula(cell_count, cell_antecedent_count, *parameters)[cell_of]

    return score


@dataclass(frozen=True)
class PairCounts:
    """Of all ordered pairs in a period, `pairs[i]` have `count[i]` and `antecedent_count[i]`."""

    count: np.ndarray
    antecedent_count: np.ndarray
    pairs: np.ndarray

    @classmethod
    def merge(cls, parts: Sequence["PairCounts"]) -> "PairCounts":
        """Sum the parts into one order of cells, so that what is fitted does not depend on how they were split."""
        count, antecedent_count, cell_of = distinct_counts(
            np.concatenate([part.count for part in parts]), np.concatenate([part.antecedent_count for part in parts])
        )
        pairs = np.bincount(cell_of, np.concatenate([part.pairs for part in parts]))
        return cls(count, antecedent_count, pairs)

    def of_each(self, units: int) -> list["PairCounts"]:
        """A cohort's pairs are tallied under `antecedent_count` × `units` + the number of their unit."""
        antecedent_count, unit = np.divmod(self.antecedent_count, units)
        order = np.argsort(unit.astype(np.min_scalar_type(units)), kind="stable")
        columns = self.count[order], antecedent_count[order], self.pairs[order]
        bounds = pairwise(unit[order].searchsorted(np.arange(units + 1)).tolist())
        return [PairCounts(*(column[first:end] for column in columns)) for first, end in bounds]


NO_PAIRS = PairCounts(*np.empty((3, 0), np.int64))
