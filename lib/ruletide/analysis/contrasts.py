"""Pairs whose confidence differs between two sets of records, and why. docs/trends.md gives the method."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ruletide.analysis.differences import Shares, p_values
from ruletide.analysis.false_discoveries import are_discoveries
from ruletide.schema import TEXT, Columns

EXPLANATIONS = [None, "not on sale", "consequent's sales", "record length"]
# An item whose share of one side's records is under this much of its share of the other's was hardly on sale there.
HARDLY_ON_SALE = 0.05
STRAY_SALES = 2
# A change is the pair's own if this much of it is left unexplained, and that is this many standard errors.
OWN_PART, OWN_ERRORS = 0.5, 3
# Added to the counts from which a shift in sales is estimated, so that a few records explain nothing.
STEADYING_RECORDS = 3


class PairTally(NamedTuple):
    """The counts in some records. An item's reach is the summed length of the records that hold it."""

    pairs: np.ndarray
    items: np.ndarray
    reach: np.ndarray
    totals: np.ndarray  # records and entries

    def plus(self, other: "PairTally", sign: int = 1) -> "PairTally":
        return PairTally(*(mine + sign * theirs.astype(np.int64) for mine, theirs in zip(self, other, strict=True)))


class Side(NamedTuple):
    """For each of some rules, what one side of its comparison holds."""

    both: np.ndarray
    antecedent: np.ndarray
    consequent: np.ndarray
    reach: np.ndarray  # the antecedent's
    records: np.ndarray
    entries: np.ndarray

    @classmethod
    def of_mean_length(
        cls, both: np.ndarray, antecedent: np.ndarray, consequent: np.ndarray, records: np.ndarray
    ) -> "Side":
        """Where the lengths of records are not known, so that they explain nothing."""
        return cls(both, antecedent, consequent, both + antecedent, records, consequent + records)

    @property
    def confidence(self) -> Shares:
        return Shares(self.both, self.antecedent)

    @property
    def elsewhere(self) -> Shares:
        """The consequent, in the records that lack the antecedent."""
        return Shares(self.consequent - self.both, self.records - self.antecedent)

    @property
    def relative_length(self) -> np.ndarray:
        """Of the antecedent's records without the consequent itself, beside the mean record."""
        return (self.reach - self.both) / self.antecedent / ((self.entries - self.consequent) / self.records)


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
        explanation, score = explain(high, low)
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


def explain(high: Side, low: Side) -> tuple[np.ndarray, np.ndarray]:
    """Places in EXPLANATIONS, and scores. `high` is the side with the higher confidence."""
    higher, lower = high.confidence.values, low.confidence.values
    pooled = (high.both + low.both) / (high.antecedent + low.antecedent)
    trials = 2 / (1 / high.antecedent + 1 / low.antecedent)
    least_left = np.maximum(OWN_PART * (higher - lower), OWN_ERRORS * np.sqrt(2 * pooled * (1 - pooled) / trials))

    # What the higher confidence would be on the lower side, had nothing changed but sales, or sales and lengths.
    by_sales = np.minimum(higher, _following_sales(higher, high.elsewhere, low.elsewhere))
    by_length = np.minimum(by_sales, by_sales * low.relative_length / high.relative_length)
    antecedent_matters = _exceeds(high.confidence, high.elsewhere) | _exceeds(low.elsewhere, low.confidence)
    is_sales, is_length = (by_sales - lower < least_left) | ~antecedent_matters, by_length - lower < least_left
    is_scarce = low.consequent / low.records < HARDLY_ON_SALE * high.consequent / high.records
    is_unsold = is_scarce & (is_sales | (low.consequent <= STRAY_SALES))
    explanation = np.select([is_unsold, is_sales, is_length], [1, 2, 3], 0)

    # A few very long records move hundreds of pairs at once, so each counts for less.
    moved = (np.where(explanation > 0, higher, by_length) - lower) * trials
    return explanation, moved / np.maximum(high.relative_length, 1)


def _exceeds(one: Shares, other: Shares) -> np.ndarray:
    return (one.values > other.values) & np.isfinite(p_values(one, other))


def _following_sales(confidence: np.ndarray, high: Shares, low: Shares) -> np.ndarray:
    """Scaled as the consequent's share is from `high` to `low`, or as its odds are, whichever gives less."""
    pooled = Shares(high.events + low.events, high.trials + low.trials).values

    def shift(of_high: np.ndarray, of_low: np.ndarray, share: np.ndarray) -> np.ndarray:
        above, below = (
            (events + STEADYING_RECORDS) / (share * trials + STEADYING_RECORDS)
            for events, trials in ((of_high, high.trials), (of_low, low.trials))
        )
        return below / above

    holding = shift(high.events, low.events, pooled)
    lacking = shift(high.trials - high.events, low.trials - low.events, 1 - pooled)
    by_odds = confidence * holding / (confidence * holding + (1 - confidence) * lacking)
    return np.minimum(confidence * holding, by_odds)
