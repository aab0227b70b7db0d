"""Companions: for each item, the few that it is best to offer with it."""

from collections.abc import Iterator, Sequence

from ruletide.analysis.finder import Gatherer
from ruletide.miners.miner import Rows
from ruletide.miners.pairs.shortlists import shortlists_for
from ruletide.miners.query import Query
from ruletide.miners.shard import Shard
from ruletide.records.dictionary import ItemDictionary
from ruletide.scores.estimators import parse_rankings
from ruletide.scores.order import Cut, best
from ruletide.scores.rules import Rules, earlier_equals

CUT = Cut(top_per_antecedent=20)
[RANKING] = parse_rankings(["shared:2"])


class CompanionFinder:
    def start(self, shard: Shard, query: Query) -> Gatherer[Rules]:
        return shortlists_for(shard, Query([RANKING], CUT, across=query.across))[RANKING.label]

    def merge(self, states: Sequence[Rules]) -> Rules:
        return Rules.concatenate(states)

    def rows(self, dictionary: ItemDictionary, query: Query, state: Rules) -> Iterator[Rows]:
        rules, scores = best(state, RANKING, RANKING.given or (), CUT)
        if len(rules):
            item, other = rules.antecedent[:, 0], rules.consequent[:, 0]
            named = dictionary.columns(item=item, other=other)
            yield Rows("companions", named | {"rank": earlier_equals(item) + 1, "score": scores})
