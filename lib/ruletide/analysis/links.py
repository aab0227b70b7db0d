"""Links: pairs that are together more often than chance allows. docs/findings.md gives the method.

A shard knows only what chance gives from its own items. So it keeps halves: a pair as one of its two items sees it.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ruletide.analysis.bundles import bundle_rows
from ruletide.analysis.false_discoveries import FALSE_DISCOVERY_RATE, are_discoveries
from ruletide.analysis.unlikely import UnlikelyPairs
from ruletide.limits import limits
from ruletide.miners.gate import Gate
from ruletide.miners.miner import Rows
from ruletide.miners.pairs.batch import Pairs
from ruletide.miners.query import Query
from ruletide.miners.shard import Shard
from ruletide.records.dictionary import ItemDictionary
from ruletide.scores.chance import most_expected, upper_tail
from ruletide.scores.estimators import surprise

LEAST_COUNT = 2
LEAST_RATIO = 1.5  # of the count to what is expected
SURPRISE_LAMBDA = 2
# From about this count up, the ratio asks more than the test does.
TESTED_COUNTS = 256


def _score(count: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return surprise(count, count, SURPRISE_LAMBDA, expected=expected)


class Halves(NamedTuple):
    key: np.ndarray  # the lower item number, the higher, and a bit for the side. So two halves sort together
    together: np.ndarray
    expected: np.ndarray

    @classmethod
    def of(cls, pairs: Pairs, expected: np.ndarray) -> "Halves":
        own, other = pairs.antecedent, pairs.consequent
        key = np.minimum(own, other).astype(np.int64) << 32 | np.maximum(own, other).astype(np.int64) << 1
        return cls(key | (own > other), pairs.together, expected)

    @classmethod
    def joined(cls, parts: Sequence["Halves"], most: int) -> "Halves":
        """The `most` that surprise most. Keys break ties, so it does not matter how the parts were cut."""
        halves = cls(*map(np.concatenate, zip(*parts, strict=True)))
        if len(halves.key) <= most:
            return halves
        scores = _score(halves.together, halves.expected)
        bar = np.partition(scores, -most)[-most]
        above, tied = np.flatnonzero(scores > bar), np.flatnonzero(scores == bar)
        kept = np.append(above, tied[halves.key[tied].argsort()[: most - len(above)]])
        return cls(*(column.take(kept) for column in halves))


class Links(NamedTuple):
    """In the order of their names. `item` comes before `other`."""

    item: np.ndarray
    other: np.ndarray
    together: np.ndarray
    expected: np.ndarray
    p_value: np.ndarray

    @classmethod
    def among(cls, halves: Halves, tests: int) -> "Links":
        order = halves.key.argsort()
        pair = halves.key.take(order) >> 1
        whole = np.flatnonzero(pair[1:] == pair[:-1])
        first, second = order.take(whole), order.take(whole + 1)
        count, expected = halves.together.take(first), (halves.expected.take(first) + halves.expected.take(second)) / 2
        strong = np.flatnonzero(count >= LEAST_RATIO * expected)
        pair, count, expected = pair.take(whole.take(strong)), count.take(strong), expected.take(strong)
        tested = cls(pair >> 31, pair & (2**31 - 1), count, expected, upper_tail(count, expected))
        return tested.take(np.flatnonzero(are_discoveries(tested.p_value, 1 / max(tests, 1))))

    def take(self, places: np.ndarray) -> "Links":
        return Links(*(column.take(places) for column in self))

    def best(self, top: int) -> "Links":
        scores = _score(self.together, self.expected)
        near = np.flatnonzero(scores >= (np.partition(scores, -top)[-top] if len(scores) > top else 0))
        return self.take(near[np.lexsort((-self.together[near], -scores[near]))[:top]])


class LinkFinder:
    """Also gives the bundles, which are made of all the links and not just those that are listed."""

    def start(self, shard: Shard, query: Query) -> "_HalfKeeper":
        return _HalfKeeper(shard, Gate(query, shard.dictionary), 2 * limits().pairs_tested_as_links)

    def merge(self, states: Sequence[Halves]) -> Halves:
        return Halves.joined(states, 2 * limits().pairs_tested_as_links)

    def rows(self, dictionary: ItemDictionary, query: Query, state: Halves) -> Iterator[Rows]:
        links = Links.among(state, _possible_pairs(dictionary, Gate(query, dictionary)))
        if len(links.item):
            yield _link_rows(dictionary, links.best(limits().findings_in_a_unit))
            yield from bundle_rows(dictionary, links.item, links.other, links.together - links.expected)


class _HalfKeeper:
    def __init__(self, shard: Shard, gate: Gate, most: int) -> None:
        self._gate, self._most = gate, most
        self._kept, self._size = [Halves.of(Pairs.joined([]), np.empty(0))], 0
        # A link expects the mean of its halves, so one half may expect up to twice as much.
        self._unlikely = UnlikelyPairs(shard, 2 * _most_expected_of_links(shard.dictionary, gate, most // 2))

    def least_count(self, _antecedent_count: int) -> int:
        return LEAST_COUNT

    def take(self, pairs: Pairs) -> None:
        pairs, expected = self._unlikely.among(pairs)
        crosses = self._gate.cross(pairs.antecedent[:, None], pairs.consequent[:, None])
        self._kept.append(Halves.of(pairs.where(crosses), expected[crosses]))
        self._size += len(self._kept[-1].key)
        if self._size > 2 * self._most:
            self._kept, self._size = [self.finish()], self._most

    def finish(self) -> Halves:
        return Halves.joined(self._kept, self._most)


def _most_expected_of_links(dictionary: ItemDictionary, gate: Gate, most_links: int) -> np.ndarray:
    """By count. However many links there turn out to be, no pair that expects more is among them."""
    p_value = FALSE_DISCOVERY_RATE * min(1, most_links / max(_possible_pairs(dictionary, gate), 1))
    counts = np.arange(dictionary.counts.max(initial=0) + 1)
    most, tested = np.where(counts < LEAST_COUNT, -1, counts / LEAST_RATIO), slice(LEAST_COUNT, TESTED_COUNTS)
    most[tested] = np.minimum(most[tested], most_expected(counts[tested], p_value))
    return most


def _possible_pairs(dictionary: ItemDictionary, gate: Gate) -> int:
    if gate.category_of is None:
        return math.comb(len(dictionary), 2)
    sizes = np.bincount(gate.category_of[: len(dictionary)])
    return math.comb(len(dictionary), 2) - int((sizes * (sizes - 1)).sum()) // 2


def _link_rows(dictionary: ItemDictionary, links: Links) -> Rows:
    figures = {
        "rank": np.arange(1, len(links.item) + 1),
        "count": links.together,
        "item_count": dictionary.counts[links.item],
        "other_count": dictionary.counts[links.other],
        "expected": links.expected,
        "score": _score(links.together, links.expected),
        "p_value": links.p_value,
    }
    return Rows("links", dictionary.columns(item=links.item, other=links.other) | figures)
