"""What a threshold miner has to be told."""

from typing import NamedTuple, Self

import pyarrow as pa


class Thresholds(NamedTuple):
    records: int
    count: int
    confidence: float
    max_antecedent: int | None = None

    @property
    def support(self) -> float:
        """Half a record under the count, so that no tool's rounding moves the threshold."""
        return (self.count - 0.5) / self.records

    @classmethod
    def implied_by(cls, answer: pa.Table, records: int, max_antecedent: int) -> Self:
        """The highest thresholds that still find the answer: hindsight that no real user of the peer has."""
        counts, antecedent_counts = answer["count"].to_numpy(), answer["antecedent_count"].to_numpy()
        return cls(records, int(counts.min()), float((counts / antecedent_counts).min()) - 1e-9, max_antecedent)
