"""The rules that one ranking lists in each unit of a dictionary."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ruletide.records.dictionary import ItemDictionary
from ruletide.records.segments import places_within, segment_starts
from ruletide.records.sorting import sort_order
from ruletide.scores.estimator import Parameters, Ranking
from ruletide.scores.order import Cut, RuleOrder, best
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
        unit_of, uncut = dictionary.unit_of.take(candidates.antecedent[:, 0]), replace(cut, top=None)
        ranked = [_ranked(candidates, own, ranking, shared, uncut) for shared, own in _alike(unit_of, parameters)]
        places, scores = map(np.concatenate, zip(*ranked, strict=True))
        lengths = np.bincount(units := unit_of.take(places), minlength=dictionary.units)
        top = min(cut.top or len(places), len(places))
        starts = segment_starts(lengths.clip(max=top))
        listed = sort_order(units).take(segment_starts(lengths)[:-1].repeat(np.diff(starts)) + places_within(starts))
        return cls(ranking, parameters, candidates[places.take(listed)], scores.take(listed), starts)


def _alike(unit_of: np.ndarray, parameters: list[Parameters]) -> Iterator[tuple[Parameters, np.ndarray]]:
    """Each setting of the parameters, with the places of the rules whose units have it."""
    numbers = {own: number for number, own in enumerate(dict.fromkeys(parameters))}
    number_of = np.array([numbers[own] for own in parameters]).take(unit_of)
    starts = segment_starts(np.bincount(number_of, minlength=len(numbers)))
    return zip(numbers, np.split(sort_order(number_of), starts[1:-1]), strict=True)


def _ranked(
    rules: Rules, places: np.ndarray, ranking: Ranking, parameters: Parameters, cut: Cut
) -> tuple[np.ndarray, np.ndarray]:
    """Those of the `places` whose rules are listed, best first, and their scores."""
    rule_order = RuleOrder(rules if len(places) == len(rules) else rules[places])
    order, scores = rule_order.rank(ranking, parameters, cut)
    return places.take(rule_order.as_given(order)), scores
