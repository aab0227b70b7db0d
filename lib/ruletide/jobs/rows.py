"""Ranked rules and items as the rows that users read."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from ruletide.limits import limits
from ruletide.records.dictionary import ItemDictionary
from ruletide.schema import Columns
from ruletide.scores.estimator import Parameters, Ranking
from ruletide.scores.measures import EXPECTED, MEASURES, Counts, measure
from ruletide.scores.rules import Rules, as_names


def rule_rows(
    dictionary: ItemDictionary,
    ranking: Ranking,
    parameters: Parameters,
    ranked: Rules,
    scores: np.ndarray,
    measures: Sequence[str],
) -> Iterator[Callable[[], Columns]]:
    """In slices that are spelled out only when called, since rows take ten times the memory of numbers."""
    for first in range(0, len(ranked), limits().rows_in_a_part):
        part = slice(first, first + limits().rows_in_a_part)
        yield partial(_spell_out, dictionary, ranking.columns(parameters), first, ranked[part], scores[part], measures)


def _spell_out(
    dictionary: ItemDictionary, ranking: Columns, first: int, rules: Rules, scores: np.ndarray, measures: Sequence[str]
) -> Columns:
    sides = {"antecedent": rules.antecedent, "consequent": rules.consequent}
    totals = {name: getattr(rules, name) for name in ("count", "antecedent_count", "consequent_count")}
    both, left, right = (total.astype(float) for total in totals.values())
    columns: Columns = {
        "rank": np.arange(first + 1, first + 1 + len(rules)),
        "score": scores,
        "records": dictionary.records,
        **ranking,
        **totals,
        **{name: as_names(side, dictionary.names) for name, side in sides.items()},
        **{name: measure(name, Counts(both, left, right, dictionary.records)) for name in measures if name != EXPECTED},
        EXPECTED: rules.expected,
    }
    if dictionary.labels is not None:
        columns |= {f"{name}_label": as_names(side, dictionary.labels) for name, side in sides.items()}
    return columns


def with_later_columns(stored: pa.Table, schema: pa.Schema) -> pa.Table:
    """Stored rows under today's columns. Measures follow from a rule's counts, and anything else is null."""
    for name in MEASURES.keys() & set(schema.names) - set(stored.column_names):
        totals = ("count", "antecedent_count", "consequent_count", "records")
        counts = Counts(*(stored[total].to_numpy().astype(float) for total in totals))
        stored = stored.append_column(name, pa.array(measure(name, counts), from_pandas=True))
    return pa.concat_tables([schema.empty_table(), stored], promote_options="default")


def item_rows(dictionary: ItemDictionary) -> Columns:
    labels: pa.Array = dictionary.names if dictionary.labels is None else dictionary.labels
    return {"item": dictionary.names, "label": labels, "count": dictionary.counts}
