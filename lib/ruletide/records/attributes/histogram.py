"""How a column's numbers are spread, in bounded memory. Sums do not depend on how the rows were cut up or ordered."""

from typing import NamedTuple

import numpy as np

MOST_BUCKETS = 4096


class Histogram(NamedTuple):
    """A bucket has the numbers that agree in all but their last `shift` bits. That is as few as leave room for all."""

    lows: np.ndarray
    highs: np.ndarray
    counts: np.ndarray
    shift: int = 0
    is_whole: bool = True

    @classmethod
    def of(cls, numbers: np.ndarray, counts: np.ndarray | None = None) -> "Histogram":
        """`numbers` has no NaN. Without `counts`, each occurs once."""
        numbers, is_whole = numbers + 0.0, bool((numbers == np.floor(numbers)).all())  # -0.0 has other bits than 0.0
        if counts is not None:
            return cls(numbers, numbers, counts, 0, is_whole)._sorted()._coarsened()
        numbers.sort()
        return cls(numbers, numbers, np.ones(len(numbers), np.int64), 0, is_whole)._coarsened()

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    def plus(self, other: "Histogram") -> "Histogram":
        lows, highs, counts = map(np.concatenate, zip(self[:3], other[:3], strict=True))
        both = Histogram(lows, highs, counts, max(self.shift, other.shift), self.is_whole and other.is_whole)
        return both._sorted()._coarsened()

    def _sorted(self) -> "Histogram":
        order = self.lows.argsort()
        return self._replace(lows=self.lows[order], highs=self.highs[order], counts=self.counts[order])

    def _coarsened(self) -> "Histogram":
        if not len(self.lows):
            return self
        bits, shift = self.lows.view(np.uint64), self.shift
        gaps = bits[1:] ^ bits[:-1]
        if np.count_nonzero(gaps) >= MOST_BUCKETS:
            shift = max(shift, int(np.partition(gaps, -MOST_BUCKETS)[-MOST_BUCKETS]).bit_length())
        starts = np.append(0, 1 + np.flatnonzero(gaps >> np.uint64(shift)))
        highs, counts = np.maximum.reduceat(self.highs, starts), np.add.reduceat(self.counts, starts)
        return Histogram(self.lows[starts], highs, counts, shift, self.is_whole)


EMPTY = Histogram.of(np.empty(0))
