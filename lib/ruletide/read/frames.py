"""A pandas DataFrame as Parquet files in memory. Spark would read naive times in its session's zone."""

from typing import TYPE_CHECKING

import pyarrow as pa

from ruletide.errors import InputError
from ruletide.read.files import InputFile
from ruletide.read.request import Request, column_key, find_columns

if TYPE_CHECKING:
    import pandas as pd

DATAFRAME = "the DataFrame"
_PART_BYTES = 8 << 20


def pandas_as_files(data: "pd.DataFrame", request: Request) -> list[InputFile]:
    from pyarrow import parquet

    named = set(map(column_key, request.columns))
    levels = [name for name in data.index.names if name not in data.columns and column_key(str(name)) in named]
    data = data.reset_index(levels) if levels else data
    titles = list(map(str, data.columns))
    used = {*find_columns(request.columns, titles, DATAFRAME), *request.item_positions(titles)}
    condition = column_key(request.where or "")
    # The columns that are not in use are there by name alone, for the messages that list them.
    columns = [
        _as_arrow(data.iloc[:, at]) if at in used or column_key(title) in condition else pa.nulls(len(data))
        for at, title in enumerate(titles)
    ]
    table = pa.table(columns, titles)
    rows = max(1, -(-len(table) // (1 + table.nbytes // _PART_BYTES)))
    files = []
    for start in range(0, max(len(table), 1), rows):
        parquet.write_table(table.slice(start, rows), sink := pa.BufferOutputStream(), write_statistics=False)
        files.append(InputFile(DATAFRAME, (content := sink.getvalue()).size, extension=".parquet", content=content))
    return files


def _as_arrow(column: "pd.Series") -> pa.Array:
    # Their Arrow types are structs or counts. `pandas.cut` gives categories of intervals.
    if str(getattr(column.dtype, "categories", column).dtype).startswith(("period", "interval")):
        column = column.astype(str).where(column.notna())
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        pass
    try:  # A spreadsheet's column of codes comes as a mix of numbers and text.
        return pa.array(column.map(_as_text, na_action="ignore"), from_pandas=True)
    except pa.ArrowException:
        raise InputError(f"Column {column.name!r} mixes lists with single values. Make it one or the other.") from None


def _as_text(value: object) -> object:
    if hasattr(value, "__iter__") and not isinstance(value, str | bytes):
        return [_as_text(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return None if value is None or value != value else str(value)
