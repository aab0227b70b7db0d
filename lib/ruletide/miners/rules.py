"""Searching one shard for the rules that can reach the top, and merging what the shards of a period found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ruletide.miners.counting import ItemsetCounts
from ruletide.miners.longer.draft import Draft
from ruletide.miners.miner import CountFirst, SearchAgain
from ruletide.miners.pairs.cutting import Floor
from ruletide.miners.pairs.sweep import Taker, sweep
from ruletide.miners.query import Query
from ruletide.miners.shard import Shard
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.lists import Lists
from ruletide.records.sorting import sort_order
from ruletide.scores.listing import Listing
from ruletide.scores.pair_counts import PairCounts
from ruletide.scores.rules import Rules


@dataclass(frozen=True)
class Candidates:
    """The rules that could be listed, by the label of their ranking. Rankings that share them hold one object."""

    rules: dict[str, Rules]
    pair_counts: PairCounts
    pairs: int = 0
    watched_pairs: int = 0
    # If not 0, the candidates are one unit's pairs ranked by their counts, and at most this many will be listed.
    top: int = 0
    # The longer rules of a split period, until they have been reviewed.
    drafts: dict[str, Draft] = field(default_factory=dict)

    @classmethod
    def merge(cls, parts: Sequence["Candidates"]) -> "Candidates":
        merged: dict[tuple[int, ...], Rules] = {}
        candidates = {}
        for label in parts[0].rules:
            pieces = [part.rules[label] for part in parts]
            identity = tuple(map(id, pieces))
            if identity not in merged:
                merged[identity] = Rules.concatenate(pieces)
            candidates[label] = merged[identity]
        pair_counts = PairCounts.merge([part.pair_counts for part in parts])
        met = sum(part.pairs for part in parts), sum(part.watched_pairs for part in parts)
        drafts = {label: Draft.merge([part.drafts[label] for part in parts]) for label in parts[0].drafts}
        return cls(candidates, pair_counts, *met, parts[0].top, drafts)

    def thinned(self) -> "Candidates":
        """Without the candidates that other shards' candidates have beaten."""
        if not self.top:
            return self
        rules = next(iter(self.rules.values()))
        rules = rules[sort_order(rules.antecedent_count, rules.antecedent[:, 0], rules.consequent[:, 0])]
        antecedent = rules.antecedent[:, 0]
        floor = Floor(self.top, np.zeros(antecedent.max(initial=0) + 1, np.int32), np.array([len(rules)]))
        rules = rules[floor.admit(antecedent, rules.count, rules.antecedent_count)]
        return replace(self, rules=dict.fromkeys(self.rules, rules))

    def listed(self, query: Query, dictionary: ItemDictionary) -> Iterator[Listing]:
        for ranking in query.rankings:
            parameters = list(map(ranking.parameters, self.pair_counts.of_each(dictionary.units)))
            yield Listing.of(self.rules[ranking.label], dictionary, ranking, parameters, query.cut)


def search(shard: Shard, query: Query, watched: Lists | None = None) -> Candidates:
    """`watched` lists consequents for each antecedent; the candidates tell how many of those pairs occur."""
    if query.is_for_pairs:
        return search_pairs(shard, query, watched)
    from ruletide.miners.longer.rules import search_longer  # its kernels take time to load
    from ruletide.miners.longer.split import draft_longer

    return draft_longer(shard, query, shard.round) if shard.round else search_longer(shard, query)


def review(
    query: Query, dictionary: ItemDictionary, found: Candidates, counted: ItemsetCounts | None
) -> Candidates | CountFirst | SearchAgain:
    """As `Reviewer.review`. Only longer rules need it."""
    from ruletide.miners.longer.split import review_longer

    return review_longer(query, dictionary, found, counted)


def search_pairs(shard: Shard, query: Query, watched: Lists | None = None, others: Sequence[Taker] = ()) -> Candidates:
    is_by_count = all(each.estimator.follows_counts and not each.estimator.splits_records for each in query.rankings)
    top = (query.cut.top or 0) if is_by_count and shard.dictionary.units == 1 else 0
    return Candidates(*sweep(shard, query, watched, others), top=top)
