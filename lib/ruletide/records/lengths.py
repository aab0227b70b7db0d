"""Classes of records by their length: one for each length up to 8, and then steps of 12%."""

from collections.abc import Iterator

import numpy as np

EXACT_LENGTHS = 8
STEP_PERCENT = 12


def _shortest_of_each() -> Iterator[int]:
    length = 0
    while length < 2**32:
        yield length
        length += 1 if length <= EXACT_LENGTHS else -(-length * STEP_PERCENT // 100)


_SHORTEST = np.array(list(_shortest_of_each()))
MOST_CLASSES = len(_SHORTEST)


def length_classes(lengths: np.ndarray) -> np.ndarray:
    """A length has the same class in every period."""
    class_of = _SHORTEST.searchsorted(np.arange(lengths.max(initial=0) + 1), "right") - 1
    return class_of.astype(np.uint8).take(lengths)
