"""Bringing a part of a user's DataFrame to the driver."""

import pickle
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema

from ruletide.runners.spark.feeds import by_position, quoted


def collect_arrow(frame: DataFrame) -> pa.Table:
    """`DataFrame.toArrow`, which Spark 3.5 lacks."""

    def serialised(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return (pa.record_batch({"batch": [pickle.dumps(batch)]}) for batch in batches)

    batches = [pickle.loads(row[0]) for row in frame.mapInArrow(serialised, "batch binary").collect()]
    return pa.Table.from_batches(batches) if batches else to_arrow_schema(frame.schema).empty_table()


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
