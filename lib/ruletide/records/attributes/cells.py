"""A column's cells as numbers and words, alike whether the column is typed or text."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.read.filtering import parse_numbers
from ruletide.read.names import as_text, clean_names, recoded, text_buffers

# Digits that are no quantity: a postcode's 02134, or more than a double can hold.
CODE = r"^(0\d+|\d{16,})$"
_LARGEST = 1e15
_UNIT = r"\pZ*[%$€£¥]\pZ*"
_NUMERAL = r"^[-+−$€£¥\pZ]*[\d.][-+\d.,eE'\pZ]*[%$€£¥]?$"
_ONE_COMMA_THREE_DIGITS = r"^[-+]?[1-9]\d?\d?,\d{3}$"
_BOOLEANS = pa.array(["True", "TRUE", "False", "FALSE"])
_CELLS_TRIED = 64


class DistinctCells(NamedTuple):
    texts: pa.Array
    of_row: np.ndarray  # len(texts) for an empty cell

    @classmethod
    def of(cls, column: pa.Array) -> "DistinctCells":
        cells = recoded(column, _spelled)
        return cls(cells.dictionary, cells.indices.cast(pa.int32()).fill_null(len(cells.dictionary)).to_numpy())

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.of_row, minlength=len(self.texts) + 1)[:-1]


class Numerals(NamedTuple):
    """Some texts as numbers, and NaN for the others."""

    numbers: np.ndarray
    is_doubtful: np.ndarray  # 1,234 is read as thousands, and may be 1.234
    has_decimal_comma: np.ndarray
    has_unit: np.ndarray

    @classmethod
    def of(cls, texts: pa.Array) -> "Numerals":
        found = cls(np.full(len(texts), np.nan), *np.zeros((3, len(texts)), bool))
        places = np.flatnonzero(matching(texts, _NUMERAL))
        places = places[~matching(texts.take(places), CODE)]
        bare = pc.replace_substring_regex(written := texts.take(places), _UNIT, "")
        is_doubtful = matching(bare, _ONE_COMMA_THREE_DIGITS)
        plain = pc.if_else(is_doubtful, pc.replace_substring(bare, ",", ""), bare)
        numbers = parse_numbers(plain)[0].to_numpy(zero_copy_only=False)
        is_number = np.isfinite(numbers)
        found.numbers[places[is_number]] = numbers[is_number]
        found.is_doubtful[places] = is_doubtful
        found.has_decimal_comma[places] = is_number & matching(plain, r"^[^,]*,\d+$")
        found.has_unit[places] = is_number & matching(written, _UNIT)
        return found

    def read(self, comma_is_decimal: bool) -> np.ndarray:
        return np.where(self.is_doubtful, self.numbers / 1000, self.numbers) if comma_is_decimal else self.numbers


def plain_numbers(column: pa.Array) -> np.ndarray | None:
    """Each row's number or NaN, if the column holds nothing else. It is the quick way to what `Numerals` would give."""
    if column.type == pa.float32() or pa.types.is_decimal(column.type):
        column = as_text(column)  # The float 0.1 is more than the double 0.1.
    is_text = column.type == pa.string()
    if is_text or pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        with suppress(pa.ArrowInvalid):
            column[:_CELLS_TRIED].cast(pa.float64())  # Arrow is slow to fail on a long column.
            numbers = column.cast(pa.float64()).to_numpy(zero_copy_only=False)
            is_odd = is_text and (np.isnan(numbers).sum() > column.null_count or _is_padded(column))
            return None if is_odd or (np.abs(numbers) >= _LARGEST).any() else numbers
    return None


def matching(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def _is_padded(numerals: pa.Array) -> bool:
    starts, content = text_buffers(numerals)
    starts = starts[:-1][np.diff(starts) > 1]
    return bool(((content[starts] == ord("0")) & (content[starts + 1] != ord("."))).any())


def _spelled(values: pa.Array) -> pa.Array:
    """Programs differ in the case of a boolean, and in how much of a time they write."""
    texts = clean_names(values, False)
    if (is_boolean := pc.is_in(texts, _BOOLEANS)).true_count:
        texts = pc.if_else(is_boolean, pc.ascii_lower(texts), texts)
    if pc.match_substring(texts, ":").true_count:
        texts = pc.replace_substring_regex(texts, r"^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(\.0+)?$", r"\1 \2")
        texts = pc.replace_substring_regex(texts, r"^(\d{4}-\d\d-\d\d) 00:00:00$|^(\d\d:\d\d:\d\d)\.0+$", r"\1\2")
    return texts
