"""One task's share of a period: some antecedents, and the records that hold them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ruletide.miners.counting import count_itemsets
from ruletide.miners.team import Team
from ruletide.progress import reached
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.lists import Lists


def deal(dictionary: ItemDictionary, shards: int) -> np.ndarray:
    """The shard that owns each item. Items are dealt by falling reach, there and back, to even out the work."""
    turn = np.empty(len(dictionary), np.int64)
    turn[np.argsort(-dictionary.reach, kind="stable")] = np.arange(len(dictionary)) % (2 * shards)
    return np.minimum(turn, 2 * shards - 1 - turn)


@dataclass(frozen=True)
class Round:
    """One task's pass over its shards of a split unit."""

    hint: Any = None  # from the review of the round before
    carried: dict[str, Any] = field(default_factory=dict)  # what a miner takes from one shard to the next


@dataclass
class Shard:
    dictionary: ItemDictionary
    records: Lists
    owned: np.ndarray
    # An item is heavy if its records are too many to gather. These are the pair counts of the owned ones.
    summed_counts: dict[int, np.ndarray] = field(default_factory=dict)
    # Reads pieces that have every record of an owned heavy item once, among others. Only if the miner's `Needs` ask.
    spooled: Callable[[], Iterable[Lists]] | None = None
    round: Round | None = None  # None if it has all of the unit's records
    team: Team = field(default_factory=Team)  # the tasks in this process that have the same records

    @classmethod
    def whole(cls, dictionary: ItemDictionary, records: Lists) -> "Shard":
        return cls(dictionary, records, np.ones(len(dictionary), bool))

    @property
    def gathered(self) -> np.ndarray:
        """The owned items that are not heavy."""
        light = self.owned.copy()
        light[list(self.summed_counts)] = False
        return light

    @cached_property
    def holders(self) -> Lists:
        return self.records.inverted(self.gathered)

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

    def count(self, *sides: np.ndarray, fewest_streamed: int = 1) -> np.ndarray:
        """How many records hold all the items in each row of `sides`. Numbers past the dictionary are in no record.

        A row with no owned item gets 0. So do those whose owned items are all heavy, if there are too few such rows.
        """
        itemsets, counts = np.hstack(sides), np.zeros(len(sides[0]), np.int32)
        known = np.flatnonzero((itemsets < len(self.dictionary)).all(axis=1))
        itemsets = itemsets[known]
        # Each row is counted within the records of one item: its rarest that is gathered, or else owned.
        effort = np.append(np.where(self.owned, self.dictionary.counts, np.inf), np.inf)  # PADDING reads the last
        effort[list(self.summed_counts)] += self.dictionary.records
        roots = itemsets[np.arange(len(itemsets)), effort[itemsets].argmin(axis=1)]
        is_light = effort[roots] <= self.dictionary.records
        is_heavy = ~is_light & (effort[roots] < np.inf)
        if is_light.any():
            counts[known[is_light]] = count_itemsets(self.records, self.holders, itemsets[is_light], roots[is_light])
        if is_heavy.sum() >= fewest_streamed:
            counts[known[is_heavy]] = self._count_streamed(itemsets[is_heavy], roots[is_heavy])
        return counts

    def _count_streamed(self, itemsets: np.ndarray, roots: np.ndarray) -> np.ndarray:
        assert self.spooled, "The miner's Needs must ask for heavy_records."
        is_root, counts = np.bincount(roots, minlength=len(self.dictionary)) > 0, np.zeros(len(roots), np.int32)
        for piece in self.spooled():
            counts += count_itemsets(piece, piece.inverted(is_root), itemsets, roots)
        return counts
