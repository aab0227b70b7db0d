"""Many lists of small integers in two flat arrays: records of items, or each item's records."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ruletide.jit import inner_kernel, prefetch, subroutine
from ruletide.limits import limits
from ruletide.progress import reached

FETCHED_AHEAD = 16


class Lists(NamedTuple):
    """List i is values[starts[i]:starts[i + 1]]. Both are unsigned, which spares kernels a test at every index."""

    starts: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, lengths: np.ndarray, values: np.ndarray) -> "Lists":
        starts = np.zeros(len(lengths) + 1, np.uint32)
        np.cumsum(lengths, out=starts[1:], dtype=np.uint32)
        # numba would compile every kernel again for read-only arrays.
        return cls(starts, np.require(values, np.uint32, ["C", "W"]))

    @classmethod
    def grouped(cls, keys: np.ndarray, values: np.ndarray, size: int) -> "Lists":
        """List k has the values whose key is k, in their order."""
        each_alone = cls(np.arange(len(keys) + 1, dtype=np.uint32), keys.astype(np.uint32))
        places = each_alone.inverted(np.ones(max(size, int(keys.max()) + 1 if len(keys) else 0), bool))
        return cls(places.starts, values.astype(np.uint32, copy=False)[places.values])

    @classmethod
    def grouped_with(
        cls, keys: np.ndarray, values: np.ndarray, size: int, beside: np.ndarray | None
    ) -> tuple["Lists", np.ndarray | None]:
        """As `grouped`, with what stands beside each value in the same order."""
        if beside is None:
            return cls.grouped(keys, values, size), None
        starts, order = cls.grouped(keys, np.arange(len(keys)), size)
        return cls(starts, values.astype(np.uint32, copy=False)[order]), beside[order]

    @classmethod
    def joined(cls, parts: Iterable["Lists"], most_values: int) -> "Lists":
        """The parts are taken one at a time, and room that is not filled takes no memory, so none is held twice."""
        values = np.empty(most_values, np.uint32)
        lengths, filled = [np.empty(0, np.uint32)], 0
        for part in parts:
            values[filled : filled + len(part.values)] = part.values
            lengths.append(part.lengths)
            filled += len(part.values)
        return cls.of(np.concatenate(lengths), values[:filled])

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> np.ndarray:
        return self.starts[1:] - self.starts[:-1]

    def between(self, first: int, end: int) -> "Lists":
        starts = self.starts[first : end + 1]
        return Lists(starts - starts[0], self.values[starts[0] : starts[-1]])

    def take(self, chosen: np.ndarray) -> "Lists":
        lengths = self.starts[1:][chosen] - self.starts[chosen]
        taken = Lists.of(lengths, np.empty(lengths.sum(), np.uint32))
        _copy_lists(self, chosen.astype(np.int64), taken.values)
        return taken

    def holding(self, wanted: np.ndarray) -> "Lists":
        """The lists that hold a wanted value."""
        # A running count, as a loop over each short list would be mispredicted at every end.
        wanted_before = np.empty(len(self.values) + 1, np.uint32)
        _count_running(self.values, wanted, wanted_before)
        at_starts = wanted_before.take(self.starts)
        return self.take(np.flatnonzero(at_starts[1:] != at_starts[:-1]))

    def inverted(self, wanted: np.ndarray) -> "Lists":
        """For each wanted value, the lists that hold it."""
        uses = np.zeros(len(wanted), np.uint32)
        _count_uses(self.values, uses)
        starts = Lists.of(uses * wanted, np.empty(0)).starts
        # Unwanted values all go to one spare place at the end, which is quicker than a test.
        holders, next_free = np.empty(starts[-1] + 1, np.uint32), np.where(wanted, starts[:-1], starts[-1])
        step = 1 + limits().pairs_between_reports * self.size // (1 + len(self.values))
        for first in range(0, self.size, step):
            _note_holders(self, first, min(first + step, self.size), wanted, next_free, holders)
            reached()
        return Lists(starts, holders[:-1])


@subroutine
def fetch_ahead(lists: Lists, visits: np.ndarray, place: int) -> None:
    """Lists are visited in an order that the processor cannot foresee, so it is told of the next few."""
    if place + 2 * FETCHED_AHEAD < len(visits):
        prefetch(lists.starts, visits[place + 2 * FETCHED_AHEAD])  # type: ignore[call-arg]
    if place + FETCHED_AHEAD < len(visits):
        fetch(lists, visits[place + FETCHED_AHEAD])


@subroutine
def fetch(lists: Lists, index: int) -> None:
    """Start loading a list: all of it, unless it is long enough for the processor to see the pattern."""
    first, end = lists.starts[index], lists.starts[index + 1]
    prefetch(lists.values, first)  # type: ignore[call-arg]
    prefetch(lists.values, (first + end) >> 1)
    prefetch(lists.values, end - 1)


@inner_kernel
def _copy_lists(lists: Lists, chosen: np.ndarray, values: np.ndarray) -> None:
    filled = np.uint64(0)
    for place in range(len(chosen)):
        fetch_ahead(lists, chosen, place)
        for position in range(lists.starts[chosen[place]], lists.starts[chosen[place] + 1]):
            values[filled] = lists.values[position]
            filled += np.uint64(1)


@inner_kernel
def _count_running(values: np.ndarray, wanted: np.ndarray, totals: np.ndarray) -> None:
    total = 0
    for position in range(len(values)):
        totals[position] = total
        total += wanted[values[position]]
    totals[len(values)] = total


@inner_kernel
def _count_uses(values: np.ndarray, uses: np.ndarray) -> None:
    for value in values:
        uses[value] += 1


@inner_kernel
def _note_holders(
    lists: Lists, first: int, end: int, wanted: np.ndarray, next_free: np.ndarray, holders: np.ndarray
) -> None:
    starts, values = lists
    for index in range(first, end):
        for position in range(starts[index], starts[index + 1]):
            if position + 24 < len(values):
                prefetch(holders, next_free[values[position + 24]])  # type: ignore[call-arg]
            value = values[position]
            holders[next_free[value]] = index
            next_free[value] += wanted[value]
