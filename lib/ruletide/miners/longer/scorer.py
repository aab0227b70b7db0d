"""One ranking of one period, with its parameters chosen."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ruletide.miners.gate import Gate
from ruletide.miners.query import Query
from ruletide.records.dictionary import ItemDictionary
from ruletide.scores.chance import chance_of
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
    def gate(self) -> Gate:
        return Gate(self.query, self.dictionary)

    @property
    def least(self) -> Thresholds:
        return self.gate.least

    @property
    def top(self) -> int | None:
        """The length of the list, if its last rule can bound a search."""
        return self.query.cut.top if self.ranking.estimator.bounds_a_search else None

    @property
    def weighs_chance(self) -> bool:
        """Whether `expected` decides which rules are listed."""
        return self.gate.tests_chance or "expected" in self.ranking.estimator.sees

    @property
    def classes(self) -> int:
        """The columns of the profiles that it needs."""
        return chance_of(self.dictionary).classes if self.weighs_chance else 1

    def score(self, rules: Rules) -> np.ndarray:
        return self.ranking.score(rules, self.parameters) if len(rules) else np.empty(0)

    def best_score(self, count: np.ndarray, antecedent_count: np.ndarray) -> np.ndarray:
        return self.score(Rules.ideal(count, antecedent_count, self.dictionary.records))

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
