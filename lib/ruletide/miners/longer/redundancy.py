"""A rule is redundant if a part of its antecedent scores as high, with the same consequent, and passes the filters."""

import math
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ruletide.miners.counting import Profile
from ruletide.miners.longer.scorer import Scorer
from ruletide.progress import reached
from ruletide.records.sorting import distinct_rows
from ruletide.scores.chance import chance_of
from ruletide.scores.rules import PADDING, Rules, places_among

PARTS_AT_ONCE = 200_000


class Known(NamedTuple):
    """Rules that pass the filters and have antecedents of one length. Parts among them need no counting."""

    rows: np.ndarray  # the antecedent, then the consequent
    scores: np.ndarray
    whole_above: float  # a rule of that length which scores more is among them, or is redundant

    def scores_of(self, rows: np.ndarray) -> np.ndarray:
        """NaN for a row that is not among them."""
        return np.append(self.scores, np.nan)[places_among(rows, self.rows)]


class _Parts(NamedTuple):
    """Of some rules, which are beaten by a known part of one size, and which are still `open`."""

    beaten: np.ndarray
    open: np.ndarray
    own_scores: np.ndarray  # of the open ones
    # Their parts with the consequent as the last column, and then each of those without it.
    itemsets: np.ndarray


class Redundancy:
    """`best_pairs` are the listed pair rules, if the list has a top. They spare most of the counting of pairs."""

    def __init__(self, scorer: Scorer, best_pairs: Rules) -> None:
        self.scorer, self._pairs = scorer, {}
        if scorer.top and not scorer.query.cut.top_per_antecedent and len(best_pairs):
            self._pairs = self.known(best_pairs, scorer.score(best_pairs).min(), longest=1)

    def known(self, rules: Rules, whole_above: float, longest: int) -> dict[int, Known]:
        """By the length of the antecedent, up to `longest`."""
        return {
            length: Known(_as_rows(alike, length), self.scorer.score(alike), whole_above)
            for length, alike in _by_length(rules, longest)
        }

    def improving(
        self, rules: Rules, profile: Profile, pay: Callable[[int], object] = int, known: dict[int, Known] | None = None
    ) -> Rules:
        """Without the redundant rules. A part that `profile` does not find beats none. `pay` hears of parts first."""
        if self.scorer.query.keep_redundant:
            return rules
        survivors, known = [rules[:0]], (known or {}) | self._pairs
        for length, alike in _by_length(rules):
            for size in range(length - 1, 0, -1):
                if len(alike):
                    pay(len(alike) * math.comb(length, size))
                    parts = self._parts(alike, length, size, known.get(size))
                    alike = alike[~np.concatenate([self._beaten(some, profile) for some in parts])]
            survivors.append(alike)
        return Rules.concatenate(survivors)

    def itemsets(self, rules: Rules) -> Iterator[np.ndarray]:
        """All that `improving` could ask to have counted."""
        for length, alike in () if self.scorer.query.keep_redundant else _by_length(rules):
            for size in range(1, length):
                yield from (parts.itemsets for parts in self._parts(alike, length, size, self._pairs.get(size)))

    def _parts(self, rules: Rules, length: int, size: int, known: Known | None) -> Iterator[_Parts]:
        columns = np.array([(*part, length) for part in combinations(range(length), size)])
        step = max(1, PARTS_AT_ONCE // len(columns))
        for first in range(0, len(rules), step):
            reached()
            some = rules[first : first + step]
            own_scores, beaten, is_open = self.scorer.score(some), np.zeros(len(some), bool), np.ones(len(some), bool)
            parts = _as_rows(some, length).take(columns, axis=1)
            if known:
                scores = known.scores_of(parts.reshape(-1, size + 1)).reshape(len(some), -1)
                beaten |= (scores >= own_scores[:, None]).any(axis=1)
                is_open = ~beaten & (own_scores <= known.whole_above)
            itemsets = np.tile(parts[is_open].reshape(-1, size + 1), (2, 1))
            itemsets[len(itemsets) // 2 :, -1] = PADDING
            yield _Parts(beaten, is_open, own_scores[is_open], itemsets)

    def _beaten(self, parts: _Parts, profile: Profile) -> np.ndarray:
        if len(parts.itemsets):
            shorter = self._counted(parts.itemsets, profile)
            listed = self.scorer.gate.admits(shorter) & (shorter.antecedent_count > 0)
            scores = np.full(len(shorter), np.nan)
            scores[listed] = self.scorer.score(shorter[listed])
            by_rule = scores.reshape(len(parts.own_scores), -1)
            parts.beaten[parts.open] = (by_rule >= parts.own_scores[:, None]).any(axis=1)
        return parts.beaten

    def _counted(self, itemsets: np.ndarray, profile: Profile) -> Rules:
        distinct, number = distinct_rows(itemsets)  # rules share parts
        dictionary, (whole, profiles) = self.scorer.dictionary, np.split(profile(distinct)[number], 2)
        count, antecedent_count = (each.sum(axis=1, dtype=np.int32) for each in (whole, profiles))
        antecedent, consequent = np.hsplit(itemsets[: len(count)], [-1])
        expected = None
        if self.scorer.weighs_chance:
            expected = chance_of(dictionary).expected(antecedent, consequent, profiles, np.arange(len(count)))
        counts = count, antecedent_count, dictionary.counts[consequent[:, 0]].astype(np.int32)
        return Rules(antecedent, consequent, *counts, count, dictionary.records, expected)


def _by_length(rules: Rules, longest: float = math.inf) -> Iterator[tuple[int, Rules]]:
    lengths = np.einsum("ij->i", rules.antecedent != PADDING, dtype=np.int32)  # `sum` is slow along short rows
    met = np.flatnonzero(np.bincount(lengths)).tolist()
    return ((length, rules[lengths == length]) for length in met if length <= longest)


def _as_rows(rules: Rules, length: int) -> np.ndarray:
    return np.hstack([rules.antecedent[:, :length], rules.consequent])
