"""Cutting numbers into ranges of about equal count, at round edges."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from ruletide.records.attributes.histogram import Histogram

# To be round, an edge may move past this share of a range's numbers.
LEEWAY = 0.08


class Ranges(NamedTuple):
    """A range starts at each edge. A point is a number so common that it is a range of its own."""

    edges: Sequence[float]
    points: Sequence[float] = ()
    is_whole: bool = False

    @classmethod
    def cut(cls, histogram: Histogram, bins: int) -> "Ranges":
        cuts = list(_cuts(histogram, bins))
        lows, highs, counts = histogram[:3]
        starts = [0, *lows.searchsorted(cuts).tolist(), len(lows)]
        alone = [at for at, end in pairwise(starts) if end == at + 1 and lows[at] == highs[at]]
        tied = {at for at in alone if counts[at] > max(1, histogram.total / bins / 2)}
        edges = [edge for edge, at in zip(cuts, starts[1:], strict=False) if not tied & {at - 1, at}]
        return cls(edges, [float(lows[at]) for at in sorted(tied)], histogram.is_whole)

    @property
    def starts(self) -> list[float]:
        """Of every range but the lowest."""
        return sorted({*self.edges, *self.points, *map(self._after, self.points)})

    def places(self, numbers: np.ndarray) -> np.ndarray:
        """Each number's range, and -1 for NaN."""
        places = -np.isnan(numbers).view(np.int8).astype(np.int16)
        for start in self.starts:  # For so few, this is quicker than a binary search.
            places += numbers >= start
        return places

    def names(self) -> list[str]:
        return [self._name(low, high) for low, high in pairwise([-math.inf, *self.starts, math.inf])]

    def _after(self, point: float) -> float:
        return point + 1 if self.is_whole else math.nextafter(point, math.inf)

    def _name(self, low: float, high: float) -> str:
        if low in self.points or (self.is_whole and high == low + 1):
            return numeral(low)
        if low == -math.inf:
            return f"under {numeral(high)}"
        if self.is_whole:
            return f"{numeral(low)} or more" if high == math.inf else f"{numeral(low)} to {numeral(high - 1)}"
        if (point := math.nextafter(low, -math.inf)) in self.points:
            return f"over {numeral(point)}" if high == math.inf else f">{numeral(point)} to <{numeral(high)}"
        return f"{numeral(low)} or more" if high == math.inf else f"{numeral(low)} to <{numeral(high)}"


def numeral(number: float) -> str:
    """The shortest spelling that tells it from every other."""
    return repr(float(number) + 0.0).removesuffix(".0")


def _cuts(histogram: Histogram, bins: int) -> Iterator[float]:
    """Each range takes a fair share of what is left, so that a tie makes no other range small or empty."""
    lows, below, start = histogram.lows, np.append(0, histogram.counts.cumsum()), 0
    for ranges_left in range(bins, 1, -1):
        if start + 1 >= len(lows):
            return
        share = (below[-1] - below[start]) / ranges_left
        misses = np.abs(below[start + 1 : -1] - below[start] - share)
        near = start + 1 + np.flatnonzero(misses <= max(LEEWAY * share, misses.min()))
        yield (edge := _roundest(lows[near[0] - 1], lows[near[-1]], lows[start + 1 + misses.argmin()]))
        start = int(lows.searchsorted(edge))


def _roundest(above: float, most: float, ideal: float) -> float:
    """The number in (above, most] with the fewest digits; a last digit of 5 counts half."""
    low, high, aim = (Decimal(repr(float(each))) for each in (above, most, ideal))
    highest = max(abs(low), abs(high)).adjusted() + 1
    steps = (Decimal(digit).scaleb(power) for power in count(highest, -1) for digit in (5, 1))
    step = next(step for step in steps if math.floor(high / step) > math.floor(low / step))
    return float(step * min(max(round(aim / step), math.floor(low / step) + 1), math.floor(high / step)))
