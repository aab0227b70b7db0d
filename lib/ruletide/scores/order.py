"""The total order of rules: score down, count down, antecedent, consequent."""

from dataclasses import dataclass

import numpy as np

from ruletide.scores.estimator import Parameters, Ranking
from ruletide.scores.rules import Rules, earlier_equals, row_numbers, sort_keys, sort_order


@dataclass(frozen=True)
class Cut:
    """How many rules are listed. None is no limit; the limit per antecedent applies first."""

    top: int | None = None
    top_per_antecedent: int | None = None


class RuleOrder:
    """Rules in the order that breaks ties, ready to be ranked under many estimators and parameters."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules[sort_order(sort_keys(-rules.count, *rules.antecedent.T, *rules.consequent.T))]
        # Only the distinct pairs of counts are scored: there are few of them.
        _, evidence_number = np.unique(self.rules.evidence, return_inverse=True)
        self._cell_of = row_numbers(np.column_stack([evidence_number, self.rules.antecedent_count]))
        self._cell_sizes = np.bincount(self._cell_of)
        self._example = np.empty(len(self._cell_sizes), np.int64)
        self._example[self._cell_of] = np.arange(len(rules))

    def rank(self, ranking: Ranking, parameters: Parameters, cut: Cut) -> tuple[np.ndarray, np.ndarray]:
        """The places in `self.rules` of the listed rules, best first, and their scores."""
        if not len(self.rules):
            return np.empty(0, np.int64), np.empty(0)
        examples = self._example
        scores = ranking.score(self.rules.evidence[examples], self.rules.antecedent_count[examples], parameters)
        _, level = np.unique(-scores, return_inverse=True)
        # numpy sorts 16-bit keys by radix, which is several times quicker.
        levels = level.astype(np.min_scalar_type(len(level))).take(self._cell_of)
        if cut.top and not cut.top_per_antecedent:
            last_level = int(np.searchsorted(np.bincount(level, self._cell_sizes).cumsum(), cut.top))
            contenders = np.flatnonzero(levels <= last_level)
            order = contenders[np.argsort(levels[contenders], kind="stable")]
        else:
            order = np.argsort(levels, kind="stable")
        if np.isnan(scores).any():
            order = order[~np.isnan(scores)[self._cell_of[order]]]
        if cut.top_per_antecedent:
            order = order[earlier_equals(row_numbers(self.rules.antecedent[order])) < cut.top_per_antecedent]
        order = order[: cut.top]
        return order, scores[self._cell_of[order]]


def best(rules: Rules, ranking: Ranking, parameters: Parameters, cut: Cut) -> tuple[Rules, np.ndarray]:
    """The listed rules, best first, and their scores."""
    if cut.top and not cut.top_per_antecedent and len(rules) > 2 * cut.top:
        scores = np.nan_to_num(ranking.score(rules.evidence, rules.antecedent_count, parameters), nan=-np.inf)
        rules = rules[np.flatnonzero(scores >= np.partition(scores, -cut.top)[-cut.top])]
    rule_order = RuleOrder(rules)
    order, scores = rule_order.rank(ranking, parameters, cut)
    return rule_order.rules[order], scores
