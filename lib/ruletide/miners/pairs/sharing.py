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
# The columns of the table, which has a row for each item. They are read together, so they share a line of the cache.
WEIGHT, SUM = 0, 1


class Sharer:
    def __init__(self, shard: Shard) -> None:
        self._shard = shard
        self._table = np.zeros((len(shard.dictionary), 2), np.int64)  # zeros between antecedents

    def with_evidence(self, pairs: Pairs) -> Pairs:
        """`pairs` must have every allowed consequent of its antecedents."""
        shard, shares = self._shard, np.ones(pairs.size, np.int64)
        if is_common(shard, pairs.antecedent[:1]).any():
            for _ in range(ROUNDS):
                shares = self._share_common(int(pairs.antecedent[0]), pairs.consequent, shares)
        else:
            consequents, starts = pairs.consequent.view(np.uint32), run_starts(pairs.antecedent)
            antecedents = pairs.antecedent[starts[:-1]]
            _share_each(
                shard.records,
                shard.holders,
                antecedents,
                Lists(starts.astype(np.uint32), consequents),
                self._table,
                shares,
            )
        return pairs._replace(evidence=shares / WHOLE_RECORD)

    def _share_common(self, item: int, consequents: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        table = np.zeros_like(self._table)
        table[consequents, WEIGHT] = earlier
        for records, visits in visits_in_steps(self._shard, item):
            _share_once(records, visits, table)
        return table[consequents, SUM]


@inner_kernel
def _share_each(
    records: Lists, holders: Lists, antecedents: np.ndarray, consequents: Lists, table: np.ndarray, shares: np.ndarray
) -> None:
    for turn in range(len(antecedents)):
        item, first, end = antecedents[turn], consequents.starts[turn], consequents.starts[turn + 1]
        for pair in range(first, end):
            table[consequents.values[pair], WEIGHT] = 1
        for left in range(ROUNDS - 1, -1, -1):
            _share_once(records, holders.values[holders.starts[item] : holders.starts[item + 1]], table)
            for pair in range(first, end):
                other = consequents.values[pair]
                shares[pair] = share = table[other, SUM]
                table[other, WEIGHT], table[other, SUM] = share if left else 0, 0


@inner_kernel
def _share_once(records: Lists, visits: np.ndarray, table: np.ndarray) -> None:
    """Split each visited record among its items in proportion to their weights, and add the shares to their sums."""
    for place in range(len(visits)):
        fetch_ahead(records, visits, place)
        first, end = records.starts[visits[place]], records.starts[visits[place] + 1]
        total = 0
        for position in range(first, end):
            total += table[records.values[position], WEIGHT]
        scale = WHOLE_RECORD / total if total else 0.0
        for position in range(first, end):
            other = records.values[position]
            table[other, SUM] += np.int64(table[other, WEIGHT] * scale + 0.5)
