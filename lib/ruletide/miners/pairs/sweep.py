"""One pass over a shard's antecedents, rarest first. Each batch of pairs is counted, weighed, filtered and cut.

Each step has kernels of its own, so a run compiles only those that its options call for.
"""

from collections import deque
from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple, Protocol

import numpy as np

from ruletide.jit import inner_kernel
from ruletide.miners.pairs.batch import Pairs
from ruletide.miners.pairs.counting import PairCounter
from ruletide.miners.pairs.shortlists import shortlists_for
from ruletide.miners.query import Query
from ruletide.miners.shard import Shard
from ruletide.progress import portion
from ruletide.records.lists import Lists
from ruletide.scores.pair_counts import PairCounts
from ruletide.scores.rules import Rules

NO_COUNT = 2**62  # that any pair has


class Taker(Protocol):
    """Sees each batch of a sweep, which has all the pairs of its antecedents that any taker has a use for."""

    def least_count(self, antecedent_count: int) -> int | np.ndarray:
        """It has no use for a pair with less, from this antecedent count up. An array is by unit."""

    def take(self, pairs: Pairs) -> None: ...


class Swept(NamedTuple):
    candidates: dict[str, Rules]  # by the label of their ranking. Rankings that can share them hold the same object
    pair_counts: PairCounts  # empty unless a parameter is to be fitted
    # Only if pairs are watched: how many allowed pairs occur, and how many of those are watched.
    pairs: int
    watched_pairs: int


def sweep(shard: Shard, query: Query, watched: Lists | None = None, others: Sequence[Taker] = ()) -> Swept:
    """`watched` lists consequents for each antecedent."""
    dictionary, is_fitted = shard.dictionary, any(ranking.is_fitted for ranking in query.rankings)
    counter = PairCounter(shard, dictionary.among(query.consequents), tallies=is_fitted)
    shortlist_of = shortlists_for(shard, query)
    shortlists = list(dict.fromkeys(shortlist_of.values()))
    watch = _Watch(watched, len(dictionary)) if watched else None
    takers: list[Taker] = [*shortlists, *others, *filter(None, [watch])]

    allowed = shard.owned & dictionary.among(query.antecedents)
    # Parameters are fitted to all of a period's pairs, so a list of antecedents does not change any score.
    only_tallied = shard.owned & ~allowed & is_fitted
    with portion(dictionary.reach[allowed].sum() / max(dictionary.reach[allowed | only_tallied].sum(), 1)):
        for pairs in counter.batches(allowed, partial(_least_count, takers)):
            for taker in takers:
                taker.take(pairs)
    if only_tallied.any():
        with portion(1):
            deque(counter.batches(only_tallied, lambda _: NO_COUNT), maxlen=0)

    rules = {shortlist: shortlist.finish() for shortlist in shortlists}
    candidates = {label: rules[shortlist] for label, shortlist in shortlist_of.items()}
    return Swept(candidates, counter.pair_counts, *((watch.pairs, watch.watched_pairs) if watch else (0, 0)))


def _least_count(takers: Sequence[Taker], antecedent_count: int) -> int | np.ndarray:
    return reduce(np.minimum, (taker.least_count(antecedent_count) for taker in takers))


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
