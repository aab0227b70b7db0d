"""Judging rankings by a list of true pairs."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ruletide.miners.query import Query
from ruletide.miners.rules import Candidates, search
from ruletide.miners.shard import Shard
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.lists import Lists
from ruletide.schema import Columns
from ruletide.scores.estimator import Parameters, Ranking
from ruletide.scores.order import Cut, RuleOrder
from ruletide.scores.rules import pair_keys


@dataclass(frozen=True)
class Truth:
    """`ranks` rise, and the last is as deep as rankings are judged."""

    antecedents: pa.Array
    consequents: pa.Array
    ranks: np.ndarray

    @classmethod
    def of(cls, pairs: list[tuple[str, str]], ranks: np.ndarray) -> "Truth":
        return cls(*(pa.array(side, pa.string()) for side in zip(*pairs, strict=True)), ranks)  # type: ignore[call-arg]

    def pairs_in(self, dictionary: ItemDictionary) -> tuple[np.ndarray, np.ndarray]:
        """The true pairs whose items both occur, together or not."""
        left, right = dictionary.numbers(self.antecedents), dictionary.numbers(self.consequents)
        present = (left < len(dictionary)) & (right < len(dictionary))
        return left[present], right[present]

    def search(self, shard: Shard, query: Query) -> Candidates:
        """Only pairs of a true antecedent and a true consequent can be judged, so only those are ranked."""
        judged = Query(query.rankings, Cut(int(self.ranks[-1])), query.filters, across=query.across, tunes=query.tunes)
        judged = replace(judged, antecedents=self.antecedents.unique(), consequents=self.consequents.unique())
        return search(shard, judged, Lists.grouped(*self.pairs_in(shard.dictionary), len(shard.dictionary)))


@dataclass(frozen=True)
class Recall:
    """One ranking's true and listed rules up to each rank."""

    ranks: np.ndarray
    hits: np.ndarray
    listed: np.ndarray
    true_rules: int

    def hits_at(self, rank: int) -> int:
        return int(self.hits[np.searchsorted(self.ranks, rank)])

    def columns(self, at: np.ndarray | list[int]) -> Columns:
        places = np.searchsorted(self.ranks, at)
        hits = self.hits[places]
        with np.errstate(invalid="ignore"):
            shares = {"recall": hits / self.true_rules, "precision": hits / self.listed[places]}
        return {"rank": self.ranks[places], "hits": hits, "true_rules": self.true_rules, **shares}


class Judge:
    """Measures any number of rankings and parameters on one unit's judged pairs."""

    def __init__(self, truth: Truth, dictionary: ItemDictionary, candidates: Candidates) -> None:
        self.ranks, self.candidates = truth.ranks, candidates
        left, right = truth.pairs_in(dictionary)
        self._true = pair_keys(left, right)
        self._rule_orders: dict[int, tuple[RuleOrder, np.ndarray]] = {}
        # A true rule leads from the rarer item to the commoner; a file with its columns swapped does the opposite.
        self.lean = int(np.sign(dictionary.counts[right] - dictionary.counts[left]).sum())
        self.present = len(left)

    def recall(self, ranking: Ranking, parameters: Parameters) -> Recall:
        candidates = self.candidates.rules[ranking.label]
        if id(candidates) not in self._rule_orders:
            rule_order = RuleOrder(candidates)
            pairs = pair_keys(rule_order.rules.antecedent[:, 0], rule_order.rules.consequent[:, 0])
            self._rule_orders[id(candidates)] = rule_order, np.isin(pairs, self._true)
        rule_order, is_true = self._rule_orders[id(candidates)]
        order, _ = rule_order.rank(ranking, parameters, Cut(int(self.ranks[-1])))
        hits = np.searchsorted(np.flatnonzero(is_true[order]), self.ranks)
        return Recall(self.ranks, hits, np.minimum(self.ranks, len(order)), self.candidates.watched_pairs)
