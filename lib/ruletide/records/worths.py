"""What each entry is worth, in whole millionths, so that a sum is the same in any order."""

import numpy as np

from ruletide.errors import require
from ruletide.jit import inner_kernel
from ruletide.records.lists import Lists

PARTS_OF_ONE = 1_000_000
LARGEST = 9e12
_TOO_LARGE = (
    f"--value gives an item of one record more than {LARGEST:,.0f}, which is the limit. "
    "Use a larger unit, or leave out infinite values with --where."
)


def as_worths(values: np.ndarray) -> np.ndarray:
    """NaN is worth nothing."""
    require(not (np.abs(values) > LARGEST).any(), _TOO_LARGE)
    return np.rint(np.nan_to_num(values) * PARTS_OF_ONE).astype(np.int64)


def summed_worths(
    rows: Lists, worths: np.ndarray, chosen: np.ndarray, records: Lists, used: np.ndarray, names: int
) -> np.ndarray:
    """What the mentions of each entry are worth. `records` are the chosen rows as sets of the `used` names."""
    sums, place = np.zeros(len(records.values) + 1, np.int64), np.empty(names + 1, np.int64)
    place[names] = len(records.values)  # what is no item adds to a spare entry
    require(_add_mentions(rows, worths, chosen, records, used, place, sums), _TOO_LARGE)
    return sums[:-1]


@inner_kernel
def _add_mentions(
    rows: Lists,
    worths: np.ndarray,
    chosen: np.ndarray,
    records: Lists,
    used: np.ndarray,
    place: np.ndarray,
    sums: np.ndarray,
) -> bool:
    """False if a sum grows too large."""
    for record in range(len(chosen)):
        for entry in range(records.starts[record], records.starts[record + 1]):
            place[used[records.values[entry]]] = entry
        for mention in range(rows.starts[chosen[record]], rows.starts[chosen[record] + 1]):
            entry = place[rows.values[mention]]
            if abs(float(sums[entry]) + float(worths[mention])) > LARGEST * PARTS_OF_ONE:
                return False
            sums[entry] += worths[mention]
            sums[-1] = 0
    return True
