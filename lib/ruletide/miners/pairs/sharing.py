"""The evidence of `shared`: each record is split among its consequents, evenly, and then as the last split went."""

import numpy as np

from ruletide.jit import inner_kernel
from ruletide.miners.pairs.batch import Pairs, run_starts
from ruletide.miners.pairs.counting import is_common, visits_in_steps
from ruletide.miners.shard import Shard
from ruletide.records.lists import Lists, fetch_ahead

# One record's worth of evidence. Integer sums do not depend on their order, and this unit divides by 1 to 22.
WHOLE_RECORD = 232_792_560 * 16
ROUNDS = 4


class Sharer:
    def __init__(self, shard: Shard) -> None:
        self._shard = shard
        self._weights, self._sums = np.zeros((2, len(shard.dictionary)), np.int64)  # zeros between antecedents

    def with_evidence(self, pairs: Pairs) -> Pairs:
        """`pairs` must have every allowed consequent of its antecedents."""
        shard, shares = self._shard, np.ones(pairs.size, np.int64)
        if is_common(shard, pairs.antecedent[:1]).any():
            for _ in range(ROUNDS):
                shares = self._share_common(int(pairs.antecedent[0]), pairs.consequent, shares)
        else:
            starts = run_starts(pairs.antecedent)
            _share_each(shard.records, shard.holders, pairs, starts, self._weights, self._sums, shares)
        return pairs._replace(evidence=shares / WHOLE_RECORD)

    def _share_common(self, item: int, consequents: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        weights, sums = np.zeros((2, len(self._weights)), np.int64)
        weights[consequents] = earlier
        for records, visits in visits_in_steps(self._shard, item):
            _share_once(records, visits, weights, sums)
        return sums[consequents]


@inner_kernel
def _share_each(
    records: Lists,
    holders: Lists,
    pairs: Pairs,
    starts: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    shares: np.ndarray,
) -> None:
    for run in range(len(starts) - 1):
        first, end, item = starts[run], starts[run + 1], pairs.antecedent[starts[run]]
        for _ in range(ROUNDS):
            for pair in range(first, end):
                weights[pairs.consequent[pair]] = shares[pair]
            _share_once(records, holders.values[holders.starts[item] : holders.starts[item + 1]], weights, sums)
            for pair in range(first, end):
                other = pairs.consequent[pair]
                shares[pair], weights[other], sums[other] = sums[other], 0, 0


@inner_kernel
def _share_once(records: Lists, visits: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    """Split each visited record among its items in proportion to `weights`, and add the shares to `sums`."""
    for place in range(len(visits)):
        fetch_ahead(records, visits, place)
        first, end = records.starts[visits[place]], records.starts[visits[place] + 1]
        total = 0
        for position in range(first, end):
            total += weights[records.values[position]]
        scale = WHOLE_RECORD / total if total else 0.0
        for position in range(first, end):
            other = records.values[position]
            sums[other] += np.int64(weights[other] * scale + 0.5)
