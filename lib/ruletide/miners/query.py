"""What to search for. This is all that executors know of the user's settings."""

import math
from dataclasses import dataclass, field
from functools import cache

import pyarrow as pa

from ruletide.miners.miner import Needs
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.segments import segment_sums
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
        """Whether each unit has one list of pairs, and its size is not in their scores."""
        return self.is_for_pairs and len(self.rankings) == 1 and "records" not in self.rankings[0].estimator.sees

    @property
    def needs(self) -> Needs:
        if self.is_for_pairs:
            return Needs(heavy_records=any(ranking.estimator.splits_records for ranking in self.rankings))
        return Needs(EFFORT_OF_LONGER_RULES, heavy_records=True, review=True)

    def thresholds(self, dictionary: ItemDictionary) -> Thresholds:
        return self.thresholds_by_unit(dictionary)[0]

    def thresholds_by_unit(self, dictionary: ItemDictionary) -> list[Thresholds]:
        of_size, records = cache(self.filters.thresholds), dictionary.records_of_unit.tolist()
        if self.filters.significance is None:
            return list(map(of_size, records))
        left, right = dictionary.among(self.antecedents), dictionary.among(self.consequents)
        kinds = left & right, left & ~right, right & ~left
        tested = map(self._rules_tested, *(segment_sums(items, dictionary.unit_starts).tolist() for items in kinds))
        return list(map(of_size, records, tested))

    def _rules_tested(self, either: int, left_only: int, right_only: int) -> float:
        """Every rule that so many items could form, seen or not: the search has in effect tried them all."""

        @cache
        def antecedents_of(items: int) -> int:
            lengths = range(1, min(self.max_antecedent or items, items, 1000) + 1)
            return sum(math.comb(items, length) for length in lengths)

        tested = 0
        for size in range(1, min(self.max_consequent or either + right_only, either + right_only) + 1):
            for shared in range(min(size, either) + 1):
                antecedents = antecedents_of(left_only + either - shared)
                tested += math.comb(either, shared) * math.comb(right_only, size - shared) * antecedents
                if tested > 1e300:
                    return 1e300
        return float(tested)
