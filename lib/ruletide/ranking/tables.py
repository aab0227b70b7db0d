"""Ranked rules and items as the rows that users read."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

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
) -> Iterator[Callable[[], Columns]]:
    """In slices that are spelled out only when called, since rows take ten times the memory of numbers."""
    for first in range(0, len(ranked), limits.ROWS_IN_A_PART):
        part = slice(first, first + limits.ROWS_IN_A_PART)
        yield partial(_spell_out, catalogue, ranking.columns(parameters), first, ranked[part], scores[part], measures)


def _spell_out(
    catalogue: Catalogue, ranking: Columns, first: int, rules: Rules, scores: np.ndarray, measures: Sequence[str]
) -> Columns:
    sides = {"antecedent": rules.antecedent, "consequent": rules.consequent}
    totals = {name: getattr(rules, name) for name in ("count", "antecedent_count", "consequent_count")}
    both, left, right = (total.astype(float) for total in totals.values())
    columns: Columns = {
        "rank": np.arange(first + 1, first + 1 + len(rules)),
        "score": scores,
        "records": catalogue.records,
        **ranking,
        **totals,
        **{name: as_names(side, catalogue.names) for name, side in sides.items()},
        **{name: measure(name, Counts(both, left, right, catalogue.records)) for name in measures},
    }
    if catalogue.labels is not None:
        columns |= {f"{name}_label": as_names(side, catalogue.labels) for name, side in sides.items()}
    return columns


def item_rows(catalogue: Catalogue) -> Columns:
    labels: pa.Array = catalogue.names if catalogue.labels is None else catalogue.labels
    return {"item": catalogue.names, "label": labels, "count": catalogue.counts}
