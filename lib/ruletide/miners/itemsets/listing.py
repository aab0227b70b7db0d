"""Itemsets as columns of numbers, and their order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ruletide.jit import inner_kernel, subroutine
from ruletide.records.lists import Lists

DIGITS = 256
# Fewer rows than this are sorted sooner by insertion than digit by digit.
SHORT_RUN = 24


class ItemsetList(NamedTuple):
    counts: np.ndarray
    items: Lists  # each in rising order

    @classmethod
    def joined(cls, parts: Sequence["ItemsetList"]) -> "ItemsetList":
        if len(parts) == 1:
            return parts[0]
        counts = np.concatenate([np.empty(0, np.int32), *(part.counts for part in parts)])
        return cls(counts, Lists.joined((part.items for part in parts), sum(len(part.items.values) for part in parts)))

    @property
    def size(self) -> int:
        return len(self.counts)

    @property
    def bytes(self) -> int:
        return bytes_of(self.size, len(self.items.values))

    def take(self, chosen: np.ndarray) -> "ItemsetList":
        return ItemsetList(self.counts[chosen], self.items.take(chosen))

    def order(self, top: int | None = None) -> np.ndarray:
        """The rows of the top: by falling count, then by size, then by names."""
        rows = np.arange(self.size)
        if top and top < self.size:
            rows = np.flatnonzero(self.counts >= np.partition(self.counts, -top)[-top])
        counts, sizes = self.counts[rows], self.items.lengths[rows]
        # numpy sorts keys of 16 bits without comparing them, which is several times quicker.
        keys = [key.astype(np.uint16) for key in (sizes, ~counts, ~counts >> 16)]
        order = rows[np.lexsort(keys)]
        digits_in_an_item = (int(self.items.values.max(initial=0)).bit_length() + 7) // 8
        room = np.empty_like(order), np.empty(len(order), np.uint8), np.empty(DIGITS + 1, np.int64)
        _order_ties(self, order, digits_in_an_item, room)
        return order[:top]


def bytes_of(itemsets: int, items: int) -> int:
    return 8 * itemsets + 4 * items


@inner_kernel
def _order_ties(itemsets: ItemsetList, order: np.ndarray, digits_in_an_item: int, room: tuple) -> None:
    """Sort each run of rows that are equal in count and size by their items."""
    counts, starts = itemsets.counts, itemsets.items.starts
    first = 0
    while first < len(order):
        count, size, end = counts[order[first]], starts[order[first] + 1] - starts[order[first]], first + 1
        while end < len(order) and counts[order[end]] == count and starts[order[end] + 1] - starts[order[end]] == size:
            end += 1
        if end - first < SHORT_RUN:
            _sort_by_insertion(itemsets.items, order[first:end])
        else:
            for column in range(size - 1, -1, -1):
                for digit in range(digits_in_an_item):
                    _sort_by_digit(itemsets.items, order[first:end], column, 8 * digit, room)
        first = end


@subroutine
def _sort_by_insertion(items: Lists, rows: np.ndarray) -> None:
    for end in range(1, len(rows)):
        row, place = rows[end], end
        while place and _is_before(items, row, rows[place - 1]):
            rows[place] = rows[place - 1]
            place -= 1
        rows[place] = row


@subroutine
def _is_before(items: Lists, row: int, other: int) -> bool:
    offset = np.int64(items.starts[other]) - np.int64(items.starts[row])
    for position in range(items.starts[row], items.starts[row + 1]):
        if items.values[position] != items.values[position + offset]:
            return items.values[position] < items.values[position + offset]
    return False


@subroutine
def _sort_by_digit(items: Lists, rows: np.ndarray, column: int, shift: int, room: tuple) -> None:
    copies, digits, next_free = room
    for digit in range(DIGITS + 1):
        next_free[digit] = 0
    for place in range(len(rows)):
        digit = (items.values[items.starts[rows[place]] + column] >> shift) % DIGITS
        copies[place], digits[place] = rows[place], digit
        next_free[digit + 1] += 1
    for digit in range(DIGITS):
        next_free[digit + 1] += next_free[digit]
    for place in range(len(rows)):
        rows[next_free[digits[place]]] = copies[place]
        next_free[digits[place]] += 1
