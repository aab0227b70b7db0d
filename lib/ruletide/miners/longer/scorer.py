"""One ranking of one period, with its parameters chosen."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ruletide.miners.query import Query
from ruletide.records.dictionary import ItemDictionary
from ruletide.scores.estimator import Parameters, Ranking
from ruletide.scores.filters import Thresholds
from ruletide.scores.order import Cut, best
from ruletide.scores.rules import PADDING, Rules


class Place(NamedTuple):
    """Where a rule stands in the total order. A better rule has a lesser place."""

    negated_score: float
    negated_count: float
    antecedent: tuple[int, ...] = ()
    consequent: tuple[int, ...] = ()


@dataclass(frozen=True)
class Scorer:
    dictionary: ItemDictionary
    query: Query
    ranking: Ranking
    parameters: Parameters

    @cached_property
    def least(self) -> Thresholds:
        return self.query.thresholds(self.dictionary)

    @property
    def top(self) -> int | None:
        """The length of the list, if its last rule can bound a search."""
        return self.query.cut.top if self.ranking.estimator.monotone else None

    def score(self, count: np.ndarray, antecedent_count: np.ndarray) -> np.ndarray:
        return self.ranking.score(count, antecedent_count, self.parameters)

    def lead(self, rules: Rules, cut: Cut) -> tuple[Rules, Place | None]:
        """The listed rules, and the place of the last if they fill the top."""
        leaders, scores = best(rules, self.ranking, self.parameters, cut)
        if len(leaders) != cut.top:
            return leaders, None
        sides = (tuple(side[side != PADDING].tolist()) for side in (leaders.antecedent[-1], leaders.consequent[-1]))
        return leaders, Place(-scores[-1], -int(leaders.count[-1]), *sides)

    def contenders(self, pair_rules: Rules) -> Rules:
        """Those that would be listed if there were no longer rules."""
        return self.lead(pair_rules, self.query.cut)[0] if self.top else pair_rules
