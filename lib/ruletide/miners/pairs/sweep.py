"""One pass over a shard's antecedents, rarest first. Each batch of pairs is counted, weighed, filtered and cut.

Each step has kernels of its own, so a run compiles only those that its options call for.
"""

import math
from collections import deque
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ruletide.jit import inner_kernel
from ruletide.miners.pairs.batch import Pairs
from ruletide.miners.pairs.counting import PairCounter
from ruletide.miners.pairs.cutting import Floor, best_of_each
from ruletide.miners.pairs.sharing import Sharer
from ruletide.miners.query import Query
from ruletide.miners.shard import Shard
from ruletide.progress import portion
from ruletide.records.lists import Lists
from ruletide.scores.estimator import Estimator
from ruletide.scores.filters import each_passes
from ruletide.scores.order import Cut
from ruletide.scores.pair_counts import PairCounts
from ruletide.scores.rules import Rules, refuse_too_many

NO_COUNT = 2**62  # that any pair has


class Swept(NamedTuple):
    candidates: dict[str, Rules]  # by the label of their ranking. Rankings that can share them hold the same object
    pair_counts: PairCounts  # empty unless a parameter is to be fitted
    # Only if pairs are watched: how many allowed pairs occur, and how many of those are watched.
    pairs: int
    watched_pairs: int


def sweep(shard: Shard, query: Query, watched: Lists | None = None) -> Swept:
    """`watched` lists consequents for each antecedent."""
    dictionary, is_fitted = shard.dictionary, any(ranking.is_fitted for ranking in query.rankings)
    counter = PairCounter(shard, dictionary.among(query.consequents), tallies=is_fitted)
    shortlist_of = _shortlists(shard, query)
    shortlists = list(dict.fromkeys(shortlist_of.values()))
    watch = _Watch(watched, len(dictionary)) if watched else None
    takers: list[_Shortlist | _Watch] = [*shortlists, watch] if watch else [*shortlists]

    allowed = shard.owned & dictionary.among(query.antecedents)
    # Parameters are fitted to all of a period's pairs, so a list of antecedents does not change any score.
    only_tallied = shard.owned & ~allowed & is_fitted
    with portion(dictionary.reach[allowed].sum() / max(dictionary.reach[allowed | only_tallied].sum(), 1)):
        for pairs in counter.batches(allowed, lambda lowest: min(taker.least_count(lowest) for taker in takers)):
            for taker in takers:
                taker.take(pairs)
    if only_tallied.any():
        with portion(1):
            deque(counter.batches(only_tallied, lambda _: NO_COUNT), maxlen=0)

    rules = {shortlist: shortlist.finish() for shortlist in shortlists}
    candidates = {label: rules[shortlist] for label, shortlist in shortlist_of.items()}
    return Swept(candidates, counter.pair_counts, *((watch.pairs, watch.watched_pairs) if watch else (0, 0)))


def _shortlists(shard: Shard, query: Query) -> dict[str, "_Shortlist"]:
    """Rankings share a shortlist if their estimators take the same evidence, and can be cut alike."""
    alike: dict[tuple[bool, bool], dict[str, Estimator]] = {}
    for ranking in query.rankings:
        estimator = ranking.estimator
        alike.setdefault((estimator.splits_records, estimator.monotone), {})[ranking.label] = estimator
    shortlists: dict[str, _Shortlist] = {}
    for estimators in alike.values():
        shortlists |= dict.fromkeys(estimators, _Shortlist(shard, query, list(estimators.values())))
    return {ranking.label: shortlists[ranking.label] for ranking in query.rankings}


class _Shortlist:
    """The pairs that some estimators could list, whatever their parameters."""

    def __init__(self, shard: Shard, query: Query, estimators: Sequence[Estimator]) -> None:
        cut = query.cut if estimators[0].monotone else Cut()
        self._item_counts = shard.dictionary.counts.astype(np.int32)
        self._least = query.thresholds(shard.dictionary)
        self._sharer = Sharer(shard) if estimators[0].splits_records else None
        self._is_strict = all(estimator.strict for estimator in estimators)
        self._floor = Floor(cut.top) if cut.top else None
        self._top_per_antecedent = cut.top_per_antecedent
        self._kept: list[Pairs] = []
        self._size = 0

    def least_count(self, antecedent_count: int) -> int:
        """It has no use for a pair with less, from this antecedent count up."""
        if self._sharer:
            return 1
        confident = math.ceil(Fraction(*self._least.confidence) * antecedent_count)
        return max(self._least.shared, confident, int(self._floor.evidence) + self._is_strict if self._floor else 0)

    def take(self, pairs: Pairs) -> None:
        if self._sharer:
            pairs = self._sharer.with_evidence(pairs)
        if self._floor:
            pairs = pairs.where(self._floor.is_cleared(pairs.evidence, self._ties(pairs)))
        pairs = self._filtered(pairs)
        if self._top_per_antecedent:
            pairs = best_of_each(pairs, self._top_per_antecedent)
        if self._floor:
            pairs = pairs.where(self._floor.admit(pairs.antecedent, pairs.evidence, self._ties(pairs)))
        self._kept.append(pairs)
        self._size += pairs.size
        refuse_too_many(self._size, width=2)

    def finish(self) -> Rules:
        pairs, self._kept = Pairs.joined(self._kept), []
        return pairs._replace(evidence=pairs.evidence if self._sharer else pairs.together).as_rules(self._item_counts)

    def _ties(self, pairs: Pairs) -> np.ndarray:
        """An estimator that is not strict may tie a pair with earlier ones of a smaller antecedent count."""
        return pairs.together if self._is_strict else self._item_counts[pairs.antecedent]

    def _filtered(self, pairs: Pairs) -> Pairs:
        if self._least.tests_ratios:
            sides = self._item_counts[pairs.antecedent], self._item_counts[pairs.consequent]
            return pairs.where(each_passes(pairs.together, *sides, self._least))
        return pairs.where(pairs.together >= self._least.shared) if self._least.shared > 1 else pairs


class _Watch:
    def __init__(self, watched: Lists, items: int) -> None:
        self.pairs = self.watched_pairs = 0
        self._watched, self._watched_by = watched, np.full(items, -1)

    def least_count(self, _antecedent_count: int) -> int:
        return 1

    def take(self, pairs: Pairs) -> None:
        self.pairs += pairs.size
        self.watched_pairs += _count_watched(pairs.antecedent, pairs.consequent, self._watched, self._watched_by)


@inner_kernel
def _count_watched(antecedents: np.ndarray, consequents: np.ndarray, watched: Lists, watched_by: np.ndarray) -> int:
    found = 0
    for pair in range(len(antecedents)):
        antecedent = antecedents[pair]
        if pair == 0 or antecedent != antecedents[pair - 1]:
            for place in range(watched.starts[antecedent], watched.starts[antecedent + 1]):
                watched_by[watched.values[place]] = antecedent
        found += watched_by[consequents[pair]] == antecedent
    return found
