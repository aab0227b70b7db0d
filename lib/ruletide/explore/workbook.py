"""A table as an Excel workbook, in which users' text stays text."""

import math
import zipfile
from contextlib import suppress
from typing import Any

import pyarrow as pa

from ruletide.errors import InputError, require
from ruletide.explore.labels import flat_rows

SHEET_ROWS, CELL_LENGTH, EXACT_WHOLES = 1_048_576, 32_767, 10**15  # Excel's limits
MARK = "Exported by ruletide"
ROWS_MEASURED, NARROWEST, WIDEST = 200, 10, 50


def write_workbook(table: pa.Table, name: str, stream: pa.NativeFile) -> None:
    from xlsxwriter import Workbook

    require(
        len(table) < SHEET_ROWS,
        f"These are {len(table):,} rows, and an Excel sheet holds {SHEET_ROWS - 1:,} under its header. "
        "Choose fewer with --period, --limit or a filter, or use --format csv.",
    )
    with Workbook(_Unseekable(stream), {"constant_memory": True}) as book:
        book.set_properties({"comments": MARK})
        sheet = book.add_worksheet(name)
        sheet.set_row(0, None, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(table), table.num_columns - 1)
        for column, cells in enumerate(zip(table.column_names, *flat_rows(table[:ROWS_MEASURED]), strict=True)):
            longest = max(len(cell) for cell in cells if isinstance(cell, str))
            sheet.set_column(column, column, min(max(longest + 3, NARROWEST), WIDEST))
            _write_text(sheet, 0, column, cells[0])
        for row, cells in enumerate(flat_rows(table), 1):
            for column, cell in enumerate(cells):
                _write_cell(sheet, row, column, cell)


def is_exported_workbook(content: pa.NativeFile) -> bool:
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
