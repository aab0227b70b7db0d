"""The top rules with several items in the antecedent: scores, the rising bar and redundancy around the kernel."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from ruletide.errors import InputError
from ruletide.limits import limits
from ruletide.miners.longer import branching
from ruletide.miners.longer.budget import Budget
from ruletide.miners.longer.meter import Meter
from ruletide.miners.query import Query
from ruletide.miners.shard import Shard
from ruletide.scores.estimator import Parameters, Ranking
from ruletide.scores.filters import each_passes
from ruletide.scores.order import best
from ruletide.scores.rules import PADDING, Rules, pair_keys, tidy

ROWS_AT_ONCE = 200_000


class LongerSearch:
    def __init__(self, period: Shard, query: Query, ranking: Ranking) -> None:
        self.period, self.query, self.ranking = period, query, ranking
        self.item_counts = period.dictionary.counts
        self.least = query.thresholds(period.dictionary)
        longest_record = int(period.records.lengths.max(initial=0))
        self.longest = min(query.max_antecedent or longest_record, longest_record - 1)
        self.parameters: Parameters = ()
        self.top = query.cut.top if ranking.estimator.monotone else None
        self.best_pairs, self.best_pair_scores = np.empty(0, np.int64), np.empty(0)
        self._refuse_endless_search()

        # The least confidence is a bar too, a little low so that rounding cannot shut a rule out.
        antecedent_counts = np.arange(self.item_counts.max(initial=0) + 1)
        confident = np.floor(antecedent_counts * query.filters.confidence * (1 - 1e-6)).astype(np.int64)
        self.bar = branching.Bar(
            np.maximum(confident, self.least.shared),
            np.array([self.least.shared, 0]),
            np.full(self.longest + 1, PADDING),
        )

    def _refuse_endless_search(self) -> None:
        if self.query.has_floor or self.longest < 2:
            return
        if not self.top:
            cause = "With no --top" if self.ranking.estimator.monotone else "As the estimator is not declared monotone"
        elif not self.ranking.is_fitted and self._rates_any_certain_rule_alike():
            cause = f"As {self.ranking.label} rates 3 of 3 as high as 300 of 300"
        else:
            return
        lengths, records = np.unique(self.period.records.lengths, return_counts=True)
        antecedents = 0
        for length, alike in zip(lengths.tolist(), records.tolist(), strict=True):
            antecedents += alike * sum(math.comb(length, size) for size in range(2, min(self.longest, 30) + 1))
        if antecedents > limits().antecedents_without_a_bound:
            raise InputError(
                f"{cause}, nothing bounds the search for longer rules, and it could run for hours. "
                "Give --min-count (for example --min-count 20), or use --estimator direct with --top."
            )

    def _rates_any_certain_rule_alike(self) -> bool:
        counts = np.array([10**6, 10**7])
        few, many = self.ranking.score(counts, counts, self.ranking.parameters(None))  # type: ignore[arg-type]
        return bool(few == many == 1)

    def run(self, pair_rules: Rules, parameters: Parameters, owned: np.ndarray) -> Rules:
        """The best rules whose rarest antecedent item is `owned`, given the period's best pair rules."""
        self.parameters = parameters
        own_pairs = pair_rules[owned[pair_rules.antecedent[:, 0]]]
        allowed = self.period.dictionary.among(self.query.antecedents)
        position = np.empty(len(owned), np.int64)
        position[np.argsort(self.item_counts, kind="stable")] = np.arange(len(owned))
        # Frequent roots first: they have few extensions and strong rules, so the bar rises cheaply.
        roots = np.argsort(-self.item_counts, kind="stable")
        roots = roots[allowed[roots]]
        scope = branching.Scope(
            self.item_counts,
            position,
            allowed,
            self._possible_consequents(),
            self.least,
            2,
            self.longest,
            self.ranking.estimator.monotone and not self.query.keep_redundant,
            np.zeros(len(owned), bool),
            Meter.start(self.longest),
        )
        self.budget = Budget(self.period, self.query, scope, self.bar, roots, owned, self.top)
        batches = self._by_length(roots[owned[roots]], scope)
        if not self.top:
            return self._gather(own_pairs, batches)

        leaders = self._lead(pair_rules)
        if not self.query.cut.top_per_antecedent:
            self._remember_best_pairs(leaders)
        leaders = self._lead(self._gather(leaders, batches))
        is_longer = (leaders.antecedent != PADDING).sum(axis=1) > 1
        return leaders[is_longer | owned[leaders.antecedent[:, 0]]]

    def _possible_consequents(self) -> np.ndarray:
        """Even a certain rule has a lift of only N / (its consequent's count)."""
        lift, per = self.least.lift
        highest = self.least.records * per // lift if lift else self.least.records
        return self.period.dictionary.among(self.query.consequents) & (self.item_counts <= highest)

    def _gather(self, first: Rules, batches: Iterator[Rules]) -> Rules:
        held, fresh = [first], 0
        for batch in batches:
            held.append(batch)
            fresh += len(batch)
            # Ranking a very long list again for each batch would take quadratic time.
            if self.top and fresh and (self.top <= ROWS_AT_ONCE or fresh >= max(self.top, len(held[0])) // 4):
                held, fresh = [self._lead(Rules.concatenate(held))], 0
            self.budget.check(held)
        return Rules.concatenate(held)

    def _by_length(self, roots: np.ndarray, scope: branching.Scope) -> Iterator[Rules]:
        """Short antecedents first, so that the bar is high before the search gets wide. Else in long strides."""
        shortest, longest, found = 2, 3 if self.top else 12, 0
        while shortest <= self.longest and len(roots):
            scope.goes_deeper[:] = False
            found_before, found = found, 0
            for batch in self._batches(roots, scope._replace(shortest=shortest, longest=min(longest, self.longest))):
                found += len(improving := self._improving(batch))
                yield improving
            roots = roots[scope.goes_deeper[roots]]
            # Each stride walks the shorter antecedents again, which pays only while rules keep coming.
            stride = 1 if found > found_before else 2 * (longest + 1 - shortest)
            shortest, longest = longest + 1, longest + stride if self.top else 2 * longest

    def _batches(self, roots: np.ndarray, scope: branching.Scope) -> Iterator[Rules]:
        rows = max(2 * self.top, 4096) if self.top else ROWS_AT_ONCE
        found = np.empty((min(rows, ROWS_AT_ONCE) + len(self.item_counts), 3 + scope.longest), np.int32)
        for size in branching.search(self.period.records, self.period.holders, roots, scope, self.bar, found):
            count, antecedent_count, consequent = found[:size, :3].T.copy()
            consequent_count = self.item_counts[consequent].astype(np.int32)
            yield Rules(tidy(found[:size, 3:]), consequent[:, None], count, antecedent_count, consequent_count, count)

    def _score(self, count: np.ndarray, antecedent_count: np.ndarray) -> np.ndarray:
        return self.ranking.score(count, antecedent_count, self.parameters)

    def _improving(self, rules: Rules) -> Rules:
        """The rules that score above every rule with a part of their antecedent that passes the filters."""
        if self.query.keep_redundant or not len(rules):
            return rules
        lengths = (rules.antecedent != PADDING).sum(axis=1)
        survivors = [rules[:0]]
        for length in np.unique(lengths).tolist():
            alike = rules[lengths == length]
            for size in range(length - 1, 0, -1):
                if not len(alike):
                    break
                self.budget.pay_for_parts(len(alike) * math.comb(length, size))
                parts = np.array(list(combinations(range(length), size)))
                step = max(1, ROWS_AT_ONCE // len(parts))
                beaten = [self._beaten(alike[first : first + step], parts) for first in range(0, len(alike), step)]
                alike = alike[~np.concatenate(beaten)]
            survivors.append(alike)
        return Rules.concatenate(survivors)

    def _beaten(self, rules: Rules, parts: np.ndarray) -> np.ndarray:
        """Whether one of the given parts of each antecedent scores as high."""
        own_scores = np.repeat(self._score(rules.count, rules.antecedent_count), len(parts))
        shorter = rules.antecedent[:, parts].reshape(-1, parts.shape[1])
        consequent = np.repeat(rules.consequent, len(parts), axis=0)
        scores, unknown = np.full(len(shorter), np.nan), np.ones(len(shorter), bool)
        if parts.shape[1] == 1 and len(self.best_pairs):
            keys = pair_keys(shorter[:, 0], consequent[:, 0])
            place = np.searchsorted(self.best_pairs, keys) % len(self.best_pairs)
            scores = np.where(self.best_pairs[place] == keys, self.best_pair_scores[place], np.nan)
            # A pair that is not among the best scores no more than the last of them.
            unknown = own_scores <= self.best_pair_scores.min()
        if unknown.any():
            scores[unknown] = self._count_and_score(shorter[unknown], consequent[unknown])
        return np.any((scores >= own_scores).reshape(len(rules), -1), axis=1)

    def _count_and_score(self, antecedent: np.ndarray, consequent: np.ndarray) -> np.ndarray:
        """NaN for a rule that fails the filters."""
        with_and_without = np.concatenate([consequent, np.full_like(consequent, PADDING)])
        count, antecedent_count = np.split(self.period.count(np.tile(antecedent, (2, 1)), with_and_without), 2)
        listed = each_passes(count, antecedent_count, self.item_counts[consequent[:, 0]].astype(np.int32), self.least)
        return np.where(listed, self._score(count, antecedent_count), np.nan)

    def _remember_best_pairs(self, leaders: Rules) -> None:
        keys = pair_keys(leaders.antecedent[:, 0], leaders.consequent[:, 0])
        order = keys.argsort()
        self.best_pairs, self.best_pair_scores = (
            keys[order],
            self._score(leaders.count, leaders.antecedent_count)[order],
        )

    def _lead(self, rules: Rules) -> Rules:
        """Cut to the top K, and raise the bar to the K-th."""
        leaders, scores = best(rules, self.ranking, self.parameters, self.query.cut)
        if len(leaders) == self.top:
            self._raise_bar(scores[-1], int(leaders.count[-1]), leaders.antecedent[-1])
        return leaders

    def _raise_bar(self, last_score: float, last_count: int, last_antecedent: np.ndarray) -> None:
        def least_counts(most: np.ndarray, antecedent_count: np.ndarray | None) -> np.ndarray:
            """Bisect on scores: solving the formula for the count would lose ties to rounding."""
            low, high = np.ones_like(most), most + 1
            while (unsettled := low < high).any():
                middle = np.minimum((low + high) // 2, most)
                scores = self._score(middle, middle if antecedent_count is None else antecedent_count)
                enough = (scores > last_score) | ((scores == last_score) & (middle >= last_count))
                low, high = np.where(unsettled & ~enough, middle + 1, low), np.where(unsettled & enough, middle, high)
            return low

        # Large antecedent counts are sampled; those between take the slightly lower bar of the sample below.
        largest = len(self.bar.count_at) - 1
        samples = np.unique(np.geomspace(1, largest, int(200 * math.log(largest)) + 1).round().astype(np.int64))
        needed = np.repeat(least_counts(samples, samples), np.diff(samples, append=largest + 1))
        np.maximum(self.bar.count_at[1:], needed, out=self.bar.count_at[1:])

        floor = np.maximum(least_counts(np.array([largest]), None), self.least.shared)
        self.bar.floor[:] = floor[0], floor[0] == last_count and self._score(floor, floor)[0] == last_score
        self.bar.last_antecedent[:] = PADDING
        self.bar.last_antecedent[: len(last_antecedent)] = last_antecedent
