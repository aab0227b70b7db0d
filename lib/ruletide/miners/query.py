"""What to search for. This is all that executors know of the user's settings."""

import math
from dataclasses import dataclass, field
from functools import cache

import pyarrow as pa

from ruletide.miners.miner import Needs
from ruletide.records.dictionary import ItemDictionary
from ruletide.scores.estimator import Ranking
from ruletide.scores.filters import Filters, Thresholds
from ruletide.scores.order import Cut

EFFORT_OF_LONGER_RULES = 20  # as measured


@dataclass(frozen=True)
class Query:
    rankings: list[Ranking]
    cut: Cut = field(default_factory=Cut)
    filters: Filters = field(default_factory=Filters)
    antecedents: pa.Array | None = None
    consequents: pa.Array | None = None
    max_antecedent: int | None = 1
    max_consequent: int | None = 1
    keep_redundant: bool = False
    # The user gave a least count or support, and so has taken charge of how far the search goes.
    has_floor: bool = False
    across: pa.Table | None = None  # item, category. No category may be on both sides of a rule
    writes_expected: bool = False
    tunes: bool = False  # the candidates will also be ranked under the parameters of each estimator's grid

    @property
    def is_for_pairs(self) -> bool:
        return self.max_antecedent == self.max_consequent == 1

    @property
    def suits_cohorts(self) -> bool:
        """Whether a pair's own counts settle if it is a candidate, whatever the size of its unit."""
        estimator, filters = self.rankings[0].estimator, self.filters
        is_by_counts = len(self.rankings) == 1 and estimator.monotone and not estimator.sees
        return self.is_for_pairs and is_by_counts and not (filters.support or filters.lift or filters.significance)

    @property
    def needs(self) -> Needs:
        if self.is_for_pairs:
            return Needs(heavy_records=any(ranking.estimator.splits_records for ranking in self.rankings))
        return Needs(EFFORT_OF_LONGER_RULES, heavy_records=True, review=True)

    def thresholds(self, dictionary: ItemDictionary) -> Thresholds:
        if self.filters.significance is None:
            return self.filters.thresholds(dictionary.records)
        return self.filters.thresholds(dictionary.records, self._rules_tested(dictionary))

    def _rules_tested(self, dictionary: ItemDictionary) -> float:
        """Every rule that the period's items could form, seen or not: the search has in effect tried them all."""
        left, right = dictionary.among(self.antecedents), dictionary.among(self.consequents)
        either, left_only, right_only = (int(items.sum()) for items in (left & right, left & ~right, right & ~left))

        @cache
        def antecedents_of(items: int) -> int:
            lengths = range(1, min(self.max_antecedent or items, items, 1000) + 1)
            return sum(math.comb(items, length) for length in lengths)

        tested = 0
        for size in range(1, min(self.max_consequent or len(dictionary), either + right_only) + 1):
            for shared in range(min(size, either) + 1):
                antecedents = antecedents_of(left_only + either - shared)
                tested += math.comb(either, shared) * math.comb(right_only, size - shared) * antecedents
                if tested > 1e300:
                    return 1e300
        return float(tested)
