"""A query as kernels take it, with the bar that an itemset must reach to be listed."""

from typing import NamedTuple

import numpy as np

from ruletide.miners.itemsets.query import ItemsetQuery
from ruletide.records.dictionary import ItemDictionary
from ruletide.scores.filters import Filters

FREQUENT, CLOSED, MAXIMAL = range(3)
# More than any limit lets through, and small enough to be multiplied by the length of a record.
COUNTLESS = 1 << 40


class Goal(NamedTuple):
    kind: int
    min_size: int
    max_size: int
    top: int
    # Items that fewer of an itemset's records hold neither extend it nor bear on its kind.
    floor: int
    # The count and the items of the last of the top so far. Until there is one, a least count and no items.
    bar: int
    last: np.ndarray

    @classmethod
    def of(cls, query: ItemsetQuery, dictionary: ItemDictionary) -> "Goal":
        kind = {"frequent": FREQUENT, "closed": CLOSED, "maximal": MAXIMAL}[query.kind]
        bounds = (min(bound or COUNTLESS, COUNTLESS) for bound in (query.min_size, query.max_size, query.top))
        least = min(Filters(query.min_count, query.min_support).thresholds(dictionary.records).shared, COUNTLESS)
        min_size, max_size, top = bounds
        return cls(kind, min_size, max_size, top, least, least, np.empty(0, np.uint32))

    def raised_to(self, count: int, items: np.ndarray) -> "Goal":
        """What is maximal is still judged at the threshold."""
        return self._replace(floor=self.floor if self.kind == MAXIMAL else count, bar=count, last=items)
