"""Finding the header and the separator of a delimited file."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from ruletide.inputs.request import column_key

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


def find_header(text: str, names: Sequence[str]) -> Row | None:
    """The row that holds all the names, or else the row that looks most like a header. None if there are no rows."""
    keys = set(map(column_key, names))
    header = (_row_with(keys, text) if keys else None) or _first_full_row(text)
    if header and len(header.cells) == 1:
        return Row(header.cells, NO_SEPARATOR, header.start, header.end)
    return header


def _row_with(keys: set[str], text: str) -> Row | None:
    several = len(keys) > 1
    found = (
        row
        for separator in SEPARATORS + (" :" if several else "")
        for row in rows_of(text, separator)
        if keys <= {column_key(cell) for cell in row.cells if len(cell) < 500}
    )
    # A title can be the same word as one column, but hardly as two.
    return next(found, None) if several else max(found, key=lambda row: row.filled, default=None)


def _first_full_row(text: str) -> Row | None:
    """Titles and notes are narrower than the table below them."""
    best, best_score = None, (False, 0, 0)
    for separator in SEPARATORS:
        rows = [row for row in rows_of(text, separator) if not re.match(r'\s*"?(sep=|# )', text[row.start : row.end])]
        if not rows:
            continue
        widths = Counter(len(row.cells) for row in rows)
        width = max(widths, key=lambda width: (widths[width], width))
        table = [row for row in rows if len(row.cells) == width]
        fullest = max(row.filled for row in table)
        # A header may leave one cell empty, above an index.
        header = next(row for row in table if row.filled >= max(fullest - 1, min(fullest, 2)))
        if (score := (width > 1, len(table), width)) > best_score:
            best, best_score = header, score
    return best
