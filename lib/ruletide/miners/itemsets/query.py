"""Which itemsets to list."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ItemsetQuery:
    """An itemset is closed if no larger one has its count, and maximal if no larger one reaches the thresholds.

    Larger ones of any size count, so the sizes only filter. `top` cuts the order: count falling, size, then names.
    """

    kind: Literal["frequent", "closed", "maximal"] = "closed"
    min_size: int = 2
    max_size: int | None = None
    top: int | None = 10_000
    min_count: int = 1
    min_support: float = 0
