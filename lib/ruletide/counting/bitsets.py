"""Sets of one item's records as bits, so that intersecting them is a few machine instructions."""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from ruletide.jit import kernel
from ruletide.records.lists import Lists


@intrinsic
def _ones(_typing: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@kernel
def bits_within(records: Lists, holders: Lists, root: int, items: np.ndarray, row_of: np.ndarray) -> np.ndarray:
    """A row per item, with a bit for each record of `root` that holds it. `row_of` is scratch space, all zeros."""
    first, size = holders.starts[root], np.int64(holders.starts[root + 1]) - np.int64(holders.starts[root])
    # Row 0 takes the bits of all other items, which is quicker than telling them apart.
    bits = np.zeros((len(items) + 1, (size + 63) // 64), np.int64)
    for row, item in enumerate(items):
        row_of[item] = row + 1
    for bit in range(size):
        record, word, mask = holders.values[first + bit], np.uint64(bit >> 6), 1 << (bit & 63)
        for position in range(records.starts[record], records.starts[record + 1]):
            bits[row_of[records.values[position]], word] |= mask
    for item in items:
        row_of[item] = 0
    return bits[1:]


@kernel
def count_common(left: np.ndarray, left_row: int, right: np.ndarray, right_row: int) -> int:
    total = 0
    for word in range(left.shape[1]):
        total += _ones(left[left_row, word] & right[right_row, word])  # type: ignore[call-arg]
    return total
