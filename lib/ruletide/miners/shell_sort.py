"""Sorting inside kernels. numba's own sort takes seconds to compile."""

import numpy as np

from ruletide.jit import subroutine


@subroutine
def sort(values: np.ndarray) -> None:
    """Quick for lists that are short or nearly in order."""
    gap = 1
    while 24 * gap < len(values):
        gap = 3 * gap + 1
    while gap:
        for end in range(gap, len(values)):
            value, place = values[np.uint64(end)], end
            while place >= gap and values[np.uint64(place - gap)] > value:
                values[np.uint64(place)] = values[np.uint64(place - gap)]
                place -= gap
            values[np.uint64(place)] = value
        gap //= 3
