"""Bounds for a search in which a rule must stand out from chance: by its score, or to be significant.

Each record of a rule adds one to its count, and at least a known share to what is expected. Long records add the most.
So the best that a longer rule can do is to keep only the shortest few of the records that hold its consequent.
"""

from typing import NamedTuple

import numpy as np

from ruletide.jit import inner_kernel
from ruletide.miners.bitsets import count_classes


class ChanceBar(NamedTuple):
    """With no `expected_at`, chance plays no part."""

    expected_at: np.ndarray  # for each count, the most that a rule may expect and still be listed
    level_of: np.ndarray
    least_shares: np.ndarray  # as `Chance` gives them

    @classmethod
    def none(cls) -> "ChanceBar":
        return cls(np.empty(0), np.empty(0, np.int64), np.empty((0, 0)))


@inner_kernel
def may_lead_to_a_rule(
    bar: ChanceBar, consequent: int, bits: np.ndarray, its_bits: np.ndarray, class_of: np.ndarray, profile: np.ndarray
) -> bool:
    """Whether some of the records that are in both sets of bits could be enough. `profile` is scratch."""
    count_classes(bits, its_bits, class_of, profile)
    shares, count, expected = bar.least_shares[bar.level_of[consequent]], 0, 0.0
    for kind in range(len(profile)):
        for _ in range(profile[kind]):
            count, expected = count + 1, expected + shares[kind]
            if expected <= bar.expected_at[count]:
                return True
    return False


@inner_kernel
def may_be_listed(bar: ChanceBar, consequent: int, count: int, profile: np.ndarray) -> bool:
    """`profile` is the antecedent's."""
    shares, expected = bar.least_shares[bar.level_of[consequent]], 0.0
    for kind in range(len(profile)):
        expected += profile[kind] * shares[kind]
    return expected <= bar.expected_at[count]
