"""How the records of single items are spread over the classes of lengths."""

import numpy as np

from ruletide.jit import inner_kernel
from ruletide.records.lists import Lists


def item_profiles(holders: Lists, class_of: np.ndarray, items: np.ndarray, classes: int) -> np.ndarray:
    """A row for each item. `class_of` has the class of each record."""
    profiles = np.zeros((len(items), classes), np.int32)
    _count_classes(holders, class_of, items.astype(np.int64), profiles)
    return profiles


@inner_kernel
def _count_classes(holders: Lists, class_of: np.ndarray, items: np.ndarray, profiles: np.ndarray) -> None:
    for row in range(len(items)):
        for position in range(holders.starts[items[row]], holders.starts[items[row] + 1]):
            profiles[row, class_of[holders.values[position]]] += 1
