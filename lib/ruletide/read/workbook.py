"""A workbook's sheet as the text that saving it as CSV would give, so that one reader serves both."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ruletide.errors import InputError, require, unknown
from ruletide.read.files import InputFile
from ruletide.read.request import Request, column_key
from ruletide.read.text import in_pieces

_ROWS_AT_ONCE = 1000
_ROWS_SEARCHED = 60


def load_sheet(content: Any, file: InputFile, request: Request) -> Any:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        return _chosen_sheet(CalamineWorkbook.from_filelike(io.BytesIO(content.read())), file, request)
    except CalamineError as error:
        raise InputError(f"Cannot read {file.path} as a workbook ({error}). If it is text, name it .csv.") from None


def sheet_texts(sheet: Any, file: InputFile, characters: int) -> Iterator[str]:
    rows = _rows(sheet, _knows_merges(file)) if sheet.height else iter(())
    return in_pieces(map(_as_csv, iter(lambda: list(islice(rows, _ROWS_AT_ONCE)), [])), characters)


def _as_csv(rows: list[list[Any]]) -> str:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue()


def _chosen_sheet(workbook: Any, file: InputFile, request: Request) -> Any:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    if (name := request.sheet) is None:
        wanted = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        names = [one.name for one in workbook.sheets_metadata if (one.typ, one.visible) == wanted]
    elif not (names := [own for own in workbook.sheet_names if column_key(own) == column_key(name)]):
        raise unknown("sheet", name, workbook.sheet_names, file.path)
    sheets = [workbook.get_sheet_by_name(own, load_merged_cells=_knows_merges(file)) for own in names]
    filled = [sheet for sheet in sheets if sheet.height] or sheets[:1]
    # A sheet of notes has none of the named columns.
    filled = [sheet for sheet in filled if request.has_header and _names_a_column(sheet, request)] or filled
    listed = ", ".join(sheet.name for sheet in filled)
    require(len(filled) == 1, f"{file.path} has several sheets: {listed}. Name the one to read with --sheet.")
    return filled[0]


def _names_a_column(sheet: Any, request: Request) -> bool:
    cells = {column_key(str(cell)) for row in sheet.to_python(nrows=_ROWS_SEARCHED) for cell in row}
    return not cells.isdisjoint(map(column_key, request.columns))


def _knows_merges(file: InputFile) -> bool:
    return file.extension != ".ods"


def _rows(sheet: Any, has_merges: bool) -> Iterator[list[Any]]:
    """A cell that is merged down several rows, such as an order's id, belongs to each of them."""
    repeated = defaultdict[int, list[int]](list)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
        for number in range(top + 1, min(bottom, sheet.end[0]) + 1):
            repeated[number] += [left - sheet.start[1]] * (sheet.start[1] <= left <= sheet.end[1])
    above: list[Any] = []
    for number, row in enumerate(sheet.iter_rows()):
        for column in repeated.get(number, ()):
            row[column] = above[column]
        # A workbook holds every number as a double, ids included.
        yield (above := [int(cell) if type(cell) is float and cell.is_integer() else cell for cell in row])
