"""Judging rankings with no labels: by how their rules do on records that they were not mined from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.analysis.draws import Quiz
from ruletide.analysis.recommender import Recommender
from ruletide.miners.query import Query
from ruletide.miners.rules import Candidates
from ruletide.progress import reached
from ruletide.scores.estimator import Parameters, Ranking
from ruletide.scores.order import Cut, RuleOrder
from ruletide.scores.rules import Rules, as_names, stack


class _Entrant(NamedTuple):
    """One ranking's rules. `orders` has their places in the shortlist, best first, under each parameter tried."""

    untuned: Parameters
    orders: dict[Parameters, np.ndarray]
    # Among these are all that `mine` would list. Rankings that share candidates hold the same object.
    offers: Rules


class Shortlist(NamedTuple):
    """The rules of one unit that some ranking puts high enough to be judged. Their items are numbers into `names`."""

    names: pa.Array
    antecedent: np.ndarray
    consequent: np.ndarray
    entrants: dict[str, _Entrant]


@dataclass(frozen=True)
class HeldOut:
    """One ranking's results. `confidence` has the mean at each rank, under each parameter tried."""

    untuned: Parameters
    confidence: dict[Parameters, np.ndarray]
    hit_rate: float | None


@dataclass(frozen=True)
class Examiner:
    """`query` is what `mine` would list, which is what recommendations come from. `ranks` rise."""

    query: Query
    ranks: np.ndarray
    hit_rate_at: int

    @property
    def deep_query(self) -> Query:
        """What to search for, so that the last rank can be judged too."""
        top, top_per_antecedent = self.query.cut.top, self.query.cut.top_per_antecedent
        return replace(self.query, cut=Cut(top and max(top, int(self.ranks[-1])), top_per_antecedent))

    def shortlist(self, names: pa.Array, candidates: Candidates) -> Shortlist:
        sharing: dict[int, list[Ranking]] = {}
        for ranking in self.query.rankings:
            sharing.setdefault(id(candidates.rules[ranking.label]), []).append(ranking)
        judged: list[Rules] = []
        entrants: dict[str, _Entrant] = {}
        for rankings in sharing.values():
            rules, own = self._enter(rankings, candidates, first_place=sum(map(len, judged)))
            judged.append(rules)
            entrants |= own
        antecedent, consequent = (
            stack([each.antecedent for each in judged]),
            stack([each.consequent for each in judged]),
        )
        return Shortlist(names, antecedent, consequent, entrants)

    def _enter(
        self, rankings: list[Ranking], candidates: Candidates, first_place: int
    ) -> tuple[Rules, dict[str, _Entrant]]:
        """For rankings that share candidates: the rules to judge, and each ranking's use of them."""
        rule_order = RuleOrder(candidates.rules[rankings[0].label])
        untuned = {ranking.label: ranking.parameters(candidates.pair_counts) for ranking in rankings}
        orders = {ranking.label: self._orders(rule_order, ranking, untuned[ranking.label]) for ranking in rankings}
        listed = (rule_order.rank(ranking, untuned[ranking.label], self.query.cut)[0] for ranking in rankings)
        offers = rule_order.rules[_in_any(listed, len(rule_order.rules))]
        is_judged = _in_any((order for own in orders.values() for order in own.values()), len(rule_order.rules))
        places = (first_place + is_judged.cumsum() - 1).astype(np.min_scalar_type(first_place + is_judged.sum()))
        return rule_order.rules[is_judged], {
            label: _Entrant(untuned[label], {tried: places[order] for tried, order in own.items()}, offers)
            for label, own in orders.items()
        }

    def _orders(self, rule_order: RuleOrder, ranking: Ranking, untuned: Parameters) -> dict[Parameters, np.ndarray]:
        orders, cut = {}, Cut(int(self.ranks[-1]), self.query.cut.top_per_antecedent)
        # Longer rules are searched under one parameter, so only pair rules can be ranked under others.
        for parameters in (*(ranking.grid() if self.query.is_for_pairs else ()), untuned):
            orders[parameters] = rule_order.rank(ranking, parameters, cut)[0].copy()  # not a view of all the rules
            reached()
        return orders

    def judge(self, shortlist: Shortlist, counts: np.ndarray, quiz: Quiz) -> dict[str, HeldOut]:
        """`counts` has two rows: each shortlisted rule's count in the later records, and its antecedent's."""
        with np.errstate(invalid="ignore"):
            confidence = counts[0] / counts[1]  # NaN where they lack the antecedent
        pools = {id(entrant.offers): entrant.offers for entrant in shortlist.entrants.values()}
        rule_orders = {pool: RuleOrder(offers) for pool, offers in pools.items()}
        results = {}
        for ranking in self.query.rankings:
            untuned, orders, offers = shortlist.entrants[ranking.label]
            means = {tried: self._means(confidence[order]) for tried, order in orders.items()}
            rule_order = rule_orders[id(offers)]
            listed, scores = rule_order.rank(ranking, untuned, self.query.cut)
            hit_rate = self._hit_rate(shortlist.names, rule_order.rules[listed], scores, quiz)
            results[ranking.label] = HeldOut(untuned, means, hit_rate)
            reached()
        return results

    def _means(self, confidence: np.ndarray) -> np.ndarray:
        ends = np.minimum(self.ranks, len(confidence))
        with np.errstate(invalid="ignore"):
            return np.append(0, np.nancumsum(confidence))[ends] / np.append(0, (confidence >= 0).cumsum())[ends]

    def _hit_rate(self, names: pa.Array, rules: Rules, scores: np.ndarray, quiz: Quiz) -> float | None:
        if not len(quiz.hidden):
            return None
        if not len(rules):
            return 0.0
        sides = {side: as_names(getattr(rules, side), names) for side in ("antecedent", "consequent")}
        recommender = Recommender.of(pa.table({**sides, "score": scores}), blends=True)
        in_quiz = pc.index_in(recommender.names, value_set=quiz.names).fill_null(-1).to_numpy()
        suggestions = recommender.suggest(quiz.shown, quiz.names, self.hit_rate_at)
        hits = sum(int((in_quiz[found.item] == quiz.hidden[found.record]).sum()) for found in suggestions)
        return hits / len(quiz.hidden)


def _in_any(orders: Iterable[np.ndarray], rules: int) -> np.ndarray:
    is_listed = np.zeros(rules, bool)
    for order in orders:
        is_listed[order] = True
    return is_listed
