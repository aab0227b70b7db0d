"""Where kernels write the itemsets that they find, and keep count of their work."""

from typing import NamedTuple

import numpy as np

from ruletide.jit import inlined
from ruletide.miners.itemsets.goal import Goal
from ruletide.miners.sampling import BranchSample
from ruletide.miners.shell_sort import sort

# The places in a tray's totals.
ROWS = 0  # the itemsets written
ROWS_WANTED = 1  # the room that the next ones need, if they did not fit
VALUES_WANTED = 2
DEPTH = 3  # at which the trail stands
COMPARISONS = 4  # of two sets of records, however large
STEPS_LEFT = 5  # until the next report, each about the time of comparing one word
TOTALS = 6
# The places in what a tray foresees.
ALL_ROWS, ALL_VALUES, ALL_COMPARISONS = range(3)


class Tray(NamedTuple):
    """`starts` and `values` are as in `Lists`. A search of a sample writes nothing, and adds to `foreseen`."""

    counts: np.ndarray
    starts: np.ndarray
    values: np.ndarray
    totals: np.ndarray
    chosen: np.ndarray  # room for a choice of perfect items
    sample: BranchSample
    foreseen: np.ndarray

    @classmethod
    def empty(cls, rows: int, values: int, longest: int, samples: int) -> "Tray":
        sample = BranchSample.start(samples, 1 + longest)
        return cls(*_room(rows, values), np.zeros(TOTALS, np.int64), np.empty(longest, np.int64), sample, np.zeros(3))

    def renewed(self, rows: int, values: int) -> "Tray":
        """With new room, and the same totals."""
        return Tray(*_room(rows, values), self.totals, self.chosen, self.sample, self.foreseen)


def _room(rows: int, values: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return np.empty(rows, np.int32), np.zeros(rows + 1, np.uint32), np.empty(values, np.uint32)


@inlined
def write_itemsets(fixed: np.ndarray, perfect: np.ndarray, count: int, goal: Goal, tray: Tray) -> bool:
    """Write the fixed items with each choice of the perfect ones. If there is no room, write none and say False.

    They come by size and then by names, as in the listing. So they end at the bar, or once they fill the top alone.
    """
    is_tied = count == goal.bar and len(goal.last) > 0
    fewest = max(goal.min_size - len(fixed), 0)
    most = min((len(goal.last) if is_tied else goal.max_size) - len(fixed), len(perfect))
    if count < goal.bar or fewest > most:
        return True
    rows, values = _room_for(len(fixed), len(perfect), fewest, most, goal.top)
    if tray.sample.size:
        weight = tray.sample.weight[tray.totals[DEPTH]]
        tray.foreseen[ALL_ROWS] += weight * rows
        tray.foreseen[ALL_VALUES] += weight * values
        return True
    row = tray.totals[ROWS]
    if row + rows > len(tray.counts) or tray.starts[row] + values > len(tray.values):
        tray.totals[ROWS_WANTED], tray.totals[VALUES_WANTED] = rows, values
        return False
    sort(fixed)
    sort(perfect)
    chosen = tray.chosen[:fewest]
    _choose_first(chosen)
    for _ in range(rows):
        start, size = tray.starts[row], len(fixed) + len(chosen)
        items = tray.values[start : start + size]
        _merge(fixed, perfect, chosen, items)
        if is_tied and size == len(goal.last) and _comes_after(items, goal.last):
            break
        tray.counts[row], tray.starts[row + 1] = count, start + size
        row += 1
        if not _choose_next(chosen, len(perfect)):
            chosen = tray.chosen[: len(chosen) + 1]
            _choose_first(chosen)
    tray.totals[ROWS] = row
    return True


@inlined
def _room_for(fixed: int, perfect: int, fewest: int, most: int, top: int) -> tuple[int, int]:
    """How many itemsets take from `fewest` to `most` of the perfect items, up to `top`, and the sum of their sizes."""
    ways = 1
    for taken in range(min(fewest, perfect - fewest)):
        ways = ways * (perfect - taken) // (taken + 1)
        if ways >= top:
            break
    rows = values = 0
    for taken in range(fewest, most + 1):
        values += min(ways, top - rows) * (fixed + taken)
        rows += min(ways, top - rows)
        if rows == top or taken == most:
            break
        ways = ways * (perfect - taken) // (taken + 1)
    return rows, values


@inlined
def _choose_first(chosen: np.ndarray) -> None:
    for place in range(len(chosen)):
        chosen[place] = place


@inlined
def _choose_next(chosen: np.ndarray, among: int) -> bool:
    """Move on to the next choice of as many rising places, if there is one."""
    last = len(chosen) - 1
    while last >= 0 and chosen[last] == among - len(chosen) + last:
        last -= 1
    if last < 0:
        return False
    chosen[last] += 1
    for place in range(last + 1, len(chosen)):
        chosen[place] = chosen[place - 1] + 1
    return True


@inlined
def _merge(fixed: np.ndarray, perfect: np.ndarray, chosen: np.ndarray, items: np.ndarray) -> None:
    copied = 0
    for taken in range(len(chosen)):
        name = perfect[chosen[taken]]
        while copied < len(fixed) and fixed[copied] < name:
            items[copied + taken] = fixed[copied]
            copied += 1
        items[copied + taken] = name
    for place in range(copied, len(fixed)):
        items[place + len(chosen)] = fixed[place]


@inlined
def _comes_after(items: np.ndarray, others: np.ndarray) -> bool:
    for place in range(len(items)):
        if items[place] != others[place]:
            return items[place] > others[place]
    return False
