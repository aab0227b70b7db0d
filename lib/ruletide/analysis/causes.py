"""Simpler causes for a change in confidence than a change in the pairing. docs/trends.md gives the method."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ruletide.analysis.shares import Shares

EXPLANATIONS = [None, "not on sale", "consequent's sales", "record length"]
# An item whose share of one side's records is under this much of its share of the other's was hardly on sale there.
HARDLY_ON_SALE = 0.05
STRAY_SALES = 2
# A change is the pair's own if this much of it is left unexplained, and that is this many standard errors.
OWN_PART, OWN_ERRORS = 0.5, 3
# Added to the counts from which a shift in sales is estimated, so that a few records explain nothing.
STEADYING_RECORDS = 3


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


def explain(high: Side, low: Side, exceeds: Callable[[Shares, Shares], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Places in EXPLANATIONS, and scores. `high` is the side with the higher confidence.

    `exceeds` tells where one share is above another by more than chance.
    """
    higher, lower = high.confidence.values, low.confidence.values
    pooled = (high.both + low.both) / (high.antecedent + low.antecedent)
    trials = 2 / (1 / high.antecedent + 1 / low.antecedent)
    least_left = np.maximum(OWN_PART * (higher - lower), OWN_ERRORS * np.sqrt(2 * pooled * (1 - pooled) / trials))

    # What the higher confidence would be on the lower side, had nothing changed but sales, or sales and lengths.
    by_sales = np.minimum(higher, _following_sales(higher, high.elsewhere, low.elsewhere))
    by_length = np.minimum(by_sales, by_sales * low.relative_length / high.relative_length)
    antecedent_matters = exceeds(high.confidence, high.elsewhere) | exceeds(low.elsewhere, low.confidence)
    is_sales, is_length = (by_sales - lower < least_left) | ~antecedent_matters, by_length - lower < least_left
    is_scarce = low.consequent / low.records < HARDLY_ON_SALE * high.consequent / high.records
    is_unsold = is_scarce & (is_sales | (low.consequent <= STRAY_SALES))
    explanation = np.select([is_unsold, is_sales, is_length], [1, 2, 3], 0)

    # A few very long records move hundreds of pairs at once, so each counts for less.
    moved = (np.where(explanation > 0, higher, by_length) - lower) * trials
    return explanation, moved / np.maximum(high.relative_length, 1)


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
