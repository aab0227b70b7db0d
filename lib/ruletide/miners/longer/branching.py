"""Branch and bound over longer antecedents, each searched inside the records of its rarest item, the root.

The kernel knows no formula. It reads a `Bar` of counts, which the caller raises whenever it is handed a batch.
"""

from typing import NamedTuple

import numpy as np

from ruletide.jit import count_ones, inner_kernel, int64, subroutine
from ruletide.miners.bitsets import count_classes, count_common
from ruletide.miners.longer.grove import Grove
from ruletide.miners.longer.meter import COMPARISONS, PAUSE, Meter, count_rule, count_work, is_report_due
from ruletide.miners.longer.weighing import ChanceBar, may_be_listed, may_lead_to_a_rule
from ruletide.miners.sampling import is_drawn
from ruletide.miners.shell_sort import sort
from ruletide.scores.filters import Thresholds, passes
from ruletide.scores.rules import PADDING

EXTENSIONS, CONSEQUENTS = 0, 1
# So few consequents are sooner counted in full than sifted.
FEW = 8


class Bar(NamedTuple):
    """What a rule needs to get into the top K so far."""

    count_at: np.ndarray  # the least count for each antecedent count
    floor: np.ndarray  # [the least count at all, 1 if a rule with that count can at best tie with the K-th]
    last_antecedent: np.ndarray  # the K-th rule's, which decides such ties
    chance: ChanceBar


class Scope(NamedTuple):
    """What is searched. A root is extended only by items with a higher `position`, which are commoner."""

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
    """The first size[0] rows are rules: count, antecedent count, consequent, and the antecedent in rising order."""

    rows: np.ndarray
    size: np.ndarray


class Tree(NamedTuple):
    """The search of one of a grove's roots. A row is one of the grove's."""

    place: np.ndarray  # [the root's turn, the depth]; the depth is -1 between roots
    profile: np.ndarray  # scratch
    scratch: np.ndarray  # a number for each row, or for each item of an antecedent
    # By depth.
    items: np.ndarray
    bits: np.ndarray
    antecedent_count: np.ndarray
    untried: np.ndarray
    # These three start with EXTENSIONS or CONSEQUENTS: the rows that are still alive, and their counts.
    rows: np.ndarray
    counts: np.ndarray
    sizes: np.ndarray

    @classmethod
    def room(cls, grove: Grove, longest: int, classes: int) -> "Tree":
        items, antecedent_count, untried = np.empty((3, longest), np.int64)
        scratch = np.empty(classes, np.int32), np.empty(len(grove.partners) + 1, np.int64)
        bits, alive = np.full((longest, grove.bits.shape[1]), -1), (2, longest, len(grove.partners))
        sides = np.empty(alive, np.uint32), np.empty(alive, np.int32), np.empty((2, longest), np.int64)
        return cls(np.array([-1, -1]), *scratch, items, bits, antecedent_count, untried, *sides)


@subroutine
def _may_come_first(items: np.ndarray, extensions: np.ndarray, partners: np.ndarray, last: np.ndarray) -> bool:
    """Whether a branch's items, with any of its remaining extensions, can sort at or before the antecedent `last`."""
    previous = -1
    for rival in last:
        least = 1 << 32
        for item in items:
            if previous < item < least:
                least = item
        if least == 1 << 32 or rival == PADDING:
            return least == 1 << 32
        for row in extensions:
            if previous < partners[row] < least:
                least = partners[row]
        if least != rival:
            return least < rival
        previous = least
    return True


@subroutine
def _plant(grove: Grove, tree: Tree, turn: int, scope: Scope) -> None:
    """Fill in depth 0. The rarest extensions come first, and so have the most choice."""
    tree.items[0], tree.antecedent_count[0] = grove.roots[turn], scope.item_counts[grove.roots[turn]]
    size = 0
    for row in range(grove.starts[turn] if turn else 0, grove.starts[turn + 1]):
        tree.scratch[size] = int64(grove.counts[row]) << 32 | row
        size += grove.extends[row]
    if scope.longest > 2:
        sort(tree.scratch[:size])
    for place in range(size):
        tree.rows[EXTENSIONS, 0, place] = tree.scratch[place] & 0xFFFFFFFF
        tree.counts[EXTENSIONS, 0, place] = tree.scratch[place] >> 32
    tree.untried[0] = tree.sizes[EXTENSIONS, 0] = size
    size = 0
    for row in range(grove.starts[turn], grove.starts[turn + 1]):
        tree.rows[CONSEQUENTS, 0, size], tree.counts[CONSEQUENTS, 0, size] = row, grove.counts[row]
        size += scope.consequents[grove.partners[row]]
    tree.sizes[CONSEQUENTS, 0] = size


@subroutine
def _sift(tree: Tree, depth: int, partner_bits: np.ndarray, least: int) -> int:
    """Note in this depth's consequents the places of those above that may have the `least` count, and say how many.

    A strong rule has few counter-examples, so a word or two of its antecedent's records rule out most consequents.
    The loops have no branches, as which those are cannot be predicted.
    """
    rows, counts = tree.rows[CONSEQUENTS, depth - 1], tree.counts[CONSEQUENTS, depth - 1]
    places, misses, alive = tree.rows[CONSEQUENTS, depth], tree.scratch, np.uint64(0)
    for place in range(tree.sizes[CONSEQUENTS, depth - 1]):
        places[alive], misses[alive] = place, 0
        alive += np.uint64(counts[place] >= least)
    allowed, seen = tree.antecedent_count[depth] - least, 0
    for word in range(partner_bits.shape[1] if 2 * allowed < least else 0):
        if alive <= FEW or seen > 4 * allowed + 64:
            break
        own, kept = tree.bits[depth, word], np.uint64(0)
        if not own:
            continue
        for at in range(alive):
            above = places[at]
            missed = misses[at] + count_ones(own & ~partner_bits[rows[above], word])  # type: ignore[call-arg]
            places[kept], misses[kept] = above, missed
            kept += np.uint64(missed <= allowed)
        alive, seen = kept, seen + count_ones(own)  # type: ignore[call-arg]
    return int64(alive)


@subroutine
def _descend(grove: Grove, tree: Tree, depth: int, scope: Scope, bar: Bar) -> None:
    """Fill in `depth` for the next extension of the depth above: what can still extend it, and its consequents."""
    rows, counts, sizes, above = tree.rows, tree.counts, tree.sizes, depth - 1
    choice = tree.untried[above]
    added, antecedent_count = rows[EXTENSIONS, above, choice], counts[EXTENSIONS, above, choice]
    tree.items[depth], tree.antecedent_count[depth] = grove.partners[added], antecedent_count
    tree.untried[depth] = sizes[EXTENSIONS, depth] = sizes[CONSEQUENTS, depth] = 0
    least, lost = bar.floor[0], tree.antecedent_count[above] - antecedent_count
    if antecedent_count < least or (scope.drops_redundant and lost == 0):
        return
    for word in range(tree.bits.shape[1]):
        tree.bits[depth, word] = tree.bits[above, word] & grove.bits[added, word]
    end = sizes[EXTENSIONS, above] if depth + 1 < scope.longest else choice + 1
    count_work(scope.meter, depth, end - choice + sizes[CONSEQUENTS, above], tree.bits.shape[1])

    size, fewest = 0, antecedent_count
    for later in range(choice + 1, end):
        count = count_common(tree.bits, depth, grove.bits, rows[EXTENSIONS, above, later])
        if count >= least:
            rows[EXTENSIONS, depth, size], counts[EXTENSIONS, depth, size] = rows[EXTENSIONS, above, later], count
            size, fewest = size + 1, count if count < fewest else fewest
    tree.untried[depth] = sizes[EXTENSIONS, depth] = size
    if depth + 1 + size < scope.shortest:
        return
    if size and depth + 2 >= scope.longest:
        scope.goes_deeper[tree.items[0]] = True
    if bar.floor[1]:
        items, extensions = tree.items[: depth + 1], rows[EXTENSIONS, depth, :size]
        least += not _may_come_first(items, extensions, grove.partners, bar.last_antecedent)
    # Then every antecedent count from here on is known.
    if (size <= 1 or depth + 2 >= scope.longest) and bar.count_at[fewest] > least:
        least = bar.count_at[fewest]

    size = 0
    for at in range(_sift(tree, depth, grove.bits, least)):
        place = rows[CONSEQUENTS, depth, at]
        count_above, row = counts[CONSEQUENTS, above, place], rows[CONSEQUENTS, above, place]
        count = count_common(tree.bits, depth, grove.bits, row)
        # An item that removes no counter-example only loses evidence, here and in every longer rule.
        if count >= least and row != added and not (scope.drops_redundant and count_above - count == lost):
            rows[CONSEQUENTS, depth, size], counts[CONSEQUENTS, depth, size] = row, count
            size += 1
    sizes[CONSEQUENTS, depth] = size


@subroutine
def _weigh(grove: Grove, tree: Tree, depth: int, classes: np.ndarray, chance: ChanceBar) -> None:
    """Keep the consequents for which chance leaves room, here or with some extensions. Then profile the antecedent."""
    rows, counts, size = tree.rows[CONSEQUENTS, depth], tree.counts[CONSEQUENTS, depth], 0
    longest = depth + 1 + tree.sizes[EXTENSIONS, depth]
    longest = longest if longest < chance.longest else chance.longest
    for place in range(tree.sizes[CONSEQUENTS, depth]):
        count_classes(tree.bits[depth], grove.bits[rows[place]], classes, tree.profile)
        rows[size], counts[size] = rows[place], counts[place]
        size += may_lead_to_a_rule(chance, grove.partners[rows[place]], longest, tree.profile)
    tree.sizes[CONSEQUENTS, depth] = size
    if size and depth:
        count_classes(tree.bits[depth], tree.bits[depth], classes, tree.profile)


@subroutine
def _report(partners: np.ndarray, tree: Tree, depth: int, scope: Scope, bar: Bar, found: FoundRules) -> None:
    for column in range(depth + 1):
        tree.scratch[column] = tree.items[column]
    sort(tree.scratch[: depth + 1])
    antecedent_count, weighs = tree.antecedent_count[depth], len(bar.chance.expected_at) > 0
    for place in range(tree.sizes[CONSEQUENTS, depth]):
        count, consequent = tree.counts[CONSEQUENTS, depth, place], partners[tree.rows[CONSEQUENTS, depth, place]]
        is_strong = count >= bar.count_at[antecedent_count]
        is_strong = is_strong and (not weighs or may_be_listed(bar.chance, consequent, depth + 1, count, tree.profile))
        if is_strong and passes(count, antecedent_count, scope.item_counts[consequent], scope.least):
            row = found.rows[found.size[0]]
            row[0], row[1], row[2] = count, antecedent_count, consequent
            for column in range(scope.longest):
                row[3 + column] = tree.scratch[column] if column <= depth else PADDING
            found.size[0] += 1
            count_rule(scope.meter, depth)


@subroutine
def must_hand_over(found: FoundRules, items: int, totals: np.ndarray) -> bool:
    """Whether `found` might not hold one more antecedent's rules, or the meter's `totals` ask for a pause."""
    return found.size[0] + items > len(found.rows) or totals[COMPARISONS] >= totals[PAUSE]


@inner_kernel
def walk(grove: Grove, tree: Tree, scope: Scope, bar: Bar, found: FoundRules) -> bool:
    """Go on depth first until it is time to hand over or to report progress, or the grove is done, which gives True.

    The last extension is tried first, so that the parts of an antecedent come before it.
    """
    turn, depth = tree.place[0], tree.place[1]
    while not (must_hand_over(found, len(scope.item_counts), scope.meter.totals) or is_report_due(scope.meter)):
        if depth < 0:
            turn, depth = turn + 1, 0
            if turn == len(grove.roots):
                return True
            _plant(grove, tree, turn, scope)
        elif tree.sizes[CONSEQUENTS, depth] == 0 or tree.untried[depth] == 0:
            depth -= 1
            continue
        else:
            tree.untried[depth] -= 1
            if not is_drawn(scope.meter.sample, depth + 1):
                continue
            depth += 1
            _descend(grove, tree, depth, scope, bar)
        if grove.classes.shape[1]:
            _weigh(grove, tree, depth, grove.classes[turn], bar.chance)
        if tree.sizes[CONSEQUENTS, depth] and depth + 1 >= scope.shortest:
            _report(grove.partners, tree, depth, scope, bar, found)
    tree.place[0], tree.place[1] = turn, depth
    return False
