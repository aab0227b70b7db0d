"""Judging rankings with no labels: by how their rules do on records that they were not mined from."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ruletide.analysis.recommender import Recommender
from ruletide.miners.query import Query
from ruletide.miners.rules import Findings
from ruletide.miners.shard import Shard
from ruletide.records.chunk import Chunk
from ruletide.records.dictionary import ItemDictionary, assemble
from ruletide.records.hashing import hash_records
from ruletide.records.lists import Lists
from ruletide.scores.estimator import Parameters, Ranking
from ruletide.scores.order import Cut, RuleOrder
from ruletide.scores.rules import PADDING, Rules, as_names, earlier_equals

HELD_OUT_ONE_IN = 4
RECORDS_FOR_HIT_RATE = 1_000


def _draws(shard: Shard) -> np.ndarray:
    """A random number for each record that depends on no order of rows. Copies of a record get different ones."""
    hashes = hash_records(shard.records, shard.dictionary.names)
    copy_number = earlier_equals(np.unique(hashes, return_inverse=True)[1])
    return hashes + copy_number.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)


def hold_out(period: Shard) -> tuple[Shard, Shard]:
    """A lone period as records to mine and records to judge by."""
    is_held = _draws(period) % np.uint64(HELD_OUT_ONE_IN) == 0
    mined, held = (
        Shard.whole(*assemble([Chunk.pack(period.records, np.flatnonzero(side), period.dictionary.names, None, None)]))
        for side in (~is_held, is_held)
    )
    return mined, held


@dataclass(frozen=True)
class HeldOut:
    """One ranking's results. `confidence` has the mean at each rank, under each parameter tried."""

    untuned: Parameters
    confidence: dict[Parameters, np.ndarray]
    hit_rate: float | None


class Examiner:
    def __init__(self, mined: ItemDictionary, later: Shard, ranks: np.ndarray, hit_rate_at: int) -> None:
        self.mined, self.later, self.ranks, self.hit_rate_at = mined, later, ranks, hit_rate_at
        self.shown, self.hidden = _hide_one_item(later)

    def examine(self, query: Query, findings: Findings, cut: Cut) -> dict[str, HeldOut]:
        """`cut` is what `mine` would list, which is what recommendations come from."""
        sharing: dict[int, list[Ranking]] = {}
        for ranking in query.rankings:
            sharing.setdefault(id(findings.candidates[ranking.label]), []).append(ranking)
        results = {}
        for rankings in sharing.values():
            rule_order = RuleOrder(findings.candidates[rankings[0].label])
            untuned = {ranking.label: ranking.parameters(findings.pair_counts) for ranking in rankings}
            judged = Cut(int(self.ranks[-1]), cut.top_per_antecedent)
            # Longer rules are searched under one parameter, so only pair rules can be ranked under others.
            orders = {
                ranking.label: {
                    parameters: rule_order.rank(ranking, parameters, judged)[0]
                    for parameters in (*(ranking.grid() if query.is_for_pairs else ()), untuned[ranking.label])
                }
                for ranking in rankings
            }
            confidence = self._confidence(
                rule_order.rules, [order for own in orders.values() for order in own.values()]
            )
            for ranking in rankings:
                means = {tried: self._means(confidence[order]) for tried, order in orders[ranking.label].items()}
                order, scores = rule_order.rank(ranking, untuned[ranking.label], cut)
                results[ranking.label] = HeldOut(
                    untuned[ranking.label], means, self._hit_rate(rule_order.rules[order], scores)
                )
        return results

    def _confidence(self, rules: Rules, orders: list[np.ndarray]) -> np.ndarray:
        """Each listed rule's confidence in the later records; NaN where they lack its antecedent."""
        is_listed = np.zeros(len(rules), bool)
        for order in orders:
            is_listed[order] = True
        numbers = np.append(self.later.dictionary.numbers(self.mined.names), PADDING).astype(np.int32)
        antecedent, consequent = numbers[rules.antecedent[is_listed]], numbers[rules.consequent[is_listed]]
        confidence = np.full(len(rules), np.nan)
        with np.errstate(invalid="ignore"):
            confidence[is_listed] = self.later.count(antecedent, consequent) / self.later.count(antecedent)
        return confidence

    def _means(self, confidence: np.ndarray) -> np.ndarray:
        ends = np.minimum(self.ranks, len(confidence))
        with np.errstate(invalid="ignore"):
            return np.append(0, np.nancumsum(confidence))[ends] / np.append(0, (confidence >= 0).cumsum())[ends]

    def _hit_rate(self, rules: Rules, scores: np.ndarray) -> float | None:
        if not len(self.hidden):
            return None
        if not len(rules):
            return 0.0
        sides = {side: as_names(getattr(rules, side), self.mined.names) for side in ("antecedent", "consequent")}
        recommender = Recommender.of(pa.table({**sides, "score": scores}), blends=True)
        later_numbers = self.later.dictionary.numbers(recommender.names)
        suggestions = recommender.suggest(self.shown, self.later.dictionary.names, self.hit_rate_at)
        hits = sum(int((later_numbers[found.item] == self.hidden[found.record]).sum()) for found in suggestions)
        return hits / len(self.hidden)


def _hide_one_item(later: Shard) -> tuple[Lists, np.ndarray]:
    """A sample of the records of two items or more, each less one item, and those items."""
    draws = _draws(later)
    usable = np.flatnonzero(later.records.lengths > 1)
    if len(usable) > RECORDS_FOR_HIT_RATE:
        usable = usable[np.argpartition(draws[usable], RECORDS_FOR_HIT_RATE)[:RECORDS_FOR_HIT_RATE]]
    sample = later.records.take(usable)
    items = sample.values[np.lexsort([sample.values, np.repeat(np.arange(sample.size), sample.lengths)])]
    places = sample.starts[:-1] + (draws[usable] >> np.uint64(8)) % sample.lengths
    return Lists.of(sample.lengths - 1, np.delete(items, places.astype(np.int64))), items[places]
