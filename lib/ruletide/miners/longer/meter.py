"""Measuring a search as it goes."""

import math
from typing import NamedTuple

import numpy as np

from ruletide.jit import subroutine
from ruletide.limits import limits
from ruletide.miners.sampling import BranchSample

COMPARISONS, PAUSE, RULES, DEEPEST, STEPS, REPORT = range(6)
# What it costs to enter a branch, in comparisons.
COST_OF_A_BRANCH = 8
# A step compares one word of bits. Steps only space out the reports of progress, and never change what is found.
STEPS_OF_A_COMPARISON = 6
STEPS_OF_AN_ENTRY = 10


class Meter(NamedTuple):
    """The search hands over to its caller when totals[COMPARISONS] reaches totals[PAUSE].

    It reports its progress when totals[STEPS] reaches totals[REPORT].
    """

    totals: np.ndarray
    sample: BranchSample

    @classmethod
    def start(cls, longest: int, samples: int = 0, pause: float = math.inf) -> "Meter":
        totals = np.zeros(6)
        totals[PAUSE], totals[REPORT] = pause, STEPS_OF_AN_ENTRY * limits().pairs_between_reports
        return cls(totals, BranchSample.start(samples, max(longest, 1)))


@subroutine
def count_work(meter: Meter, depth: int, comparisons: int, words: int) -> None:
    meter.totals[COMPARISONS] += meter.sample.weight[depth] * (COST_OF_A_BRANCH + comparisons)
    meter.totals[STEPS] += (COST_OF_A_BRANCH + comparisons) * (STEPS_OF_A_COMPARISON + words)


@subroutine
def is_report_due(meter: Meter) -> bool:
    return meter.totals[STEPS] >= meter.totals[REPORT]


@subroutine
def count_rule(meter: Meter, depth: int) -> None:
    meter.totals[RULES] += meter.sample.weight[depth]
    meter.totals[DEEPEST] = max(meter.totals[DEEPEST], depth)
