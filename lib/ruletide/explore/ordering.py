"""The order in which each table is best read, and sorting by any of its columns."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.explore.contents import Contents
from ruletide.explore.keys import SEPARATOR, as_text

GROUPS = "*"  # the --by columns
EXPLAINED = "?"  # whether something other than the pairing explains a contrast
# Each column in its own direction. Groups come after rank, so that every group's best rows lead.
# Any other table is read as it is stored.
READING_ORDER = {
    "rules": ["period", "ranking", "rank", "score", GROUPS],
    "itemsets": ["period", "rank", GROUPS],
    "links": ["period", "rank", GROUPS],
    "substitutes": ["period", "rank", GROUPS],
    "bundles": ["period", "bundle", GROUPS],
    "companions": ["period", GROUPS, "item", "rank"],
    "contrasts": ["period", EXPLAINED, "score", "rank", GROUPS, "against"],
    "items": ["period", "count", GROUPS, "item"],
    "history": ["antecedent", "consequent", GROUPS, "period"],
    "trends": ["p_value", "antecedent", "consequent", GROUPS, "measure"],
}
SMALLEST_FIRST = {"rank", "bundle", "p_value", "fisher_p"}


class _SortKey(NamedTuple):
    values: pa.Array
    direction: str


def in_reading_order(contents: Contents, table: str, rows: pa.Table, limit: int | None = None) -> pa.Table:
    keys = _reading_keys(contents, table, rows)
    return rows.take(_order(keys)[:limit]) if keys else rows[:limit]


def sorted_by(
    contents: Contents, table: str, rows: pa.Table, column: str, reverse: bool, limit: int | None = None
) -> pa.Table:
    """Ties stand in reading order, and nulls come last either way."""
    key = _key(contents, rows, column, contents.periods if column == "period" else [], reverse)
    return rows.take(_order([key, *_reading_keys(contents, table, rows)])[:limit])


def _reading_keys(contents: Contents, table: str, rows: pa.Table) -> list[_SortKey]:
    names = [name for each in READING_ORDER.get(table, []) for name in (contents.by if each == GROUPS else [each])]
    periods = contents.periods if table == "history" else contents.newest_first if names else []
    return [_key(contents, rows, name, periods, reverse=False) for name in names]


def _key(contents: Contents, rows: pa.Table, name: str, periods: Sequence[str], reverse: bool) -> _SortKey:
    values = rows["explained_by"].is_valid() if name == EXPLAINED else rows[name]
    is_amount = (pa.types.is_integer(values.type) or pa.types.is_floating(values.type)) and name not in contents.keys
    if listed := {"period": periods, "ranking": contents.rankings}.get(name):
        values = pc.index_in(as_text(values), pa.array(listed, pa.string()))
    elif pa.types.is_list(values.type):
        values = pc.binary_join(values, SEPARATOR)
    is_descending = (is_amount and name not in SMALLEST_FIRST) != reverse
    return _SortKey(values.combine_chunks(), "descending" if is_descending else "ascending")


def _order(keys: list[_SortKey]) -> pa.Array:
    columns = pa.record_batch({str(place): key.values for place, key in enumerate(keys)})
    return pc.sort_indices(columns, [(str(place), key.direction) for place, key in enumerate(keys)])
