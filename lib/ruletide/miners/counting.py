"""Counting given sets of items: the rules of another period, or the parts of a longer rule."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ruletide.jit import kernel
from ruletide.limits import limits
from ruletide.miners.bitsets import NO_CLASSES, bits_within, classes_of_bits, count_classes, count_common
from ruletide.progress import reached
from ruletide.records.lengths import length_classes
from ruletide.records.lists import Lists
from ruletide.scores.rules import PADDING, refuse_too_many, stack, tidy

# For each record of a root, in pairs counted: reading it, and testing it against one itemset.
COST_OF_READING = 15
COST_OF_A_TEST = 0.005

# Takes sides of rules, and counts the records that hold all the items of each row.
Count = Callable[..., np.ndarray]
# The same, with a column for each class of lengths, or just one for all.
Profile = Callable[..., np.ndarray]


@dataclass(frozen=True)
class ItemsetCounts:
    """The counts of some itemsets, which are as `distinct_itemsets` gives them."""

    itemsets: np.ndarray
    profiles: np.ndarray

    def count(self, *sides: np.ndarray) -> np.ndarray:
        return self.profile(*sides).sum(axis=1, dtype=np.int32)

    def profile(self, *sides: np.ndarray) -> np.ndarray:
        """As `Shard.profile`, for rows that are among the itemsets."""
        rows = stack([self.itemsets[:0], tidy(np.hstack(sides))])
        return self.profiles[np.searchsorted(_as_keys(self.itemsets), _as_keys(rows))]


def distinct_itemsets(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """Each set of items that is a row of a block, once."""

    def distinct(rows: np.ndarray) -> np.ndarray:
        refuse_too_many(len(rows) / 2, rows.shape[1])
        return np.unique(_as_keys(rows)).view(np.int32).reshape(-1, rows.shape[1])

    held = [np.empty((0, 1), np.int32)]
    for block in blocks:
        reached()
        held.append(tidy(block))
        if sum(map(len, held)) > 2 * len(held[0]):
            held = [distinct(stack(held))]
    return distinct(stack(held))


def _as_keys(rows: np.ndarray) -> np.ndarray:
    return rows.view(f"S{rows.itemsize * rows.shape[1]}").ravel()


def count_itemsets(records: Lists, holders: Lists, itemsets: np.ndarray, roots: np.ndarray, classes: int) -> np.ndarray:
    """The `Profile` of each padded row of `itemsets`. Its root is one of its items that `holders` indexes."""
    class_of = length_classes(records.lengths) if classes > 1 else NO_CLASSES
    by_root = Lists.grouped(roots, np.arange(len(itemsets)), holders.size)
    itemsets, counts = np.ascontiguousarray(itemsets, np.int32), np.zeros((len(itemsets), classes), np.int32)
    used = np.flatnonzero(by_root.lengths)
    work = np.cumsum(holders.lengths[used] * (COST_OF_READING + COST_OF_A_TEST * by_root.lengths[used]))
    scratch = np.empty(holders.size, np.int64), np.empty(holders.size, np.uint32), np.full(holders.size, -1)
    for some in np.split(used, 1 + np.flatnonzero(np.diff(work // limits().pairs_between_reports))):
        _count_within_roots(records, holders, class_of, itemsets, by_root, some, scratch, counts)
        reached()
    return counts


@kernel
def _count_within_roots(
    records: Lists,
    holders: Lists,
    class_of: np.ndarray,
    itemsets: np.ndarray,
    by_root: Lists,
    roots: np.ndarray,
    scratch: tuple[np.ndarray, ...],
    counts: np.ndarray,
) -> None:
    masks, needed, row_of = scratch
    for root in roots:
        members = by_root.values[by_root.starts[root] : by_root.starts[root + 1]]
        visits = holders.values[holders.starts[root] : holders.starts[root + 1]]
        distinct = 0
        for member in members:
            counts[member, 0] = len(visits)
            for item in itemsets[member]:
                if item != PADDING and item != root and row_of[item] < 0:
                    row_of[item], needed[distinct] = distinct, item
                    distinct += 1
        if distinct == 0 and not len(class_of):
            continue
        bits = bits_within(records, visits, needed[:distinct], masks)
        common, classes = np.empty((1, bits.shape[1]), np.int64), classes_of_bits(class_of, visits)
        for member in members:
            for word in range(bits.shape[1]):
                common[0, word] = -1 if 64 * word + 64 <= len(visits) else (1 << (len(visits) & 63)) - 1
            for item in itemsets[member]:
                if item != PADDING and item != root:
                    for word in range(bits.shape[1]):
                        common[0, word] &= bits[row_of[item], word]
            if len(class_of):
                count_classes(common[0], common[0], classes, counts[member])
            else:
                counts[member, 0] = count_common(common, 0, common, 0)
        for item in needed[:distinct]:
            row_of[item] = -1
