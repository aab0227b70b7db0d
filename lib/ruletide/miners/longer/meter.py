"""Measuring a search as it goes, or foreseeing its size by following a sample of its branches."""

import math
from typing import NamedTuple

import numpy as np

from ruletide.jit import subroutine
from ruletide.limits import limits
from ruletide.records.hashing import mix

COMPARISONS, PAUSE, RULES, DEEPEST, DRAWS, STEPS, REPORT = range(7)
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
    # By depth: how many branches the current one stands for, and how many there have been.
    weight: np.ndarray
    branches: np.ndarray
    samples: int  # 0 to follow every branch

    @classmethod
    def start(cls, longest: int, samples: int = 0, pause: float = math.inf) -> "Meter":
        totals, depths = np.zeros(7), max(longest, 1)
        totals[PAUSE], totals[REPORT] = pause, STEPS_OF_AN_ENTRY * limits().pairs_between_reports
        return cls(totals, np.ones(depths), np.zeros(depths), samples)


@subroutine
def is_drawn(meter: Meter, depth: int) -> bool:
    """Russian roulette. The more branches a depth has had, the fewer are followed, each standing for those left out.

    So the totals are unbiased, and their cost grows only with the logarithm of the search's size.
    """
    if not meter.samples:
        return True
    inherited = meter.weight[depth - 1]
    meter.branches[depth] += inherited
    meter.weight[depth] = max(inherited, meter.branches[depth] / meter.samples)
    meter.totals[DRAWS] += 1
    return mix(np.uint64(meter.totals[DRAWS])) / 2.0**64 * meter.weight[depth] <= inherited


@subroutine
def count_work(meter: Meter, depth: int, comparisons: int, words: int) -> None:
    meter.totals[COMPARISONS] += meter.weight[depth] * (COST_OF_A_BRANCH + comparisons)
    meter.totals[STEPS] += (COST_OF_A_BRANCH + comparisons) * (STEPS_OF_A_COMPARISON + words)


@subroutine
def is_report_due(meter: Meter) -> bool:
    return meter.totals[STEPS] >= meter.totals[REPORT]


@subroutine
def count_rule(meter: Meter, depth: int) -> None:
    meter.totals[RULES] += meter.weight[depth]
    meter.totals[DEEPEST] = max(meter.totals[DEEPEST], depth)
