"""A watchlist as itemsets to count, and the counts read back for its rules and items."""

from typing import NamedTuple

import numpy as np

from ruletide.analysis.watchlist import Watchlist
from ruletide.records.sorting import row_numbers
from ruletide.runners.counting import Itemsets
from ruletide.scores.rules import PADDING, stack, tidy


class Recount(NamedTuple):
    """The rows of `itemsets`, and so of their counts, that belong to each rule, to its antecedent, and to each name."""

    watchlist: Watchlist
    itemsets: Itemsets
    rule_row: np.ndarray
    antecedent_row: np.ndarray
    item_row: np.ndarray

    @classmethod
    def of(cls, watchlist: Watchlist) -> "Recount":
        """A set of items is counted once, however many rules need it."""
        antecedent, items = watchlist.antecedent, np.arange(len(watchlist.names))[:, None]
        wanted = tidy(stack([np.hstack([antecedent, watchlist.consequent]), antecedent, items]))
        row = row_numbers(wanted)
        rows = np.full((row.max(initial=-1) + 1, wanted.shape[1]), PADDING, np.int32)
        rows[row] = wanted
        return cls(watchlist, Itemsets(watchlist.names, rows), *np.split(row, [len(watchlist), 2 * len(watchlist)]))
