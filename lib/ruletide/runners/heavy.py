"""The pairs of heavy items, counted where their records lie and summed by their owners."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ruletide.limits import limits
from ruletide.miners.pairs.counting import count_together
from ruletide.miners.profiles import item_profiles
from ruletide.records.lengths import MOST_CLASSES, length_classes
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
    """A batch's counts are nearly as large as all the batches' sum, so as many sums as fit wait for the end.

    The classes of lengths are counted as if they were further items.
    """

    def __init__(self, is_heavy: np.ndarray) -> None:
        self._is_heavy, items = is_heavy, len(is_heavy)
        waiting = np.flatnonzero(is_heavy)[: limits().entries_in_a_task // max(items, 1)]
        self._sums = {item: np.zeros(items + MOST_CLASSES, np.int32) for item in waiting.tolist()}

    def count(self, records: Lists) -> Iterator[PartialCounts]:
        """The counts that cannot wait."""
        holders, items = records.inverted(self._is_heavy), len(self._is_heavy)
        heavy = np.flatnonzero(holders.lengths)
        profiles = item_profiles(holders, length_classes(records.lengths), heavy, MOST_CLASSES)
        counts, met = np.zeros(items + MOST_CLASSES, np.int32), np.empty(items + 1, np.uint32)
        for item, profile in zip(heavy.tolist(), profiles, strict=True):
            sums = self._sums.get(item, counts)
            distinct = count_together(records, holders, item, sums[:items], met)
            sums[items:] += profile
            if item not in self._sums:
                others = np.append(met[:distinct], (items + np.flatnonzero(profile)).astype(np.uint32))
                yield PartialCounts(item, others, counts[others])
                counts[others] = 0

    def rest(self) -> Iterator[PartialCounts]:
        for item, sums in self._sums.items():
            if len(others := np.flatnonzero(sums).astype(np.uint32)):
                yield PartialCounts(item, others, sums[others])
