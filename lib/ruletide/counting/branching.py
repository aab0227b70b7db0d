"""Branch and bound over longer antecedents, each searched inside the records of its rarest item.

The kernel knows no formula. It reads a `Bar` of counts, which the caller raises whenever it is handed a batch.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ruletide.counting.bitsets import bits_within, count_common
from ruletide.counting.filters import Thresholds, passes
from ruletide.counting.itemsets import PADDING
from ruletide.counting.pairs import count_together
from ruletide.jit import kernel
from ruletide.records.lists import Lists

BYTES_OF_BITS = 64 << 20


class Bar(NamedTuple):
    """What a rule needs to get into the top K so far."""

    count_at: np.ndarray  # the least count for each antecedent count
    floor: np.ndarray  # [the least count at all, 1 if a rule with that count can at best tie with the K-th]
    last_antecedent: np.ndarray  # the K-th rule's, which decides such ties


class Scope(NamedTuple):
    """What is searched. An antecedent grows only by items with a higher `position` than all of its own."""

    position: np.ndarray
    antecedents: np.ndarray
    consequents: np.ndarray
    least: Thresholds
    shortest: int
    longest: int
    drops_redundant: bool


class Branch(NamedTuple):
    """The state of the search at each depth. Rows and counts of extensions are [0], those of consequents [1]."""

    items: np.ndarray
    bits: np.ndarray
    antecedent_count: np.ndarray
    rows: np.ndarray
    counts: np.ndarray
    sizes: np.ndarray
    tried: np.ndarray


@kernel
def _may_come_first(branch: Branch, depth: int, extensions: np.ndarray, last_antecedent: np.ndarray) -> bool:
    """Whether the branch's items, with any of its remaining extensions, can sort at or before `last_antecedent`."""
    previous = -1
    for rival in last_antecedent:
        least = 1 << 32
        for item in branch.items[: depth + 1]:
            if previous < item < least:
                least = item
        if least == 1 << 32 or rival == PADDING:
            return least == 1 << 32
        for row in branch.rows[0, depth, : branch.sizes[0, depth]]:
            if previous < extensions[row] < least:
                least = extensions[row]
        if least != rival:
            return least < rival
        previous = least
    return True


@kernel
def _descend(
    branch: Branch,
    depth: int,
    extensions: np.ndarray,
    extension_bits: np.ndarray,
    consequents: np.ndarray,
    consequent_bits: np.ndarray,
    scope: Scope,
    bar: Bar,
) -> None:
    """Fill in `depth` for the next extension of the depth above: what can still extend it, and its consequents."""
    above = depth - 1
    choice = branch.tried[above]
    branch.tried[above] += 1
    row, antecedent_count = branch.rows[0, above, choice], branch.counts[0, above, choice]
    branch.items[depth], branch.antecedent_count[depth] = extensions[row], antecedent_count
    branch.tried[depth] = branch.sizes[0, depth] = branch.sizes[1, depth] = 0
    least, is_leaf = bar.floor[0], depth + 1 == scope.longest
    if antecedent_count < least or (scope.drops_redundant and antecedent_count == branch.antecedent_count[above]):
        return
    for word in range(branch.bits.shape[1]):
        branch.bits[depth, word] = branch.bits[above, word] & extension_bits[row, word]

    size = 0
    for later in range(choice + 1, 0 if is_leaf else branch.sizes[0, above]):
        count = count_common(branch.bits, depth, extension_bits, branch.rows[0, above, later])
        if count >= least:
            branch.rows[0, depth, size], branch.counts[0, depth, size] = branch.rows[0, above, later], count
            size += 1
    branch.sizes[0, depth] = size
    if size == 0 and depth + 1 < scope.shortest:
        return
    if bar.floor[1] and not _may_come_first(branch, depth, extensions, bar.last_antecedent):
        least += 1
    if size == 0:
        least = max(least, bar.count_at[antecedent_count])

    size = 0
    for place in range(branch.sizes[1, above]):
        count_above, row = branch.counts[1, above, place], branch.rows[1, above, place]
        if count_above < least or consequents[row] == branch.items[depth]:
            continue
        count = count_common(branch.bits, depth, consequent_bits, row)
        # An item that removes no counter-example only loses evidence, here and in every longer rule.
        useless = scope.drops_redundant and antecedent_count - count == branch.antecedent_count[above] - count_above
        if count >= least and not useless:
            branch.rows[1, depth, size], branch.counts[1, depth, size] = row, count
            size += 1
    branch.sizes[1, depth] = size


@kernel
def _report(
    branch: Branch,
    depth: int,
    consequents: np.ndarray,
    item_counts: np.ndarray,
    scope: Scope,
    bar: Bar,
    found: np.ndarray,
    size: int,
) -> int:
    antecedent_count = branch.antecedent_count[depth]
    for place in range(branch.sizes[1, depth]):
        count, consequent = branch.counts[1, depth, place], consequents[branch.rows[1, depth, place]]
        if count >= bar.count_at[antecedent_count] and passes(
            count, antecedent_count, item_counts[consequent], scope.least
        ):
            found[size, 0], found[size, 1], found[size, 2] = count, antecedent_count, consequent
            for column in range(scope.longest):
                found[size, 3 + column] = branch.items[column] if column <= depth else PADDING
            size += 1
    return size


@kernel
def _partners(
    root: int, counts: np.ndarray, met: np.ndarray, scope: Scope, least: int
) -> tuple[np.ndarray, np.ndarray]:
    """The items that may extend `root`, by position, and those that may follow it."""
    extensions, consequents = np.empty(len(met), np.uint32), np.empty(len(met), np.uint32)
    extending = following = 0
    for item in met:
        if item == root or counts[item] < least or (scope.drops_redundant and counts[item] == counts[root]):
            continue
        if scope.antecedents[item] and scope.position[item] > scope.position[root]:
            place = extending
            while place and scope.position[extensions[place - 1]] > scope.position[item]:
                extensions[place] = extensions[place - 1]
                place -= 1
            extensions[place] = item
            extending += 1
        if scope.consequents[item]:
            consequents[following] = item
            following += 1
    return extensions[:extending], consequents[:following]


@kernel
def _start(root: int, counts: np.ndarray, extensions: np.ndarray, consequents: np.ndarray, depths: int) -> Branch:
    width = max(len(extensions), len(consequents))
    branch = Branch(
        np.empty(depths, np.int64),
        np.full((depths, (counts[root] + 63) // 64), -1),
        np.empty(depths, np.int64),
        np.empty((2, depths, width), np.int64),
        np.empty((2, depths, width), np.int64),
        np.empty((2, depths), np.int64),
        np.zeros(depths, np.int64),
    )
    branch.items[0], branch.antecedent_count[0] = root, counts[root]
    for side, items in enumerate((extensions, consequents)):
        branch.sizes[side, 0] = len(items)
        for row, item in enumerate(items):
            branch.rows[side, 0, row], branch.counts[side, 0, row] = row, counts[item]
    return branch


@kernel
def search(
    records: Lists,
    holders: Lists,
    item_counts: np.ndarray,
    roots: np.ndarray,
    scope: Scope,
    bar: Bar,
    found: np.ndarray,
    reached: np.ndarray,
) -> Iterator[int]:
    """Write rules to `found` as (count, antecedent count, consequent, antecedent...), yielding their number when full.

    `reached[0]` becomes the length of the longest antecedent that had a live consequent.
    """
    items = len(item_counts)
    counts, met, scratch = np.zeros(items, np.int32), np.empty(items + 1, np.uint32), np.zeros(items, np.uint32)
    size = 0
    for turn in range(len(roots)):
        root = roots[turn]
        if item_counts[root] < bar.floor[0]:
            continue
        distinct = count_together(records, holders, root, counts, met)
        extensions, all_consequents = _partners(root, counts, met[:distinct], scope, bar.floor[0])
        if len(extensions) + 1 >= scope.shortest and len(all_consequents):
            extension_bits = bits_within(records, holders, root, extensions, scratch)
            block = max(1, 8 * BYTES_OF_BITS // item_counts[root])
            for first in range(0, len(all_consequents), block):
                consequents = all_consequents[first : first + block]
                consequent_bits = bits_within(records, holders, root, consequents, scratch)
                branch = _start(root, counts, extensions, consequents, scope.longest)
                depth = 0
                while depth >= 0:
                    depth, size = _walk(
                        branch, depth, extensions, extension_bits, consequents, consequent_bits,
                        item_counts, scope, bar, found, size, reached,
                    )  # fmt: skip
                    if size + items > len(found):
                        yield size
                        size = 0
        for place in range(distinct):
            counts[met[place]] = 0
    yield size


@kernel
def _walk(
    branch: Branch,
    depth: int,
    extensions: np.ndarray,
    extension_bits: np.ndarray,
    consequents: np.ndarray,
    consequent_bits: np.ndarray,
    item_counts: np.ndarray,
    scope: Scope,
    bar: Bar,
    found: np.ndarray,
    size: int,
    reached: np.ndarray,
) -> tuple[int, int]:
    """Go on depth first until the tree is done (depth -1) or `found` might not hold one more antecedent's rules."""
    while depth >= 0 and size + len(item_counts) <= len(found):
        if branch.sizes[1, depth] == 0 or branch.tried[depth] == branch.sizes[0, depth]:
            depth -= 1
            continue
        depth += 1
        _descend(branch, depth, extensions, extension_bits, consequents, consequent_bits, scope, bar)
        if branch.sizes[1, depth] and depth + 1 >= scope.shortest:
            size = _report(branch, depth, consequents, item_counts, scope, bar, found, size)
        if branch.antecedent_count[depth] >= bar.floor[0]:
            reached[0] = max(reached[0], depth + 1)
    return depth, size
