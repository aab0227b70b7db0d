"""A group's listed rules over time: their history, their trends, and which are new or gone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ruletide.analysis.differences import p_values
from ruletide.analysis.false_discoveries import are_discoveries
from ruletide.analysis.shares import Shares
from ruletide.analysis.trends import TREND_NAMES, classify
from ruletide.analysis.watchlist import EARLIER, LATEST, Watchlist
from ruletide.limits import limits
from ruletide.schema import TEXT, Columns

# A rule is new or gone if, where it is not listed, it has at most this much of its confidence or of its support.
CONFIDENCE_LEFT, SUPPORT_LEFT = 0.5, 0.1


@dataclass(frozen=True)
class Timeline:
    """A group's periods, in order."""

    periods: list[str | None]
    records: np.ndarray
    is_complete: np.ndarray
    latest_two: list[int]  # the places of the run's last two complete periods, if the group has both
    latest_entries: int  # in those two


@dataclass(frozen=True)
class History:
    """The counts have a column for each period, and a row for each rule or for each of the watchlist's names."""

    watchlist: Watchlist
    timeline: Timeline
    count: np.ndarray
    antecedent_count: np.ndarray
    item_count: np.ndarray

    def history_rows(self) -> Iterator[Columns]:
        periods = pa.array(self.timeline.periods, TEXT)
        for rules in self._slices(len(periods)):
            count, antecedent_count = self.count[rules].ravel(), self.antecedent_count[rules].ravel()
            period = np.tile(np.arange(len(periods)), len(rules))
            records = self.timeline.records[period]
            with np.errstate(invalid="ignore"):
                shares = {"support": count / records, "confidence": count / antecedent_count}
            totals = {"count": count, "antecedent_count": antecedent_count, "records": records}
            yield {
                **self.watchlist.named(rules.repeat(len(periods))),
                "period": periods.take(period),
                **totals,
                **shares,
            }

    def trend_rows(self) -> Iterator[Columns]:
        everyone, statuses = self.timeline.records[None].astype(np.int32), self._statuses()
        for measure, trials in (("confidence", self.antecedent_count), ("support", everyone)):
            trends = classify(self.count, trials * self.timeline.is_complete)
            for rules in self._slices(1):
                yield {
                    **self.watchlist.named(rules),
                    "measure": measure,
                    "trend": pa.array(TREND_NAMES).take(trends.trend[rules]),
                    "p_value": trends.p_value[rules],
                    "change": trends.change[rules],
                    "status": pa.array([None, "new", "gone"], TEXT).take(statuses[rules]),
                }

    def _slices(self, rows_a_rule: int) -> Iterator[np.ndarray]:
        step = max(1, limits().rows_in_a_part // rows_a_rule)
        return (np.arange(first, min(first + step, len(self.count))) for first in range(0, len(self.count), step))

    def _statuses(self) -> np.ndarray:
        """1 for new and 2 for gone. Slipping in or out of the top is not enough: the counts must show it."""
        statuses = np.zeros(len(self.count), np.int8)
        if not self.timeline.latest_two:
            return statuses
        is_latest = self.watchlist.marked(LATEST)
        rules = np.flatnonzero(is_latest != self.watchlist.marked(EARLIER))
        listed, unlisted = (np.take(self.timeline.latest_two, side[rules]) for side in (is_latest, ~is_latest))
        count, records = self.count, self.timeline.records
        confidence = [Shares(count[rules, at], self.antecedent_count[rules, at]) for at in (listed, unlisted)]
        support = [Shares(count[rules, at], records[at]) for at in (listed, unlisted)]
        either = 2 * np.minimum(_collapse(CONFIDENCE_LEFT, *confidence), _collapse(SUPPORT_LEFT, *support))
        moved = rules[are_discoveries(either, self._weights(rules))]
        statuses[moved] = np.where(is_latest[moved], 1, 2)
        return statuses

    def _weights(self, rules: np.ndarray) -> np.ndarray:
        """The product of each rule's items' shares of the entries, as for contrasts."""
        both = self.timeline.latest_two
        shares = np.append(self.item_count[:, both].sum(axis=1) / self.timeline.latest_entries, 1)
        weights = shares[self.watchlist.antecedent[rules]].prod(1) * shares[self.watchlist.consequent[rules]].prod(1)
        return np.maximum(weights, 1e-300)


def _collapse(left: float, listed: Shares, unlisted: Shares) -> np.ndarray:
    return np.where(unlisted.values <= left * listed.values, p_values(listed, unlisted), np.inf)
