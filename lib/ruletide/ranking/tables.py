"""Ranked rules and items as the rows that users read."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from ruletide import limits
from ruletide.counting.catalogue import Catalogue
from ruletide.estimators import Parameters, Ranking
from ruletide.ranking.measures import Counts, measure
from ruletide.ranking.rules import Rules, as_names
from ruletide.schema import Columns


def rule_rows(
    catalogue: Catalogue,
    ranking: Ranking,
    parameters: Parameters,
    ranked: Rules,
    scores: np.ndarray,
    measures: Sequence[str],
) -> Iterator[Columns]:
    """In slices, since names take many times the memory of numbers."""
    for first in range(0, len(ranked), limits.ROWS_IN_A_PART):
        part = slice(first, first + limits.ROWS_IN_A_PART)
        rules = ranked[part]
        sides = {"antecedent": rules.antecedent, "consequent": rules.consequent}
        totals = {name: getattr(rules, name) for name in ("count", "antecedent_count", "consequent_count")}
        counts = Counts(*(total.astype(float) for total in totals.values()), catalogue.records)  # type: ignore[call-arg, arg-type]
        columns: Columns = {
            "rank": np.arange(first + 1, first + 1 + len(rules)),
            "score": scores[part],
            "records": catalogue.records,
            **ranking.columns(parameters),
            **totals,
            **{name: as_names(side, catalogue.names) for name, side in sides.items()},
            **{name: measure(name, counts) for name in measures},
        }
        if catalogue.labels is not None:
            columns |= {f"{name}_label": as_names(side, catalogue.labels) for name, side in sides.items()}
        yield columns


def item_rows(catalogue: Catalogue) -> Columns:
    labels: pa.Array = catalogue.names if catalogue.labels is None else catalogue.labels
    return {"item": catalogue.names, "label": labels, "count": catalogue.counts}
