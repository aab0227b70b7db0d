"""Searching one shard for the rules that can reach the top, and merging what the shards of a period found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ruletide.miners import sweep as pairs
from ruletide.miners.query import Query
from ruletide.miners.shard import Shard
from ruletide.records.lists import Lists
from ruletide.scores.estimator import Parameters, Ranking
from ruletide.scores.order import Cut, best
from ruletide.scores.pair_counts import PairCounts
from ruletide.scores.rules import Rules, most_rules, refuse_too_many, sort_keys, sort_order


@dataclass(frozen=True)
class Findings:
    """Candidates by the label of their ranking. Rankings that can share candidates hold the same object."""

    candidates: dict[str, Rules]
    pair_counts: PairCounts
    pairs: int = 0
    watched_pairs: int = 0
    # If not 0, the candidates are pairs ranked by their counts, and this many of them will be listed at most.
    top: int = 0

    @classmethod
    def merge(cls, parts: Sequence["Findings"]) -> "Findings":
        merged: dict[tuple[int, ...], Rules] = {}
        candidates = {}
        for label in parts[0].candidates:
            pieces = [part.candidates[label] for part in parts]
            identity = tuple(map(id, pieces))
            if identity not in merged:
                merged[identity] = Rules.concatenate(pieces)
            candidates[label] = merged[identity]
        pair_counts = PairCounts.merge([part.pair_counts for part in parts])
        met = sum(part.pairs for part in parts), sum(part.watched_pairs for part in parts)
        return cls(candidates, pair_counts, *met, parts[0].top)

    def thinned(self) -> "Findings":
        """Without the candidates that other shards' candidates have beaten."""
        if not self.top:
            return self
        rules = next(iter(self.candidates.values()))
        rules = rules[sort_order(sort_keys(rules.antecedent_count, rules.antecedent[:, 0], rules.consequent[:, 0]))]
        rules = rules[pairs.unbeaten(rules.count, rules.antecedent_count, self.top)]
        return replace(self, candidates=dict.fromkeys(self.candidates, rules))

    def listed(self, query: Query) -> Iterator[tuple[Ranking, Parameters, Rules, np.ndarray]]:
        """Each ranking with its parameters, its listed rules and their scores."""
        for ranking in query.rankings:
            parameters = ranking.parameters(self.pair_counts)
            yield ranking, parameters, *best(self.candidates[ranking.label], ranking, parameters, query.cut)


def search(shard: Shard, query: Query, watched: Lists | None = None) -> Findings:
    """`watched` lists consequents for each antecedent; the findings tell how many of those pairs occur."""
    if query.is_for_pairs:
        return search_pairs(shard, query, watched)
    from ruletide.miners.longer.rules import search_longer  # its kernels take time to load

    return search_longer(shard, query)


def search_pairs(shard: Shard, query: Query, watched: Lists | None = None) -> Findings:
    allowed = shard.owned & shard.dictionary.among(query.antecedents)
    kinds = {
        ranking.label: (ranking.estimator.splits_records, ranking.estimator.monotone) for ranking in query.rankings
    }
    sweeps = {}
    for kind in dict.fromkeys(kinds.values()):
        rankings = [ranking for ranking in query.rankings if kinds[ranking.label] == kind]
        sweeps[kind] = _sweep(shard, replace(query, rankings=rankings), allowed, watched)
    _, pair_counts, met_pairs, watched_pairs = sweeps[kind]

    if query.antecedents is not None and any(ranking.is_fitted for ranking in query.rankings):
        # Parameters are fitted to all of a period's pairs, so a list of antecedents does not change any score.
        nothing = replace(query, rankings=[], consequents=shard.dictionary.names[:0])
        pair_counts = PairCounts.merge([pair_counts, _sweep(shard, nothing, shard.owned & ~allowed, None)[1]])
    top = query.cut.top if list(sweeps) == [(False, True)] else None
    candidates = {label: sweeps[kind][0] for label, kind in kinds.items()}
    return Findings(candidates, pair_counts, met_pairs, watched_pairs, top or 0)


def _summed(shard: Shard, criteria: pairs.Criteria) -> pairs.Summed:
    heavy, items = list(shard.summed_counts), len(shard.dictionary)
    row_of = np.full(items, -1)
    row_of[heavy] = np.arange(len(heavy))
    evidence = [_streamed_evidence(shard, item, criteria.consequents) for item in heavy if criteria.splits_records]
    counts = np.array(list(shard.summed_counts.values()), np.int32).reshape(len(heavy), items)
    return pairs.Summed(row_of, counts, np.array(evidence, np.int64).reshape(len(evidence), items))


def _streamed_evidence(shard: Shard, item: int, allowed: np.ndarray) -> np.ndarray:
    weights = allowed.astype(np.int64)
    weights[item] = 0
    for _ in range(1 + pairs.RESPLITS):
        sums = np.zeros_like(weights)
        for records in shard.stream(item):
            pairs.share_once(records, np.arange(records.size, dtype=np.uint32), weights, sums)
        weights = sums
    return weights


def _sweep(
    shard: Shard, query: Query, allowed: np.ndarray, watched: Lists | None
) -> tuple[Rules, PairCounts, int, int]:
    dictionary = shard.dictionary
    estimators = [ranking.estimator for ranking in query.rankings]
    cut = query.cut if all(estimator.monotone for estimator in estimators) else Cut()
    criteria = pairs.Criteria(
        dictionary.among(query.consequents),
        query.thresholds(dictionary),
        cut.top or 0,
        cut.top_per_antecedent or 0,
        any(estimator.splits_records for estimator in estimators),
        all(estimator.strict for estimator in estimators),
        most_rules(2),
    )
    antecedents = np.flatnonzero(allowed)
    kept, evidence, pair_counts, met_pairs, watched_pairs = pairs.sweep(
        shard.records,
        shard.holders,
        _summed(shard, criteria),
        dictionary.counts,
        antecedents[np.argsort(dictionary.counts[antecedents], kind="stable")],
        watched or Lists.of(np.empty(0, int), np.empty(0)),
        criteria,
    )
    refuse_too_many(len(evidence), 2)
    antecedent, consequent, count = kept.reshape(-1, 3).T.copy()
    item_counts = dictionary.counts.astype(np.int32)
    rules = Rules(
        antecedent[:, None],
        consequent[:, None],
        count,
        item_counts[antecedent],
        item_counts[consequent],
        evidence / pairs.WHOLE_RECORD if criteria.splits_records else count,
    )
    return rules, PairCounts(*pair_counts.reshape(-1, 3).T.copy()), met_pairs, watched_pairs
