"""Pairs whose confidence differs between two sets of records, and why. docs/trends.md gives the method."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ruletide.analysis.causes import EXPLANATIONS, Side, explain
from ruletide.analysis.differences import p_values
from ruletide.analysis.false_discoveries import are_discoveries
from ruletide.analysis.shares import Shares
from ruletide.schema import TEXT, Columns


class PairTally(NamedTuple):
    """The counts in some records. An item's reach is the summed length of the records that hold it."""

    pairs: np.ndarray
    items: np.ndarray
    reach: np.ndarray
    totals: np.ndarray  # records and entries

    def plus(self, other: "PairTally", sign: int = 1) -> "PairTally":
        return PairTally(*(mine + sign * theirs.astype(np.int64) for mine, theirs in zip(self, other, strict=True)))


class Contrasts(NamedTuple):
    """Rules as item numbers. `sides` is indexed by (own or other, field of `Side`, rule)."""

    antecedent: np.ndarray
    consequent: np.ndarray
    p_value: np.ndarray
    sides: np.ndarray

    def take(self, chosen: np.ndarray) -> "Contrasts":
        return Contrasts(*(column[..., chosen] for column in self))

    def ranked(self) -> tuple["Contrasts", Columns]:
        """In their order, with their columns of figures."""
        own, other = (Side(*side) for side in self.sides)
        change = own.confidence.values - other.confidence.values
        high, low = (Side(*side) for side in np.where(change > 0, self.sides, self.sides[::-1]))
        explanation, score = explain(high, low, _exceeds)
        order = np.lexsort([self.consequent, self.antecedent, -score, explanation > 0])
        figures = {
            "count": own.both,
            "antecedent_count": own.antecedent,
            "other_count": other.both,
            "other_antecedent_count": other.antecedent,
            "change": change,
            "p_value": self.p_value,
            "score": score,
        }
        return self.take(order), {name: column[order] for name, column in figures.items()} | {
            "rank": np.arange(1, len(order) + 1),
            "explained_by": pa.array(EXPLANATIONS, TEXT).take(explanation[order]),
        }


def find_contrasts(
    pairs: np.ndarray, item_shares: np.ndarray, comparisons: Iterable[tuple[PairTally, PairTally]]
) -> Iterator[Contrasts]:
    """For each comparison, both ways round each of the `pairs`, which are two rows of item numbers.

    The pairs were picked for being strong on one side, so the correction is for every pair that could have been.
    Each has the weight of its items' shares of all entries, which say nothing of the side that its records are on.
    """
    antecedent, consequent = np.hstack([pairs, pairs[::-1]])
    candidates = [_differing(antecedent, consequent, tallies) for tallies in comparisons]
    weights = [item_shares[each.antecedent] * item_shares[each.consequent] / len(candidates) for each in candidates]
    passes = are_discoveries(np.concatenate([each.p_value for each in candidates]), np.concatenate(weights))
    return map(Contrasts.take, candidates, np.split(passes, np.cumsum([len(each) for each in weights])))


def _differing(antecedent: np.ndarray, consequent: np.ndarray, tallies: tuple[PairTally, PairTally]) -> Contrasts:
    own, other = (Shares(np.tile(tally.pairs, 2), tally.items[antecedent]) for tally in tallies)
    p_value = p_values(own, other)
    rules = np.flatnonzero(np.isfinite(p_value))
    left, right = antecedent[rules], consequent[rules]
    sides = [
        np.broadcast_arrays(
            shares.events[rules], tally.items[left], tally.items[right], tally.reach[left], *tally.totals
        )
        for shares, tally in zip((own, other), tallies, strict=True)
    ]
    return Contrasts(left, right, p_value[rules], np.array(sides, np.int64))


def _exceeds(one: Shares, other: Shares) -> np.ndarray:
    return (one.values > other.values) & np.isfinite(p_values(one, other))
