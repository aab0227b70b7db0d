"""Tables as CSV, JSON and workbooks, in which users' text stays text."""

import csv
import io
import json
import math
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

import pyarrow as pa

from ruletide.errors import printable
from ruletide.explore.destination import FileKind, replacing
from ruletide.explore.labels import ROWS_AT_ONCE, flat_rows
from ruletide.explore.workbook import is_exported_workbook, write_workbook
from ruletide.schema import TABLES

FORMULA = re.compile(r"\s*[=+@-]")
# A program loads these columns and looks them up, so the user must hear of any change to them.
ID_COLUMNS = {"companions": ("item", "other")}


def export(rows: pa.Table, table: str, style: str, path: str | os.PathLike[str]) -> str:
    """Write a file, in place of an earlier export of its format if there is one. Returns where it is."""
    noun, recognises = {
        "csv": ("CSV export", lambda content: _starts_as(content, r"([^\n]*)", r"[^,]+", rows)),
        "json": ("JSON export", lambda content: _starts_as(content, r"\[\n(\{.*|\]\n$)", r'"([^"]*)": ', rows)),
        "xlsx": ("workbook", is_exported_workbook),
    }[style]
    with replacing(path, FileKind(noun, f"{table}.{style}", recognises)) as (file, stream):
        if style == "xlsx":
            write_workbook(rows, table, stream)
        else:
            stream.writelines(chunk.encode() for chunk in text_chunks(rows, style))
    return str(file)


def text_chunks(rows: pa.Table, style: str) -> Iterator[str]:
    return json_chunks(rows) if style == "json" else csv_chunks(rows)


def csv_chunks(table: pa.Table) -> Iterator[str]:
    as_text = lru_cache(100_000)(_as_text)
    yield _csv_text([list(map(as_text, table.column_names))])
    rows = ([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in flat_rows(table))
    while some := list(islice(rows, ROWS_AT_ONCE)):
        yield _csv_text(some)


def ids_changed_in_csv(rows: pa.Table, table: str) -> list[str]:
    ids = {each for name in ID_COLUMNS.get(table, ()) for each in rows[name].unique().to_pylist()}
    return sorted(each for each in ids if _as_text(each) != each)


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
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _as_text(cell: str) -> str:
    # Spreadsheets run such a cell, unless an apostrophe leads it.
    return f"'{text}" if FORMULA.match(text := printable(cell)) else text


def _starts_as(content: pa.NativeFile, first_row: str, column: str, rows: pa.Table) -> bool:
    """Whether a text file opens with the columns of a result's table, as a user's own data does not."""
    start = re.match(first_row, content.read(65_536).decode(errors="replace"))
    if not start:
        return False
    names = set(re.findall(column, start[1]))
    return start[1] == "]\n" or any(names >= set(columns) for columns in [rows.column_names, *TABLES.values()])
