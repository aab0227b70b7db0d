"""Tables as CSV and JSON in which users' text stays text."""

import csv
import io
import json
import math
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from ruletide.errors import printable
from ruletide.explore.labels import AND

FORMULA_STARTS = ("=", "+", "-", "@")
ROWS_AT_ONCE = 5000


def csv_chunks(table: pa.Table) -> Iterator[str]:
    yield _csv_text([table.column_names])
    for batch in table.to_batches(ROWS_AT_ONCE):
        yield _csv_text([list(row.values()) for row in batch.to_pylist()])


def json_chunks(table: pa.Table) -> Iterator[str]:
    """An array with one object a line. Non-ASCII characters are escaped, so a terminal obeys none."""
    yield "["
    lead = "\n"
    for batch in table.to_batches(ROWS_AT_ONCE):
        if len(batch):
            yield lead + ",\n".join(json.dumps(json_safe(row)) for row in batch.to_pylist())
            lead = ",\n"
    yield "\n]\n"


def json_safe(value: Any) -> Any:
    """JSON has no infinity, NaN or dates: the first two become null, and dates their ISO text."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {key: json_safe(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [json_safe(inner) for inner in value]
    return str(value)


def _csv_text(rows: list[list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list):
        value = AND.join(item or "" for item in value)
    if not isinstance(value, str):
        return value
    text = printable(value)
    # Spreadsheets run such a cell as a formula, unless an apostrophe leads it.
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
