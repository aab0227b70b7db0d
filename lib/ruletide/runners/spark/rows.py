"""Bringing a part of a user's DataFrame to the driver."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame

from ruletide.runners.spark.feeds import by_position, quoted
from ruletide.runners.spark.session import collect_arrow


@dataclass(frozen=True)
class SparkRows:
    frame: DataFrame

    def count_by(self, columns: Sequence[str]) -> list[tuple]:
        """Each combination of values, followed by the number of its rows."""
        return list(map(tuple, self.frame.groupBy(*map(quoted, columns)).count().collect()))

    def collect(self, columns: Sequence[str], chosen: Mapping[str, Any]) -> pa.Table:
        """The rows that have the `chosen` values."""
        rows = self.frame
        for name, value in chosen.items():
            rows = rows.where(rows[quoted(name)].eqNullSafe(value))
        return collect_arrow(by_position(rows, list(map(quoted, columns)))).rename_columns(list(columns))
