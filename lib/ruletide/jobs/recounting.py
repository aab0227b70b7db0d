"""A watchlist as itemsets to count, and the counts read back for its rules and items."""

from typing import NamedTuple

import numpy as np

from ruletide.analysis.watchlist import Watchlist
from ruletide.miners.shard import Shard
from ruletide.runners.counting import Itemsets
from ruletide.scores.rules import PADDING, row_numbers, stack, tidy

# Counts are summed in 32 bits, so an item's reach travels as two digits in this base.
BASE = 1 << 12


class _ItemsetsAndItems(Itemsets):
    """The first rows are blank: three for each name, which its count and reach fill."""

    def count_in(self, batch: Shard) -> np.ndarray:
        known, numbers = batch.dictionary, batch.dictionary.numbers(self.names)
        count, reach = (np.append(column, 0)[numbers] for column in (known.counts, known.reach))
        others = Itemsets(self.names, self.rows[3 * len(self.names) :])
        return np.concatenate([count, *np.divmod(reach, BASE), others.count_in(batch)], dtype=np.int32)


class Recount(NamedTuple):
    """A watchlist, and the rows of the counts that belong to each rule and to its antecedent."""

    watchlist: Watchlist
    rule_row: np.ndarray
    antecedent_row: np.ndarray

    @classmethod
    def of(cls, watchlist: Watchlist) -> tuple[Itemsets, "Recount"]:
        """A set of items is counted once, however many rules need it."""
        antecedent, blanks = watchlist.antecedent, 3 * len(watchlist.names)
        is_long = (antecedent[:, 1:] != PADDING).any(axis=1)
        wanted = tidy(stack([np.hstack([antecedent, watchlist.consequent]), antecedent[is_long]]))
        row = blanks + row_numbers(wanted)
        rows = np.full((row.max(initial=blanks - 1) + 1, wanted.shape[1]), PADDING, np.int32)
        rows[row] = wanted
        antecedent_row = antecedent[:, 0].astype(np.int64)
        antecedent_row[is_long] = row[len(watchlist) :]
        return _ItemsetsAndItems(watchlist.names, rows), cls(watchlist, row[: len(watchlist)], antecedent_row)

    def of_items(self, counts: np.ndarray, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Their counts and their reach."""
        count, high, low = (counts[block * len(self.watchlist.names) + items] for block in range(3))
        return count, high.astype(np.int64) * BASE + low
