"""The depth-first search of one branch, on the bits of its records.

An itemset is extended by each of its candidates in turn, the commonest first. The candidates before that one stay
candidates, and those after it become rivals. So each itemset is reached once, and rare items have the most choice.
"""

import numpy as np

from ruletide.jit import count_ones, inlined, inner_kernel, int64
from ruletide.miners.itemsets.goal import CLOSED, FREQUENT, MAXIMAL, Goal
from ruletide.miners.itemsets.trail import (
    CANDIDATES,
    COUNT,
    FIRST,
    FIXED,
    IS_DUE,
    NEXT,
    OPTIONS,
    SIZE,
    WORDS,
    Trail,
    count_of,
    goes_on,
    inherit,
    option,
    row_of,
    settle,
)
from ruletide.miners.itemsets.tray import ALL_COMPARISONS, COMPARISONS, DEPTH, STEPS_LEFT, Tray, write_itemsets
from ruletide.miners.sampling import is_drawn
from ruletide.miners.shell_sort import sort

# What a step down costs apart from its comparisons, and what a comparison costs apart from its words.
COMPARISONS_IN_A_STEP = 10
STEPS_OF_A_COMPARISON = 4


@inner_kernel
def descend(trail: Trail, goal: Goal, tray: Tray) -> bool:
    """Write all that lies ahead on the trail. False is a pause, for want of room or for a report: call it again."""
    totals = tray.totals
    while totals[STEPS_LEFT] > 0:
        depth = totals[DEPTH]
        frame, members = trail.frames[depth], trail.members[depth]
        if frame[IS_DUE]:
            fixed, perfect = members[: frame[FIXED]], members[frame[FIXED] : frame[SIZE]]
            if not write_itemsets(fixed, perfect, frame[COUNT], goal, tray):
                return False
            frame[IS_DUE] = False
        if depth + 1 < len(trail.frames) and goes_on(frame, trail.options[depth], goal):
            if not is_drawn(tray.sample, depth + 1):
                frame[NEXT] += 1
                continue
            comparisons = COMPARISONS_IN_A_STEP + frame[OPTIONS] - frame[FIRST]
            totals[COMPARISONS] += comparisons
            tray.foreseen[ALL_COMPARISONS] += tray.sample.weight[depth + 1] * comparisons
            totals[STEPS_LEFT] -= comparisons * (STEPS_OF_A_COMPARISON + frame[WORDS])
            totals[DEPTH] += _step_down(trail, depth, goal)
        elif depth:
            totals[DEPTH] -= 1
        else:
            return True
    return False


@inlined
def _step_down(trail: Trail, depth: int, goal: Goal) -> bool:
    """Extend the itemset by its next candidate, into the next depth. False if there is nothing to find there."""
    frame, child, bits = trail.frames[depth], trail.frames[depth + 1], trail.bits
    options, kept = trail.options[depth], trail.options[depth + 1]
    chosen = options[frame[NEXT]]
    candidates, rivals = options[frame[FIRST] : frame[NEXT]], options[frame[NEXT] + 1 : frame[OPTIONS]]
    frame[NEXT] += 1

    count, extensions, listed, taken_together = count_of(chosen), 0, 0, 0
    if goal.kind != FREQUENT or (len(candidates) and frame[FIXED] + 1 < goal.max_size):
        child[WORDS] = _narrow(trail, depth, bits[row_of(chosen)])
        words, places = trail.words[depth + 1, : child[WORDS]], trail.places[depth + 1, : child[WORDS]]
        if goal.kind != FREQUENT and _any_holds_all(rivals, count, words, places, bits):
            return False
        listed = extensions = _keep_common(candidates, goal.floor, words, places, bits, kept)
        sort(kept[:extensions])
        if goal.kind == MAXIMAL and extensions:
            taken_together, count = _look_ahead(trail, depth + 1, extensions, count, goal.floor)
        has_choice = extensions > taken_together and count_of(kept[extensions - 1]) < count
        if goal.kind == MAXIMAL and not has_choice:
            if _any_is_common(rivals, goal.floor, words, places, bits):
                return False
        elif goal.kind == MAXIMAL or (goal.kind == CLOSED and has_choice and frame[SIZE] + 1 < goal.max_size):
            listed += _keep_common(rivals, goal.floor, words, places, bits, kept[extensions:])

    members = trail.members[depth + 1]
    inherit(trail.members[depth, : frame[SIZE]], frame[FIXED], trail.names[row_of(chosen)], members)
    child[COUNT], child[FIXED], child[SIZE] = count, frame[FIXED] + 1, frame[SIZE] + 1
    child[CANDIDATES], child[OPTIONS] = extensions, listed
    settle(child, members, kept, trail.names, goal)
    child[NEXT] = max(child[NEXT], taken_together - 1)
    return True


@inlined
def _narrow(trail: Trail, depth: int, row: np.ndarray) -> int:
    """Give the next depth those of this one's records that are in the row. Gives how many words they take."""
    words, places = trail.words[depth], trail.places[depth]
    narrowed, narrowed_places, filled = trail.words[depth + 1], trail.places[depth + 1], np.uint64(0)
    for at in range(trail.frames[depth, WORDS]):
        place = places[at]
        word = words[at] & row[np.uint64(place)]
        narrowed[filled], narrowed_places[filled] = word, place
        filled += np.uint64(word != 0)
    return int64(filled)


@inlined
def _count_in(words: np.ndarray, places: np.ndarray, row: np.ndarray) -> int:
    count = 0
    for at in range(len(words)):
        count += count_ones(words[at] & row[np.uint64(places[at])])  # type: ignore[call-arg]
    return count


@inlined
def _keep_common(
    options: np.ndarray, floor: int, words: np.ndarray, places: np.ndarray, bits: np.ndarray, kept: np.ndarray
) -> int:
    """Count the options again within these records. Gives how many reach the floor, and are in `kept`."""
    filled = 0
    for at in range(len(options)):
        row = row_of(options[at])
        count = _count_in(words, places, bits[row])
        kept[np.uint64(filled)] = option(count, row)
        filled += count >= floor
    return filled


@inlined
def _any_is_common(options: np.ndarray, floor: int, words: np.ndarray, places: np.ndarray, bits: np.ndarray) -> bool:
    at = 0
    while at < len(options) and _count_in(words, places, bits[row_of(options[at])]) < floor:
        at += 1
    return at < len(options)


@inlined
def _any_holds_all(rivals: np.ndarray, count: int, words: np.ndarray, places: np.ndarray, bits: np.ndarray) -> bool:
    """Such a rival extends every itemset on this branch at no loss, so none of them is closed, or maximal."""
    first_word, first_place = words[0], np.uint64(places[0])
    for rival in range(len(rivals)):
        row = bits[row_of(rivals[rival])]
        # One test for both, as either alone cannot be predicted.
        if (count_of(rivals[rival]) >= count) & (first_word & ~row[first_place] == 0):
            at = 1
            while at < len(words) and not words[at] & ~row[np.uint64(places[at])]:
                at += 1
            if at == len(words):
                return True
    return False


@inlined
def _look_ahead(trail: Trail, depth: int, extensions: int, count: int, floor: int) -> tuple[int, int]:
    """How many of the first candidates reach the floor all together, and the count to go on with.

    No itemset that lacks the last of those, and has none after it, is maximal. If they are all the candidates, only the
    itemset with all of them can be: its records replace this depth's, so that the candidates become perfect.
    """
    size, candidates = trail.frames[depth, WORDS], trail.options[depth, :extensions]
    words, places, joint = trail.words[depth, :size], trail.places[depth, :size], trail.words[depth + 1, :size]
    for at in range(size):
        joint[at] = words[at]
    together = count
    for taken in range(extensions):
        row, together = trail.bits[row_of(candidates[taken])], 0
        for at in range(size):
            joint[at] &= row[np.uint64(places[at])]
            together += count_ones(joint[at])  # type: ignore[call-arg]
        if together < floor:
            return taken, count
    for at in range(size):
        words[at] = joint[at]
    for taken in range(extensions):
        candidates[taken] = option(together, row_of(candidates[taken]))
    return extensions, together
