"""Tables as CSV, JSON and workbooks, in which users' text stays text."""

import json
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import printable
from ruletide.explore.destination import FileKind, replacing
from ruletide.explore.labels import as_one_text, mapped_lists
from ruletide.explore.workbook import Sheet, write_workbook
from ruletide.schema import TABLES

ROWS_AT_ONCE = 65_536
FORMULA = re.compile(r"\s*[=+@-]")
# A program loads these columns and looks them up, so the user must hear of any change to them.
ID_COLUMNS = {"companions": ("item", "other")}


def export(rows: pa.Table, table: str, style: str, path: str | os.PathLike[str]) -> str:
    """Write a file, in place of an earlier export of its format if there is one. Returns where it is."""
    if style == "xlsx":
        return write_workbook([Sheet(table, rows)], path)
    first_row, column = (r"([^\n]*)", r"[^,]+") if style == "csv" else (r"\[\n(\{.*|\]\n$)", r'"([^"]*)": ')
    kind = FileKind(
        f"{style.upper()} export", f"{table}.{style}", lambda content: _starts_as(content, first_row, column, rows)
    )
    with replacing(path, kind) as (file, stream):
        stream.writelines(chunk.encode() for chunk in text_chunks(rows, style))
    return str(file)


def text_chunks(rows: pa.Table, style: str) -> Iterator[str]:
    return json_chunks(rows) if style == "json" else csv_chunks(rows)


def csv_chunks(table: pa.Table) -> Iterator[str]:
    """Arrow's own writer would put every text in quotes."""
    yield ",".join(map(_csv_cell, table.column_names)) + "\n"
    for batch in _batches(table):
        cells = [_spelled(as_one_text(name, batch[name]), _csv_cell).fill_null("") for name in table.column_names]
        yield "\n".join(pc.binary_join_element_wise(*cells, ",").to_pylist()) + "\n"


def ids_changed_in_csv(rows: pa.Table, table: str) -> list[str]:
    ids = {each for name in ID_COLUMNS.get(table, ()) for each in rows[name].unique().to_pylist()}
    return sorted(each for each in ids if _as_text(each) != each)


def json_chunks(table: pa.Table) -> Iterator[str]:
    """An array with one object a line. Non-ASCII characters are escaped, so a terminal obeys none."""
    yield "["
    lead = "\n"
    for batch in _batches(table):
        members = [(f"{json.dumps(name)}: ", _json_values(batch[name]), ", ") for name in table.column_names]
        objects = pc.binary_join_element_wise("{", *[part for member in members for part in member][:-1], "}", "")
        yield lead + ",\n".join(objects.to_pylist())
        lead = ",\n"
    yield "\n]\n"


def _batches(table: pa.Table) -> Iterator[pa.RecordBatch]:
    for start in range(0, len(table), ROWS_AT_ONCE):
        yield from table.slice(start, ROWS_AT_ONCE).combine_chunks().to_batches()


def _spelled(values: pa.Array, spell: Callable[[Any], str]) -> pa.Array:
    """Numbers as Arrow writes them. Anything else goes through `spell`, once for each distinct value."""
    if pa.types.is_integer(values.type):
        return values.cast(pa.string())
    if pa.types.is_floating(values.type):  # 1.0 keeps its point, from which readers infer the column's type.
        texts = values.cast(pa.string())
        is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(texts, "-"))
        return pc.binary_join_element_wise(texts, pc.if_else(is_whole, ".0", ""), "")
    coded = values.dictionary_encode()
    return pa.array(map(spell, coded.dictionary.drop_null().to_pylist()), pa.string()).take(coded.indices)


def _json_values(values: pa.Array) -> pa.Array:
    """JSON has no infinity, NaN or dates: the first two become null, and dates their ISO text."""
    if pa.types.is_list(values.type):
        inner = pc.binary_join(mapped_lists(values, _json_values), ", ")
        return pc.binary_join_element_wise("[", inner, "]", "").fill_null("null")
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_finite(values), values, None)
    return _spelled(values, lambda value: json.dumps(value, default=str)).fill_null("null")


def _csv_cell(value: object) -> str:
    text = _as_text(str(value))
    return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text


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
