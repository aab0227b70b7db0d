"""Searching one root after another, in groves of bounded size."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ruletide.limits import limits
from ruletide.miners.bitsets import NO_CLASSES, bits_within, classes_of_bits
from ruletide.miners.longer.branching import Bar, FoundRules, Scope, Tree, must_hand_over, walk
from ruletide.miners.longer.grove import Demands, Grove, Partners, fill_grove, list_partners
from ruletide.miners.longer.meter import STEPS
from ruletide.miners.shard import Shard
from ruletide.progress import passed, reached

# Few enough to be still in the processor's cache when they are walked, and to be chosen under a recent bar.
WORDS_IN_A_GROVE = 32_768


@dataclass(frozen=True)
class RootSearch:
    shard: Shard
    scope: Scope
    bar: Bar
    progress: float = 0  # the share of the current portion that it stands for

    @property
    def _weighs_chance(self) -> bool:
        return len(self.bar.chance.expected_at) > 0

    @property
    def _demands(self) -> Demands:
        scope, bar = self.scope, self.bar
        items = scope.position, scope.antecedents, scope.consequents
        return Demands(*items, scope.shortest, scope.longest, scope.drops_redundant, int(bar.floor[0]), bar.count_at)

    def batches(self, roots: np.ndarray, room: int) -> Iterator[np.ndarray]:
        """Rows as in `FoundRules`, whenever there are about `room` or the meter asks. Each overwrites the last."""
        if not len(roots):
            return
        scope = self.scope
        rows = np.empty((room + len(scope.item_counts), 3 + scope.longest), np.int32)
        found = FoundRules(rows, np.zeros(1, np.int64))
        for grove in self._groves(roots):
            tree, is_done = Tree.room(grove, scope.longest, len(self.bar.chance.places)), False
            while not is_done:
                is_done = walk(grove, tree, scope, self.bar, found)
                scope.meter.totals[STEPS] = 0
                reached()
                if must_hand_over(found, len(scope.item_counts), scope.meter.totals):
                    yield rows[: found.size[0]]
                    found.size[0] = 0
            del grove, tree
        yield rows[: found.size[0]]

    def _groves(self, roots: np.ndarray) -> Iterator[Grove]:
        """Heavy roots come last, under the highest bar, as each block of their bits is a reading of the disk."""
        is_light = self.shard.gathered[roots]
        yield from self._light_groves(roots[is_light])
        for root in roots[~is_light].tolist():
            counts = self.shard.pair_counts_of(root).astype(np.int32)
            rows = Partners.room(len(counts) + 1)
            met = np.flatnonzero(counts).astype(np.uint32)
            end = list_partners(root, counts, met, self._demands, rows, 0)
            yield from self._blocks(root, rows.at(slice(end)))

    def _light_groves(self, roots: np.ndarray) -> Iterator[Grove]:
        """The `roots` come by falling count. Each grove overwrites the last."""
        item_counts, items, reach = self.scope.item_counts, len(self.scope.item_counts), self.shard.dictionary.reach
        records, holders = self.shard.records, self.shard.holders
        work_before = np.append(0, reach[roots].cumsum())
        scratch = np.zeros(items, np.int32), np.empty(items + 1, np.uint32), np.empty(items, np.int64)
        rows, room = Partners.room(WORDS_IN_A_GROVE + items + 1), np.empty(limits().bytes_of_bits // 8, np.int64)
        turn, falling_counts = 0, -item_counts[roots]
        while turn < len(roots) and item_counts[roots[turn]] >= self.bar.floor[0]:
            width = int(item_counts[roots[turn]] + 63) // 64
            frequent = falling_counts.searchsorted(-self.bar.floor[0], "right")
            due = work_before.searchsorted(work_before[turn] + limits().pairs_between_reports)
            some = roots[turn : min(frequent, due, falling_counts.searchsorted(-64 * (width - 1)))]
            starts, bits = np.zeros(len(some) + 1, np.int64), room[: len(room) // width * width].reshape(-1, width)
            enough = max(1, min(WORDS_IN_A_GROVE // width, len(bits)))
            done = fill_grove(records, holders, some, self._demands, scratch, rows, enough, starts, bits)
            fit = done - (starts[done] > len(bits))
            if starts[fit]:
                own, classes = rows.at(slice(starts[fit])), self._light_classes(some[:fit], width)
                yield Grove(some[:fit], *own, bits, classes, starts[: fit + 1])
            if fit < done:
                yield from self._blocks(int(some[fit]), rows.at(slice(starts[fit], starts[done])))
            passed(self.progress * (work_before[turn + done] - work_before[turn]) / work_before[-1])
            turn += done

    def _light_classes(self, roots: np.ndarray, words: int) -> np.ndarray:
        if not self._weighs_chance:
            return np.empty((len(roots), 0), np.uint8)
        starts, visits = self.shard.holders
        return self.shard.class_of[visits.take(starts[roots, None] + np.arange(64 * words), mode="clip")]

    def _blocks(self, root: int, partners: Partners) -> Iterator[Grove]:
        """Consequents do not depend on each other, so they can be taken in blocks that bound the memory."""
        scope = self.scope
        extensions, others = np.flatnonzero(partners.extends), np.flatnonzero(~partners.extends)
        if not len(extensions):
            return
        block = max(1, 8 * limits().bytes_of_bits // int(scope.item_counts[root]))
        if len(others) > block:
            fewest = self._fewest_records(root, partners.items[extensions], len(others))
            others = others[partners.counts[others] >= self.bar.count_at[fewest]]
            # Those that were dropped may yet follow a longer antecedent, and the walk will not see it.
            scope.goes_deeper[root] = len(extensions) >= scope.longest
        classes = self._classes(root)[None]
        for first in range(0, max(len(others), 1), block):
            own = partners.at(np.append(extensions, others[first : first + block]))
            starts = np.array([len(extensions) if first else 0, len(own.items)])
            yield Grove(np.array([root]), *own, self._bits(root, own.items), classes, starts)

    def _fewest_records(self, root: int, extensions: np.ndarray, consequents: int) -> int:
        """The least count of the root's antecedents, or 0 if they outnumber the consequents that it could spare."""
        added = min(len(extensions), self.scope.longest - 1)
        if math.comb(len(extensions), added) > consequents:
            return 0
        bits, fewest = self._bits(root, extensions), int(self.scope.item_counts[root])
        for rows in combinations(range(len(extensions)), added):
            common = np.bitwise_and.reduce(bits[list(rows)])
            fewest = min(fewest, int.from_bytes(common.tobytes()).bit_count())
            reached()
        return fewest

    def _classes(self, root: int) -> np.ndarray:
        if not self._weighs_chance:
            return NO_CLASSES
        pieces = self.shard.visit(root)
        classes_of = self.shard.dictionary.classes_of
        return np.hstack([classes_of_bits(classes_of(records.lengths), visits) for records, visits in pieces])

    def _bits(self, root: int, items: np.ndarray) -> np.ndarray:
        masks = np.empty(len(self.scope.item_counts), np.int64)
        return np.hstack([bits_within(records, visits, items, masks) for records, visits in self.shard.visit(root)])
