"""Which rules pass the filters."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.miners.query import Query
from ruletide.records.dictionary import ItemDictionary
from ruletide.scores.chance import p_values
from ruletide.scores.filters import each_passes
from ruletide.scores.rules import PADDING, Rules


class Gate:
    def __init__(self, query: Query, dictionary: ItemDictionary) -> None:
        thresholds, across = query.thresholds_by_unit(dictionary), query.across
        self.least = thresholds[0]  # In a cohort, the units differ in these three:
        self.least_counts = np.array([own.shared for own in thresholds])
        self._p_values = np.array([own.p_value for own in thresholds])
        self._records = dictionary.records_of_unit
        self._unit_of = dictionary.unit_of
        self.category_of = None if across is None else categories_of(dictionary.names, across)

    @property
    def tests_chance(self) -> bool:
        return self.least.p_value < 1

    @property
    def needs_only_a_count(self) -> bool:
        return not (self.least.tests_ratios or self.tests_chance) and self.category_of is None

    def admits(self, rules: Rules) -> np.ndarray:
        """The rules need `expected` if it `tests_chance`."""
        unit_of, least = self._unit_of.take(rules.antecedent[:, 0]), self.least
        passed = (rules.count >= self.least_counts.take(unit_of)) & self.cross(rules.antecedent, rules.consequent)
        if least.tests_ratios:
            counts = rules.count, rules.antecedent_count, rules.consequent_count
            passed &= each_passes(*counts, least._replace(shared=0), self._records.take(unit_of))
        if self.tests_chance:
            units = unit_of[passed]
            passed[passed] = p_values(rules[passed], self._records[units]) <= self._p_values[units]
        return passed

    def cross(self, antecedent: np.ndarray, consequent: np.ndarray) -> np.ndarray:
        if self.category_of is None:
            return np.ones(len(antecedent), bool)
        return are_across(self.category_of, antecedent, consequent)


def categories_of(names: pa.Array, across: pa.Table) -> np.ndarray:
    """A number for each item's category. An item with none has one of its own. The last place is for padding."""
    categories = across["category"].combine_chunks().dictionary_encode().indices
    known = categories.take(pc.index_in(names, across["item"].combine_chunks())).fill_null(-1).to_numpy()
    return np.append(np.where(known < 0, len(categories) + np.arange(len(names)), known), PADDING)


def are_across(category_of: np.ndarray, antecedent: np.ndarray, consequent: np.ndarray) -> np.ndarray:
    """Which of these padded rules have no category on both sides."""
    left, right = category_of[antecedent][:, :, None], category_of[consequent][:, None, :]
    return ~((left == right) & (left != PADDING)).any(axis=(1, 2))
