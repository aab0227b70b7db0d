"""Many lists of small integers in two flat arrays: records of items, or each item's records."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ruletide.jit import kernel, prefetch, subroutine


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
        return np.diff(self.starts)

    def take(self, chosen: np.ndarray) -> "Lists":
        taken = Lists.of(self.starts[1:][chosen] - self.starts[chosen], np.empty(0))
        return Lists(taken.starts, _copy_lists(self, chosen.astype(np.int64), int(taken.starts[-1])))

    def holding(self, wanted: np.ndarray) -> "Lists":
        """The lists that hold a wanted value."""
        return self.take(np.flatnonzero(_holds_any(self, wanted)))

    def inverted(self, wanted: np.ndarray) -> "Lists":
        """For each wanted value, the lists that hold it."""
        return Lists(*_invert(self, wanted))


@subroutine
def fetch_ahead(lists: Lists, visits: np.ndarray, place: int) -> None:
    """Lists are visited in an order that the processor cannot foresee, so it is told of the next few."""
    if place + 16 < len(visits):
        prefetch(lists.starts, visits[place + 16])  # type: ignore[call-arg]
        start = lists.starts[visits[place + 8]]
        prefetch(lists.values, start)
        prefetch(lists.values, start + 15)


@kernel
def _copy_lists(lists: Lists, chosen: np.ndarray, total: int) -> np.ndarray:
    values = np.empty(total, np.uint32)
    filled = np.uint64(0)
    for place, index in enumerate(chosen):
        fetch_ahead(lists, chosen, place)
        for position in range(lists.starts[index], lists.starts[index + 1]):
            values[filled] = lists.values[position]
            filled += np.uint64(1)
    return values


@kernel
def _holds_any(lists: Lists, wanted: np.ndarray) -> np.ndarray:
    # A running count, as a loop over each short list would be mispredicted at every end.
    before = np.zeros(len(lists.values) + 1, np.uint32)
    total = np.uint32(0)
    for position, value in enumerate(lists.values):
        total += wanted[value]
        before[position + 1] = total
    return before[lists.starts[1:]] != before[lists.starts[:-1]]


@kernel
def _invert(lists: Lists, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Shifted by one while filling, so that each start doubles as the next free place of the value before it.
    starts = np.zeros(len(wanted) + 2, np.uint32)
    for value in lists.values:
        starts[value + 2] += wanted[value]
    for value in range(len(wanted)):
        starts[value + 2] += starts[value + 1]
    holders = np.empty(starts[-1], np.uint32)
    for index in range(len(lists.starts) - 1):
        for position in range(lists.starts[index], lists.starts[index + 1]):
            value = lists.values[position]
            if wanted[value]:
                holders[starts[value + 1]] = index
                starts[value + 1] += 1
    return starts[:-1], holders
