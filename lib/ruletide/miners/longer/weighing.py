"""Bounds for a search in which a rule must stand out from chance: by its score, or to be significant.

Each record of a rule adds one to its count, and at least a known share to what is expected. Long records add the most.
So the best that a longer rule can do is to keep only the shortest few of the records that hold its consequent.
"""

from typing import NamedTuple

import numpy as np

from ruletide.jit import subroutine
from ruletide.scores.chance import Chance


class ChanceBar(NamedTuple):
    """With no `expected_at`, chance plays no part."""

    expected_at: np.ndarray  # for each count, the most that a rule may expect and still be listed
    longest: int  # of antecedents, in this stride or a later one
    # As in `Chance`, but lowered where that makes them rise by class.
    level_of: np.ndarray
    holds: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, chance: Chance, expected_at: np.ndarray, longest: int) -> "ChanceBar":
        is_used = chance.holds.any(axis=0)
        lowered = (np.where(is_used, each, np.inf)[..., ::-1] for each in (chance.holds, np.maximum(chance.places, 1)))
        holds, places = (np.minimum.accumulate(each, axis=-1)[..., ::-1].copy() for each in lowered)
        return cls(expected_at, longest, chance.level_of, holds, places)

    @classmethod
    def none(cls) -> "ChanceBar":
        return cls(np.empty(0), 0, np.empty(0, np.int64), np.empty((0, 0)), np.empty(0))


@subroutine
def _least_share(bar: ChanceBar, consequent: int, kind: int, longest: int) -> float:
    """What a record of this class adds at least, if the antecedent has up to `longest` items."""
    return bar.holds[bar.level_of[consequent], kind] * max(1 - longest / bar.places[kind], 0.0)


@subroutine
def may_lead_to_a_rule(bar: ChanceBar, consequent: int, longest: int, profile: np.ndarray) -> bool:
    """Whether some of these records, which all hold the consequent, could be enough."""
    count, expected = 0, 0.0
    for kind in range(len(profile)):
        for _ in range(profile[kind]):
            count, expected = count + 1, expected + _least_share(bar, consequent, kind, longest)
            if expected <= bar.expected_at[count]:
                return True
    return False


@subroutine
def may_be_listed(bar: ChanceBar, consequent: int, length: int, count: int, profile: np.ndarray) -> bool:
    """`length` and `profile` are the antecedent's."""
    expected = 0.0
    for kind in range(len(profile)):
        if profile[kind]:
            expected += profile[kind] * _least_share(bar, consequent, kind, length)
    return expected <= bar.expected_at[count]
