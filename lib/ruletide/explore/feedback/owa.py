"""Ordered weighted averages, kept up to date one rating at a time."""

import numpy as np

# A value that is computed again to be removed may differ in its last bits.
ROUNDING = 1e-6


def owa_weights(count: int, breadth: float) -> np.ndarray:
    """w_j = (j/m)^a − ((j − 1)/m)^a, for the largest value first. Breadth 0 gives the maximum and 1 the mean."""
    return np.diff((np.arange(1, count + 1) / max(count, 1)) ** breadth, prepend=0)


class RunningOwa:
    """For each listed rule, its non-negative matches with the rated rules, held in descending order.

    One more rating is then a single pass, where sorting anew would be too slow to feel instant.
    """

    def __init__(self, matches: np.ndarray) -> None:
        """`matches` has a row for each rated rule and a column for each listed one. It is sorted in place."""
        matches.sort(axis=0)
        self._width = matches.shape[1]
        self._levels = list(matches[::-1])

    def add(self, match: np.ndarray) -> None:
        for level in self._levels:
            smaller = np.minimum(level, match)
            np.maximum(level, match, out=level)
            match = smaller
        self._levels.append(match)

    def remove(self, match: np.ndarray) -> None:
        bound = match + ROUNDING
        for level, below in zip(self._levels, self._levels[1:], strict=False):
            # Values above the removed one stay; from there on, each moves up a level.
            np.maximum(level * (level > bound), below, out=level)
        self._levels.pop()

    def average(self, breadth: float) -> np.ndarray:
        total = np.zeros(self._width, np.float32)
        for weight, level in zip(owa_weights(len(self._levels), breadth).tolist(), self._levels, strict=True):
            total += weight * level
        return total
