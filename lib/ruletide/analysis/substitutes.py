"""Substitutes: items that avoid each other, and keep the same company. docs/findings.md gives the method."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ruletide.analysis.false_discoveries import are_discoveries
from ruletide.limits import limits
from ruletide.miners.miner import Rows
from ruletide.miners.pairs.batch import Pairs
from ruletide.miners.pairs.counting import PairCounter
from ruletide.miners.pairs.expecting import expected_of
from ruletide.miners.pairs.sweep import NO_COUNT
from ruletide.miners.query import Query
from ruletide.miners.shard import Shard
from ruletide.progress import portion
from ruletide.records.dictionary import ItemDictionary

# Only common items can be seen to avoid each other.
LEAST_ITEM_COUNT = 10
MOST_RATIO = 0.5  # of the count to what is expected
LEAST_SIMILARITY = 0.2  # below it are items that are only bought on different errands
# The length of a row of whole numbers whose products add up exactly, in whatever order.
WHOLE_LENGTH = 2.0**26


class Meetings(NamedTuple):
    """A row for each of some common items, and a column for each of them all."""

    item: np.ndarray
    together: np.ndarray
    expected: np.ndarray


class SubstituteFinder:
    """It ignores `across`, as what stands in for an item is mostly of its category."""

    def start(self, shard: Shard, query: Query) -> "_MeetingCounter":
        return _MeetingCounter(shard)

    def merge(self, states: Sequence[Meetings]) -> Meetings:
        return Meetings(*map(np.concatenate, zip(*states, strict=True)))

    def rows(self, dictionary: ItemDictionary, query: Query, state: Meetings) -> Iterator[Rows]:
        order = state.item.argsort()
        common, together, expected = (column.take(order, axis=0) for column in state)
        expected = (expected + expected.T) / 2
        item, other = _avoiding(together, expected)
        similarity = _similarities(together, expected)[item, other] if len(item) else np.empty(0)
        listed = min((similarity >= LEAST_SIMILARITY).sum(), limits().findings_in_a_unit)
        best = np.argsort(-similarity, kind="stable")[:listed]
        if not len(best):
            return
        item, other = item[best], other[best]
        figures = {
            "rank": np.arange(1, len(best) + 1),
            "count": together[item, other],
            "expected": expected[item, other],
            "similarity": similarity[best],
        }
        yield Rows("substitutes", dictionary.columns(item=common[item], other=common[other]) | figures)


class _MeetingCounter(NamedTuple):
    """It counts by itself. To ask the sweep for pairs that occur once would have it list those of all other items."""

    shard: Shard

    def least_count(self, _antecedent_count: int) -> int:
        return NO_COUNT

    def take(self, pairs: Pairs) -> None:
        pass

    def finish(self) -> Meetings:
        # Nobody chooses between attributes. Those that avoid each other are values of one column, or contradict.
        is_common = _are_commonest(self.shard.dictionary.counts) & (self.shard.dictionary.prefixes is None)
        is_owned = is_common & self.shard.owned
        owned, common = (np.flatnonzero(chosen).astype(np.int32) for chosen in (is_owned, is_common))
        together = np.zeros((len(owned), len(common)), np.int32)
        row_of, column_of = is_owned.cumsum() - 1, is_common.cumsum() - 1
        with portion(0):
            for pairs in PairCounter(self.shard, is_common, tallies=False).batches(is_owned, lambda _: 1):
                together[row_of[pairs.antecedent], column_of[pairs.consequent]] = pairs.together
        cells = Pairs(owned.repeat(len(common)), np.tile(common, len(owned)), together.ravel(), together.ravel())
        return Meetings(owned, together, expected_of(self.shard, cells).reshape(together.shape))


def _are_commonest(counts: np.ndarray) -> np.ndarray:
    """Among equals, the first by name."""
    is_common = counts >= LEAST_ITEM_COUNT
    is_common[np.argsort(-counts, kind="stable")[limits().items_tested_as_substitutes :]] = False
    return is_common


def _avoiding(together: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from scipy.special import pdtr  # slow to import, and most runs never need it

    pairs = np.nonzero(np.triu(together < MOST_RATIO * expected, 1))
    is_found = are_discoveries(pdtr(together[pairs], expected[pairs]), 1 / max(math.comb(len(together), 2), 1))
    return pairs[0][is_found], pairs[1][is_found]


def _similarities(together: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The cosine of each two items' company: how far the other items join them beyond chance."""
    company = np.maximum(together - expected, 0) / np.sqrt(expected + 1)
    lengths = np.linalg.norm(company, axis=1, keepdims=True)
    whole = np.rint(company * WHOLE_LENGTH / np.where(lengths, lengths, 1))
    return np.minimum(whole @ whole.T / WHOLE_LENGTH**2, 1)
