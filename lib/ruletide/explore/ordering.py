"""The order in which each table is best read, and sorting by any of its columns."""

from collections.abc import Sequence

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


def in_reading_order(contents: Contents, table: str, rows: pa.Table) -> pa.Table:
    names = [name for each in READING_ORDER.get(table, []) for name in (contents.by if each == GROUPS else [each])]
    periods = contents.periods if table == "history" else contents.newest_first if names else []
    return _sorted(contents, rows, names, periods, reverse=False) if names else rows


def sorted_by(contents: Contents, rows: pa.Table, column: str, reverse: bool) -> pa.Table:
    """Ties keep their order, and nulls come last either way."""
    return _sorted(contents, rows, [column], contents.periods if column == "period" else [], reverse)


def _sorted(contents: Contents, rows: pa.Table, names: list[str], periods: Sequence[str], reverse: bool) -> pa.Table:
    def key(name: str) -> pa.ChunkedArray:
        if name == EXPLAINED:
            return rows["explained_by"].is_valid()
        if listed := {"period": periods, "ranking": contents.rankings}.get(name):
            return pc.index_in(as_text(rows[name]), pa.array(listed, pa.string()))
        return pc.binary_join(rows[name], SEPARATOR) if pa.types.is_list(rows[name].type) else rows[name]

    def direction(name: str) -> str:
        kind = pa.bool_() if name == EXPLAINED else rows[name].type
        is_amount = (pa.types.is_integer(kind) or pa.types.is_floating(kind)) and name not in contents.keys
        return "descending" if (is_amount and name not in SMALLEST_FIRST) != reverse else "ascending"

    keys = pa.table({str(place): key(name) for place, name in enumerate(names)})
    return rows.take(pc.sort_indices(keys, list(zip(keys.column_names, map(direction, names), strict=True))))
