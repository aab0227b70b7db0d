"""Turning the last rule of the top so far into the counts that the kernel prunes by."""

import math
from dataclasses import replace

import numpy as np

from ruletide.limits import limits
from ruletide.miners.longer.branching import Bar
from ruletide.miners.longer.scorer import Place, Scorer
from ruletide.miners.longer.weighing import ChanceBar
from ruletide.scores.chance import chance_of, most_expected
from ruletide.scores.rules import PADDING, Rules

# Bounds on what is expected are this much too high, so that rounding cannot shut a rule out.
LEEWAY = 1 + 1e-6
HALVINGS = 40


class RisingBar:
    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self.last: Place | None = None
        item_counts, least_count = scorer.dictionary.counts, scorer.least.shared
        # An antecedent of several items is in no more records than the second commonest item.
        self._largest = int(np.sort(item_counts)[-2:][0]) if len(item_counts) else 1
        count_at = np.full(self._largest + 1, min(least_count, self._largest + 1), np.int32)
        if confidence := scorer.query.filters.confidence:
            # The least confidence is a bar too, a little low so that rounding cannot shut a rule out.
            np.maximum(count_at, (np.arange(len(count_at)) * (confidence * (1 - 1e-6))).astype(np.int32), out=count_at)
        longest = min(len(item_counts), limits().items_in_a_record)
        # Large counts are sampled; those between take the slightly lower bar of a neighbour.
        largest = self._largest
        self._samples = np.unique(np.geomspace(1, largest, int(200 * math.log(largest)) + 1).round().astype(np.int64))
        self.counts = Bar(count_at, np.array([least_count, 0]), np.full(longest + 1, PADDING), self._chance_bar())
        if scorer.gate.tests_chance:
            self._expect_at_most(most_expected(self._samples, scorer.least.p_value))

    def _chance_bar(self) -> ChanceBar:
        scorer = self.scorer
        if not (scorer.gate.tests_chance or (scorer.top and scorer.ranking.estimator.monotone_in_expected)):
            return ChanceBar.none()
        expected_at = np.full(self._largest + 1, np.inf)
        expected_at[: scorer.least.shared] = -1
        return ChanceBar.of(
            chance_of(scorer.dictionary), expected_at, scorer.query.max_antecedent or len(scorer.dictionary)
        )

    def _expect_at_most(self, at_samples: np.ndarray) -> None:
        expected_at = self.counts.chance.expected_at[1:]
        np.minimum(expected_at, LEEWAY * np.repeat(at_samples, np.diff(self._samples, prepend=0)), out=expected_at)

    def raise_to(self, last: Place | None) -> None:
        """From now on, rules that come after `last` may be passed over."""
        if last is None or (self.last and self.last <= last):
            return
        self.last, bar, largest, samples = last, self.counts, self._largest, self._samples
        needed, floor = np.split(self._least_counts(last).astype(np.int32), [-1])
        np.maximum(bar.count_at[1:], np.repeat(needed, np.diff(samples, append=largest + 1)), out=bar.count_at[1:])

        floor = np.maximum(floor, self.scorer.least.shared)
        bar.floor[:] = floor[0], (-self.scorer.best_score(floor, floor)[0], -floor[0]) == last[:2]
        bar.last_antecedent[: len(last.antecedent) + 1] = *last.antecedent, PADDING
        if self.scorer.ranking.estimator.monotone_in_expected:
            self._expect_at_most(self._most_expected(-last.negated_score))

    def _most_expected(self, score: float) -> np.ndarray:
        """For each sampled count, a little more than a rule can expect and still reach the score; -1 if none can."""
        records = self.scorer.dictionary.records
        ideal = Rules.ideal(self._samples, self._samples, records)
        low, high = np.zeros(len(ideal)), np.full(len(ideal), float(records))
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            enough = self.scorer.score(replace(ideal, expected=middle)) >= score
            low, high = np.where(enough, middle, low), np.where(enough, high, middle)
        return np.where(self.scorer.score(ideal) >= score, high, -1)

    def _least_counts(self, last: Place) -> np.ndarray:
        """For each sampled antecedent count, and then for a rule with no counter-example.

        Bisect on scores: solving the formula for the count would lose ties to rounding.
        """
        most = np.append(self._samples, self._largest)
        last_score, last_count = -last.negated_score, -last.negated_count
        low, high = np.ones_like(most), most + 1
        while (unsettled := low < high).any():
            middle = np.minimum((low + high) // 2, most)
            scores = self.scorer.best_score(middle, np.append(self._samples, middle[-1]))
            enough = (scores > last_score) | ((scores == last_score) & (middle >= last_count))
            low, high = np.where(unsettled & ~enough, middle + 1, low), np.where(unsettled & enough, middle, high)
        return low
