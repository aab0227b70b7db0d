"""Picking the pairs of a sweep that chance is unlikely to give, without working out `expected` for all the others.

An item's anchor is an item that is a little rarer. What an antecedent expects of the anchor, times the least that the
item outdoes it by in any class of lengths, is a floor under what it expects of the item.
"""

import numpy as np

from ruletide.jit import inner_kernel
from ruletide.miners.pairs.batch import Pairs, run_starts
from ruletide.miners.shard import Shard
from ruletide.scores.chance import chance_of

ANCHOR_STEP = 4  # between the counts of anchors
SLACK = 1 - 1e-6  # for rounding


class UnlikelyPairs:
    """`most_expected` has, for each count, the most that a pair may expect. It is negative to refuse that count."""

    def __init__(self, shard: Shard, most_expected: np.ndarray) -> None:
        self._shard, self._most_expected, self._chance = shard, most_expected, chance_of(shard.dictionary)
        level_of, holds = self._chance.level_of, self._chance.holds
        item_of = np.zeros(len(holds), np.int32)
        item_of[level_of] = np.arange(len(level_of))
        steps = np.floor(np.log1p(shard.dictionary.counts[item_of]) / np.log(ANCHOR_STEP))
        _, anchor_levels, anchor_of = np.unique(steps, return_index=True, return_inverse=True)
        base = holds[anchor_levels[anchor_of]]
        ratios = np.divide(holds, base, np.full(holds.shape, 1.0 * shard.dictionary.records), where=base > 0)
        self._anchors, self._anchor_of = item_of[anchor_levels], anchor_of.astype(np.uint8)[level_of]
        self._scale_of = (SLACK * ratios.min(axis=1)).astype(np.float32)[level_of]

    def among(self, pairs: Pairs) -> tuple[Pairs, np.ndarray]:
        """Those pairs, and what they expect. The antecedents must be owned."""
        starts = run_starts(pairs.antecedent)
        antecedents = pairs.antecedent[starts[:-1]]
        profiles = self._shard.item_profiles(antecedents, self._chance.classes)

        def expected_of(runs: np.ndarray, consequents: np.ndarray) -> np.ndarray:
            return self._chance.expected(antecedents.take(runs)[:, None], consequents[:, None], profiles, runs)

        runs, anchors = np.arange(len(antecedents)), self._anchors
        of_anchors = expected_of(runs.repeat(len(anchors)), np.tile(anchors, len(runs))).reshape(-1, len(anchors))
        places = np.empty(pairs.size, np.int64)
        floors = of_anchors, self._anchor_of, self._scale_of
        places = places[: _list_possible(starts, pairs.consequent, pairs.together, floors, self._most_expected, places)]
        expected = expected_of(runs.repeat(np.diff(places.searchsorted(starts))), pairs.consequent.take(places))
        is_unlikely = expected <= self._most_expected.take(pairs.together.take(places))
        return Pairs(*(column.take(places[is_unlikely]) for column in pairs)), expected[is_unlikely]


@inner_kernel
def _list_possible(
    starts: np.ndarray,
    consequents: np.ndarray,
    together: np.ndarray,
    floors: tuple[np.ndarray, np.ndarray, np.ndarray],
    most_expected: np.ndarray,
    places: np.ndarray,
) -> int:
    of_anchors, anchor_of, scale_of = floors
    listed = 0
    for run in range(len(starts) - 1):
        own = of_anchors[run]
        for pair in range(np.uint64(starts[run]), np.uint64(starts[run + 1])):
            other = np.uint32(consequents[pair])
            if own[anchor_of[other]] * scale_of[other] <= most_expected[np.uint32(together[pair])]:
                places[listed] = pair
                listed += 1
    return listed
