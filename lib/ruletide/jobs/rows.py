"""Ranked rules and items as the rows that users read."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ruletide.limits import limits
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.segments import segment_of
from ruletide.schema import Columns, repeated
from ruletide.scores.listing import Listing
from ruletide.scores.measures import EXPECTED, MEASURES, Counts, measure
from ruletide.scores.rules import Rules, as_names

# The group columns of a cohort, by unit. A unit that is alone needs none.
Groups = Mapping[str, pa.Array]


def rule_rows(
    dictionary: ItemDictionary, listing: Listing, measures: Sequence[str], groups: Groups
) -> Iterator[Callable[[], Columns]]:
    """In slices that are spelled out only when called, since rows take ten times the memory of numbers."""
    ranking, parameters, rules, scores, starts = listing
    names = [ranking.columns(own) for own in parameters]  # A user's estimator may not pickle, so parts hold none.
    for first in range(0, len(rules), limits().rows_in_a_part):
        part = slice(first, first + limits().rows_in_a_part)
        yield partial(_spell_out, dictionary, rules[part], scores[part], starts - first, names, measures, groups)


def _spell_out(
    dictionary: ItemDictionary,
    rules: Rules,
    scores: np.ndarray,
    starts: np.ndarray,
    names: list[Columns],
    measures: Sequence[str],
    groups: Groups,
) -> Columns:
    """`starts` and `names` are by unit."""
    unit_of = segment_of(starts.clip(0, len(rules)))
    records = _for_each_row(dictionary.records_of_unit.tolist(), unit_of)
    sides = {"antecedent": rules.antecedent, "consequent": rules.consequent}
    totals = {name: getattr(rules, name) for name in ("count", "antecedent_count", "consequent_count")}
    both, left, right = (total.astype(float) for total in totals.values())
    columns: Columns = {
        "rank": np.arange(1, len(rules) + 1) - starts.take(unit_of),
        "score": scores,
        "records": records,
        **{name: repeated(values, unit_of) for name, values in groups.items()},
        **{name: _for_each_row([own[name] for own in names], unit_of) for name in names[0]},
        **totals,
        **{name: as_names(side, dictionary.names, is_coded=True) for name, side in sides.items()},
        **{name: measure(name, Counts(both, left, right, records)) for name in measures if name != EXPECTED},
        EXPECTED: rules.expected,
    }
    if dictionary.labels is not None:
        columns |= {f"{name}_label": as_names(side, dictionary.labels, is_coded=True) for name, side in sides.items()}
    return columns


def _for_each_row(of_unit: list[Any], unit_of: np.ndarray) -> Any:
    return of_unit[0] if len(set(of_unit)) == 1 else np.array(of_unit).take(unit_of)


def with_later_columns(stored: pa.Table, schema: pa.Schema) -> pa.Table:
    """Stored rows under today's columns. Measures follow from a rule's counts, and anything else is null."""
    for name in MEASURES.keys() & set(schema.names) - set(stored.column_names):
        totals = ("count", "antecedent_count", "consequent_count", "records")
        counts = Counts(*(stored[total].to_numpy().astype(float) for total in totals))
        stored = stored.append_column(name, pa.array(measure(name, counts), from_pandas=True))
    return pa.concat_tables([schema.empty_table(), stored], promote_options="default")


def item_rows(dictionary: ItemDictionary, groups: Groups | None = None) -> Columns:
    names, labels = dictionary.coded_names or dictionary.names, dictionary.labels
    keys = {name: repeated(values, dictionary.unit_of) for name, values in (groups or {}).items()}
    return {**keys, "item": names, "label": names if labels is None else labels, "count": dictionary.counts}
