"""Measures of a rule, each derived from its four counts. A declaration here makes one available everywhere.

A zero denominator gives infinity under a non-zero numerator, and null under a zero one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np


@dataclass(frozen=True)
class Counts:
    """The 2×2 table of some rules, as floats."""

    both: np.ndarray
    left: np.ndarray
    right: np.ndarray
    records: int

    @property
    def left_only(self) -> np.ndarray:
        return self.left - self.both

    @property
    def right_only(self) -> np.ndarray:
        return self.right - self.both

    @property
    def neither(self) -> np.ndarray:
        return self.records - self.left - self.right_only

    @property
    def excess(self) -> np.ndarray:
        """How far the joint count is above independence, times the number of records."""
        return self.both * self.records - self.left * self.right


def _log_likelihood_ratio(counts: Counts) -> np.ndarray:
    not_left, not_right = counts.records - counts.left, counts.records - counts.right
    cells = [
        (counts.both, counts.left * counts.right),
        (counts.left_only, counts.left * not_right),
        (counts.right_only, not_left * counts.right),
        (counts.neither, not_left * not_right),
    ]
    terms = [np.where(seen > 0, seen * np.log(seen * counts.records / margins), 0) for seen, margins in cells]
    return 2 * np.sum(terms, axis=0)


def _fisher_p(counts: Counts) -> np.ndarray:
    from ruletide.scores.fisher import each_fisher_p  # numba is slow to import

    return each_fisher_p(*(side.astype(np.int64) for side in (counts.both, counts.left, counts.right)), counts.records)


def _wilson_bound(counts: Counts, sign: int) -> np.ndarray:
    z = NormalDist().inv_cdf(0.975)
    spread = z * np.sqrt(counts.both * counts.left_only / counts.left + z**2 / 4)
    return np.clip((counts.both + z**2 / 2 + sign * spread) / (counts.left + z**2), 0, 1)


MEASURES: dict[str, Callable[[Counts], np.ndarray]] = {
    "support": lambda of: of.both / of.records,
    "confidence": lambda of: of.both / of.left,
    "lift": lambda of: of.both * of.records / (of.left * of.right),
    "antecedent_support": lambda of: of.left / of.records,
    "consequent_support": lambda of: of.right / of.records,
    # The share of records in which the rule can be judged: all of them, as a record has no unknown items.
    "representativity": lambda of: np.ones_like(of.both),
    "leverage": lambda of: of.excess / of.records**2,
    "conviction": lambda of: of.left * (of.records - of.right) / (of.records * of.left_only),
    "zhangs_metric": lambda of: of.excess / np.maximum(of.both * (of.records - of.left), of.left * of.right_only),
    "jaccard": lambda of: of.both / (of.left + of.right_only),
    "certainty": lambda of: of.excess / (of.left * (of.records - of.right)),
    "kulczynski": lambda of: (of.both / of.left + of.both / of.right) / 2,
    "odds_ratio": lambda of: of.both * of.neither / (of.left_only * of.right_only),
    "phi": lambda of: of.excess / np.sqrt(of.left * of.right * (of.records - of.left) * (of.records - of.right)),
    "log_likelihood_ratio": _log_likelihood_ratio,
    "fisher_p": _fisher_p,
    "confidence_low": lambda of: _wilson_bound(of, -1),
    "confidence_high": lambda of: _wilson_bound(of, 1),
}
ALWAYS_WRITTEN = ("support", "confidence", "lift")
# It is asked for as a measure is, but comes from the chance model.
EXPECTED = "expected"


def measure(name: str, counts: Counts) -> np.ndarray:
    """NaN stands for null."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return MEASURES[name](counts)
