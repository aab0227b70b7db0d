"""One task's share of a period: some antecedents, and the records that hold them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ruletide.miners.counting import count_itemsets
from ruletide.progress import reached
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
    # An item is heavy if its records are too many to gather. These are the pair counts of the owned ones.
    summed_counts: dict[int, np.ndarray] = field(default_factory=dict)
    # Reads pieces that have every record of an owned item once, among others. Only if the miner's `Needs` ask.
    spooled: Callable[[], Iterable[Lists]] | None = None

    @classmethod
    def whole(cls, dictionary: ItemDictionary, records: Lists) -> "Shard":
        return cls(dictionary, records, np.ones(len(dictionary), bool))

    @cached_property
    def holders(self) -> Lists:
        indexed = self.owned.copy()
        indexed[list(self.summed_counts)] = False
        return self.records.inverted(indexed)

    def stream(self, item: int) -> Iterator[Lists]:
        """The records that hold an owned item, heavy or not, in pieces of bounded size and in no fixed order."""
        wanted = np.arange(len(self.dictionary)) == item
        if item not in self.summed_counts:
            yield self.records.holding(wanted)
            return
        assert self.spooled, "The miner's Needs must ask for heavy_records."
        for piece in self.spooled():
            reached()
            yield piece.holding(wanted)

    def visit(self, item: int) -> Iterator[tuple[Lists, np.ndarray]]:
        """As `stream`, without copying what is gathered: each piece comes with the numbers of the item's records."""
        if item in self.summed_counts:
            yield from ((piece, np.arange(piece.size, dtype=np.uint32)) for piece in self.stream(item))
        else:
            yield self.records, self.holders.values[self.holders.starts[item] : self.holders.starts[item + 1]]

    def count(self, *sides: np.ndarray) -> np.ndarray:
        """How many records hold all the items in each row of `sides`. Numbers past the dictionary are in no record."""
        itemsets = np.hstack(sides)
        known = np.flatnonzero((itemsets < len(self.dictionary)).all(axis=1) & (itemsets != PADDING).any(axis=1))
        counts = np.zeros(len(itemsets), np.int32)
        if len(known):
            counts[known] = count_itemsets(self.records, self.holders, itemsets[known])
        return counts
