"""Tables with a column for each item."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError, require
from ruletide.read.arrays import as_mask, matching
from ruletide.read.names import clean_names

_PRESENT = r"^(1([.,]0+)?|true|t|yes|y|x)$"
_ABSENT = r"^(0+([.,]0+)?|false|f|no|n|\?|-|na|nan|null)$"
_CELLS_AT_ONCE, _CELLS_TRIED = 1 << 20, 1000
_WAYS_OUT = (
    "Name an id with --record, and leave another column out with --ignore. "
    "For a table of values, such as ages or answers, pass --attributes in place of --one-hot."
)

# How many rows give a column the mark ONCE, and how many some OTHER_NUMBER.
Marks = Counter[tuple[str, int]]
_NO_MARK, ONCE, OTHER_NUMBER, _STRAY = range(4)


def marked_items(columns: Mapping[str, pa.Array], marks: Marks) -> tuple[np.ndarray, pa.Array]:
    """How many items each row holds, and those items in turn."""
    require(columns, "--one-hot found no item columns: every column is named by another option.")
    titles: list[str] = []
    entries, rows = [], len(next(iter(columns.values())))
    for group in _of_one_type(columns, most=1 + _CELLS_AT_ONCE // rows):
        places, own = _marked_cells(pa.concat_arrays([columns[title] for title in group]), group)
        column, row = np.divmod(places, rows)
        entries.append(row * len(columns) + column + len(titles))
        titles += group
        for mark in (ONCE, OTHER_NUMBER):
            counts = np.bincount(column[own == mark]).tolist()
            marks.update({(title, mark): count for title, count in zip(group, counts, strict=False)})
    row, item = np.divmod(np.sort(np.concatenate(entries)), len(columns))
    return np.bincount(row, minlength=rows), pa.DictionaryArray.from_arrays(item.astype(np.int32), pa.array(titles))


def refuse_numbers(marks: Marks, rows: int) -> None:
    """An item's counts are mostly 0 or 1. Ids, ages and incomes are hardly ever either."""
    for name, numbers in ((name, count) for (name, mark), count in marks.items() if mark == OTHER_NUMBER and count):
        is_everywhere = numbers + marks[name, ONCE] == rows and numbers >= max(2, rows - 1)
        require(
            not (is_everywhere or numbers >= max(8, 0.8 * rows) or re.search(r"(?i:(\b|_)(t?id|index))$|I[dD]$", name)),
            f"--one-hot takes every column as an item, but {name!r} seems to hold ids or measurements. {_WAYS_OUT} "
            "If it counts an item, write 1 where the item is held.",
        )


def _of_one_type(columns: Mapping[str, pa.Array], most: int) -> Iterator[list[str]]:
    """Titles of columns that can be read as one. A table may have thousands, and each step has a fixed cost."""
    by_type = defaultdict(list)
    for title, column in columns.items():
        by_type[column.type].append(title)
    return (titles[at : at + most] for titles in by_type.values() for at in range(0, len(titles), most))


def _marked_cells(cells: pa.Array, titles: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The places of the cells that hold their item, and their marks. The columns of `titles` lie end to end."""
    spellings = cells[:_CELLS_TRIED].drop_null().unique()
    absent = spellings.filter(_marks(spellings) == _NO_MARK)
    # Most cells say "not held" in the same way, and comparing is quicker than hashing.
    places = np.flatnonzero(as_mask(pc.not_equal(cells, absent[0]) if len(absent) else cells.is_valid()))
    encoded = cells.take(places).dictionary_encode()
    marks = _marks(encoded.dictionary)[encoded.indices]
    if len(strays := places[marks == _STRAY]):
        title, stray = titles[strays[0] * len(titles) // len(cells)], cells[strays[0]].as_py()
        raise InputError(
            f"--one-hot takes every column as an item, but {title!r} holds {stray!r}, not 0, 1, true or false. "
            + _WAYS_OUT
        )
    return places[marks != _NO_MARK], marks[marks != _NO_MARK]


def _marks(values: pa.Array) -> np.ndarray:
    texts = clean_names(values, True).fill_null("0")
    is_once, is_absent = matching(texts, _PRESENT), matching(texts, _ABSENT)
    is_number = matching(texts, r"^\d+([.,]\d+)?$")
    return np.select([is_once, is_absent, is_number], [ONCE, _NO_MARK, OTHER_NUMBER], _STRAY).astype(np.int8)
