"""Branch and bound over longer antecedents, each searched inside the records of its rarest item, the root.

The kernel knows no formula. It reads a `Bar` of counts, which the caller raises whenever it is handed a batch.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ruletide.jit import inner_kernel, kernel
from ruletide.miners.bitsets import bits_within, count_common, scratch_rows
from ruletide.miners.longer.meter import COMPARISONS, PAUSE, Meter, count_rule, count_work, is_drawn
from ruletide.miners.pairs.counting import count_together
from ruletide.records.lists import Lists
from ruletide.scores.filters import Thresholds, passes
from ruletide.scores.rules import PADDING

BYTES_OF_BITS = 64 << 20
EXTENSIONS, CONSEQUENTS = 0, 1


class Bar(NamedTuple):
    """What a rule needs to get into the top K so far."""

    count_at: np.ndarray  # the least count for each antecedent count
    floor: np.ndarray  # [the least count at all, 1 if a rule with that count can at best tie with the K-th]
    last_antecedent: np.ndarray  # the K-th rule's, which decides such ties


class Scope(NamedTuple):
    """What is searched. An antecedent grows only by items with a higher `position` than all of its own."""

    item_counts: np.ndarray
    position: np.ndarray
    antecedents: np.ndarray
    consequents: np.ndarray
    least: Thresholds
    shortest: int
    longest: int
    drops_redundant: bool
    # For each root, set when an antecedent of the longest length is frequent enough to be extended further.
    goes_deeper: np.ndarray
    meter: Meter


class Tree(NamedTuple):
    """One root's search. A row is a place in `partners` and `partner_bits`; the rest is indexed by depth."""

    partners: np.ndarray
    partner_bits: np.ndarray
    items: np.ndarray
    bits: np.ndarray
    antecedent_count: np.ndarray
    tried: np.ndarray
    # These three start with EXTENSIONS or CONSEQUENTS: the rows that are still alive, and their counts.
    rows: np.ndarray
    counts: np.ndarray
    sizes: np.ndarray


@inner_kernel
def _may_come_first(tree: Tree, depth: int, last_antecedent: np.ndarray) -> bool:
    """Whether the branch's items, with any of its remaining extensions, can sort at or before `last_antecedent`."""
    previous = -1
    for rival in last_antecedent:
        least = 1 << 32
        for item in tree.items[: depth + 1]:
            if previous < item < least:
                least = item
        if least == 1 << 32 or rival == PADDING:
            return least == 1 << 32
        for row in tree.rows[EXTENSIONS, depth, : tree.sizes[EXTENSIONS, depth]]:
            if previous < tree.partners[row] < least:
                least = tree.partners[row]
        if least != rival:
            return least < rival
        previous = least
    return True


@inner_kernel
def _descend(tree: Tree, depth: int, scope: Scope, bar: Bar) -> None:
    """Fill in `depth` for the next extension of the depth above: what can still extend it, and its consequents."""
    rows, counts, sizes, above = tree.rows, tree.counts, tree.sizes, depth - 1
    choice = tree.tried[above]
    tree.tried[above] += 1
    added, antecedent_count = rows[EXTENSIONS, above, choice], counts[EXTENSIONS, above, choice]
    tree.items[depth], tree.antecedent_count[depth] = tree.partners[added], antecedent_count
    tree.tried[depth] = sizes[EXTENSIONS, depth] = sizes[CONSEQUENTS, depth] = 0
    least, lost = bar.floor[0], tree.antecedent_count[above] - antecedent_count
    if antecedent_count < least or (scope.drops_redundant and lost == 0):
        return
    for word in range(tree.bits.shape[1]):
        tree.bits[depth, word] = tree.bits[above, word] & tree.partner_bits[added, word]
    later_ones = sizes[EXTENSIONS, above] - choice if depth + 1 < scope.longest else 1
    count_work(scope.meter, depth, later_ones + sizes[CONSEQUENTS, above])

    size, fewest = 0, antecedent_count
    for later in range(choice + 1, sizes[EXTENSIONS, above] if depth + 1 < scope.longest else 0):
        count = count_common(tree.bits, depth, tree.partner_bits, rows[EXTENSIONS, above, later])
        if count >= least:
            rows[EXTENSIONS, depth, size], counts[EXTENSIONS, depth, size] = rows[EXTENSIONS, above, later], count
            size, fewest = size + 1, min(fewest, count)
    sizes[EXTENSIONS, depth] = size
    if depth + 1 + size < scope.shortest:
        return
    if size and depth + 2 >= scope.longest:
        scope.goes_deeper[tree.items[0]] = True
    if bar.floor[1] and not _may_come_first(tree, depth, bar.last_antecedent):
        least += 1
    if size <= 1 or depth + 2 >= scope.longest:  # every antecedent count from here on is known
        least = max(least, bar.count_at[fewest])

    size = 0
    for place in range(sizes[CONSEQUENTS, above]):
        count_above, row = counts[CONSEQUENTS, above, place], rows[CONSEQUENTS, above, place]
        if count_above < least or row == added:
            continue
        count = count_common(tree.bits, depth, tree.partner_bits, row)
        # An item that removes no counter-example only loses evidence, here and in every longer rule.
        if count >= least and not (scope.drops_redundant and count_above - count == lost):
            rows[CONSEQUENTS, depth, size], counts[CONSEQUENTS, depth, size] = row, count
            size += 1
    sizes[CONSEQUENTS, depth] = size


@inner_kernel
def _report(tree: Tree, depth: int, scope: Scope, bar: Bar, found: np.ndarray, size: int) -> int:
    antecedent_count = tree.antecedent_count[depth]
    for place in range(tree.sizes[CONSEQUENTS, depth]):
        count, consequent = tree.counts[CONSEQUENTS, depth, place], tree.partners[tree.rows[CONSEQUENTS, depth, place]]
        is_strong = count >= bar.count_at[antecedent_count]
        if is_strong and passes(count, antecedent_count, scope.item_counts[consequent], scope.least):
            found[size, 0], found[size, 1], found[size, 2] = count, antecedent_count, consequent
            for column in range(scope.longest):
                found[size, 3 + column] = tree.items[column] if column <= depth else PADDING
            size += 1
            count_rule(scope.meter, depth)
    return size


@inner_kernel
def _must_hand_over(scope: Scope, found: np.ndarray, size: int) -> bool:
    """Whether `found` might not hold one more antecedent's rules, or the meter asks for a pause."""
    return size + len(scope.item_counts) > len(found) or scope.meter.totals[COMPARISONS] >= scope.meter.totals[PAUSE]


@inner_kernel
def _walk(tree: Tree, depth: int, scope: Scope, bar: Bar, found: np.ndarray, size: int) -> tuple[int, int]:
    """Go on depth first until the tree is done (depth -1) or it is time to hand over."""
    while depth >= 0 and not _must_hand_over(scope, found, size):
        if tree.sizes[CONSEQUENTS, depth] == 0 or tree.tried[depth] == tree.sizes[EXTENSIONS, depth]:
            depth -= 1
            continue
        if not is_drawn(scope.meter, depth + 1):
            tree.tried[depth] += 1
            continue
        depth += 1
        _descend(tree, depth, scope, bar)
        if depth + 1 >= scope.shortest:
            size = _report(tree, depth, scope, bar, found, size)
    return depth, size


@kernel
def _partners(root: int, counts: np.ndarray, met: np.ndarray, scope: Scope, bar: Bar) -> tuple[np.ndarray, np.ndarray]:
    """The items that may extend `root`, by position, and the others that may follow it."""
    extensions, others = np.empty(len(met), np.uint32), np.empty(len(met), np.uint32)
    extending, following, fewest = 0, 0, counts[root]
    for item in met:
        if item == root or counts[item] < bar.floor[0] or (scope.drops_redundant and counts[item] == counts[root]):
            continue
        if scope.antecedents[item] and scope.position[item] > scope.position[root]:
            extensions[extending] = item
            extending, fewest = extending + 1, min(fewest, counts[item])
        elif scope.consequents[item]:
            others[following] = item
            following += 1
    others = others[:following]
    if extending <= 1 or scope.longest == 2:
        others = others[counts[others] >= bar.count_at[fewest]]
    return extensions[np.argsort(scope.position[extensions[:extending]])], others


@kernel
def _plant(
    root: int, counts: np.ndarray, partners: np.ndarray, bits: np.ndarray, extending: int, following: int, scope: Scope
) -> Tree:
    """The first `extending` partners are extensions, and those from `following` on may be consequents."""
    by_depth = np.zeros((3, scope.longest), np.int64)
    rows, row_counts = (
        np.empty((2, scope.longest, len(partners)), np.uint32),
        np.empty((2, scope.longest, len(partners)), np.int32),
    )
    sizes = np.zeros((2, scope.longest), np.int64)
    by_depth[0, 0], by_depth[1, 0] = root, counts[root]
    for row, item in enumerate(partners):
        for side, belongs in enumerate((row < extending, row >= following and scope.consequents[item])):
            if belongs:
                rows[side, 0, sizes[side, 0]], row_counts[side, 0, sizes[side, 0]] = row, counts[item]
                sizes[side, 0] += 1
    own_bits = np.full((scope.longest, bits.shape[1]), -1)
    return Tree(partners, bits, by_depth[0], own_bits, by_depth[1], by_depth[2], rows, row_counts, sizes)


@kernel
def search(
    records: Lists, holders: Lists, roots: np.ndarray, scope: Scope, bar: Bar, found: np.ndarray
) -> Iterator[int]:
    """Fill `found` with (count, antecedent count, consequent, antecedent...), yielding how many at each hand-over."""
    items = len(scope.item_counts)
    counts, met, scratch = np.zeros(items, np.int32), np.empty(items + 1, np.uint32), scratch_rows(items)
    size = 0
    for turn in range(len(roots)):
        root = roots[turn]
        if scope.item_counts[root] < bar.floor[0]:
            continue
        distinct = count_together(records, holders, root, counts, met)
        extensions, others = _partners(root, counts, met[:distinct], scope, bar)
        if len(extensions) + 1 >= scope.shortest:
            # Consequents do not depend on each other, so they can be taken in blocks that bound the memory.
            block = max(1, 8 * BYTES_OF_BITS // scope.item_counts[root])
            for first in range(0, max(len(others), 1), block):
                partners = np.concatenate((extensions, others[first : first + block]))
                bits = bits_within(records, holders, root, partners, scratch)
                tree = _plant(root, counts, partners, bits, len(extensions), len(extensions) if first else 0, scope)
                depth = 0
                while depth >= 0:
                    depth, size = _walk(tree, depth, scope, bar, found, size)
                    if _must_hand_over(scope, found, size):
                        yield size
                        size = 0
        for place in range(distinct):
            counts[met[place]] = 0
    yield size
