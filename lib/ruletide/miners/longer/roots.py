"""Searching one root after another: finding its partners, making their bits, and walking its tree."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ruletide.jit import int64, kernel
from ruletide.limits import limits
from ruletide.miners.bitsets import NO_CLASSES, bits_within, classes_of_bits, count_common, scratch_rows
from ruletide.miners.longer.branching import Bar, FoundRules, Scope, Tree, is_promising, must_hand_over, walk
from ruletide.miners.longer.meter import STEPS, count_reading, is_report_due
from ruletide.miners.pairs.counting import count_together
from ruletide.miners.shard import Shard
from ruletide.progress import passed, reached
from ruletide.records.lists import Lists


@dataclass(frozen=True)
class RootSearch:
    shard: Shard
    scope: Scope
    bar: Bar
    progress: float = 0  # the share of the current portion that it stands for

    @property
    def _weighs_chance(self) -> bool:
        return len(self.bar.chance.expected_at) > 0

    def batches(self, roots: np.ndarray, room: int) -> Iterator[np.ndarray]:
        """Rows as in `FoundRules`, whenever there are about `room` or the meter asks. Each overwrites the last."""
        rows = np.empty((room + len(self.scope.item_counts), 3 + self.scope.longest), np.int32)
        found = FoundRules(rows, np.zeros(1, np.int64))
        for _ in self._search(roots, found):
            self.scope.meter.totals[STEPS] = 0
            reached()
            if must_hand_over(self.scope, found):
                yield rows[: found.size[0]]
                found.size[0] = 0
        yield rows[: found.size[0]]

    def _search(self, roots: np.ndarray, found: FoundRules) -> Iterator[None]:
        """Heavy roots come last, under the highest bar, as each block of their bits is a reading of the disk."""
        is_light = self.shard.gathered[roots]
        yield from self._search_light(roots[is_light], found)
        for root in roots[~is_light].tolist():
            counts = self.shard.pair_counts_of(root).astype(np.int32)
            yield from self._search_in_blocks(root, counts, np.flatnonzero(counts).astype(np.uint32), found)

    def _search_light(self, light: np.ndarray, found: FoundRules) -> Iterator[None]:
        shard, reach = self.shard, self.shard.dictionary.reach
        done, reported = np.cumsum(reach[light]), 0
        counts, met = np.zeros(len(reach), np.int32), np.empty(len(reach) + 1, np.uint32)
        most_bits, class_of = 8 * limits().bytes_of_bits, shard.class_of if self._weighs_chance else NO_CLASSES
        pauses = _search_small(
            shard.records,
            shard.holders,
            class_of,
            light,
            reach[light],
            counts,
            met,
            most_bits,
            self.scope,
            self.bar,
            found,
        )
        for turn, left_over in pauses:
            passed(self.progress * (done[turn] - reported) / done[-1])
            reported = done[turn]
            yield
            if left_over:
                yield from self._search_in_blocks(int(light[turn]), counts, met[:left_over], found)

    def _search_in_blocks(self, root: int, counts: np.ndarray, met: np.ndarray, found: FoundRules) -> Iterator[None]:
        """Consequents do not depend on each other, so they can be taken in blocks that bound the memory."""
        scope, bar = self.scope, self.bar
        extensions, others = _partners(root, counts, met, scope, bar)
        if len(extensions) + 1 < scope.shortest:
            return
        block = max(1, 8 * limits().bytes_of_bits // int(counts[root]))
        if len(others) > block:
            others = others[counts[others] >= bar.count_at[self._fewest_records(root, extensions, len(others))]]
            # Those that were dropped may yet follow a longer antecedent, and the walk will not see it.
            scope.goes_deeper[root] = len(extensions) >= scope.longest
        classes = self._classes(root)
        for first in range(0, max(len(others), 1), block):
            partners = np.concatenate((extensions, others[first : first + block]))
            following = len(extensions) if first else 0
            tree = _plant(
                root, counts, partners, self._bits(root, partners), classes, len(extensions), following, scope, bar
            )
            depth = 0
            while depth >= 0:
                depth = walk(tree, depth, scope, bar, found)
                yield
            del tree

    def _fewest_records(self, root: int, extensions: np.ndarray, consequents: int) -> int:
        """The least count of the root's antecedents, or 0 if they outnumber the consequents that it could spare."""
        added = min(len(extensions), self.scope.longest - 1)
        if math.comb(len(extensions), added) > consequents:
            return 0
        bits, fewest = self._bits(root, extensions), int(self.scope.item_counts[root])
        for rows in combinations(range(len(extensions)), added):
            common = np.bitwise_and.reduce(bits[list(rows)], keepdims=True)
            fewest = min(fewest, count_common(common, 0, common, 0))
            reached()
        return fewest

    def _classes(self, root: int) -> np.ndarray:
        if not self._weighs_chance:
            return NO_CLASSES
        pieces = self.shard.visit(root)
        classes_of = self.shard.dictionary.classes_of
        return np.hstack([classes_of_bits(classes_of(records.lengths), visits) for records, visits in pieces])

    def _bits(self, root: int, items: np.ndarray) -> np.ndarray:
        scratch = scratch_rows(len(self.scope.item_counts))
        return np.hstack([bits_within(records, visits, items, scratch) for records, visits in self.shard.visit(root)])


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
    if extending == 1 or (extending and scope.longest == 2):
        others = others[counts[others] >= bar.count_at[fewest]]
    return extensions[np.argsort(scope.position[extensions[:extending]])], others


@kernel
def _plant(
    root: int,
    counts: np.ndarray,
    partners: np.ndarray,
    bits: np.ndarray,
    classes: np.ndarray,
    extending: int,
    following: int,
    scope: Scope,
    bar: Bar,
) -> Tree:
    """The first `extending` partners are extensions, and those from `following` on may be consequents."""
    by_depth = np.zeros((3, scope.longest), np.int64)
    rows, row_counts = (
        np.empty((2, scope.longest, len(partners)), np.uint32),
        np.empty((2, scope.longest, len(partners)), np.int32),
    )
    sizes = np.zeros((2, scope.longest), np.int64)
    by_depth[0, 0], by_depth[1, 0] = root, counts[root]
    own_bits, profile = (
        np.full((scope.longest, bits.shape[1]), -1),
        np.empty(len(bar.chance.places), np.int32),
    )
    tree = Tree(
        partners, bits, classes, profile, by_depth[0], own_bits, by_depth[1], by_depth[2], rows, row_counts, sizes
    )
    for row, item in enumerate(partners):
        follows = row >= following and scope.consequents[item] and is_promising(tree, int64(0), row, extending, bar)
        for side, belongs in enumerate((row < extending, follows)):
            if belongs:
                rows[side, 0, sizes[side, 0]], row_counts[side, 0, sizes[side, 0]] = row, counts[item]
                sizes[side, 0] += 1
    return tree


@kernel
def _search_small(
    records: Lists,
    holders: Lists,
    class_of: np.ndarray,
    roots: np.ndarray,
    reach: np.ndarray,
    counts: np.ndarray,
    met: np.ndarray,
    most_bits: int,
    scope: Scope,
    bar: Bar,
    found: FoundRules,
) -> Iterator[tuple[int, int]]:
    """Search the roots whose bits fit in one block. Each pause yields the root's turn and 0.

    A larger root is left to the caller. It yields how many items it has `met`, with their `counts` still in place.
    """
    scratch = scratch_rows(len(counts))
    for turn in range(len(roots)):
        root = roots[turn]
        if scope.item_counts[root] < bar.floor[0]:
            continue
        distinct = count_together(records, holders, root, counts, met)
        count_reading(scope.meter, reach[turn])
        extensions, others = _partners(root, counts, met[:distinct], scope, bar)
        if len(extensions) + 1 < scope.shortest:
            pass
        elif len(others) * scope.item_counts[root] > most_bits:
            yield turn, distinct
        else:
            partners = np.concatenate((extensions, others))
            visits = holders.values[holders.starts[root] : holders.starts[root + 1]]
            bits, classes = bits_within(records, visits, partners, scratch), classes_of_bits(class_of, visits)
            tree = _plant(root, counts, partners, bits, classes, len(extensions), int64(0), scope, bar)
            depth = 0
            while depth >= 0:
                depth = walk(tree, depth, scope, bar, found)
                if depth >= 0:
                    yield turn, 0
        if is_report_due(scope.meter):
            yield turn, 0
        for place in range(distinct):
            counts[met[place]] = 0
