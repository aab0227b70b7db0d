"""The tables that the page asks for: stored ones, their sizes, rules' histories, and those made for pictures."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.explore.contents import EVERYTHING, Contents, Selection
from ruletide.explore.histories import Histories
from ruletide.explore.keys import SIDES, as_text
from ruletide.explore.ordering import in_reading_order
from ruletide.explore.page.pictures import DERIVED

SIZES = "-sizes"  # After a table's name: how many rows it has in each period, group and ranking.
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
        return files.head(MOST_RECOMMENDATIONS, filter=where)
    return in_reading_order(contents, name, contents.folder.read_few(name, None, where))


def with_keys_as_text(contents: Contents, table: pa.Table) -> pa.Table:
    """Periods, groups and records' ids are names, whatever their type."""
    for place, name in enumerate(table.column_names):
        if name == "period" or name in contents.keys:
            table = table.set_column(place, name, as_text(table[name]))
    return table


def history_table(contents: Contents, rules: pa.Table, histories: Histories) -> pa.Table:
    """A row a rule, with its counts in every period."""

    def series(counts: np.ndarray) -> pa.ListArray:
        return pa.ListArray.from_arrays(np.arange(len(counts) + 1) * counts.shape[1], counts.ravel())

    return (
        rules.select([*contents.by, *SIDES])
        .append_column("count", series(histories.together))
        .append_column("antecedent_count", series(histories.antecedent_count))
    )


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
        return pa.table({"size": [files.count_rows()]})
    sizes = files.to_table(columns=keys).group_by(keys, use_threads=False).aggregate([([], "count_all")])
    return sizes.rename_columns({"count_all": "size"})
