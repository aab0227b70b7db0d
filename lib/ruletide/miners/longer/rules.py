"""Searching a period for longer rules."""

from dataclasses import replace

from ruletide.miners.longer.consequents import with_longer_consequents
from ruletide.miners.longer.search import LongerSearch
from ruletide.miners.query import Query
from ruletide.miners.rules import Findings, search_pairs
from ruletide.miners.shard import Shard
from ruletide.scores.order import Cut
from ruletide.scores.pair_counts import PairCounts


def search_longer(shard: Shard, query: Query) -> Findings:
    """Every shard counts all pairs, which is cheap and gives it the period's parameters and a first bar."""
    whole = Shard.whole(shard.dictionary, shard.records)
    single = query
    if query.max_consequent != 1:
        # A rule can pass these though the shorter rules that lead to it do not.
        least_count = query.thresholds(shard.dictionary).shared
        single = replace(query, cut=Cut(), filters=replace(query.filters, count=least_count, lift=0, significance=None))
    searches = [LongerSearch(whole, single, ranking) for ranking in query.rankings]
    found = Findings.merge([search_pairs(whole, single)])

    candidates = {}
    for longer in searches:
        label = longer.ranking.label
        rules = longer.run(found.candidates[label], longer.ranking.parameters(found.pair_counts), shard.owned)
        candidates[label] = rules if single is query else with_longer_consequents(whole, query, rules)
    # Merging adds pair_countses up, so only one shard may report this one.
    reported = slice(None if shard.owned[:1].all() else 0)
    return Findings(candidates, PairCounts(*(column[reported] for column in vars(found.pair_counts).values())))
