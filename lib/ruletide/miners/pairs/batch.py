"""What passes between the steps of a sweep."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ruletide.scores.rules import Rules


class Pairs(NamedTuple):
    """A unit's antecedents come by rising count, and then by name. The pairs of one lie together, in any order."""

    antecedent: np.ndarray
    consequent: np.ndarray
    together: np.ndarray  # how many records hold both
    evidence: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Pairs"]) -> "Pairs":
        nothing = cls(*np.empty((4, 0), np.int32))
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))

    @property
    def size(self) -> int:
        return len(self.antecedent)

    def where(self, chosen: np.ndarray) -> "Pairs":
        places = np.flatnonzero(chosen)
        return Pairs(*(column.take(places) for column in self))

    def as_rules(self, item_counts: np.ndarray, records: int) -> Rules:
        counts = self.together, item_counts[self.antecedent], item_counts[self.consequent]
        return Rules(self.antecedent[:, None], self.consequent[:, None], *counts, self.evidence, records)


def run_starts(values: np.ndarray) -> np.ndarray:
    """Where each run of equal values starts, and then where the last one ends."""
    is_start = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=is_start[1:-1])
    return np.flatnonzero(is_start)
