"""One task's share of a period: some antecedents, and the records that hold them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ruletide.miners.counting import count_itemsets
from ruletide.miners.profiles import item_profiles
from ruletide.miners.team import Team
from ruletide.progress import reached
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.lists import Lists
from ruletide.scores.rules import PADDING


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
    # An item is heavy if its records are too many to gather. These are the pair counts of the owned ones,
    # each followed by the item's records in each class of lengths.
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

    @cached_property
    def class_of(self) -> np.ndarray:
        """Each record's class of lengths."""
        return self.dictionary.classes_of(self.records.lengths)

    def pair_counts_of(self, heavy: int) -> np.ndarray:
        return self.summed_counts[heavy][: len(self.dictionary)]

    def item_profiles(self, items: np.ndarray, classes: int) -> np.ndarray:
        """As `profile`, for single owned items. It needs no records of the heavy ones."""
        profiles = item_profiles(self.holders, self.class_of, items, classes)
        for row in np.flatnonzero(np.isin(items, list(self.summed_counts))) if self.summed_counts else ():
            summed = self.summed_counts[items[row]][len(self.dictionary) :]
            summed = summed.sum(keepdims=True) if classes == 1 else summed
            profiles[row, : len(summed)] = summed
        return profiles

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
        return self.profile(*sides, classes=1)[:, 0]

    def profile(self, *sides: np.ndarray, classes: int, fewest_streamed: int = 1) -> np.ndarray:
        """The same with a column for each of the period's `classes` of lengths, or one for all.

        A row with no owned item gets 0. So do those whose owned items are all heavy, if there are too few such rows.
        """
        itemsets, counts = np.hstack(sides), np.zeros((len(sides[0]), classes), np.int32)
        roots = self._roots(itemsets)
        is_heavy = np.isin(roots, list(self.summed_counts))
        if len(light := np.flatnonzero((roots != PADDING) & ~is_heavy)):
            own = itemsets.take(light, axis=0)
            counts[light] = count_itemsets(self.records, self.holders, own, roots[light], classes)
        if is_heavy.sum() >= fewest_streamed:
            counts[is_heavy] = self._count_streamed(itemsets[is_heavy], roots[is_heavy], classes)
        return counts

    def _roots(self, itemsets: np.ndarray) -> np.ndarray:
        """The item within whose records each row is counted: its rarest that is gathered, else owned, else PADDING."""
        items = len(self.dictionary)
        # Numbers past the dictionary read the last but one, and PADDING the last.
        effort = np.append(np.where(self.owned, self.dictionary.counts, np.inf), [-np.inf, np.inf])
        effort[list(self.summed_counts)] += self.dictionary.records
        known = np.minimum(itemsets, items)
        roots = known[np.arange(len(known)), effort.take(known).argmin(axis=1)]
        return np.where(np.isfinite(effort[roots]), roots, PADDING)

    def _count_streamed(self, itemsets: np.ndarray, roots: np.ndarray, classes: int) -> np.ndarray:
        assert self.spooled, "The miner's Needs must ask for heavy_records."
        is_root = np.bincount(roots, minlength=len(self.dictionary)) > 0
        counts = np.zeros((len(roots), classes), np.int32)
        for piece in self.spooled():
            counts += count_itemsets(piece, piece.inverted(is_root), itemsets, roots, classes)
        return counts
