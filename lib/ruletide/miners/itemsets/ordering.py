"""Sorting millions of itemsets. Most are tied with many others in count and size, so their items decide.

Each run of tied rows is copied into columns, which stay in the processor's cache while it is sorted by them.
"""

from typing import NamedTuple

import numpy as np

from ruletide.jit import inner_kernel, subroutine
from ruletide.records.lists import Lists, fetch_ahead

# Fewer rows than this are sorted sooner by insertion than digit by digit.
SHORT_RUN = 16
MOST_BITS_IN_A_DIGIT = 16


class _Sorting(NamedTuple):
    """Room for the largest run."""

    columns: np.ndarray
    places: np.ndarray  # two rows, from one of which each pass moves the run's places to the other
    next_free: np.ndarray  # for each digit


def in_order(counts: np.ndarray, items: Lists) -> np.ndarray:
    """The rows by falling count, then by size, then by their items."""
    order, runs = _by_count_and_size(counts, items.lengths)
    rows = np.diff(runs)
    cells = rows * items.lengths[order[runs[:-1]]]
    columns, places = np.empty(cells.max(initial=0), np.uint32), np.empty((2, rows.max(initial=0)), np.uint32)
    room = _Sorting(columns, places, np.empty(1 << MOST_BITS_IN_A_DIGIT, np.uint32))
    _sort_runs(items, order, runs, int(items.values.max(initial=0)).bit_length(), room)
    return order


def _by_count_and_size(counts: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order, and the bounds of its runs."""
    heads = (counts.max(initial=0) - counts).astype(np.int64)
    heads <<= int(sizes.max(initial=0)).bit_length()
    heads |= sizes
    if heads.max(initial=0) < 1 << 32:
        # numpy sorts numbers several times quicker than it finds their order, so each carries its row.
        keys = heads.view(np.uint64)
        keys <<= 32
        keys |= np.arange(len(keys), dtype=np.uint32)
        keys.sort()
        order = keys.astype(np.uint32)
        keys >>= 32
    else:
        order = heads.argsort().astype(np.uint32)
        heads = heads[order]
    return order, np.flatnonzero(np.r_[True, heads[1:] != heads[:-1], True][: len(heads) + 1])


@inner_kernel
def _sort_runs(items: Lists, order: np.ndarray, runs: np.ndarray, item_bits: int, room: _Sorting) -> None:
    for run in range(len(runs) - 1):
        first, rows = runs[run], order[runs[run] : runs[run + 1]]
        size = np.int64(items.starts[rows[0] + 1] - items.starts[rows[0]])
        places, spare = room.places[0, : len(rows)], room.places[1, : len(rows)]
        for place in range(len(rows)):
            fetch_ahead(items, order, first + place)
            places[place], own = place, items.values[items.starts[rows[place]] :]
            for column in range(size):
                room.columns[np.uint64(column * len(rows) + place)] = own[column]

        if len(rows) < SHORT_RUN:
            _sort_by_insertion(room.columns, size, places)
        else:
            digit_bits = _bits_in_a_digit(len(rows), item_bits)
            for column in range(size - 1, -1, -1):
                for shift in range(0, item_bits, digit_bits):
                    values = room.columns[column * len(rows) : (column + 1) * len(rows)]
                    if _move_by_digit(values, shift, places, spare, room.next_free[: 1 << digit_bits]):
                        places, spare = spare, places
        for place in range(len(rows)):
            spare[place] = rows[places[place]]
        for place in range(len(rows)):
            rows[place] = spare[place]


@subroutine
def _sort_by_insertion(columns: np.ndarray, size: int, places: np.ndarray) -> None:
    rows = len(places)
    for row in range(1, rows):
        place = row
        while place:
            other, cell = places[place - 1], 0
            while cell < (size - 1) * rows and columns[cell + row] == columns[cell + other]:
                cell += rows
            if columns[cell + row] > columns[cell + other]:
                break
            places[place] = other
            place -= 1
        places[place] = row


@subroutine
def _bits_in_a_digit(rows: int, item_bits: int) -> int:
    """An item is cut into as few digits as leave about as many rows as a digit has values."""
    digits, bits = 1, item_bits
    while bits > MOST_BITS_IN_A_DIGIT or 1 << bits > 4 * rows:
        digits += 1
        bits = (item_bits + digits - 1) // digits
    return bits


@subroutine
def _move_by_digit(
    values: np.ndarray, shift: int, places: np.ndarray, moved: np.ndarray, next_free: np.ndarray
) -> bool:
    """One pass of a radix sort. Nothing is moved if all the values have the same digit."""
    mask = len(next_free) - 1
    for digit in range(len(next_free)):
        next_free[digit] = 0
    for place in range(len(values)):
        next_free[np.uint64(values[place] >> shift & mask)] += 1
    if next_free[values[0] >> shift & mask] == len(values):
        return False
    before = 0
    for digit in range(len(next_free)):
        next_free[digit], before = before, before + next_free[digit]
    for place in range(len(places)):
        own = np.uint64(values[places[place]] >> shift & mask)
        moved[next_free[own]] = places[place]
        next_free[own] += 1
    return True
