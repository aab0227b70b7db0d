"""Where a depth-first search stands: an itemset at each depth, and the items that are common in its records.

Those items are its **options**. The **candidates** among them may extend it. The others are **rivals**: itemsets with
them belong to another branch, and they are followed only as they can show that an itemset is not closed or maximal.
A candidate that all the records hold is **perfect**. It never changes a count, so it is no branch of its own.
"""

from typing import NamedTuple

import numpy as np

from ruletide.jit import inlined, kernel, subroutine
from ruletide.miners.itemsets.goal import FREQUENT, MAXIMAL, Goal

# The columns of a frame.
COUNT = 0  # of the itemset's records
FIXED = 1  # its members. Of frequent itemsets, those up to SIZE are perfect: any choice of them makes another
SIZE = 2
FIRST = 3  # its options: perfect up to FIRST, candidates up to CANDIDATES, and rivals up to OPTIONS
CANDIDATES = 4
OPTIONS = 5
NEXT = 6  # the candidate to extend it by next
WORDS = 7  # how many words hold its records
IS_DUE = 8  # it has yet to be written
COLUMNS = 9

LOW_HALF = (1 << 32) - 1


class Trail(NamedTuple):
    """The first five have a row for each depth. A trail with no bits has only one depth, and is called a stem."""

    frames: np.ndarray
    members: np.ndarray  # numbers in the dictionary
    options: np.ndarray  # each a count and a row of `bits`, as `option` packs them
    words: np.ndarray  # the itemset's records as bits, without the words that are 0
    places: np.ndarray  # where each of those words belongs in a row of `bits`
    names: np.ndarray  # each row's number in the dictionary
    bits: np.ndarray  # a row for each item, with a bit for each record of the first depth

    @classmethod
    def stem(cls, items: int) -> "Trail":
        members, options = np.empty((2, 1, items), np.int64)
        nothing = np.empty((0, 0), np.int64)
        names = np.empty(items, np.int64)
        return cls(np.zeros((1, COLUMNS), np.int64), members, options, nothing, nothing, names, nothing)


@subroutine
def option(count: int, row: int) -> int:
    """These sort by falling count."""
    return -count << 32 | row


@subroutine
def count_of(packed: int) -> int:
    return -(packed >> 32)


@subroutine
def row_of(packed: int) -> int:
    return packed & LOW_HALF


@inlined
def settle(frame: np.ndarray, members: np.ndarray, options: np.ndarray, names: np.ndarray, goal: Goal) -> None:
    """Take the perfect candidates in as members, and decide whether the itemset is to be written, and extended.

    The candidates must be sorted, and no rival may hold all the records.
    """
    first, size = 0, frame[SIZE]
    while first < frame[CANDIDATES] and count_of(options[first]) == frame[COUNT]:
        members[size] = names[row_of(options[first])]
        first, size = first + 1, size + 1
    if goal.kind != FREQUENT:
        frame[FIXED] = size
    frame[SIZE], frame[FIRST], frame[NEXT] = size, first, first
    frame[IS_DUE] = goal.kind != MAXIMAL or first == frame[OPTIONS]
    if frame[FIXED] >= goal.max_size or size + frame[CANDIDATES] - first < goal.min_size:
        frame[NEXT] = frame[CANDIDATES]


@inlined
def inherit(members: np.ndarray, fixed: int, name: int, heirs: np.ndarray) -> None:
    """Copy the members to `heirs`, with `name` as one more fixed one."""
    for place in range(len(members)):
        heirs[place + (place >= fixed)] = members[place]
    heirs[fixed] = name


@inlined
def goes_on(frame: np.ndarray, options: np.ndarray, goal: Goal) -> bool:
    """Candidates come by falling count, so the first one under the bar ends them."""
    return frame[NEXT] < frame[CANDIDATES] and count_of(options[frame[NEXT]]) >= goal.bar


@subroutine
def depths_below(stem: Trail, longest: int) -> int:
    """Each step down uses a candidate, loses a record, and adds an item to what some record holds."""
    frame = stem.frames[0]
    return min(frame[CANDIDATES] - frame[FIRST], frame[COUNT], longest)


@kernel
def deepened(stem: Trail, bits: np.ndarray, longest: int) -> Trail:
    """A trail that goes on from the stem, with all the room that it can need. `longest` is the longest record."""
    depths, (rows, width) = 1 + depths_below(stem, longest), bits.shape
    frames = np.empty((depths, COLUMNS), np.int64)
    members, options = np.empty((depths, longest), np.int64), np.empty((depths, rows), np.int64)
    words, places = np.empty((depths, width), np.int64), np.empty((depths, width), np.int64)
    for column in range(COLUMNS):  # loops compile sooner than copies of slices
        frames[0, column] = stem.frames[0, column]
    for place in range(frames[0, SIZE]):
        members[0, place] = stem.members[0, place]
    for place in range(rows):
        options[0, place] = stem.options[0, place]
    for place in range(width):
        words[0, place], places[0, place] = -1, place
    frames[0, WORDS] = width
    return Trail(frames, members, options, words, places, stem.names, bits)
