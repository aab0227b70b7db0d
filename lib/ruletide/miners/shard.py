"""One task's share of a period: some antecedents, and the records that hold them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ruletide.miners.counting import count_itemsets
from ruletide.miners.sweep import Summed
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.lists import Lists
from ruletide.scores.rules import PADDING


def deal(dictionary: ItemDictionary, shards: int) -> np.ndarray:
    """The shard that owns each item. Items are dealt by falling reach, there and back, to even out the work."""
    turn = np.empty(len(dictionary), np.int64)
    turn[np.argsort(-dictionary.reach, kind="stable")] = np.arange(len(dictionary)) % (2 * shards)
    return np.minimum(turn, 2 * shards - 1 - turn)


@dataclass
class Shard:
    dictionary: ItemDictionary
    records: Lists
    owned: np.ndarray
    # Pair counts of owned items whose records are too many to gather.
    summed_counts: dict[int, np.ndarray] = field(default_factory=dict)

    @classmethod
    def whole(cls, dictionary: ItemDictionary, records: Lists) -> "Shard":
        return cls(dictionary, records, np.ones(len(dictionary), bool))

    @cached_property
    def holders(self) -> Lists:
        indexed = self.owned.copy()
        indexed[list(self.summed_counts)] = False
        return self.records.inverted(indexed)

    @cached_property
    def summed(self) -> Summed:
        row_of = np.full(len(self.dictionary), -1)
        row_of[list(self.summed_counts)] = np.arange(len(self.summed_counts))
        counts = np.array(list(self.summed_counts.values()), np.int32)
        return Summed(row_of, counts.reshape(len(self.summed_counts), len(self.dictionary)))

    def count(self, *sides: np.ndarray) -> np.ndarray:
        """How many records hold all the items in each row of `sides`. Numbers past the dictionary are in no record."""
        itemsets = np.hstack(sides)
        known = np.flatnonzero((itemsets < len(self.dictionary)).all(axis=1) & (itemsets != PADDING).any(axis=1))
        counts = np.zeros(len(itemsets), np.int32)
        if len(known):
            counts[known] = count_itemsets(self.records, self.holders, itemsets[known])
        return counts
