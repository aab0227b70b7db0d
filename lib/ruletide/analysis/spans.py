"""The periods between which a rule's rise or fall can fairly be told. docs/trends.md gives the method."""

from typing import NamedTuple

import numpy as np

from ruletide.analysis.causes import EXPLANATIONS, HARDLY_ON_SALE, Side, explain
from ruletide.analysis.shares import FEWEST_TRIALS_A_PERIOD, Shares

# Standard errors, for a two-sided p of 0.001.
CLEAR_LEAD = 3.29
# The last of a withdrawn item sell for months.
FEWEST_SALES = 5


class Series(NamedTuple):
    """A row a rule and a column a complete period. A side of several items has the count of its rarest."""

    both: np.ndarray
    antecedent: np.ndarray
    rarest_antecedent: np.ndarray
    rarest_consequent: np.ndarray
    records: np.ndarray  # one row for all


class Spans(NamedTuple):
    """For each rule. `first` and `last` are columns of its series, and `cause` is a place in EXPLANATIONS."""

    first: np.ndarray
    last: np.ndarray
    is_borne_out: np.ndarray
    cause: np.ndarray
    score: np.ndarray


def find_spans(series: Series, rises: np.ndarray) -> Spans:
    """A trend is borne out if its first and last fair period differ in its direction."""
    is_fair = series.antecedent >= FEWEST_TRIALS_A_PERIOD
    for counts in (series.rarest_antecedent, series.rarest_consequent):
        is_fair &= _on_sale_throughout(counts, series.records)
    first, last = is_fair.argmax(axis=1), is_fair.shape[1] - 1 - is_fair[:, ::-1].argmax(axis=1)

    def side(period: np.ndarray) -> Side:
        at = np.arange(len(period)), period
        antecedent = np.maximum(series.antecedent[at], 1)
        return Side.of_mean_length(series.both[at], antecedent, series.rarest_consequent[at], series.records[period])

    high, low = side(np.where(rises, last, first)), side(np.where(rises, first, last))
    cause, score = explain(high, low, _exceeds)
    is_sold = cause != EXPLANATIONS.index("not on sale")
    return Spans(first, last, is_fair.any(axis=1) & _exceeds(high.confidence, low.confidence) & is_sold, cause, score)


def _exceeds(one: Shares, other: Shares) -> np.ndarray:
    """By the normal test with Yates's correction. The exact one is a kernel, and numba is slow to import."""
    pooled = Shares(one.events + other.events, one.trials + other.trials).values
    step = 1 / np.maximum(one.trials, 1) + 1 / np.maximum(other.trials, 1)
    return one.values - other.values - step / 2 > CLEAR_LEAD * np.sqrt(pooled * (1 - pooled) * step)


def _on_sale_throughout(counts: np.ndarray, records: np.ndarray) -> np.ndarray:
    """An item is launched or withdrawn within a period, so the one beside a period without it does not count either."""
    shares = counts / records
    is_sold = (counts >= FEWEST_SALES) & (shares > HARDLY_ON_SALE * shares.max(axis=1, keepdims=True))
    on_sale = np.pad(is_sold, [(0, 0), (1, 1)], "edge")
    return on_sale[:, :-2] & on_sale[:, 1:-1] & on_sale[:, 2:]
