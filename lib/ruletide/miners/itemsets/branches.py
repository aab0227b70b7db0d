"""The branches of a layer: each is the layer's itemset with one candidate, and all that extends it by earlier ones.

A branch is opened by counting the items of its records. Then it is searched on bits, unless those would be so
sparse that a layer of its own is quicker.
"""

from typing import NamedTuple

import numpy as np

from ruletide.jit import inner_kernel, int64, kernel, subroutine
from ruletide.limits import limits
from ruletide.miners.bitsets import bits_within
from ruletide.miners.itemsets.descent import descend
from ruletide.miners.itemsets.goal import FREQUENT, Goal
from ruletide.miners.itemsets.layer import Base, Layer
from ruletide.miners.itemsets.trail import (
    CANDIDATES,
    COUNT,
    FIRST,
    FIXED,
    IS_DUE,
    NEXT,
    OPTIONS,
    SIZE,
    Trail,
    count_of,
    deepened,
    depths_below,
    goes_on,
    inherit,
    option,
    settle,
)
from ruletide.miners.itemsets.tray import STEPS_LEFT, Tray
from ruletide.miners.pairs.counting import count_together
from ruletide.miners.shell_sort import sort

STEPS_OF_AN_ENTRY = 5


class Workshop(NamedTuple):
    """What one thread needs to open branches, whatever their layer."""

    stem: Trail
    items: np.ndarray  # the layer's number for each of the stem's rows
    counts: np.ndarray  # all 0 between branches
    met: np.ndarray
    masks: np.ndarray
    longest: int  # of the records
    bytes_of_a_trail: int
    cost_of_a_layer: int

    @classmethod
    def of(cls, items: int, longest: int) -> "Workshop":
        room = np.empty(items, np.uint32), np.zeros(items, np.int32), np.empty(items + 1, np.uint32)
        sizes = longest, limits().bytes_of_a_trail, limits().cost_of_a_layer
        return cls(Trail.stem(items), *room, np.empty(items, np.int64), *sizes)


@kernel
def search_branches(
    layer: Layer, branches: np.ndarray, goal: Goal, shop: Workshop, tray: Tray
) -> tuple[int, Trail, bool]:
    """Search until a branch needs more: `descend` paused, or it is a stem that goes on and so needs a layer.

    Gives how many branches were opened, the last one's trail, and whether that is unfinished.
    """
    base, records, holders = layer
    stem = shop.stem
    for place in range(len(branches)):
        branch, trail = branches[place], stem
        if base.counts[branch] < goal.bar:
            continue
        met = count_together(records, holders, branch, shop.counts, shop.met)
        entries = open_branch(base, branch, met, goal, shop)
        tray.totals[STEPS_LEFT] -= STEPS_OF_AN_ENTRY * entries
        needs_a_layer = goes_on(stem.frames[0], stem.options[0], goal)
        if needs_a_layer and fits_in_bits(shop) and _are_bits_quicker(shop, entries):
            visits = holders.values[holders.starts[branch] : holders.starts[branch + 1]]
            bits = bits_within(records, visits, shop.items[: stem.frames[0, OPTIONS]], shop.masks)
            trail, needs_a_layer = deepened(stem, bits, shop.longest), False
        if needs_a_layer or not descend(trail, goal, tray):
            return place + 1, trail, True
    return len(branches), stem, False


@inner_kernel
def open_branch(base: Base, branch: int, met: int, goal: Goal, shop: Workshop) -> int:
    """Set the stem to the branch, from the counts of the items that were met in its records. Gives their sum.

    A rival in all the records ends it, as in `descend`.
    """
    frame, members, options = shop.stem.frames[0], shop.stem.members[0], shop.stem.options[0]
    count, items = np.int64(shop.counts[branch]), shop.met[:met]
    candidates = listed = _list_options(items, int64(0), branch, int64(0), goal, base, shop)
    if goal.kind != FREQUENT:
        listed = _list_options(items, branch + 1, len(base.names), candidates, goal, base, shop)
    entries = 0
    for item in items:
        entries += shop.counts[item]
        shop.counts[item] = 0

    frame[IS_DUE] = frame[NEXT] = frame[CANDIDATES] = 0
    for rival in range(candidates, listed):
        if count_of(options[rival]) == count:
            return entries
    sort(options[:candidates])
    inherit(base.members, base.fixed, base.names[branch], members)
    frame[COUNT], frame[FIXED], frame[SIZE] = count, base.fixed + 1, len(base.members) + 1
    frame[CANDIDATES], frame[OPTIONS] = candidates, listed
    settle(frame, members, options, shop.stem.names, goal)
    return entries


@subroutine
def _list_options(met: np.ndarray, first: int, end: int, row: int, goal: Goal, base: Base, shop: Workshop) -> int:
    """Give each item from `first` to `end` that reaches the floor the stem's next row. Gives the row after those."""
    for item in met:
        count = np.int64(shop.counts[item])
        if count >= goal.floor and first <= item < end:
            shop.stem.options[0, row], shop.stem.names[row], shop.items[row] = (
                option(count, row),
                base.names[item],
                item,
            )
            row += 1
    return row


@subroutine
def fits_in_bits(shop: Workshop) -> bool:
    frame = shop.stem.frames[0]
    rows, words, depths = frame[OPTIONS], frame[COUNT] // 64 + 1, depths_below(shop.stem, shop.longest)
    return 8 * (rows * words + depths * (rows + 2 * words + shop.longest)) <= shop.bytes_of_a_trail


@subroutine
def _are_bits_quicker(shop: Workshop, entries: int) -> bool:
    """Going by the first step down. On bits, each candidate meets every option. In a layer, it reads its records."""
    frame, options = shop.stem.frames[0], shop.stem.options[0]
    words = frame[COUNT] // 64 + 1
    words_compared, records_read = words, frame[COUNT]
    for place in range(frame[FIRST], frame[CANDIDATES]):
        words_compared += min(words, count_of(options[place]))
        records_read += count_of(options[place])
    cost_of_reading = STEPS_OF_AN_ENTRY * records_read * (entries / frame[COUNT])
    return words_compared * frame[OPTIONS] <= shop.cost_of_a_layer + cost_of_reading
