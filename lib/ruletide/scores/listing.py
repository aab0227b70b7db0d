"""The rules that one ranking lists in each unit of a dictionary."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ruletide.records.dictionary import ItemDictionary
from ruletide.records.lists import Lists
from ruletide.records.segments import places_within, segment_starts
from ruletide.scores.estimator import Parameters, Ranking
from ruletide.scores.order import Cut, best
from ruletide.scores.rules import Rules


class Listing(NamedTuple):
    """Each unit's rules lie together, best first."""

    ranking: Ranking
    parameters: list[Parameters]  # by unit
    rules: Rules
    scores: np.ndarray
    starts: np.ndarray  # where each unit's rules start, and then where the last one's end

    @classmethod
    def of(
        cls, candidates: Rules, dictionary: ItemDictionary, ranking: Ranking, parameters: list[Parameters], cut: Cut
    ) -> "Listing":
        if dictionary.units == 1:
            rules, scores = best(candidates, ranking, parameters[0], cut)
            return cls(ranking, parameters, rules, scores, np.array([0, len(rules)]))
        # In one order of the rules that have the same parameters, each unit's stand in their own order.
        alike = _by_parameters(candidates, dictionary.unit_of, parameters)
        ranked = [best(own, ranking, shared, replace(cut, top=None)) for shared, own in alike.items()]
        rules, scores = Rules.concatenate([own for own, _ in ranked]), np.concatenate([own for _, own in ranked])
        of_unit = Lists.grouped(dictionary.unit_of[rules.antecedent[:, 0]], np.arange(len(rules)), dictionary.units)
        top = min(cut.top or len(rules), len(rules))
        listed = of_unit.values[places_within(of_unit.starts.astype(np.int64)) < top]
        return cls(ranking, parameters, rules[listed], scores[listed], segment_starts(of_unit.lengths.clip(max=top)))


def _by_parameters(rules: Rules, unit_of: np.ndarray, parameters: list[Parameters]) -> dict[Parameters, Rules]:
    numbers: defaultdict[Parameters, int] = defaultdict(lambda: len(numbers))
    number_of = np.array([numbers[own] for own in parameters])
    if len(numbers) == 1:
        return {parameters[0]: rules}
    starts, places = Lists.grouped(number_of[unit_of[rules.antecedent[:, 0]]], np.arange(len(rules)), len(numbers))
    return {shared: rules[places[starts[number] : starts[number + 1]]] for shared, number in numbers.items()}
