"""Rules with several items on the right, for the classic mode."""

import numpy as np

from ruletide.counting.filters import each_passes
from ruletide.ranking.query import Query
from ruletide.ranking.rules import Rules, refuse_too_many, row_numbers
from ruletide.ranking.shard import Shard


def with_longer_consequents(period: Shard, query: Query, rules: Rules) -> Rules:
    """Grow consequents an item at a time: X → ab is frequent and confident only if X → a and X → b both are."""
    least = query.thresholds(period.catalogue)
    least_to_grow = least._replace(lift=(0, 1), p_value=1.0)
    levels = [rules]
    while len(rules) and len(levels) != query.max_consequent:
        first, second = _siblings(rules)
        consequent = np.hstack([rules.consequent[first], rules.consequent[second, -1:]])
        antecedent = rules.antecedent[first]
        count = period.count(antecedent, consequent)
        rules = Rules(antecedent, consequent, count, rules.antecedent_count[first], period.count(consequent), count)
        rules = rules[each_passes(rules.count, rules.antecedent_count, rules.consequent_count, least_to_grow)]
        levels.append(rules)
    rules = Rules.concatenate(levels)
    return rules[each_passes(rules.count, rules.antecedent_count, rules.consequent_count, least)]


def _siblings(rules: Rules) -> tuple[np.ndarray, np.ndarray]:
    """Every two rules that differ in their last item alone, the one with the lower item first."""
    family = row_numbers(np.hstack([rules.antecedent, rules.consequent[:, :-1]]))
    order = np.lexsort([rules.consequent[:, -1], family])
    places = np.arange(len(order))
    younger = np.bincount(family).cumsum()[family[order]] - places - 1
    refuse_too_many(int(younger.sum()))
    first = np.repeat(places, younger)
    second = first + 1 + np.arange(len(first)) - np.repeat(younger.cumsum() - younger, younger)
    return order[first], order[second]
