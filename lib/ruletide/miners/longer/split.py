"""Longer rules of a period that is split: each shard drafts them, and the merged draft is checked.

A shard has the records of its roots, so the counts of its rules are exact. It lacks three things:

- The fitted parameters. It guesses them from its own pairs.
- The bar. It guesses a first one from its own pairs. A task keeps more than the top, and notes where it stopped.
- The counts of a long consequent, and of the parts of an antecedent without the root. They are counted afterwards.

If a guess was wrong, or too few of the drafted rules hold up, the shards are searched again, knowing more.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ruletide.limits import limits
from ruletide.miners.counting import ItemsetCounts, distinct_itemsets
from ruletide.miners.longer.budget import refuse_endless_search
from ruletide.miners.longer.consequents import UNCOUNTED
from ruletide.miners.longer.draft import MERGED_ROOM, Draft
from ruletide.miners.longer.redundancy import Redundancy
from ruletide.miners.longer.rules import SHARE_OF_PAIRS, completed, for_single_consequents
from ruletide.miners.longer.scorer import Place, Scorer
from ruletide.miners.longer.search import LongerSearch
from ruletide.miners.miner import CountFirst, SearchAgain
from ruletide.miners.query import Query
from ruletide.miners.rules import Candidates, search_pairs
from ruletide.miners.shard import Round, Shard
from ruletide.progress import portion
from ruletide.records.dictionary import ItemDictionary
from ruletide.scores.estimator import Parameters, Ranking
from ruletide.scores.order import Cut
from ruletide.scores.pair_counts import PairCounts
from ruletide.scores.rules import PADDING, Rules


class _Hint(NamedTuple):
    """What an earlier round has settled for one ranking."""

    parameters: Parameters
    best_pairs: Rules
    last: Place | None  # the final list ends here or earlier
    room: int


def draft_longer(shard: Shard, query: Query, this_round: Round) -> Candidates:
    """The shard's pair rules, with drafts of the others."""
    single = for_single_consequents(query, shard.dictionary)
    refuse_endless_search(shard, single)
    with portion(SHARE_OF_PAIRS):
        found, drafts = search_pairs(shard, single), {}
    for ranking in query.rankings:
        label, hint = ranking.label, this_round.hint and this_round.hint[ranking.label]
        if label not in this_round.carried:
            this_round.carried[label] = _start(shard.dictionary, single, ranking, found.pair_counts, hint)
        search, pair_rules = this_round.carried[label], found.rules[label]
        with portion((1 - SHARE_OF_PAIRS) / len(query.rankings)):
            drafts[label] = _draft(search, shard, pair_rules, hint) if search else Draft(None, pair_rules[:0])
    return replace(found, drafts=drafts)


def _start(
    dictionary: ItemDictionary, query: Query, ranking: Ranking, pair_counts: PairCounts, hint: _Hint | None
) -> LongerSearch | None:
    """The search that a task takes through all its shards, so that each starts from the bar of those before."""
    if not hint and ranking.is_fitted and not any(parameter.grid for parameter in ranking.estimator.parameters):
        return None  # only a choice among a few values can be guessed
    parameters = hint.parameters if hint else ranking.parameters(PairCounts.merge([pair_counts]))
    scorer = Scorer(dictionary, query, ranking, parameters)
    # A rule that may yet prove redundant must not push out others of its antecedent.
    per_antecedent = query.cut.top_per_antecedent if query.keep_redundant else None
    search = LongerSearch(scorer, Cut(hint.room if hint else _first_room(scorer), per_antecedent))
    search.bar.raise_to(hint.last if hint else None)
    return search


def _first_room(scorer: Scorer) -> int:
    return scorer.top + limits().spare_rules if scorer.top else 0


def _draft(search: LongerSearch, shard: Shard, pair_rules: Rules, hint: _Hint | None) -> Draft:
    scorer = search.scorer
    if search.top:
        search.bar.raise_to(None if hint else _likely_last(scorer, shard, pair_rules))
        pair_rules, last_pair = scorer.lead(pair_rules, scorer.query.cut)
        search.bar.raise_to(last_pair)  # no pair is redundant, so these need no spares
    rules = search.run(shard, shard.owned, pair_rules, Redundancy(scorer, hint.best_pairs if hint else pair_rules))
    rules = rules[(np.hstack([rules.antecedent, rules.consequent]) != PADDING).sum(axis=1) > 2]
    if not search.top:
        return Draft(scorer.parameters, rules)
    return Draft(scorer.parameters, rules, search.top, scorer.score(rules), search.bar.last)


def _likely_last(scorer: Scorer, shard: Shard, pair_rules: Rules) -> Place | None:
    """A place that enough of the period's pairs very likely reach to fill the list, going by this shard's share.

    Items are dealt evenly, so the shard is a fair sample. Pairs of one antecedent are alike, and count as one.
    """
    expected = (scorer.top or 0) * shard.owned.mean()
    enough = math.ceil(expected + limits().deviations_of_a_guess * (1 + expected**0.5))
    return scorer.lead(pair_rules, Cut(enough, top_per_antecedent=1))[1]


def review_longer(
    query: Query, dictionary: ItemDictionary, found: Candidates, counted: ItemsetCounts | None
) -> Candidates | CountFirst | SearchAgain:
    """As `Reviewer.review`, for what all of a period's shards have found."""
    checks = {ranking.label: _Check(query, dictionary, ranking, found) for ranking in query.rankings}
    if any(check.draft.parameters != check.scorer.parameters for check in checks.values()):
        return SearchAgain({label: check.hint(check.pair_rules, growth=1) for label, check in checks.items()})
    if counted is None:
        itemsets = distinct_itemsets(block for check in checks.values() for block in check.itemsets())
        if len(itemsets):
            return CountFirst(itemsets, max(check.scorer.classes for check in checks.values()))
        counted = ItemsetCounts(itemsets, np.empty((0, 1), np.int32))
    candidates = {label: check.candidates(counted) for label, check in checks.items()}
    if not all(check.misses_none(candidates[label]) for label, check in checks.items()):
        return SearchAgain({label: check.hint(candidates[label], MERGED_ROOM) for label, check in checks.items()})
    return replace(found, rules=candidates, drafts={}, top=0)


class _Check:
    """One ranking's draft, beside the period's true parameters and pair rules."""

    def __init__(self, query: Query, dictionary: ItemDictionary, ranking: Ranking, found: Candidates) -> None:
        self.query, self.draft = query, found.drafts[ranking.label]
        single = for_single_consequents(query, dictionary)
        self.scorer = Scorer(dictionary, single, ranking, ranking.parameters(found.pair_counts))
        self.pair_rules = self.scorer.contenders(found.rules[ranking.label])
        self.redundancy = Redundancy(self.scorer, self.pair_rules)

    def itemsets(self) -> Iterator[np.ndarray]:
        rules = self.draft.rules
        yield from self.redundancy.itemsets(rules)
        yield rules.consequent[rules.consequent_count == UNCOUNTED]

    def candidates(self, counted: ItemsetCounts) -> Rules:
        rules = Rules.concatenate([self.pair_rules, self.redundancy.improving(self.draft.rules, counted.profile)])
        return completed(rules, self.query, self.scorer.dictionary, counted.count)

    def misses_none(self, candidates: Rules) -> bool:
        """Whether the list ends before any task's draft does."""
        if self.draft.last is None:
            return True
        last = self._last(candidates)
        return last is not None and last <= self.draft.last

    def hint(self, candidates: Rules, growth: int) -> _Hint:
        best_pairs = self.pair_rules if self.scorer.top else self.pair_rules[:0]
        room = growth * max(self.draft.room, _first_room(self.scorer))
        return _Hint(self.scorer.parameters, best_pairs, self._last(candidates), room)

    def _last(self, candidates: Rules) -> Place | None:
        return self.scorer.lead(candidates, self.query.cut)[1] if self.scorer.top else None
