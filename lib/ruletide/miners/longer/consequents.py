"""Rules with several items on the right, for the classic mode."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ruletide.errors import require
from ruletide.miners.counting import Count
from ruletide.miners.gate import Gate
from ruletide.miners.query import Query
from ruletide.miners.shard import Shard
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.sorting import distinct_rows, row_numbers, sort_order
from ruletide.scores.filters import Thresholds, each_passes
from ruletide.scores.rules import FORESIGHT_MARGIN, Rules, most_rules, tidy

CANDIDATES_AT_ONCE = 500_000
SAMPLED_CANDIDATES = 50_000
UNCOUNTED = 0


def with_longer_consequents(period: Shard, query: Query, rules: Rules) -> Rules:
    """They have yet to go through `with_consequents_counted`, as a consequent's records may lie in other shards."""
    return Rules.concatenate([level for level, _ in _levels(period, query, rules, is_sample=False)])


def with_consequents_counted(rules: Rules, query: Query, dictionary: ItemDictionary, count: Count) -> Rules:
    """Those that pass the filters, some of which need the consequent's count."""
    consequent_count, uncounted = rules.consequent_count.copy(), rules.consequent_count == UNCOUNTED
    consequent_count[uncounted] = _count_each_once(count, rules.consequent.compress(uncounted, axis=0))
    rules = replace(rules, consequent_count=consequent_count)
    if dictionary.prefixes and rules.expected is not None:  # n·m / N, with the whole consequent's m
        rules = replace(rules, expected=rules.antecedent_count * (consequent_count / rules.records))
    return rules[Gate(query, dictionary).admits(rules)]


def foresee_consequents(period: Shard, query: Query, rules: Rules) -> None:
    """Refuse now if `rules` would grow into too many."""
    total = 0.0
    for level, weight in _levels(period, query, rules, is_sample=True):
        total += weight * len(level)
        require(
            total / FORESIGHT_MARGIN <= most_rules(level.width),
            f"One period has more than {most_rules(level.width):,} rules of up to {level.width} items to rank, which "
            "is the limit. Ask for fewer with a lower --max-consequent, or a higher --min-support or --min-confidence.",
        )


def _levels(period: Shard, query: Query, rules: Rules, is_sample: bool) -> Iterator[tuple[Rules, float]]:
    """Grow consequents an item at a time: X → ab is frequent and confident only if X → a and X → b both are.

    Each level comes with the number of rules that one of its own stands for.
    """
    least = query.thresholds(period.dictionary)._replace(lift=(0, 1))
    random, weight, unforeseen = np.random.default_rng(0), 1.0, None if is_sample else rules
    yield rules, weight
    siblings = _Siblings.of(rules)
    while len(rules) and rules.consequent.shape[1] != query.max_consequent:
        elders = np.flatnonzero(siblings.younger)
        if unforeseen and siblings.younger.sum() > CANDIDATES_AT_ONCE:
            foresee_consequents(period, query, unforeseen)
            unforeseen = None
        if is_sample and (thinning := siblings.younger.sum() / SAMPLED_CANDIDATES) > 1:
            elders, weight = elders[random.random(len(elders)) * thinning < 1], weight * thinning
        if not len(elders):
            return
        blocks = np.array_split(elders, 1 + siblings.younger[elders].sum() // CANDIDATES_AT_ONCE)
        joined, parents = zip(*(_joined(period, rules, *siblings.pairs(block), least) for block in blocks), strict=True)
        rules = Rules.concatenate(joined)
        siblings = _Siblings.in_runs(np.arange(len(rules)), np.concatenate(parents))
        if len(rules):
            yield rules, weight


def _joined(
    period: Shard, rules: Rules, first: np.ndarray, second: np.ndarray, least: Thresholds
) -> tuple[Rules, np.ndarray]:
    """Those that pass, and the `first` of each."""
    antecedent = rules.antecedent.take(first, axis=0)
    consequent = np.column_stack([rules.consequent.take(first, axis=0), rules.consequent[:, -1].take(second)])
    count = _count_each_once(period.count, tidy(np.hstack([antecedent, consequent])))
    counts = count, rules.antecedent_count[first], np.full_like(count, UNCOUNTED)
    joined = Rules(antecedent, consequent, *counts, count, rules.records)
    passed = each_passes(*counts, least)
    return joined[passed], first[passed]


def _count_each_once(count: Count, itemsets: np.ndarray) -> np.ndarray:
    """Many rules are one set of items, divided in different ways."""
    distinct, number = distinct_rows(itemsets)
    return count(distinct).take(number)


class _Siblings(NamedTuple):
    """Rules that differ in their last item alone. In `order`, each is followed by that many `younger` ones."""

    order: np.ndarray
    younger: np.ndarray

    @classmethod
    def of(cls, rules: Rules) -> "_Siblings":
        family = row_numbers(np.hstack([rules.antecedent, rules.consequent[:, :-1]]))
        order = sort_order(family, rules.consequent[:, -1])
        return cls.in_runs(order, family[order])

    @classmethod
    def in_runs(cls, order: np.ndarray, family: np.ndarray) -> "_Siblings":
        """`family` is in that order, and changes where one ends."""
        ends = np.append(1 + np.flatnonzero(np.diff(family)), len(family))
        return cls(order, np.repeat(ends, np.diff(ends, prepend=0)) - np.arange(len(order)) - 1)

    def pairs(self, elders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rules at these places in the order, each with every younger sibling."""
        younger = self.younger[elders]
        first = np.repeat(elders, younger)
        second = first + 1 + np.arange(len(first)) - np.repeat(younger.cumsum() - younger, younger)
        return self.order[first], self.order[second]
