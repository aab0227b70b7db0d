"""The tables that the page asks for: stored ones, their sizes, rules' histories, and those made for pictures."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.explore.contents import EVERYTHING, Contents, Selection
from ruletide.explore.histories import Histories
from ruletide.explore.keys import as_text
from ruletide.explore.ordering import in_reading_order
from ruletide.explore.page.packing import packed
from ruletide.explore.page.pictures import DERIVED
from ruletide.schema import SIDES, TABLES

SIZES = "-sizes"  # After a table's name: its rows (count_all) in each period, group and ranking.
MOST_RECOMMENDATIONS = 200_000


def page_table(contents: Contents, name: str, selection: Selection, where: pc.Expression = EVERYTHING) -> pa.Table:
    if name in DERIVED:
        derived = DERIVED[name](contents, selection)
        return pa.table({}) if derived is None else derived
    if name.endswith(SIZES):
        return _sizes(contents, name.removesuffix(SIZES))
    files = contents.folder.dataset(name)
    where &= _as_far_as(selection, files.schema.names).where
    if name == "recommendations":
        return stored_first(contents, name, MOST_RECOMMENDATIONS, where)
    return in_reading_order(contents, name, contents.folder.read_few(name, None, where))


def stored_first(contents: Contents, name: str, count: int, where: pc.Expression = EVERYTHING) -> pa.Table:
    """Of a table that has no periods to cut it by. Columns beyond its schema are groups or records' ids."""
    rows = contents.folder.dataset(name).head(count, filter=where)
    return _as_names(rows, set(contents.keys) - TABLES[name].keys())


def as_part(contents: Contents, table: pa.Table) -> bytes:
    return packed(_as_names(table, {"period", *contents.by}))


def history_table(contents: Contents, rules: pa.Table, histories: Histories) -> pa.Table:
    """A row a rule, with its counts in every period."""

    def series(counts: np.ndarray) -> pa.ListArray:
        return pa.ListArray.from_arrays(np.arange(len(counts) + 1) * counts.shape[1], counts.ravel())

    return (
        rules.select([*contents.by, *SIDES])
        .append_column("count", series(histories.together))
        .append_column("antecedent_count", series(histories.antecedent_count))
    )


def _as_names(table: pa.Table, columns: set[str]) -> pa.Table:
    """A shop's or an invoice's number is no amount, and a null among them is a name too."""
    for place, name in enumerate(table.column_names):
        if name in columns:
            table = table.set_column(place, name, as_text(table[name]))
    return table


def _as_far_as(selection: Selection, columns: list[str]) -> Selection:
    return Selection(
        selection.period if "period" in columns else None,
        tuple((column, value) for column, value in selection.group if column in columns),
        selection.rankings if "ranking" in columns else (),
    )


def _sizes(contents: Contents, name: str) -> pa.Table:
    files = contents.folder.dataset(name)
    keys = [column for column in (*contents.by, "period", "ranking") if column in files.schema.names]
    if not keys:
        return pa.table({"count_all": [files.count_rows()]})
    return files.to_table(columns=keys).group_by(keys, use_threads=False).aggregate([([], "count_all")])
