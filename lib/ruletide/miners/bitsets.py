"""Sets of one item's records as bits, so that intersecting them is a few machine instructions."""

import numpy as np

from ruletide.jit import count_ones, kernel, subroutine
from ruletide.records.lists import Lists, fetch_ahead

NO_CLASSES = np.empty(0, np.uint8)


@subroutine
def fill_bits(records: Lists, visits: np.ndarray, items: np.ndarray, masks: np.ndarray, bits: np.ndarray) -> None:
    """A row per item, with a bit for each visited record that holds it. `masks` is scratch: a word for every item.

    Those of unwanted items take bits too, which is quicker than a test.
    """
    for row in range(len(items)):
        masks[items[row]] = 0
    for bit in range(len(visits)):
        fetch_ahead(records, visits, bit)
        record, mask = visits[bit], 1 << (bit & 63)
        for position in range(records.starts[record], records.starts[record + 1]):
            masks[records.values[position]] |= mask
        if bit & 63 == 63 or bit + 1 == len(visits):
            for row in range(len(items)):
                bits[row, bit >> 6], masks[items[row]] = masks[items[row]], 0


@kernel
def bits_within(records: Lists, visits: np.ndarray, items: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """As `fill_bits`, in new rows."""
    bits = np.empty((len(items), (len(visits) + 63) // 64), np.int64)
    fill_bits(records, visits, items, masks, bits)
    return bits


@subroutine
def count_classes(left: np.ndarray, right: np.ndarray, class_of: np.ndarray, profile: np.ndarray) -> None:
    """Of the bits that are in both rows, how many are of each class."""
    for kind in range(len(profile)):
        profile[kind] = 0
    for word in range(len(left)):
        common = left[word] & right[word]
        if len(profile) == 1:
            profile[0] += count_ones(common)  # type: ignore[call-arg]
            continue
        while common:
            profile[class_of[64 * word + count_ones(~common & (common - 1))]] += 1  # type: ignore[call-arg]
            common &= common - 1


@kernel
def classes_of_bits(class_of: np.ndarray, visits: np.ndarray) -> np.ndarray:
    """The class of each visited record, in whole words. With no classes given, there are none."""
    classes = np.zeros((len(visits) + 63) // 64 * 64 if len(class_of) else 0, np.uint8)
    for bit in range(len(visits) if len(class_of) else 0):
        classes[bit] = class_of[visits[bit]]
    return classes


@subroutine
def count_common(left: np.ndarray, left_row: int, right: np.ndarray, right_row: int) -> int:
    total = 0
    for word in range(left.shape[1]):
        total += count_ones(left[left_row, word] & right[right_row, word])  # type: ignore[call-arg]
    return total
