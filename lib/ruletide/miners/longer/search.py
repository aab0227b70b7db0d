"""The top rules with several items in the antecedent: scores, the rising bar and redundancy around the kernel."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from ruletide.limits import limits
from ruletide.miners.counting import Profile
from ruletide.miners.longer.bar import RisingBar
from ruletide.miners.longer.branching import Scope
from ruletide.miners.longer.budget import Budget
from ruletide.miners.longer.consequents import with_longer_consequents
from ruletide.miners.longer.expecting import with_expected
from ruletide.miners.longer.meter import DEEPEST, Meter
from ruletide.miners.longer.redundancy import Redundancy
from ruletide.miners.longer.roots import RootSearch
from ruletide.miners.longer.scorer import Scorer
from ruletide.miners.shard import Shard
from ruletide.records.sorting import earlier_equals
from ruletide.scores.order import Cut
from ruletide.scores.rules import PADDING, Rules

ROWS_AT_ONCE = 200_000
# Where the average entry lies in a record this long, walking costs far more than reading, and a high bar pays most.
LONG_RECORD = 32
SHARE_OF_SCOUTS = 0.05  # of the reading
FEWEST_SCOUTS = 8  # that this share must have room for


class LongerSearch:
    """One ranking's search, of one shard or of several in turn. The top of `cut`, if any, raises the bar."""

    def __init__(self, scorer: Scorer, cut: Cut) -> None:
        self.scorer, self.cut, self.top = scorer, cut, scorer.top and cut.top
        self.bar = RisingBar(scorer)
        self._leaders: list[Rules] = []
        item_counts = scorer.dictionary.counts
        rarest_first = np.argsort(item_counts, kind="stable")
        self._position = np.empty(len(item_counts), np.int64)
        self._position[rarest_first] = np.arange(len(item_counts))
        self._antecedents = scorer.dictionary.among(scorer.query.antecedents)
        # By falling position, so an antecedent's parts come before it, and the bar rises cheaply: frequent roots have
        # few extensions and strong rules. The first would have none.
        self._roots = rarest_first[self._antecedents[rarest_first]][-2::-1]

    def run(self, period: Shard, owned: np.ndarray, pair_rules: Rules, redundancy: Redundancy) -> Rules:
        """The best rules so far, `pair_rules` among them, whose rarest antecedent item is `owned`.

        `period` owns those items at least. Parts that it cannot count make no rule redundant.
        """
        scope, roots = self._scope(period), self._roots[period.owned[self._roots]]
        self._budget = Budget(period, self.scorer.query, scope, self.bar.counts, roots, owned, self.top)
        # If so, this search meets the parts of each antecedent before it, and only the top cuts them.
        meets_parts = bool(owned.all() and period.gathered.all()) and not self.scorer.query.cut.top_per_antecedent
        batches = self._by_length(period, roots[owned[roots]], scope, redundancy, meets_parts)
        if self.top:
            leaders = self._lead(Rules.concatenate([*self._leaders, pair_rules]))
            rules = self._rooted_in(owned, self._gather(leaders, batches))
        else:
            rules = self._gather(self._rooted_in(owned, pair_rules), batches)
        if (query := self.scorer.query).max_consequent != 1:
            rules = with_longer_consequents(period, query, rules)
        return with_expected(period, rules) if query.writes_expected else rules

    def _scope(self, period: Shard) -> Scope:
        scorer, item_counts = self.scorer, self.scorer.dictionary.counts
        # A heavy root's records are not at hand, but only items that are as common can extend it.
        heavy = self._position[period.owned & ~period.gathered]
        possible = max(period.records.lengths.max(initial=1) - 1, (len(item_counts) - heavy).max(initial=0))
        longest = int(min(scorer.query.max_antecedent or possible, possible))
        drops_redundant = scorer.ranking.estimator.follows_counts and not scorer.gate.tests_chance
        return Scope(
            item_counts,
            self._position,
            self._antecedents,
            self._possible_consequents(),
            scorer.least,
            shortest=2,
            longest=longest,
            drops_redundant=drops_redundant and not scorer.query.keep_redundant,
            goes_deeper=np.zeros(len(item_counts), bool),
            meter=Meter.start(longest),
        )

    def _possible_consequents(self) -> np.ndarray:
        """Even a certain rule has a lift of only N / (its consequent's count)."""
        dictionary, (lift, per) = self.scorer.dictionary, self.scorer.least.lift
        highest = dictionary.records * per // lift if lift else dictionary.records
        return dictionary.among(self.scorer.query.consequents) & (dictionary.counts <= highest)

    def _rooted_in(self, owned: np.ndarray, rules: Rules) -> Rules:
        if owned.all():
            return rules
        positions = np.where(rules.antecedent == PADDING, len(owned), self._position[rules.antecedent])
        return rules[owned[rules.antecedent[np.arange(len(rules)), positions.argmin(axis=1)]]]

    def _gather(self, first: Rules, batches: Iterator[Rules]) -> Rules:
        held, fresh = [first], 0
        for batch in batches:
            held.append(batch)
            fresh += len(batch)
            # Ranking a very long list again for each batch would take quadratic time.
            if self.top and fresh and (self.top <= ROWS_AT_ONCE or fresh >= max(self.top, len(held[0])) // 4):
                held, fresh = [self._lead(Rules.concatenate(held))], 0
            self._budget.check(held)
        return self._lead(Rules.concatenate(held)) if self.top and fresh else Rules.concatenate(held)

    def _by_length(
        self, period: Shard, roots: np.ndarray, scope: Scope, redundancy: Redundancy, meets_parts: bool
    ) -> Iterator[Rules]:
        """Short antecedents first, so that the bar is high before the search gets wide. Else in long strides."""
        profile = partial(period.profile, classes=self.scorer.classes, fewest_streamed=limits().itemsets_worth_a_stream)
        shortest, longest, found, share_left = 2, 3 if self.top else 12, 0, 1.0
        while shortest <= scope.longest and len(roots):
            scope.goes_deeper[:] = False
            found_before, found = found, 0
            share = share_left if longest >= scope.longest or not self.top else share_left / 2
            part = scope._replace(shortest=shortest, longest=min(longest, scope.longest))
            is_scout = np.isin(roots, self._scouts(period) if shortest == 2 else [])
            for own, is_in_order, progress in (roots[is_scout], False, 0), (roots[~is_scout], meets_parts, share):
                for rows in RootSearch(period, part, self.bar.counts, progress).batches(own, self._batch_size()):
                    batch = self._improving(self._passing(period, rows), redundancy, profile, is_in_order)
                    found += len(batch)
                    yield batch
            roots, share_left = roots[scope.goes_deeper[roots]], share_left - share
            # Each stride walks the shorter antecedents again, which pays only while rules keep coming.
            stride = 1 if found > found_before else 2 * (longest + 1 - shortest)
            shortest, longest = longest + 1, longest + stride if self.top else 2 * longest

    def _scouts(self, period: Shard) -> np.ndarray:
        """Roots to search out of turn, to raise the bar: the cheap ones among the best pairs' antecedents."""
        counts, reach = period.dictionary.counts, period.dictionary.reach
        if not self.top or reach.sum() < LONG_RECORD * counts.sum():
            return np.empty(0, np.int32)
        best_first = self._leaders[0].antecedent[:, 0]
        scouts, allowed = best_first[earlier_equals(best_first) == 0], SHARE_OF_SCOUTS * reach.sum()
        scouts = scouts[period.gathered[scouts] & (reach[scouts] < allowed / FEWEST_SCOUTS)]
        return scouts[reach[scouts].cumsum() < allowed]

    def _improving(self, rules: Rules, redundancy: Redundancy, profile: Profile, meets_parts: bool) -> Rules:
        """A part that beats a rule above the bar is above it too: if it was met, it leads or is among these rules."""
        known = {}
        if self.top and self.top <= ROWS_AT_ONCE and not self.scorer.query.keep_redundant:
            lowest = -self.bar.last.negated_score if self.bar.last else -math.inf
            rules = rules[self.scorer.score(rules) >= lowest]
            met = Rules.concatenate([*self._leaders, rules])
            longest_part = rules.antecedent.shape[1] - 1
            known = redundancy.known(met, lowest if meets_parts else math.inf, longest_part)
        return redundancy.improving(rules, profile, self._budget.pay_for_parts, known)

    def _batch_size(self) -> int:
        return min(max(2 * self.top, 4096), ROWS_AT_ONCE) if self.top else ROWS_AT_ONCE

    def _passing(self, period: Shard, rows: np.ndarray) -> Rules:
        """The kernel applies only the filters that need nothing but the counts."""
        count, antecedent_count, consequent = rows[:, :3].T.copy()
        counts = count, antecedent_count, period.dictionary.counts[consequent].astype(np.int32)
        antecedent = rows[:, 3 : 4 + int(self._budget.totals[DEEPEST])].copy()
        rules = Rules(antecedent, consequent[:, None], *counts, count, period.dictionary.records)
        rules = with_expected(period, rules) if self.scorer.weighs_chance else rules
        return rules if self.scorer.gate.needs_only_a_count else rules[self.scorer.gate.admits(rules)]

    def _lead(self, rules: Rules) -> Rules:
        """Cut to the top, and raise the bar to its last rule."""
        leaders, last = self.scorer.lead(rules, self.cut)
        self._leaders = [leaders]
        self.bar.raise_to(last)
        return leaders
