"""The pairs of heavy items, counted where their records lie and summed by their owners."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ruletide.limits import limits
from ruletide.miners.pairs.counting import count_together
from ruletide.records.lists import Lists


class PartialCounts(NamedTuple):
    antecedent: int
    others: np.ndarray
    counts: np.ndarray

    def added_to(self, sums: np.ndarray) -> np.ndarray:
        if (missing := int(self.others.max()) + 1 - len(sums)) > 0:
            sums = np.pad(sums, (0, missing))
        sums[self.others] += self.counts
        return sums


class HeavyCounter:
    """A batch's counts are nearly as large as all the batches' sum, so as many sums as fit wait for the end."""

    def __init__(self, is_heavy: np.ndarray) -> None:
        self._is_heavy, items = is_heavy, len(is_heavy)
        waiting = np.flatnonzero(is_heavy)[: limits().entries_in_a_task // max(items, 1)]
        self._sums = {item: np.zeros(items, np.int32) for item in waiting.tolist()}

    def count(self, records: Lists) -> Iterator[PartialCounts]:
        """The counts that cannot wait."""
        holders = records.inverted(self._is_heavy)
        counts, met = np.zeros(holders.size, np.int32), np.empty(holders.size + 1, np.uint32)
        for item in np.flatnonzero(holders.lengths).tolist():
            distinct = count_together(records, holders, item, self._sums.get(item, counts), met)
            if item not in self._sums:
                others = met[:distinct].copy()
                yield PartialCounts(item, others, counts[others])
                counts[others] = 0

    def rest(self) -> Iterator[PartialCounts]:
        for item, sums in self._sums.items():
            if len(others := np.flatnonzero(sums).astype(np.uint32)):
                yield PartialCounts(item, others, sums[others])
