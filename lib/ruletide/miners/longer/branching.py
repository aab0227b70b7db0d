"""Branch and bound over longer antecedents, each searched inside the records of its rarest item, the root.

The kernel knows no formula. It reads a `Bar` of counts, which the caller raises whenever it is handed a batch.
"""

from typing import NamedTuple

import numpy as np

from ruletide.jit import inner_kernel
from ruletide.miners.bitsets import count_classes, count_common
from ruletide.miners.longer.meter import COMPARISONS, PAUSE, Meter, count_rule, count_work, is_drawn, is_report_due
from ruletide.miners.longer.weighing import ChanceBar, may_be_listed, may_lead_to_a_rule
from ruletide.scores.filters import Thresholds, passes
from ruletide.scores.rules import PADDING

EXTENSIONS, CONSEQUENTS = 0, 1


class Bar(NamedTuple):
    """What a rule needs to get into the top K so far."""

    count_at: np.ndarray  # the least count for each antecedent count
    floor: np.ndarray  # [the least count at all, 1 if a rule with that count can at best tie with the K-th]
    last_antecedent: np.ndarray  # the K-th rule's, which decides such ties
    chance: ChanceBar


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


class FoundRules(NamedTuple):
    """The first size[0] rows are rules: count, antecedent count, consequent, antecedent..."""

    rows: np.ndarray
    size: np.ndarray


class Tree(NamedTuple):
    """One root's search. A row is a place in `partners` and `partner_bits`; the rest is indexed by depth."""

    partners: np.ndarray
    partner_bits: np.ndarray
    class_of: np.ndarray  # for each bit, if chance plays a part
    profile: np.ndarray  # scratch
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
def is_promising(tree: Tree, depth: int, row: int, extensions: int, bar: Bar) -> bool:
    """Whether chance leaves room for a rule with this consequent, here or with some of the extensions."""
    if not len(tree.class_of):
        return True
    count_classes(tree.bits[depth], tree.partner_bits[row], tree.class_of, tree.profile)
    longest = min(bar.chance.longest, depth + 1 + extensions)
    return may_lead_to_a_rule(bar.chance, tree.partners[row], longest, tree.profile)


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
    count_work(scope.meter, depth, later_ones + sizes[CONSEQUENTS, above], tree.bits.shape[1])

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

    extensions, size = size, 0
    for place in range(sizes[CONSEQUENTS, above]):
        count_above, row = counts[CONSEQUENTS, above, place], rows[CONSEQUENTS, above, place]
        if count_above < least or row == added:
            continue
        count = count_common(tree.bits, depth, tree.partner_bits, row)
        # An item that removes no counter-example only loses evidence, here and in every longer rule.
        if count < least or (scope.drops_redundant and count_above - count == lost):
            continue
        if is_promising(tree, depth, row, extensions, bar):
            rows[CONSEQUENTS, depth, size], counts[CONSEQUENTS, depth, size] = row, count
            size += 1
    sizes[CONSEQUENTS, depth] = size


@inner_kernel
def _report(tree: Tree, depth: int, scope: Scope, bar: Bar, found: np.ndarray, size: int) -> int:
    antecedent_count = tree.antecedent_count[depth]
    weighs = len(tree.class_of) > 0
    if weighs and tree.sizes[CONSEQUENTS, depth]:
        count_classes(tree.bits[depth], tree.bits[depth], tree.class_of, tree.profile)
    for place in range(tree.sizes[CONSEQUENTS, depth]):
        count, consequent = tree.counts[CONSEQUENTS, depth, place], tree.partners[tree.rows[CONSEQUENTS, depth, place]]
        is_strong = count >= bar.count_at[antecedent_count]
        is_strong = is_strong and (not weighs or may_be_listed(bar.chance, consequent, depth + 1, count, tree.profile))
        if is_strong and passes(count, antecedent_count, scope.item_counts[consequent], scope.least):
            found[size, 0], found[size, 1], found[size, 2] = count, antecedent_count, consequent
            for column in range(scope.longest):
                found[size, 3 + column] = tree.items[column] if column <= depth else PADDING
            size += 1
            count_rule(scope.meter, depth)
    return size


@inner_kernel
def must_hand_over(scope: Scope, found: FoundRules) -> bool:
    """Whether `found` might not hold one more antecedent's rules, or the meter asks for a pause."""
    is_full = found.size[0] + len(scope.item_counts) > len(found.rows)
    return is_full or scope.meter.totals[COMPARISONS] >= scope.meter.totals[PAUSE]


@inner_kernel
def walk(tree: Tree, depth: int, scope: Scope, bar: Bar, found: FoundRules) -> int:
    """Go on depth first until the tree is done (depth -1), or it is time to hand over or to report progress."""
    while depth >= 0 and not (must_hand_over(scope, found) or is_report_due(scope.meter)):
        if tree.sizes[CONSEQUENTS, depth] == 0 or tree.tried[depth] == tree.sizes[EXTENSIONS, depth]:
            depth -= 1
            continue
        if not is_drawn(scope.meter, depth + 1):
            tree.tried[depth] += 1
            continue
        depth += 1
        _descend(tree, depth, scope, bar)
        if depth + 1 >= scope.shortest:
            found.size[0] = _report(tree, depth, scope, bar, found.rows, found.size[0])
    return depth
