"""The rules that a group lists in any period, and their counts in all of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.analysis.trends import TREND_NAMES, classify
from ruletide.limits import limits
from ruletide.schema import Columns
from ruletide.scores.rules import PADDING, as_names, as_rows, row_numbers, stack

_STATUSES = pa.array([None, "new", "gone", None], pa.string())


@dataclass(frozen=True)
class Watchlist:
    """Distinct rules, in the order of their names. `status` is 1 if listed in the latest period, plus 2 if before."""

    names: pa.Array
    antecedent: np.ndarray
    consequent: np.ndarray
    status: np.ndarray

    def __len__(self) -> int:
        return len(self.status)

    @classmethod
    def of(cls, antecedents: pa.Array, consequents: pa.Array, status: np.ndarray) -> "Watchlist":
        flat = [side.flatten() for side in (antecedents, consequents)]
        names = pa.concat_arrays(flat).unique().sort()
        left, right = (
            as_rows(side.value_lengths().to_numpy(), pc.index_in(items, value_set=names).to_numpy())
            for side, items in zip((antecedents, consequents), flat, strict=True)
        )
        return cls(names, left, right, status)._distinct()

    @classmethod
    def merge(cls, parts: list["Watchlist"]) -> "Watchlist":
        names = pa.concat_arrays([part.names for part in parts]).unique().sort()
        sides = [part._sides_as(pc.index_in(part.names, value_set=names).to_numpy()) for part in parts]
        left, right = map(stack, zip(*sides, strict=True))
        return cls(names, left, right, np.concatenate([part.status for part in parts]))._distinct()

    def _distinct(self) -> "Watchlist":
        numbers = row_numbers(np.hstack([self.antecedent, self.consequent]))
        example, status = np.empty(numbers.max() + 1, np.int64), np.zeros(numbers.max() + 1, np.int8)
        example[numbers] = np.arange(len(numbers))
        for bit in (1, 2):
            status[numbers[self.status & bit > 0]] |= bit
        return Watchlist(self.names, self.antecedent[example], self.consequent[example], status)

    def _sides_as(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        numbers = np.append(numbers, PADDING).astype(np.int32)
        return numbers[self.antecedent], numbers[self.consequent]

    def _named(self, rules: np.ndarray) -> Columns:
        return {side: as_names(getattr(self, side)[rules], self.names) for side in ("antecedent", "consequent")}

    def history_rows(self, counts: np.ndarray, periods: pa.Array, records: np.ndarray) -> Iterator[Columns]:
        """`counts` is indexed by (count or antecedent count, rule, period)."""
        cells = counts.reshape(2, -1)
        for first in range(0, cells.shape[1], limits().rows_in_a_part):
            count, antecedent_count = cells[:, first : first + limits().rows_in_a_part]
            rule, period = np.divmod(np.arange(first, first + len(count)), len(periods))
            with np.errstate(invalid="ignore"):
                shares = {"support": count / records[period], "confidence": count / antecedent_count}
            totals = {"count": count, "antecedent_count": antecedent_count, "records": records[period]}
            yield {**self._named(rule), "period": periods.take(period), **totals, **shares}

    def trend_rows(self, counts: np.ndarray, records: np.ndarray) -> Iterator[Columns]:
        count, antecedent_count = counts
        everyone = np.broadcast_to(records.astype(np.int32), count.shape)
        for measure, trials in (("confidence", antecedent_count), ("support", everyone)):
            trends = classify(count, np.require(trials, requirements=["C", "W"]))
            for rules in np.array_split(np.arange(len(self)), 1 + len(self) // limits().rows_in_a_part):
                yield {
                    **self._named(rules),
                    "measure": measure,
                    "trend": pa.array(TREND_NAMES).take(trends.trend[rules]),
                    "p_value": trends.p_value[rules],
                    "change": trends.change[rules],
                    "status": _STATUSES.take(self.status[rules]),
                }
