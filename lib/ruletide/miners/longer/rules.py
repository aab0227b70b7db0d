"""Searching a period for longer rules."""

from dataclasses import replace
from functools import partial

import numpy as np

from ruletide.miners.counting import Count
from ruletide.miners.longer.budget import refuse_endless_search
from ruletide.miners.longer.consequents import with_consequents_counted
from ruletide.miners.longer.redundancy import Redundancy
from ruletide.miners.longer.scorer import Scorer
from ruletide.miners.longer.search import LongerSearch
from ruletide.miners.query import Query
from ruletide.miners.rules import Candidates, search_pairs
from ruletide.miners.shard import Shard
from ruletide.progress import portion
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.lists import Lists
from ruletide.scores.order import Cut
from ruletide.scores.pair_counts import NO_PAIRS
from ruletide.scores.rules import Rules

SHARE_OF_PAIRS = 0.35  # of the time, as measured


def search_longer(shard: Shard, query: Query) -> Candidates:
    """For a shard with all the records. It needs all pairs, which give the period's parameters and a first bar."""
    whole = Shard.whole(shard.dictionary, shard.team.once("records", partial(_shortest_first, shard.records)))
    single = for_single_consequents(query, shard.dictionary)
    refuse_endless_search(whole, single)
    with portion(SHARE_OF_PAIRS):
        whole.holders = shard.team.once("holders", lambda: whole.holders)
        found = Candidates.merge(shard.team.share_out("pairs", shard.owned, partial(_pairs_of, whole, single)))

    candidates = {}
    for ranking in query.rankings:
        scorer = Scorer(shard.dictionary, single, ranking, ranking.parameters(found.pair_counts))
        pair_rules = scorer.contenders(found.rules[ranking.label])
        with portion((1 - SHARE_OF_PAIRS) / len(query.rankings)):
            rules = LongerSearch(scorer, single.cut).run(whole, shard.owned, pair_rules, Redundancy(scorer, pair_rules))
            candidates[ranking.label] = completed(rules, query, shard.dictionary, whole.count)
    # Each shard has the counts of all pairs, and merging adds them up, so only one reports them.
    owns_the_first_item = shard.owned[:1].all()
    return Candidates(candidates, found.pair_counts if owns_the_first_item else NO_PAIRS)


def _shortest_first(records: Lists) -> Lists:
    """Each record is read several times for each of its items. In this order the processor foresees where it ends."""
    # numpy sorts bytes by radix, and the end of a longer record hardly counts.
    return records.take(np.argsort(records.lengths.clip(max=255).astype(np.uint8), kind="stable"))


def _pairs_of(whole: Shard, query: Query, owned: np.ndarray) -> Candidates:
    share = replace(whole, owned=owned)
    share.holders = whole.holders
    return search_pairs(share, query)


def for_single_consequents(query: Query, dictionary: ItemDictionary) -> Query:
    """A longer consequent can pass the cut and some filters, though the shorter ones that lead to it do not."""
    if query.max_consequent == 1:
        return query
    filters = replace(query.filters, count=query.thresholds(dictionary).shared, lift=0, significance=None)
    is_needed = query.writes_expected or query.filters.significance is not None
    return replace(query, cut=Cut(), filters=filters, writes_expected=is_needed)


def completed(rules: Rules, query: Query, dictionary: ItemDictionary, count: Count) -> Rules:
    """What was found under `for_single_consequents`, as `query` itself would have it."""
    return rules if query.max_consequent == 1 else with_consequents_counted(rules, query, dictionary, count)
