"""The total order of rules: score down, count down, antecedent, consequent."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ruletide.records.sorting import earlier_equals, one_of_each, row_numbers, sort_order
from ruletide.scores.estimator import Parameters, Ranking
from ruletide.scores.rules import Rules


@dataclass(frozen=True)
class Cut:
    """How many rules are listed. None is no limit; the limit per antecedent applies first."""

    top: int | None = None
    top_per_antecedent: int | None = None


class RuleOrder:
    """Rules in the order that breaks ties, ready to be ranked under many estimators and parameters."""

    def __init__(self, rules: Rules) -> None:
        self._given, self._places = rules, sort_order(-rules.count, *rules.antecedent.T, *rules.consequent.T)

    @cached_property
    def rules(self) -> Rules:
        return self._given[self._places]

    def as_given(self, places: np.ndarray) -> np.ndarray:
        """Where these of `self.rules` stood among the rules as they were given."""
        return self._places.take(places)

    @cached_property
    def _cells(self) -> tuple[np.ndarray, Rules]:
        """Each rule's pair of counts, and a rule for each such pair. There are few, which makes scoring quick."""
        cell_of = _numbered(_numbered(self._given.evidence) << 32 | self._given.antecedent_count)
        return cell_of.take(self._places), self._given[one_of_each(cell_of)]

    @cached_property
    def _cell_sizes(self) -> np.ndarray:
        return np.bincount(self._cells[0])

    def rank(self, ranking: Ranking, parameters: Parameters, cut: Cut) -> tuple[np.ndarray, np.ndarray]:
        """The places in `self.rules` of the listed rules, best first, and their scores."""
        if not len(self._given):
            return np.empty(0, np.int64), np.empty(0)
        is_by_cell = ranking.estimator.sees_only_counts
        cell_of, examples = self._cells if is_by_cell else (self._places, self._given)
        scores = ranking.score(examples, parameters)
        _, level = np.unique(-scores, return_inverse=True)
        # numpy sorts 16-bit keys by radix, which is several times quicker.
        levels = level.astype(np.min_scalar_type(len(level))).take(cell_of)
        if cut.top and not cut.top_per_antecedent:
            sizes = np.bincount(level, self._cell_sizes if is_by_cell else None)
            contenders = np.flatnonzero(levels <= int(np.searchsorted(sizes.cumsum(), cut.top)))
            order = contenders[np.argsort(levels[contenders], kind="stable")]
        else:
            order = np.argsort(levels, kind="stable")
        if np.isnan(scores).any():
            order = order[~np.isnan(scores)[cell_of[order]]]
        if cut.top_per_antecedent:
            antecedents = self._given.antecedent[self._places[order]]
            order = order[earlier_equals(row_numbers(antecedents)) < cut.top_per_antecedent]
        order = order[: cut.top]
        return order, scores[cell_of[order]]


def _numbered(values: np.ndarray) -> np.ndarray:
    """The same number for equal values. Hashing is quicker than the sort of np.unique."""
    return pa.array(values).dictionary_encode().indices.to_numpy().astype(np.int64)


def best(rules: Rules, ranking: Ranking, parameters: Parameters, cut: Cut) -> tuple[Rules, np.ndarray]:
    """The listed rules, best first, and their scores."""
    if cut.top and not cut.top_per_antecedent and len(rules) > 2 * cut.top:
        scores = np.nan_to_num(ranking.score(rules, parameters), nan=-np.inf)
        rules = rules[np.flatnonzero(scores >= np.partition(scores, -cut.top)[-cut.top])]
    rule_order = RuleOrder(rules)
    order, scores = rule_order.rank(ranking, parameters, cut)
    return rules[rule_order.as_given(order)], scores
