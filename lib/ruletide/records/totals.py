"""The rows of sums that a spreadsheet adds, which are known by their ids."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError
from ruletide.read.arrays import as_mask
from ruletide.read.names import clean_names

_WORDS = ("total", "totals", "grand total", "subtotal")
_SPELLINGS = pa.array(
    case(word) + colon
    for word in _WORDS
    for case in (str.lower, str.upper, str.title, str.capitalize)
    for colon in ("", ":")
)
_OF_A_PIVOT_TABLE = pa.array([*_WORDS, "sum", "all"])


def says_total(ids: pa.Array) -> np.ndarray:
    if pa.types.is_dictionary(ids.type):
        is_word = says_total(ids.dictionary)
        return as_mask(pa.array(is_word).take(ids.indices)) if is_word.any() else np.zeros(len(ids), bool)
    if ids.type != pa.string():
        return np.zeros(len(ids), bool)
    return as_mask(pc.is_in(pc.ascii_trim_whitespace(ids), _SPELLINGS))


def rows_of_totals(id_columns: Sequence[pa.Array], rows: int) -> np.ndarray:
    return np.any([np.zeros(rows, bool), *map(says_total, id_columns)], axis=0)


def refuse_totals(ids: pa.Array, name: str) -> None:
    """In a one-hot table, a pivot table's last row would pass for a record that holds every item."""
    if len(totals := ids.filter(pc.is_in(clean_names(ids, True), _OF_A_PIVOT_TABLE))):
        raise InputError(
            f"The row whose {name} is {totals[0].as_py()!r} looks like a row of totals, not a record. "
            "Delete it, or leave it out with --where."
        )
