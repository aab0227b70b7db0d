"""Itemsets as columns of numbers, and their order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ruletide.miners.itemsets.ordering import in_order
from ruletide.records.lists import Lists


class ItemsetList(NamedTuple):
    counts: np.ndarray
    items: Lists  # each in rising order

    @classmethod
    def joined(cls, parts: Sequence["ItemsetList"]) -> "ItemsetList":
        if len(parts) == 1:
            return parts[0]
        counts = np.concatenate([np.empty(0, np.int32), *(part.counts for part in parts)])
        return cls(counts, Lists.joined((part.items for part in parts), sum(len(part.items.values) for part in parts)))

    @property
    def size(self) -> int:
        return len(self.counts)

    @property
    def bytes(self) -> int:
        return bytes_of(self.size, len(self.items.values))

    def take(self, chosen: np.ndarray) -> "ItemsetList":
        return ItemsetList(self.counts[chosen], self.items.take(chosen))

    def order(self, top: int | None = None) -> np.ndarray:
        """The rows of the top: by falling count, then by size, then by names."""
        if top and top < self.size:
            rows = np.flatnonzero(self.counts >= np.partition(self.counts, -top)[-top])
            return rows[self.take(rows).order()[:top]]
        return in_order(self.counts, self.items)


def bytes_of(itemsets: int, items: int) -> int:
    return 8 * itemsets + 4 * items
