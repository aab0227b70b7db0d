"""Finding the header and the separator of a delimited file."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, dropwhile, islice, pairwise

from ruletide.read.request import column_key
from ruletide.read.shapes import heads_numbers, is_header

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"  # stands in where a file has one column, whose values may then hold commas
_LINES_SEARCHED = 60


@dataclass(frozen=True)
class Row:
    cells: list[str]
    separator: str
    start: int
    end: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    def follows_gap(self, text: str) -> bool:
        """Whether the line above is empty, or has separators alone."""
        return (
            not text[: self.start].removesuffix("\n").rpartition("\n")[2].strip(self.separator)
            or text[self.start] == "\n"
        )


def rows_of(text: str, separator: str, start: int = 0) -> Iterator[Row]:
    """The rows among the first lines from `start` that are not empty."""
    end = start

    def lines() -> Iterator[str]:
        nonlocal end
        for line in islice(re.compile(r"(.*\n)\s*?(?=^.*\S|\Z)", re.MULTILINE).finditer(text, start), _LINES_SEARCHED):
            end = line.end(1)
            yield line[1]

    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            row = Row([cell.strip() for cell in cells], separator, start, end)
            start = end
            if row.filled:
                yield row
    except csv.Error:
        return  # A cell too long for the csv module is data, so the header lies above it.


def find_header(text: str, names: Sequence[str], is_wide: bool = False) -> Row | None:
    """The row that holds all the names, or else the row that looks most like a header. None if there are no rows."""
    keys = set(map(column_key, names))
    header = (_row_with(keys, text) if keys else None) or (_wide_header if is_wide else _first_full_row)(text)
    if header and len(header.cells) == 1 and not is_wide:
        return replace(header, separator=NO_SEPARATOR)
    return header


def numbered_header(text: str, is_wide: bool) -> Row | None:
    """For a file without a header, one that calls the columns 1, 2 and so on."""
    separator = commonest_separator(text)
    widths = Counter(len(row.cells) for row in rows_of(text, separator) if not _is_note(text, row))
    if not widths:
        return None
    width = max(widths) if is_wide else widths.most_common()[0][0]
    notes = re.findall(r"^(?:(?:sep=.|# .*)\n)*", text)[0]
    return Row([str(number + 1) for number in range(width)], separator, len(notes), len(notes))


def commonest_separator(text: str) -> str:
    def wide_rows(separator: str) -> int:
        return sum(len(row.cells) > 1 for row in rows_of(text, separator))

    separator = max(reversed(SEPARATORS), key=wide_rows)
    return separator if wide_rows(separator) else " " if wide_rows(" ") and not re.search(r"[^\d\s]", text) else ","


def _wide_header(text: str) -> Row | None:
    """Rows differ in length here, so a title is told by being one cell, or by the gap or the numbered row below it."""
    rows = [row for row in rows_of(text, commonest_separator(text)) if not _is_note(text, row)]
    numbered = (row for row, below in pairwise(rows[:10]) if is_header(row.cells, [below.cells]))
    joined = (row for row, below in pairwise(rows) if row.filled > 1 and not below.follows_gap(text))
    return next(chain(numbered, joined, rows), None)


def _is_note(text: str, row: Row) -> bool:
    return bool(re.match(r'\s*"?(sep=|# )', text[row.start : row.end]))


def _row_with(keys: set[str], text: str) -> Row | None:
    first = None
    for separator in SEPARATORS + (" " if len(keys) > 1 else ""):
        for row in rows_of(text, separator):
            if keys <= {column_key(cell) for cell in row.cells if len(cell) < 500}:
                # A title can be the same word as one column, but hardly as two. A header has its table below it.
                below = islice(rows_of(text, separator, row.end), 3)
                if len(keys) > 1 or (row.filled > 1 and all(len(one.cells) == len(row.cells) for one in below)):
                    return row
                if first is None or (row.start, -row.filled) < (first.start, -first.filled):
                    first = row
    return first


def _first_full_row(text: str) -> Row | None:
    """Titles and notes are narrower than the table below them."""
    best, best_score = None, (False, 0, 0)
    for separator in SEPARATORS:
        if rows := [row for row in rows_of(text, separator) if not _is_note(text, row)]:
            widths = Counter(len(row.cells) for row in rows)
            width = max(widths, key=lambda width: (widths[width], width))
            table = [row for row in rows if len(row.cells) == width]
            if (score := (width > 1, len(table), width)) > best_score:
                best, best_score = _header_of(table, rows[0], text), score
    return best


def _header_of(table: list[Row], top: Row, text: str) -> Row:
    """`table` has the rows of the commonest width, and `top` is the first of any."""
    fullest = max(row.filled for row in table)
    # A header may leave one cell empty, above an index.
    header, *below = dropwhile(lambda row: row.filled < max(fullest - 1, min(fullest, 2)), table)
    # A gap elsewhere may be that of a title over several columns, above their own.
    if below and "" in header.cells[1:] and heads_numbers(below[0].cells, [row.cells for row in below[1:]]):
        return below[0]
    # Words on the first line, one short of the rows just below, head rows that have a separator too many.
    is_just_above = header.start == top.end and not header.follows_gap(text)
    is_one_short = 1 < top.filled == len(header.cells) - 1 and not re.search(r"[\d:]", "".join(top.cells))
    return top if is_just_above and is_one_short else header
