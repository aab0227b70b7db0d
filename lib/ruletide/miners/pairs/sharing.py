"""Splitting each record of an antecedent among its consequents, which gives `shared` and companions their evidence."""

import numpy as np

from ruletide.jit import inner_kernel
from ruletide.miners.pairs.batch import Pairs, run_starts
from ruletide.miners.pairs.counting import is_common, visits_in_steps
from ruletide.miners.shard import Shard
from ruletide.records.lists import Lists, fetch_ahead

# One record's worth of evidence. Integer sums do not depend on their order, and this unit divides by 1 to 22.
WHOLE_RECORD = 232_792_560 * 16
ROUNDS = 4
# The columns of the table, which has a row for each item. They are read together, so they share a line of the cache.
WEIGHT, SUM = 0, 1


class Sharer:
    """`kept` has, for each antecedent, the weight of a part of its records that goes to no consequent."""

    def __init__(self, shard: Shard, kept: np.ndarray | None = None) -> None:
        self._shard = shard
        self._kept = np.zeros(len(shard.dictionary), np.int64) if kept is None else kept
        self._table = np.zeros((len(shard.dictionary), 2), np.int64)  # zeros between antecedents

    def with_evidence(self, pairs: Pairs) -> Pairs:
        """That of `shared`: records are split evenly, and then as the last split went."""
        return pairs._replace(evidence=self.split(pairs, np.ones(pairs.size, np.int64), ROUNDS) / WHOLE_RECORD)

    def split(self, pairs: Pairs, weights: np.ndarray, rounds: int = 1) -> np.ndarray:
        """Each pair's sum of shares. `weights` are used up. `pairs` has every allowed consequent of its antecedents."""
        shard = self._shard
        if is_common(shard, pairs.antecedent[:1]).any():
            for _ in range(rounds):
                weights = self._share_common(int(pairs.antecedent[0]), pairs.consequent, weights)
            return weights
        starts = run_starts(pairs.antecedent)
        antecedents = pairs.antecedent[starts[:-1]]
        consequents = Lists(starts.astype(np.uint32), pairs.consequent.view(np.uint32))
        _share_each(shard.records, shard.holders, antecedents, consequents, self._kept, rounds, self._table, weights)
        return weights

    def _share_common(self, item: int, consequents: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        table = np.zeros_like(self._table)
        table[consequents, WEIGHT] = earlier
        for records, visits in visits_in_steps(self._shard, item):
            _share_once(records, visits, self._kept[item], table)
        return table[consequents, SUM]


@inner_kernel
def _share_each(
    records: Lists,
    holders: Lists,
    antecedents: np.ndarray,
    consequents: Lists,
    kept: np.ndarray,
    rounds: int,
    table: np.ndarray,
    shares: np.ndarray,
) -> None:
    for turn in range(len(antecedents)):
        item, first, end = antecedents[turn], consequents.starts[turn], consequents.starts[turn + 1]
        for pair in range(first, end):
            table[consequents.values[pair], WEIGHT] = shares[pair]
        for left in range(rounds - 1, -1, -1):
            _share_once(records, holders.values[holders.starts[item] : holders.starts[item + 1]], kept[item], table)
            for pair in range(first, end):
                other = consequents.values[pair]
                shares[pair] = share = table[other, SUM]
                table[other, WEIGHT], table[other, SUM] = share if left else 0, 0


@inner_kernel
def _share_once(records: Lists, visits: np.ndarray, kept: int, table: np.ndarray) -> None:
    """Split each visited record among its items in proportion to their weights, and add the shares to their sums."""
    for place in range(len(visits)):
        fetch_ahead(records, visits, place)
        first, end = records.starts[visits[place]], records.starts[visits[place] + 1]
        total = kept
        for position in range(first, end):
            total += table[records.values[position], WEIGHT]
        scale = WHOLE_RECORD / total if total else 0.0
        for position in range(first, end):
            other = records.values[position]
            table[other, SUM] += np.int64(table[other, WEIGHT] * scale + 0.5)
