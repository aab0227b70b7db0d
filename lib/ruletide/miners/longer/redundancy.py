"""A rule is redundant if a part of its antecedent scores as high, with the same consequent, and passes the filters."""

import math
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ruletide.miners.counting import Profile
from ruletide.miners.longer.scorer import Scorer
from ruletide.progress import reached
from ruletide.scores.chance import chance_of
from ruletide.scores.rules import PADDING, Rules, pair_keys, row_numbers

PARTS_AT_ONCE = 200_000


class _Parts(NamedTuple):
    """For each of some rules in turn, all parts of one size. `scores` has those that are known without counting."""

    rules: int
    own_scores: np.ndarray
    scores: np.ndarray
    unknown: np.ndarray
    # The unknown parts with their consequent as the last column, and then each of them without it.
    itemsets: np.ndarray


class Redundancy:
    """`best_pairs` are the listed pair rules, if the list has a top. They spare most of the counting of pairs."""

    def __init__(self, scorer: Scorer, best_pairs: Rules) -> None:
        self.scorer = scorer
        if not scorer.top or scorer.query.cut.top_per_antecedent:
            best_pairs = best_pairs[:0]
        keys = pair_keys(best_pairs.antecedent[:, 0], best_pairs.consequent[:, 0])
        order = keys.argsort()
        self._pairs = keys[order]
        self._pair_scores = scorer.score(best_pairs)[order]

    def improving(self, rules: Rules, profile: Profile, pay: Callable[[int], object] = int) -> Rules:
        """Without the redundant rules. A part that `profile` does not find beats none. `pay` hears of parts first."""
        if self.scorer.query.keep_redundant:
            return rules
        survivors = [rules[:0]]
        for length, alike in _by_length(rules):
            for size in range(length - 1, 0, -1):
                if len(alike):
                    pay(len(alike) * math.comb(length, size))
                    beaten = [self._beaten(parts, profile) for parts in self._parts(alike, length, size)]
                    alike = alike[~np.concatenate(beaten)]
            survivors.append(alike)
        return Rules.concatenate(survivors)

    def itemsets(self, rules: Rules) -> Iterator[np.ndarray]:
        """All that `improving` could ask to have counted."""
        for length, alike in () if self.scorer.query.keep_redundant else _by_length(rules):
            for size in range(1, length):
                yield from (parts.itemsets for parts in self._parts(alike, length, size))

    def _parts(self, rules: Rules, length: int, size: int) -> Iterator[_Parts]:
        columns = np.array(list(combinations(range(length), size)))
        step = max(1, PARTS_AT_ONCE // len(columns))
        for first in range(0, len(rules), step):
            reached()
            some = rules[first : first + step]
            own_scores = np.repeat(self.scorer.score(some), len(columns))
            shorter = some.antecedent.take(columns, axis=1).reshape(-1, size)
            consequent = np.repeat(some.consequent, len(columns))
            scores, unknown = np.full(len(shorter), np.nan), np.ones(len(shorter), bool)
            if size == 1 and len(self._pairs):
                keys = pair_keys(shorter[:, 0], consequent)
                place = np.searchsorted(self._pairs, keys) % len(self._pairs)
                scores = np.where(self._pairs[place] == keys, self._pair_scores[place], np.nan)
                # A pair that is not among the best scores no more than the last of them.
                unknown = own_scores <= self._pair_scores.min()
            with_and_without = np.append(consequent[unknown], np.full(unknown.sum(), PADDING, np.int32))
            itemsets = np.column_stack([np.tile(shorter.compress(unknown, axis=0), (2, 1)), with_and_without])
            yield _Parts(len(some), own_scores, scores, unknown, itemsets)

    def _beaten(self, parts: _Parts, profile: Profile) -> np.ndarray:
        scores = parts.scores.copy()
        if len(parts.itemsets):
            shorter = self._counted(parts.itemsets, profile)
            listed = self.scorer.gate.admits(shorter) & (shorter.antecedent_count > 0)
            scores[np.flatnonzero(parts.unknown)[listed]] = self.scorer.score(shorter[listed])
        return np.any((scores >= parts.own_scores).reshape(parts.rules, -1), axis=1)

    def _counted(self, itemsets: np.ndarray, profile: Profile) -> Rules:
        # Rules share parts.
        _, firsts, number = np.unique(row_numbers(itemsets), return_index=True, return_inverse=True)
        dictionary, (whole, profiles) = self.scorer.dictionary, np.split(profile(itemsets[firsts])[number], 2)
        count, antecedent_count = (each.sum(axis=1, dtype=np.int32) for each in (whole, profiles))
        antecedent, consequent = np.hsplit(itemsets[: len(count)], [-1])
        expected = None
        if self.scorer.weighs_chance:
            expected = chance_of(dictionary).expected(antecedent, consequent, profiles, np.arange(len(count)))
        counts = count, antecedent_count, dictionary.counts[consequent[:, 0]].astype(np.int32)
        return Rules(antecedent, consequent, *counts, count, dictionary.records, expected)


def _by_length(rules: Rules) -> Iterator[tuple[int, Rules]]:
    lengths = (rules.antecedent != PADDING).sum(axis=1)
    return ((length, rules[lengths == length]) for length in np.unique(lengths).tolist())
