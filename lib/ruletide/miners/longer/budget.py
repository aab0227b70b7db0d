"""Refusing a search for longer rules that would outgrow memory or never end. The clock plays no part.

A search that has grown costly is run once more on a sample of its branches, which foresees its whole size. So one that
is far past a limit is refused early, and the limits themselves stop the rest.
"""

import math
from collections.abc import Iterator

import numpy as np

from ruletide.errors import InputError, require
from ruletide.limits import limits
from ruletide.miners.longer import branching
from ruletide.miners.longer.consequents import foresee_consequents
from ruletide.miners.longer.meter import COMPARISONS, DEEPEST, PAUSE, RULES, Meter
from ruletide.miners.longer.roots import RootSearch
from ruletide.miners.query import Query
from ruletide.miners.shard import Shard
from ruletide.scores.estimator import Ranking
from ruletide.scores.pair_counts import NO_PAIRS
from ruletide.scores.rules import FORESIGHT_MARGIN, Rules, most_rules, refuse_too_many

SAMPLES = 2000
LONGEST_FORESEEN = 64
# The shares of the two limits at which a search is first looked into. Each later look comes at twice the cost.
FIRST_LOOK_AT_WORK = 1 / 512
FIRST_LOOK_AT_RULES = 1 / 32
# A rising bar cuts branches that foresight still counts, so until this share of the limit it is given time.
PATIENCE = 1 / 32
# Testing one part of an antecedent for redundancy, in comparisons.
COST_OF_A_PART = 50


class Budget:
    """The rules of all `roots` that `period` can search end in one task. Work is counted for the `owned` ones alone."""

    def __init__(
        self,
        period: Shard,
        query: Query,
        scope: branching.Scope,
        bar: branching.Bar,
        roots: np.ndarray,
        owned: np.ndarray,
        top: int | None,
    ) -> None:
        self.period, self.query, self.scope, self.bar = period, query, scope, bar
        self.roots, self.own_roots, self.top = roots, roots[owned[roots]], top or math.inf
        self.totals = scope.meter.totals
        self.totals[PAUSE] = FIRST_LOOK_AT_WORK * limits().comparisons_in_a_search
        self.next_look_at_rules = FIRST_LOOK_AT_RULES
        self.spent_on_parts = 0
        self.last_floor = 0

    def pay_for_parts(self, parts: int) -> None:
        self.spent_on_parts += COST_OF_A_PART * parts
        self.totals[COMPARISONS] += COST_OF_A_PART * parts
        _refuse_too_long(self.totals[COMPARISONS])

    def check(self, held: list[Rules]) -> None:
        """To be called at each of the search's hand-overs, with the rules that are kept so far."""
        rules, width = sum(map(len, held)), max(batch.width for batch in held)
        refuse_too_many(rules, width)
        if (share := rules / most_rules(width)) >= self.next_look_at_rules:
            self.next_look_at_rules = 2 * share
            self._foresee_rules(held)
        if (spent := self.totals[COMPARISONS]) >= self.totals[PAUSE]:
            _refuse_too_long(spent)
            if self.bar.floor[0] == self.last_floor or spent >= PATIENCE * limits().comparisons_in_a_search:
                self._foresee_work()
            self.totals[PAUSE] = min(2 * spent, limits().comparisons_in_a_search + 1)
            self.last_floor = self.bar.floor[0]

    def _foresee_rules(self, held: list[Rules]) -> None:
        # A sample does not tell how many rules are redundant, or beaten by others of their antecedent.
        if self.query.keep_redundant and (self.top == math.inf or not self.query.cut.top_per_antecedent):
            for totals in self._sample(self.roots):
                refuse_too_many(min(totals[RULES] / FORESIGHT_MARGIN, self.top), int(totals[DEEPEST]) + 2)
        if self.query.max_consequent != 1:
            foresee_consequents(self.period, self.query, Rules.concatenate(held))

    def _foresee_work(self) -> None:
        cost_of_a_rule = self.spent_on_parts / max(self.totals[RULES], 1)
        for totals in self._sample(self.own_roots):
            _refuse_too_long((totals[COMPARISONS] + cost_of_a_rule * totals[RULES]) / FORESIGHT_MARGIN)

    def _sample(self, roots: np.ndarray) -> Iterator[np.ndarray]:
        """The growing totals of a search to the full depth, under the bar as it stands."""
        longest, items = min(self.scope.longest, LONGEST_FORESEEN), len(self.scope.item_counts)
        meter = Meter.start(longest, SAMPLES, pause=limits().comparisons_in_a_search)
        scope = self.scope._replace(longest=longest, goes_deeper=np.zeros(items, bool), meter=meter)
        for _ in RootSearch(self.period, scope, self.bar).batches(roots, SAMPLES):
            yield meter.totals
            meter.totals[PAUSE] = max(meter.totals[PAUSE], 2 * meter.totals[COMPARISONS])


def refuse_endless_search(shard: Shard, query: Query) -> None:
    """Before any work, where no score can cut the search short."""
    if query.has_floor or query.max_antecedent == 1:
        return
    if not (cause := next(filter(None, (_why_unbounded(query, ranking) for ranking in query.rankings)), None)):
        return
    lengths, records = np.unique(shard.records.lengths, return_counts=True)
    longest = min(query.max_antecedent or 30, int(lengths.max(initial=0)) - 1, 30)
    antecedents = 0
    for length, alike in zip(lengths.tolist(), records.tolist(), strict=True):
        antecedents += alike * sum(math.comb(length, size) for size in range(2, longest + 1))
    if antecedents > limits().antecedents_without_a_bound:
        raise InputError(
            f"{cause}, nothing bounds the search for longer rules, and it could run for hours. "
            "Give --min-count (for example --min-count 20), or use --estimator direct with --top."
        )


def _why_unbounded(query: Query, ranking: Ranking) -> str | None:
    if not ranking.estimator.bounds_a_search:
        return "As the estimator is not declared monotone"
    if not query.cut.top:
        return "With no --top"
    if not ranking.is_fitted and _rates_any_certain_rule_alike(ranking):
        return f"As {ranking.label} rates 3 of 3 as high as 300 of 300"
    return None


def _rates_any_certain_rule_alike(ranking: Ranking) -> bool:
    counts = np.array([10**6, 10**7])
    few, many = ranking.score(Rules.ideal(counts, counts, 10**7), ranking.parameters(NO_PAIRS))
    return bool(few == many == 1)


def _refuse_too_long(comparisons: float) -> None:
    require(
        comparisons <= limits().comparisons_in_a_search,
        f"The search for longer rules needs more than {limits().comparisons_in_a_search:,} comparisons, which is the "
        "limit: too few strong rules pass the filters to cut it short. "
        "Give a higher --min-count or --min-support, a lower --max-antecedent, or a smaller --top.",
    )
