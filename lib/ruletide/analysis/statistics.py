"""Comparing rankings over periods: means, deviations and the paired t-test."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from statistics import fmean, stdev
from typing import Any

# For each ranking, its value in each period. None is a period that could not be scored.
Scores = Mapping[str, Sequence[float | None]]


def means(scores: Scores) -> Iterator[dict[str, Any]]:
    for ranking, values in scores.items():
        if known := [value for value in values if value is not None]:
            deviation = stdev(known) if len(known) > 1 else None
            yield {"estimator": ranking, "periods": len(known), "mean": fmean(known), "deviation": deviation}


def comparisons(scores: Scores) -> Iterator[dict[str, Any]]:
    """For every two rankings, the one-sided test that the first is better than the baseline."""
    for ranking, baseline in permutations(scores, 2):
        pairs = zip(scores[ranking], scores[baseline], strict=True)
        if gains := [own - other for own, other in pairs if own is not None and other is not None]:
            yield {"estimator": ranking, "baseline": baseline, "mean_difference": fmean(gains), "p_value": _p(gains)}


def _p(gains: list[float]) -> float | None:
    from scipy.special import stdtr

    if len(gains) < 2 or not any(gains):
        return None
    error = stdev(gains) / math.sqrt(len(gains))
    return float(stdtr(len(gains) - 1, -fmean(gains) / error)) if error else float(gains[0] < 0)
