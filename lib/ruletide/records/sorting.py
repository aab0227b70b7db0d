"""Sorting and numbering rows of whole numbers."""

from collections.abc import Iterable

import numpy as np


def sort_order(*columns: np.ndarray) -> np.ndarray:
    """The stable order of rows by columns of 32-bit numbers, the first column first."""
    return _order_by(_packed(columns))


def row_numbers(rows: np.ndarray) -> np.ndarray:
    """The same number for equal rows, rising in the rows' order from 0."""
    keys = _packed(rows.T)
    order = _order_by(keys)
    differs = np.zeros(len(rows), bool)
    for key in keys:
        differs[1:] |= np.diff(key.take(order)) != 0
    numbers = np.empty(len(rows), np.int64)
    numbers[order] = differs.cumsum()
    return numbers


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row once, and the place of every row among those."""
    numbers = row_numbers(rows)
    return rows.take(one_of_each(numbers), axis=0), numbers


def distinct_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `distinct_rows`, for single numbers from 0 up. Where they lie close, marking them is quicker than sorting."""
    if (size := int(keys.max(initial=0)) + 1) > 16 * len(keys):
        rows, numbers = distinct_rows(keys[:, None])
        return rows[:, 0], numbers
    is_used = np.zeros(size, bool)
    is_used[keys] = True
    distinct, number_of = np.flatnonzero(is_used), np.empty(size, np.int32)
    number_of[distinct] = np.arange(len(distinct))
    return distinct.astype(keys.dtype, copy=False), number_of.take(keys).astype(np.int64)


def one_of_each(numbers: np.ndarray) -> np.ndarray:
    """A place where each of the numbers from 0 up stands."""
    places = np.empty(numbers.max(initial=-1) + 1, np.int64)
    places[numbers] = np.arange(len(numbers))
    return places


def _packed(columns: Iterable[np.ndarray]) -> list[np.ndarray]:
    """Fewer columns that sort alike. Each leaves room in its 63 bits for the number of a row."""
    keys: list[np.ndarray] = []
    room = 0
    for column in columns:
        key = column.astype(np.int64)
        key -= key.min(initial=0)
        bits = int(key.max(initial=0)).bit_length()
        if keys and bits <= room:
            keys[-1] <<= bits
            keys[-1] |= key
        else:
            keys.append(key)
            room = 63 - len(key).bit_length()
        room -= bits
    return keys


def _order_by(keys: list[np.ndarray]) -> np.ndarray:
    """numpy sorts values several times quicker than it finds their order, so each value carries its place."""
    if len(keys) == 1 and keys[0].max(initial=0) < 1 << 16:  # which numpy sorts by radix
        return np.argsort(keys[0].astype(np.uint16), kind="stable")
    order = places = np.arange(len(keys[0]))
    bits = len(places).bit_length()
    for key in reversed(keys):
        carrying = key.take(order) << bits
        carrying |= places
        carrying.sort()
        carrying &= (1 << bits) - 1
        order = order.take(carrying)
    return order


def earlier_equals(numbers: np.ndarray) -> np.ndarray:
    """How many times each number has come before."""
    sizes = np.bincount(numbers)
    earlier = np.empty(len(numbers), np.int64)
    earlier[sort_order(numbers)] = np.arange(len(numbers)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return earlier
