"""Which rules of one period pass the filters."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from ruletide.miners.query import Query
from ruletide.records.dictionary import ItemDictionary
from ruletide.scores.chance import p_values
from ruletide.scores.filters import Thresholds, each_passes
from ruletide.scores.rules import PADDING, Rules


@dataclass(frozen=True)
class Gate:
    least: Thresholds
    # With --across, each item's category. An item with none has one of its own. The last place is for padding.
    category_of: np.ndarray | None

    @classmethod
    def of(cls, query: Query, dictionary: ItemDictionary) -> "Gate":
        if query.across is None:
            return cls(query.thresholds(dictionary), None)
        categories = query.across["category"].combine_chunks().dictionary_encode().indices
        known = categories.take(pc.index_in(dictionary.names, query.across["item"].combine_chunks())).fill_null(-1)
        category_of = np.where(known.to_numpy() < 0, len(categories) + np.arange(len(dictionary)), known.to_numpy())
        return cls(query.thresholds(dictionary), np.append(category_of, PADDING))

    @property
    def tests_chance(self) -> bool:
        return self.least.p_value < 1

    @property
    def needs_only_a_count(self) -> bool:
        return not (self.least.tests_ratios or self.tests_chance) and self.category_of is None

    def admits(self, rules: Rules) -> np.ndarray:
        """The rules need `expected` if it `tests_chance`."""
        if self.least.tests_ratios:
            passed = each_passes(rules.count, rules.antecedent_count, rules.consequent_count, self.least)
        else:
            passed = rules.count >= self.least.shared
        passed &= self.cross(rules.antecedent, rules.consequent)
        if self.tests_chance:
            passed[passed] = p_values(rules[passed]) <= self.least.p_value
        return passed

    def cross(self, antecedent: np.ndarray, consequent: np.ndarray) -> np.ndarray:
        """Which of these padded rules have no category on both sides."""
        if self.category_of is None:
            return np.ones(len(antecedent), bool)
        left, right = self.category_of[antecedent][:, :, None], self.category_of[consequent][:, None, :]
        return ~((left == right) & (left != PADDING)).any(axis=(1, 2))
