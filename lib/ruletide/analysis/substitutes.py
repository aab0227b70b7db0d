"""Substitutes: items that avoid each other, and keep the same company. docs/findings.md gives the method."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ruletide.analysis.false_discoveries import are_discoveries
from ruletide.miners.miner import Rows
from ruletide.miners.pairs.batch import Pairs
from ruletide.miners.pairs.expecting import expected_of
from ruletide.miners.query import Query
from ruletide.miners.shard import Shard
from ruletide.records.dictionary import ItemDictionary

# Only common items can be seen to avoid each other.
MOST_ITEMS = 800
LEAST_ITEM_COUNT = 10
MOST_RATIO = 0.5  # of the count to what is expected
LEAST_SIMILARITY = 0.25  # below it are items that are only bought on different errands
MOST_ROWS = 10_000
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
        pairs = _avoiding(together, expected)
        if not len(pairs[0]):
            return
        similarity = _similarity(together, expected)[pairs]
        best = np.argsort(-similarity, kind="stable")[: min((similarity >= LEAST_SIMILARITY).sum(), MOST_ROWS)]
        if not len(best):
            return
        item, other = pairs[0][best], pairs[1][best]
        figures = {
            "rank": np.arange(1, len(best) + 1),
            "count": together[item, other],
            "expected": expected[item, other],
            "similarity": similarity[best],
        }
        yield Rows("substitutes", dictionary.columns(item=common[item], other=common[other]) | figures)


class _MeetingCounter:
    def __init__(self, shard: Shard) -> None:
        counts = shard.dictionary.counts
        commonest = np.argsort(-counts, kind="stable")[:MOST_ITEMS]
        self._shard, self._common = shard, np.sort(commonest[counts[commonest] >= LEAST_ITEM_COUNT]).astype(np.int32)
        self._owned = self._common[shard.owned[self._common]]
        self._is_common = np.bincount(self._common, minlength=len(counts)) > 0
        self._row_of, self._column_of = (self._is_common & shard.owned).cumsum() - 1, self._is_common.cumsum() - 1
        self._together = np.zeros((len(self._owned), len(self._common)), np.int32)

    def least_count(self, _antecedent_count: int) -> int:
        return 1

    def take(self, pairs: Pairs) -> None:
        # The commonest antecedents come last.
        if self._is_common[pairs.antecedent[-1:]].any():
            pairs = pairs.where(self._is_common.take(pairs.antecedent) & self._is_common.take(pairs.consequent))
            self._together[self._row_of[pairs.antecedent], self._column_of[pairs.consequent]] = pairs.together

    def finish(self) -> Meetings:
        together = self._together
        sides = self._owned.repeat(len(self._common)), np.tile(self._common, len(self._owned))
        expected = expected_of(self._shard, Pairs(*sides, together.ravel(), together.ravel()))
        return Meetings(self._owned, together, expected.reshape(together.shape))


def _avoiding(together: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from scipy.special import pdtr  # slow to import, and most runs never need it

    pairs = np.nonzero(np.triu(together < MOST_RATIO * expected, 1))
    is_found = are_discoveries(pdtr(together[pairs], expected[pairs]), math.comb(len(together), 2))
    return pairs[0][is_found], pairs[1][is_found]


def _similarity(together: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The cosine of each two items' company: how far the other items join them beyond chance."""
    company = np.maximum(together - expected, 0) / np.sqrt(expected + 1)
    lengths = np.linalg.norm(company, axis=1, keepdims=True)
    whole = np.rint(company * WHOLE_LENGTH / np.where(lengths, lengths, 1))
    return np.minimum(whole @ whole.T / WHOLE_LENGTH**2, 1)
