"""Tables as an Excel workbook, in which users' text stays text."""

import math
import os
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import pyarrow as pa

from ruletide.errors import InputError, require
from ruletide.explore.destination import FileKind, replacing
from ruletide.explore.labels import as_one_text

SHEET_ROWS, CELL_LENGTH, EXACT_WHOLES = 1_048_576, 32_767, 10**15  # Excel's limits
MARK = "Exported by ruletide"
ROWS_AT_ONCE, ROWS_MEASURED, NARROWEST, WIDEST = 5000, 200, 10, 50


class Sheet(NamedTuple):
    name: str
    rows: pa.Table
    formats: Mapping[str, str] = {}  # Excel's number formats, by column


def write_workbook(sheets: Sequence[Sheet], path: str | os.PathLike[str]) -> str:
    """In place of an earlier export, if there is one. Returns where it is."""
    from xlsxwriter import Workbook

    most = max(len(sheet.rows) for sheet in sheets)
    require(
        most < SHEET_ROWS,
        f"These are {most:,} rows, and an Excel sheet holds {SHEET_ROWS - 1:,} under its header. "
        "Choose fewer with --period, --limit or a filter, or use --format csv.",
    )
    kind = FileKind("workbook", f"{sheets[0].name}.xlsx", _is_exported)
    with replacing(path, kind) as (file, stream), Workbook(_Unseekable(stream), {"constant_memory": True}) as book:
        book.set_properties({"comments": MARK})
        for sheet in sheets:
            _add_sheet(book, *sheet)
    return str(file)


def _add_sheet(book: Any, name: str, table: pa.Table, formats: Mapping[str, str]) -> None:
    sheet = book.add_worksheet(name)
    sheet.set_row(0, None, book.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), table.num_columns - 1)
    for column, (title, *cells) in enumerate(zip(table.column_names, *_rows(table[:ROWS_MEASURED]), strict=True)):
        longest = max(len(cell) for cell in (title, *cells) if isinstance(cell, str))
        style = book.add_format({"num_format": formats[title]}) if title in formats else None
        sheet.set_column(column, column, min(max(longest + 3, NARROWEST), WIDEST), style)
        _write_text(sheet, 0, column, title)
    for row, values in enumerate(_rows(table), 1):
        for column, cell in enumerate(values):
            _write_cell(sheet, row, column, cell)


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches(ROWS_AT_ONCE):
        yield from zip(
            *(cells.to_pylist() for cells in map(as_one_text, batch.schema.names, batch.columns)), strict=True
        )


def _is_exported(content: pa.NativeFile) -> bool:
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(content) as archive:
        return MARK.encode() in archive.read("docProps/core.xml")
    return False


class _Unseekable:
    """Arrow's streams have a `seek` that fails. Without one, a zip file is written from start to end."""

    def __init__(self, stream: pa.NativeFile) -> None:
        self.write, self.flush = stream.write, stream.flush


def _write_cell(sheet: Any, row: int, column: int, cell: Any) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif (isinstance(cell, float) and math.isfinite(cell)) or (isinstance(cell, int) and abs(cell) < EXACT_WHOLES):
        sheet.write_number(row, column, cell)
    elif cell is not None:
        _write_text(sheet, row, column, str(cell))


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if len(text) > CELL_LENGTH:
        raise InputError(f"An Excel cell holds {CELL_LENGTH:,} characters, and {text[:30]!r}… has more. Export CSV.")
    if text.startswith("<r>"):  # XlsxWriter would take this for its own markup, and write it unescaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
