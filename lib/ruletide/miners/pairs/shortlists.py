"""Keeping, of the pairs that a sweep meets, those that could be listed."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from ruletide.miners.gate import Gate
from ruletide.miners.pairs.batch import Pairs
from ruletide.miners.pairs.cutting import Floor, are_best_of_each
from ruletide.miners.pairs.expecting import expected_of
from ruletide.miners.pairs.sharing import Sharer
from ruletide.miners.query import Query
from ruletide.miners.shard import Shard
from ruletide.records.segments import segment_sums
from ruletide.scores.estimator import Estimator, Parameters, Ranking
from ruletide.scores.order import Cut
from ruletide.scores.pair_counts import NO_PAIRS
from ruletide.scores.rules import Rules, refuse_too_many

MOST_COUNTS_BOUNDED = 4096  # Pairs with a higher count are few, and are always scored.


def shortlists_for(shard: Shard, query: Query) -> dict[str, "Shortlister"]:
    """By label. Rankings share one if their estimators take the same evidence, and can be cut alike."""
    shortlists: dict[str, Shortlister] = {}
    alike: dict[tuple[bool, bool], dict[str, Estimator]] = {}
    for ranking in query.rankings:
        estimator = ranking.estimator
        if estimator.follows_counts or ranking.is_fitted:
            alike.setdefault((estimator.splits_records, estimator.follows_counts), {})[ranking.label] = estimator
        else:
            shortlists[ranking.label] = _ByScore(shard, query, ranking)
    for estimators in alike.values():
        shortlists |= dict.fromkeys(estimators, _ByEvidence(shard, query, list(estimators.values())))
    return {ranking.label: shortlists[ranking.label] for ranking in query.rankings}


class Shortlister(ABC):
    def __init__(self, shard: Shard, query: Query, splits_records: bool) -> None:
        self._shard, self._query, self._gate = shard, query, Gate(query, shard.dictionary)
        self._item_counts = shard.dictionary.counts.astype(np.int32)
        self._sharer = Sharer(shard) if splits_records else None

    def least_count(self, antecedent_count: int) -> int | np.ndarray:
        if self._sharer:
            return 1
        confident = math.ceil(Fraction(*self._gate.least.confidence) * antecedent_count)
        return np.maximum(self._gate.least_counts.clip(min=confident), self._least_listed())

    def take(self, pairs: Pairs) -> None:
        self._keep(self._sharer.with_evidence(pairs) if self._sharer else pairs)

    @abstractmethod
    def finish(self) -> Rules: ...

    @abstractmethod
    def _least_listed(self) -> int | np.ndarray:
        """No later pair with a lower count can reach the top."""

    @abstractmethod
    def _keep(self, pairs: Pairs) -> None: ...

    def _new_floor(self, cut: Cut) -> Floor | None:
        dictionary = self._shard.dictionary
        most_pairs = segment_sums(dictionary.reach, dictionary.unit_starts)
        return Floor(cut.top, dictionary.unit_of, most_pairs) if cut.top else None

    def _with_at_least(self, pairs: Pairs, least: int | np.ndarray) -> Pairs:
        dictionary = self._shard.dictionary
        if np.max(least) <= 1:
            return pairs
        return pairs.where(pairs.together >= np.full(dictionary.units, least)[dictionary.unit_of[pairs.antecedent]])

    def _as_rules(self, pairs: Pairs, with_expected: bool) -> Rules:
        rules = pairs.as_rules(self._item_counts, self._shard.dictionary.records)
        return replace(rules, expected=expected_of(self._shard, pairs)) if with_expected else rules


class _ByEvidence(Shortlister):
    """The pairs that some estimators could list, whatever their parameters."""

    def __init__(self, shard: Shard, query: Query, estimators: Sequence[Estimator]) -> None:
        super().__init__(shard, query, estimators[0].splits_records)
        cut = query.cut if estimators[0].follows_counts else Cut()
        self._is_strict = all(estimator.strict for estimator in estimators)
        self._with_expected = query.writes_expected or any("expected" in estimator.sees for estimator in estimators)
        self._floor = self._new_floor(cut)
        self._top_per_antecedent = cut.top_per_antecedent
        self._kept: list[Pairs] = []
        self._size = 0

    def _least_listed(self) -> int | np.ndarray:
        return self._floor.evidence.clip(min=0).astype(np.int64) + self._is_strict if self._floor else 0

    def _keep(self, pairs: Pairs) -> None:
        if self._floor and (self._top_per_antecedent or not self._gate.needs_only_a_count):  # to spare those steps
            pairs = pairs.where(self._floor.admit(pairs.antecedent, pairs.evidence, self._ties(pairs), rises=False))
        pairs = self._filtered(pairs)
        if self._top_per_antecedent:
            pairs = pairs.where(are_best_of_each(pairs, self._top_per_antecedent))
        if self._floor:
            pairs = pairs.where(self._floor.admit(pairs.antecedent, pairs.evidence, self._ties(pairs)))
        self._kept.append(pairs)
        self._size += pairs.size
        refuse_too_many(self._size, width=2)

    def finish(self) -> Rules:
        pairs, self._kept = Pairs.joined(self._kept), []
        pairs = pairs._replace(evidence=pairs.evidence if self._sharer else pairs.together)
        return self._as_rules(pairs, self._with_expected)

    def _ties(self, pairs: Pairs) -> np.ndarray:
        """An estimator that is not strict may tie a pair with earlier ones of a smaller antecedent count."""
        return pairs.together if self._is_strict else self._item_counts[pairs.antecedent]

    def _filtered(self, pairs: Pairs) -> Pairs:
        gate, pairs = self._gate, self._with_at_least(pairs, self._gate.least_counts)
        return pairs if gate.needs_only_a_count else pairs.where(gate.admits(self._as_rules(pairs, gate.tests_chance)))


class _ByScore(Shortlister):
    """The best pairs so far of a ranking whose parameters are known beforehand, under each that will be tried."""

    def __init__(self, shard: Shard, query: Query, ranking: Ranking) -> None:
        super().__init__(shard, query, ranking.estimator.splits_records)
        self._ranking = ranking
        self._with_expected = query.writes_expected or self._gate.tests_chance or "expected" in ranking.estimator.sees
        tried = [ranking.parameters(NO_PAIRS), *(ranking.grid() if query.tunes else ())]
        self._floors = {parameters: self._new_floor(query.cut) for parameters in tried}
        self._kept = [self._as_rules(Pairs.joined([]), self._with_expected)]
        self._fresh = 0

    def _least_listed(self) -> int | np.ndarray:
        if not (self._query.cut.top and self._ranking.estimator.monotone_in_expected):
            return 0
        floors = ((self._ideal_scores[tried], floor) for tried, floor in self._floors.items() if floor)
        return 1 + np.min([ideal.searchsorted(floor.evidence) for ideal, floor in floors], axis=0)

    @cached_property
    def _ideal_scores(self) -> dict[Parameters, np.ndarray]:
        """The most that a pair can score, by its count from 1."""
        counts = np.arange(1, 1 + min(self._item_counts.max(initial=0), MOST_COUNTS_BOUNDED))
        ideal = Rules.ideal(counts, counts, self._shard.dictionary.records)
        scores = {tried: self._ranking.score(ideal, tried) for tried in self._floors}
        return {tried: np.maximum.accumulate(np.fmax(own, -np.inf)) for tried, own in scores.items()}

    def _keep(self, pairs: Pairs) -> None:
        if not (pairs := self._with_at_least(pairs, self.least_count(0))).size:
            return
        rules, cut = self._as_rules(pairs, self._with_expected), self._query.cut
        passed, wanted, ties = self._gate.admits(rules), np.zeros(len(rules), bool), _ties_of(rules)
        for parameters, floor in self._floors.items():
            scores = np.where(passed, self._ranking.score(rules, parameters), np.nan)
            if cut.top_per_antecedent:
                is_good = floor.admit(pairs.antecedent, scores, ties, rises=False) if floor else ~np.isnan(scores)
                scored = pairs._replace(evidence=scores).where(is_good)
                is_good[is_good] = are_best_of_each(scored, cut.top_per_antecedent)
                scores[~is_good] = np.nan
            wanted |= floor.admit(pairs.antecedent, scores, ties) if floor else ~np.isnan(scores)
        self._kept.append(rules[wanted])
        self._fresh += len(self._kept[-1])
        refuse_too_many(len(self._kept[0]) + self._fresh, width=2)
        if cut.top and self._fresh >= max(cut.top * self._shard.dictionary.units, len(self._kept[0])):
            self._drop_the_beaten()

    def _drop_the_beaten(self) -> None:
        rules = Rules.concatenate(self._kept)
        stays, ties_that_win = np.zeros(len(rules), bool), _ties_of(rules) + 1
        for parameters, floor in self._floors.items():
            scores = self._ranking.score(rules, parameters)
            stays |= floor.admit(rules.antecedent[:, 0], scores, ties_that_win, rises=False) if floor else True
        self._kept, self._fresh = [rules[stays]], 0

    def finish(self) -> Rules:
        self._drop_the_beaten()
        return self._kept[0]


def _ties_of(rules: Rules) -> np.ndarray:
    """Among equal scores, the greater comes first. They are even, so that one more beats only an equal one."""
    return (rules.count.astype(np.int64) << 32) - 2 * rules.antecedent[:, 0].astype(np.int64)
