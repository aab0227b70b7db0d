"""The records of one itemset, without the items that are rare in them. The first layer is that of no items."""

from typing import NamedTuple

import numpy as np

from ruletide.jit import inner_kernel
from ruletide.miners.shard import Shard
from ruletide.records.lists import Lists, fetch_ahead

BATCHES = 100
LEAST_REACH_OF_A_BATCH = 50_000


class Base(NamedTuple):
    """An itemset, and its options in the numbers of its layer: the candidates by falling count, then the rivals."""

    members: np.ndarray
    fixed: int
    names: np.ndarray  # each option's number in the dictionary
    counts: np.ndarray


class Layer(NamedTuple):
    base: Base
    records: Lists
    holders: Lists  # of the candidates that are searched here


def first_layer(shard: Shard, floor: int, most_items: int | None = None) -> tuple[Base, Lists]:
    """With the items that reach the floor, or the commonest of them."""
    counts = shard.dictionary.counts
    names = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= floor)][:most_items]
    return Base(np.empty(0, np.int64), 0, names, counts[names]), reduced(shard.records, names, len(counts))


def in_batches(roots: np.ndarray, reach: np.ndarray) -> list[np.ndarray]:
    """Runs of roots with about equal reach."""
    before = np.cumsum(reach[roots])
    step = max(LEAST_REACH_OF_A_BATCH, before.max(initial=0) // BATCHES)
    return np.split(roots, 1 + np.flatnonzero(np.diff(before // step))) if len(roots) else []


def reduced(records: Lists, kept: np.ndarray, items: int, visits: np.ndarray | None = None) -> Lists:
    """The records, or the visited ones, with only the `kept` ones of all the items, numbered by their places there."""
    visits = np.arange(records.size, dtype=np.uint32) if visits is None else visits
    numbers = np.full(items, len(kept), np.uint32)
    numbers[kept] = np.arange(len(kept))
    # Room that is not filled takes no memory.
    starts, values = np.zeros(len(visits) + 1, np.uint32), np.empty(len(records.values) + 1, np.uint32)
    _copy_kept(records, visits, numbers, len(kept), Lists(starts, values))
    return Lists(starts, values[: starts[-1]])


@inner_kernel
def _copy_kept(records: Lists, visits: np.ndarray, numbers: np.ndarray, dropped: int, room: Lists) -> None:
    filled = np.uint64(0)
    for place in range(len(visits)):
        fetch_ahead(records, visits, place)
        for position in range(records.starts[visits[place]], records.starts[visits[place] + 1]):
            number = numbers[records.values[position]]
            room.values[filled] = number
            filled += np.uint64(number != dropped)
        room.starts[place + 1] = filled
