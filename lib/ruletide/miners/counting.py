"""Counting given sets of items: the rules of another period, or the parts of a longer rule."""

import numpy as np

from ruletide.jit import kernel
from ruletide.miners.bitsets import bits_within, count_common, scratch_rows
from ruletide.records.lists import Lists
from ruletide.scores.rules import PADDING


def count_itemsets(records: Lists, holders: Lists, itemsets: np.ndarray) -> np.ndarray:
    """How many records hold each row of `itemsets`, which may be padded. `holders` must index all their items."""
    itemsets = np.ascontiguousarray(itemsets, np.int32)
    frequency = np.append(holders.lengths, np.uint32(2**32 - 1))  # PADDING reads the last value
    rarest = np.take_along_axis(itemsets, frequency[itemsets].argmin(axis=1)[:, None], axis=1)[:, 0]
    by_rarest = Lists.grouped(rarest, np.arange(len(itemsets)), holders.size)
    return _count_within_rarest(records, holders, itemsets, by_rarest)


@kernel
def _count_within_rarest(records: Lists, holders: Lists, itemsets: np.ndarray, by_rarest: Lists) -> np.ndarray:
    items = len(holders.starts) - 1
    counts = np.zeros(len(itemsets), np.int32)
    scratch, needed, row_of = scratch_rows(items), np.empty(items, np.uint32), np.full(items, -1)
    for root in range(items):
        members = by_rarest.values[by_rarest.starts[root] : by_rarest.starts[root + 1]]
        distinct = 0
        for member in members:
            counts[member] = holders.starts[root + 1] - holders.starts[root]
            for item in itemsets[member]:
                if item != PADDING and item != root and row_of[item] < 0:
                    row_of[item], needed[distinct] = distinct, item
                    distinct += 1
        if distinct == 0:
            continue
        bits = bits_within(records, holders, root, needed[:distinct], scratch)
        common = np.empty((1, bits.shape[1]), np.int64)
        for member in members:
            narrowed = False
            for item in itemsets[member]:
                if item != PADDING and item != root:
                    for word in range(bits.shape[1]):
                        common[0, word] = bits[row_of[item], word] & (common[0, word] if narrowed else -1)
                    narrowed = True
            if narrowed:
                counts[member] = count_common(common, 0, common, 0)
        for item in needed[:distinct]:
            row_of[item] = -1
    return counts
