"""Rules and groups as single strings, which Arrow can hash and compare where it cannot do so with lists."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.schema import ITEMS, SIDES
from ruletide.store.rule import Rule

MISSING = "(none)"
# Items are never empty, so a doubled separator cannot come from within a side.
SEPARATOR = "\x00"

# `pc.field` gives a filter for reading; `table.column` gives the values themselves.
ColumnGetter = Callable[[str], Any]


def as_text(column: Any) -> Any:
    """A period or group value as users see and type it."""
    return pc.coalesce(column.cast(pa.string()), MISSING)


def rule_key(column: ColumnGetter, by: Sequence[str] = ()) -> Any:
    sides = [pc.binary_join(column(side), SEPARATOR) for side in SIDES]
    return pc.binary_join_element_wise(*sides, *(as_text(column(name)) for name in by), SEPARATOR * 2)


def each_once(rules: pa.Table, by: Sequence[str]) -> pa.Table:
    """The first row of each rule in each group."""
    keys = pc.dictionary_encode(rule_key(rules.column, by).combine_chunks()).indices.to_numpy()
    return rules.take(np.unique(keys, return_index=True)[1])


def joined_key(column: ColumnGetter, names: Sequence[str]) -> Any:
    return pc.binary_join_element_wise(*(as_text(column(name)) for name in names), SEPARATOR)


def rules_as_table(rules: Sequence[Rule]) -> pa.Table:
    return pa.table({side: pa.array([getattr(rule, side) for rule in rules], ITEMS) for side in SIDES})


def rule_of(row: dict[str, Any]) -> Rule:
    return Rule.of(row["antecedent"], row["consequent"])
