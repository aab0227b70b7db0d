"""A column's cells as numbers and words, alike whether the column is typed or text."""

from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.read.arrays import matching
from ruletide.read.names import as_text, clean_names, recoded, text_buffers
from ruletide.read.numbers import parse_numbers

# Digits that are no quantity: a postcode's 02134, or more than a double can hold.
CODE = r"^(0\d+|\d{16,})$"
_LARGEST = 1e15
_UNIT = r"\pZ*[%$€£¥]\pZ*"
_NUMERAL = r"^[-+−$€£¥\pZ]*[\d.][-+\d.,eE'\pZ]*[%$€£¥]?$"
_BY_A_COMMA, _BY_POINTS = r"^[-+]?[1-9]\d?\d?,\d{3}$", r"^[-+]?[1-9]\d?\d?(\.\d{3})+$"
_BOOLEANS = pa.array(["True", "TRUE", "False", "FALSE"])
_CELLS_TRIED = 64


class Trait(Enum):
    """What some cell of a column has."""

    DECIMAL_COMMA = auto()
    DECIMAL_POINT = auto()
    DOUBTFUL_COMMA = auto()  # as in 1,234
    POINT = auto()  # of either kind
    UNIT = auto()
    CODE = auto()
    NO_ABBREVIATION = auto()
    TOTAL = auto()  # the word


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
    traits: set[Trait]

    @classmethod
    def of(cls, texts: pa.Array, comma_is_decimal: bool) -> "Numerals":
        """Only 1,234 and 1.234 depend on what the comma is."""
        if not len(places := np.flatnonzero(matching(texts, _NUMERAL))):
            return cls(np.full(len(texts), np.nan), set())
        places = places[~matching(texts.take(places), CODE)]
        bare = pc.replace_substring_regex(written := texts.take(places), _UNIT, "")
        by_comma, by_points = matching(bare, _BY_A_COMMA), matching(bare, _BY_POINTS)
        plain = pc.if_else(by_comma, pc.replace_substring(bare, ",", "." if comma_is_decimal else ""), bare)
        plain = pc.if_else(by_points & comma_is_decimal, pc.replace_substring(bare, ".", ""), plain)
        own, numbers = parse_numbers(plain)[0].to_numpy(zero_copy_only=False), np.full(len(texts), np.nan)
        is_number = np.isfinite(own)
        numbers[places[is_number]] = own[is_number]
        is_clear = is_number & ~by_comma & ~by_points
        holders = {
            Trait.DECIMAL_COMMA: is_clear & matching(bare, r"^[^,]*,\d+$"),
            Trait.DECIMAL_POINT: is_clear & matching(bare, r"\.\d+$"),
            Trait.DOUBTFUL_COMMA: by_comma,
            Trait.POINT: matching(bare, r"\."),
            Trait.UNIT: is_number & matching(written, _UNIT),
        }
        return cls(numbers, {trait for trait, own in holders.items() if own.any()})


def plain_numbers(column: pa.Array, comma_is_decimal: bool) -> np.ndarray | None:
    """Each row's number or NaN, if the column holds nothing else. It is the quick way to what `Numerals` would give."""
    if comma_is_decimal and has_point(column):
        return None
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


def has_point(column: pa.Array) -> bool:
    return column.type == pa.string() and bool((text_buffers(column)[1] == ord(".")).any())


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
