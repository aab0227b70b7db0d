"""Rules that are to be counted in other periods and groups than those that list them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ruletide.records.inventory import numbered_by_name
from ruletide.records.sorting import row_numbers
from ruletide.schema import SIDES, TEXT, Columns
from ruletide.scores.rules import PADDING, as_names, as_rows, stack

# Marks: a rule is listed in some period, in the latest complete one, in the one before; a pair is to be contrasted.
LISTED, LATEST, EARLIER, CONTRASTED = 1, 2, 4, 8


@dataclass(frozen=True)
class Watchlist:
    """Once merged, its rules are distinct and in the order of their names. `merit` says which to keep."""

    names: pa.Array
    antecedent: np.ndarray
    consequent: np.ndarray
    marks: np.ndarray
    merit: np.ndarray

    def __len__(self) -> int:
        return len(self.marks)

    @classmethod
    def empty(cls) -> "Watchlist":
        nothing = np.empty((0, 1), np.int32)
        return cls(pa.array([], TEXT), nothing, nothing, np.empty(0, np.int8), np.empty(0))

    @classmethod
    def of(cls, antecedents: pa.Array, consequents: pa.Array, marks: int, merit: np.ndarray) -> "Watchlist":
        """Each side is an array of items, or of lists of them."""
        sides = [_flattened(side) for side in (antecedents, consequents)]
        names, numbers = numbered_by_name([items for _, items in sides])
        left, right = (as_rows(lengths, own) for (lengths, _), own in zip(sides, numbers, strict=True))
        return cls(names, left, right, np.full(len(merit), marks, np.int8), merit)

    @classmethod
    def of_pairs(cls, items: pa.Array, others: pa.Array, merit: np.ndarray) -> "Watchlist":
        """Pairs to contrast, the first by name on the left."""
        given = cls.of(items, others, CONTRASTED, merit)
        sides = given.antecedent, given.consequent
        return replace(given, antecedent=np.minimum(*sides), consequent=np.maximum(*sides))

    @classmethod
    def merge(cls, parts: Sequence["Watchlist"]) -> "Watchlist":
        """A rule gets all its marks, and its highest merit."""
        names, numbers = numbered_by_name([part.names for part in parts])
        left, right = map(stack, zip(*map(cls._sides_as, parts, numbers), strict=True))
        rule = row_numbers(np.hstack([left, right]))
        rules = rule.max(initial=-1) + 1
        example, marks, merit = np.empty(rules, np.int64), np.zeros(rules, np.int8), np.full(rules, -np.inf)
        example[rule] = np.arange(len(rule))
        given = np.concatenate([part.marks for part in parts])
        for mark in (LISTED, LATEST, EARLIER, CONTRASTED):
            marks[rule[given & mark > 0]] |= mark
        np.maximum.at(merit, rule, np.concatenate([part.merit for part in parts]))
        return cls(names, left[example], right[example], marks, merit)

    def marked(self, mark: int) -> np.ndarray:
        return self.marks & mark > 0

    def only(self, chosen: np.ndarray) -> "Watchlist":
        """These rules, and no names but theirs."""
        names, rows = without_unused(self.names, np.hstack([self.antecedent[chosen], self.consequent[chosen]]))
        left, right = np.hsplit(rows, [self.antecedent.shape[1]])
        return Watchlist(names, left, right, self.marks[chosen], self.merit[chosen])

    def best(self, most: int) -> "Watchlist":
        """Among equals, the first by name."""
        return self if len(self) <= most else self.only(np.sort(np.argsort(-self.merit, kind="stable")[:most]))

    def named(self, rules: np.ndarray) -> Columns:
        return {side: as_names(getattr(self, side)[rules], self.names) for side in SIDES}

    def _sides_as(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        numbers = np.append(numbers.astype(np.int32), np.int32(PADDING))
        return numbers[self.antecedent], numbers[self.consequent]


def _flattened(side: pa.Array) -> tuple[np.ndarray, pa.Array]:
    if pa.types.is_list(side.type):
        return side.value_lengths().to_numpy(), side.flatten()
    return np.ones(len(side), np.int32), side


def without_unused(names: pa.Array, rows: np.ndarray) -> tuple[pa.Array, np.ndarray]:
    """The names that these padded rows use, and the rows in their numbers."""
    is_used = np.zeros(len(names) + 1, bool)
    is_used[rows] = True
    return names.filter(is_used[:-1]), np.append(is_used[:-1].cumsum() - 1, PADDING).astype(np.int32)[rows]
