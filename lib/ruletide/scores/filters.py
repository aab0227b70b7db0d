"""The optional filters, applied exactly: thresholds are fractions, and counts are never divided."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np

from ruletide.jit import inner_kernel, subroutine
from ruletide.scores.fisher import log_choose


class Thresholds(NamedTuple):
    """The filters for one period, as kernels take them."""

    records: int
    shared: int  # records that hold both sides
    confidence: tuple[int, int]
    lift: tuple[int, int]
    p_value: float  # which the counts alone cannot test

    @property
    def tests_ratios(self) -> bool:
        return bool(self.confidence[0] or self.lift[0])


@dataclass(frozen=True)
class Filters:
    count: int = 1
    support: float = 0
    confidence: float = 0
    lift: float = 0
    significance: float | None = None

    def thresholds(self, records: int, rules_tested: float = 1) -> Thresholds:
        p_value = 1.0 if self.significance is None else self.significance / max(rules_tested, 1)
        return Thresholds(
            records,
            max(self.count, math.ceil(_as_typed(self.support) * records), _least_significant(records, p_value), 1),
            _as_typed(self.confidence).as_integer_ratio(),
            _as_typed(self.lift).as_integer_ratio(),
            p_value,
        )


def _least_significant(records: int, p_value: float) -> int:
    """No lower count is significant: at best both sides lie in just those records, which happens once in C(N, c)."""
    # Halved, so that rounding cannot shut a rule out. A p that is too small for a float reads as 0, and passes.
    needed = -math.log(2 * max(p_value, 1e-305))
    return bisect_left(range(records // 2 + 1), needed, key=lambda count: log_choose(records, count))


@cache
def _as_typed(number: float) -> Fraction:
    """7/100 for 0.07, whose nearest float is a little more."""
    return Fraction(number).limit_denominator(10**9)


@subroutine
def _ratio_reaches(numerator: int, denominator: int, threshold: tuple[int, int]) -> bool:
    left, right = float(numerator) * threshold[1], float(denominator) * threshold[0]
    if abs(left - right) > 1e-14 * right:
        return left > right
    # The products may overflow, but their difference is small here, so it comes out right.
    return numerator * threshold[1] - denominator * threshold[0] >= 0


@subroutine
def passes(count: int, antecedent_count: int, consequent_count: int, least: Thresholds) -> bool:
    return _passes_among(least.records, count, antecedent_count, consequent_count, least)


@subroutine
def _passes_among(records: int, count: int, antecedent_count: int, consequent_count: int, least: Thresholds) -> bool:
    return (
        count >= least.shared
        and _ratio_reaches(count, antecedent_count, least.confidence)
        and _ratio_reaches(count * records, antecedent_count * consequent_count, least.lift)
    )


def each_passes(
    count: np.ndarray,
    antecedent_count: np.ndarray,
    consequent_count: np.ndarray,
    least: Thresholds,
    records: np.ndarray | None = None,
) -> np.ndarray:
    """In a cohort, `records` has each rule's."""
    passed, records = np.empty(len(count), bool), np.full(len(count), least.records) if records is None else records
    _mark_passed(records, count, antecedent_count, consequent_count, least, passed)
    return passed


@inner_kernel
def _mark_passed(
    records: np.ndarray,
    count: np.ndarray,
    antecedent_count: np.ndarray,
    consequent_count: np.ndarray,
    least: Thresholds,
    passed: np.ndarray,
) -> None:
    for rule in range(len(count)):
        passed[rule] = _passes_among(records[rule], count[rule], antecedent_count[rule], consequent_count[rule], least)
