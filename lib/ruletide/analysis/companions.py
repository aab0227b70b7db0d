"""Companions: for each item, the few that it is best to offer with it.

Each time that `other` is in a record, the credit is split among the record's remaining items, by how well each
predicts it, and `other`'s own popularity, which keeps a part. So an item gets little for a companion that sells anyway,
or that something else in the record accounts for, and the scores of a record's items can be added up.

The records of `other` are needed, so it is the sweep's antecedent, and each item's companions come from every shard.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ruletide.analysis.finder import Gatherer
from ruletide.jit import inner_kernel, int64, prefetch
from ruletide.limits import limits
from ruletide.miners.gate import Gate
from ruletide.miners.miner import Rows
from ruletide.miners.pairs.batch import Pairs
from ruletide.miners.pairs.sharing import WHOLE_RECORD, Sharer
from ruletide.miners.query import Query
from ruletide.miners.shard import Shard
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.lists import FETCHED_AHEAD
from ruletide.schema import Columns

COMPANIONS = 20
# How well an item predicts another is (count - DISCOUNT) / (item's count + caution). Both hold back coincidences.
DISCOUNT = 0.5
MOST_CAUTION = 20
RECORDS_FOR_A_CAUTION_OF_ONE = 50
# A single meeting, which is what most pairs have, counts only if `other` is in at most this many records.
RARE_COUNT = 10
# The weight of a certainty. Those of the longest record still add up within 63 bits.
FULL_WEIGHT = 2.0**46

# A key is a credit, as a 32-bit float, above the complement of `other`'s number. So the better has the greater key.
_HALF = np.uint64(32)
_LOW_HALF = np.uint64(2**32 - 1)
_KEYS_IN_A_LINE = 8  # of the processor's cache


class Credits(NamedTuple):
    """The best keys of each item so far, in no order."""

    item: np.ndarray
    key: np.ndarray


class _Podiums(NamedTuple):
    keys: np.ndarray  # a row for each item, the best first; zeros where none has come
    to_beat: np.ndarray  # apart from them, as it is nearly all that is read

    @classmethod
    def above(cls, to_beat: np.ndarray) -> "_Podiums":
        return cls(np.zeros((len(to_beat), COMPANIONS), np.uint64), to_beat)

    @classmethod
    def of(cls, parts: Sequence[Credits]) -> "_Podiums":
        podiums = cls.above(np.zeros(1 + max(int(part.item.max(initial=0)) for part in parts), np.uint64))
        for part in parts:
            _enter(part, podiums)
        return podiums

    def credits(self) -> Credits:
        places = np.flatnonzero(self.keys)
        return Credits((places // COMPANIONS).astype(np.uint32), self.keys.take(places))


class CompanionFinder:
    def start(self, shard: Shard, query: Query) -> Gatherer[Credits]:
        return _Crediting(shard, Gate(query, shard.dictionary))

    def merge(self, states: Sequence[Credits]) -> Credits:
        return states[0] if len(states) == 1 else _Podiums.of(states).credits()

    def rows(self, dictionary: ItemDictionary, query: Query, state: Credits) -> Iterator[Rows]:
        keys, step = _Podiums.of([state]).keys, max(1, limits().rows_in_a_part // COMPANIONS)
        for first in range(0, len(keys), step):
            if (some := keys[first : first + step]).any():
                yield Rows("companions", partial(_spell_out, dictionary, first, some))


def _trials(dictionary: ItemDictionary) -> np.ndarray:
    """Each item's count and the caution, which must not drown a small period's counts."""
    return dictionary.counts + min(MOST_CAUTION, dictionary.records / RECORDS_FOR_A_CAUTION_OF_ONE)


def _spell_out(dictionary: ItemDictionary, first: int, keys: np.ndarray) -> Columns:
    row, place = np.nonzero(keys)
    item, key = first + row, keys[row, place]
    credit = (key >> _HALF).astype(np.uint32).view(np.float32)
    named = dictionary.columns(item=item, other=~key.astype(np.uint32))
    return named | {"rank": place + 1, "score": credit / _trials(dictionary)[item]}


class _Crediting:
    def __init__(self, shard: Shard, gate: Gate) -> None:
        dictionary, self._gate = shard.dictionary, gate
        popularity = FULL_WEIGHT * (dictionary.counts / dictionary.records) ** 2
        self._sharer = Sharer(shard, kept=popularity.astype(np.int64))
        self._counts, self._per_trial = dictionary.counts, 1 / _trials(dictionary)
        # What a task's earlier shards found need not be sent again, nor anything that they have beaten.
        carried = shard.round.carried if shard.round else {}
        self._podiums = _Podiums.above(carried.setdefault("companions", np.zeros(len(dictionary), np.uint64)))

    def least_count(self, antecedent_count: int) -> int:
        return 1 if antecedent_count <= RARE_COUNT else 2

    def take(self, pairs: Pairs) -> None:
        # The rare antecedents come first.
        rare = bisect_right(pairs.antecedent, RARE_COUNT, key=self._counts.__getitem__)
        is_evidence = pairs.together > 1
        is_evidence[:rare] = True
        pairs = pairs.where(is_evidence)
        weights = np.empty(pairs.size, np.int64)
        _weigh(pairs.consequent.view(np.uint32), pairs.together, self._per_trial, weights)
        pairs = pairs._replace(evidence=self._sharer.split(pairs, weights))
        if self._gate.category_of is not None:
            pairs = pairs.where(self._gate.cross(pairs.antecedent[:, None], pairs.consequent[:, None]))
        credits = Credits(np.empty(pairs.size, np.uint32), np.empty(pairs.size, np.uint64))
        found = _list_contenders(pairs, self._podiums.to_beat, credits)
        _enter(Credits(credits.item[:found], credits.key[:found]), self._podiums)

    def finish(self) -> Credits:
        return self._podiums.credits()


@inner_kernel
def _weigh(items: np.ndarray, together: np.ndarray, per_trial: np.ndarray, weights: np.ndarray) -> None:
    for pair in range(len(items)):
        prediction = (together[pair] - DISCOUNT) * per_trial[items[pair]]
        weights[pair] = 1 + np.int64(FULL_WEIGHT * prediction * prediction)


@inner_kernel
def _list_contenders(pairs: Pairs, to_beat: np.ndarray, credits: Credits) -> int:
    others, items, together, shares = pairs
    found = np.uint64(0)
    for pair in range(len(items)):
        credit = np.float32(shares[pair] * (together[pair] - DISCOUNT) / (together[pair] * float(WHOLE_RECORD)))
        item, key = (
            np.uint32(items[pair]),
            np.uint64(credit.view(np.uint32)) << _HALF | _LOW_HALF - np.uint64(others[pair]),
        )
        # No branch: which pairs contend cannot be predicted.
        credits.item[found], credits.key[found] = item, key
        found += np.uint64(key > to_beat[item])
    return int64(found)


@inner_kernel
def _enter(credits: Credits, podiums: _Podiums) -> None:
    keys, to_beat = podiums
    for turn in range(len(credits.key)):
        if turn + FETCHED_AHEAD < len(credits.key):
            for place in range(0, COMPANIONS + _KEYS_IN_A_LINE - 1, _KEYS_IN_A_LINE):
                prefetch(keys, COMPANIONS * credits.item[turn + FETCHED_AHEAD] + place)  # type: ignore[call-arg]
        item, key = credits.item[turn], credits.key[turn]
        # An insertion with no branch: each place takes the middle one of its key, the key above, and the new one.
        for place in range(COMPANIONS - 1, 0, -1):
            keys[item, place] = max(keys[item, place], min(keys[item, place - 1], key))
        keys[item, 0] = max(keys[item, 0], key)
        to_beat[item] = max(to_beat[item], keys[item, COMPANIONS - 1])
