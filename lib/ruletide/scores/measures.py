"""Measures of a rule, each derived from its four counts. A declaration here makes one available everywhere.

A zero denominator gives infinity under a non-zero numerator, and null under a zero one.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ruletide.errors import unknown


@dataclass(frozen=True)
class Counts:
    """The 2×2 table of some rules, as floats."""

    both: np.ndarray
    left: np.ndarray
    right: np.ndarray
    records: np.ndarray | int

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
    def not_left(self) -> np.ndarray:
        return self.records - self.left

    @property
    def not_right(self) -> np.ndarray:
        return self.records - self.right

    @property
    def excess(self) -> np.ndarray:
        """How far the joint count is above independence, times the number of records."""
        return self.both * self.records - self.left * self.right

    @property
    def margins(self) -> np.ndarray:
        return self.left * self.right * self.not_left * self.not_right

    @property
    def one_sided_by_chance(self) -> np.ndarray:
        """How many records would hold one side without the other under independence, times the number of records."""
        return self.left * self.not_right + self.not_left * self.right

    @property
    def whole(self) -> list[np.ndarray]:
        """For the kernels."""
        return [each.astype(np.int64) for each in np.broadcast_arrays(self.both, self.left, self.right, self.records)]


def _x_log(weight: np.ndarray, ratio: np.ndarray) -> np.ndarray:
    return np.where(weight > 0, weight * np.log(ratio), 0)


def _divergence(of: Counts, row: np.ndarray, with_right: np.ndarray) -> np.ndarray:
    """How far one row of the table is from independence, in nats times records."""
    cells = ((with_right, of.right), (row - with_right, of.not_right))
    return np.sum([_x_log(seen, seen * of.records / (row * column)) for seen, column in cells], axis=0)


def _information(of: Counts) -> np.ndarray:
    return _divergence(of, of.left, of.both) + _divergence(of, of.not_left, of.right_only)


def _entropy(of: Counts, side: np.ndarray) -> np.ndarray:
    return _x_log(side, of.records / side) + _x_log(of.records - side, of.records / (of.records - side))


def _yule(of: Counts, power: float) -> np.ndarray:
    agreeing, differing = (of.both * of.neither) ** power, (of.left_only * of.right_only) ** power
    return (agreeing - differing) / (agreeing + differing)


def _collective_strength(of: Counts) -> np.ndarray:
    agreeing, differing = of.both + of.neither, of.left_only + of.right_only
    return agreeing * of.one_sided_by_chance / ((of.records**2 - of.one_sided_by_chance) * differing)


def _goodman_kruskal(of: Counts) -> np.ndarray:
    errors_knowing_left = np.minimum(of.both, of.left_only) + np.minimum(of.right_only, of.neither)
    return (np.minimum(of.right, of.not_right) - errors_knowing_left) / np.minimum(of.right, of.not_right)


def _linkage(of: Counts) -> np.ndarray:
    room = np.where(of.excess > 0, np.minimum(of.left_only, of.right_only), np.minimum(of.both, of.neither))
    return np.abs(of.excess) / (np.abs(of.excess) + room * of.records)


def _standardised_lift(of: Counts) -> np.ndarray:
    fewest = np.maximum(of.left - of.not_right, 1)
    return (of.both - fewest) / (np.minimum(of.left, of.right) - fewest)


def _fisher_p(of: Counts) -> np.ndarray:
    from ruletide.scores.fisher import each_fisher_p  # numba is slow to import

    return each_fisher_p(*of.whole)


def _hyper_lift(of: Counts) -> np.ndarray:
    from ruletide.scores.fisher import each_quantile

    return of.both / each_quantile(0.99, *of.whole[1:])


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
    "conviction": lambda of: of.left * of.not_right / (of.records * of.left_only),
    "zhangs_metric": lambda of: of.excess / np.maximum(of.both * of.not_left, of.left * of.right_only),
    "jaccard": lambda of: of.both / (of.left + of.right_only),
    "certainty": lambda of: of.excess / (of.left * of.not_right),
    "kulczynski": lambda of: (of.both / of.left + of.both / of.right) / 2,
    "odds_ratio": lambda of: of.both * of.neither / (of.left_only * of.right_only),
    "phi": lambda of: of.excess / np.sqrt(of.margins),
    "log_likelihood_ratio": lambda of: 2 * _information(of),
    "fisher_p": _fisher_p,
    "confidence_low": lambda of: _wilson_bound(of, -1),
    "confidence_high": lambda of: _wilson_bound(of, 1),
    "added_value": lambda of: of.excess / (of.left * of.records),
    "causal_confidence": lambda of: (of.both / of.left + of.neither / of.not_right) / 2,
    "causal_support": lambda of: (of.both + of.neither) / of.records,
    "chi_squared": lambda of: of.records * of.excess**2 / of.margins,
    "collective_strength": _collective_strength,
    "confirmed_confidence": lambda of: (of.both - of.left_only) / of.left,
    "cosine": lambda of: of.both / np.sqrt(of.left * of.right),
    "counterexample": lambda of: (of.both - of.left_only) / of.both,
    "doc": lambda of: of.excess / (of.left * of.not_left),
    "gini": lambda of: 2 * of.excess**2 / (of.records**2 * of.left * of.not_left),
    "hyper_confidence": lambda of: 1 - _fisher_p(of),
    "hyper_lift": _hyper_lift,
    "imbalance": lambda of: np.abs(of.left - of.right) / (of.left + of.right_only),
    "implication_index": lambda of: -of.excess / np.sqrt(of.records * of.left * of.not_right),
    "importance": lambda of: np.log10((of.both + 1) * (of.not_left + 2) / ((of.right_only + 1) * (of.left + 2))),
    "j_measure": lambda of: _divergence(of, of.left, of.both) / of.records,
    "kappa": lambda of: 2 * of.excess / of.one_sided_by_chance,
    "lambda": _goodman_kruskal,
    "laplace": lambda of: (of.both + 1) / (of.left + 2),
    "least_contradiction": lambda of: (of.both - of.left_only) / of.right,
    "lerman": lambda of: of.excess / np.sqrt(of.records * of.left * of.right),
    "max_confidence": lambda of: of.both / np.minimum(of.left, of.right),
    "mutual_information": lambda of: _information(of) / np.minimum(_entropy(of, of.left), _entropy(of, of.right)),
    "ralambondrainy": lambda of: of.left_only / of.records,
    "relative_risk": lambda of: of.both * of.not_left / (of.left * of.right_only),
    "rld": _linkage,
    "rule_power_factor": lambda of: of.both**2 / (of.left * of.records),
    "sebag": lambda of: of.both / of.left_only,
    "std_lift": _standardised_lift,
    "varying_liaison": lambda of: of.excess / (of.left * of.right),
    "yule_q": lambda of: _yule(of, 1),
    "yule_y": lambda of: _yule(of, 0.5),
}
ALWAYS_WRITTEN = ("support", "confidence", "lift")
# It is asked for as a measure is, but comes from the chance model.
EXPECTED = "expected"
# What arules calls some of them, apart from letter case and underscores.
_SYNONYMS = {
    "coverage": "antecedent_support",
    "rhssupport": "consequent_support",
    "fishersexacttest": "fisher_p",
    "centeredconfidence": "added_value",
    "casualconfidence": "causal_confidence",
    "casualsupport": "causal_support",
}


def measure_named(name: str) -> str:
    """Takes `yule_q`, `yule-q`, `Yule Q` and `yuleQ` alike."""
    known = [*MEASURES, EXPECTED]
    spellings = {each.replace("_", ""): each for each in (*known, "all")} | _SYNONYMS
    if (plain := re.sub("[-_ ]", "", name.lower())) not in spellings:
        raise unknown("measure", name, known)
    return spellings[plain]


def measure(name: str, counts: Counts) -> np.ndarray:
    """NaN stands for null."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return MEASURES[name](counts)
