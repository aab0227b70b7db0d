"""Files with one record a line: FIMI, SPMF and arules."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError
from ruletide.inputs.files import extension
from ruletide.inputs.reading import Block, Reading
from ruletide.inputs.request import ITEMS, LINE

BASKET_TYPES = {ITEMS: pa.list_(pa.string()), LINE: pa.int64()}
_SPACES = " "
_SPMF_NAME = re.compile(r"^@ITEM=(\d+)=(.*)", re.MULTILINE)
_SAMPLE_CHARACTERS = 1 << 16


@dataclass(frozen=True)
class _Dialect:
    separator: str
    is_numbered: bool  # Items are numbers, so a line that starts with #, % or @ holds no hashtag or handle.

    @classmethod
    def of(cls, text: str, path: str, separator: str | None) -> "_Dialect":
        lines = [line for line in text[:_SAMPLE_CHARACTERS].split("\n") if line.strip()]
        data = [line.strip() for line in lines if line.lstrip()[0] not in "#%@"]
        has_numbers = bool(data) and not re.search(r"[^-\d\s,;|]", "".join(data))
        is_numbered = has_numbers or bool(_SPMF_NAME.search(text))
        if not separator:
            data = data if is_numbered else [line.strip() for line in lines if not line.startswith("# ")]
            lines_with = {mark: sum(mark in line for line in data) for mark in "\t;|,"}
            separator = max(lines_with, key=lines_with.__getitem__)
            if not lines_with[separator] or (is_numbered and separator == "\t"):
                separator = _SPACES if is_numbered else {".csv": ",", ".tsv": "\t"}.get(extension(path), _SPACES)
            elif extension(path) not in (".csv", ".tsv") and lines_with[separator] * 10 < sum(
                " " in one for one in data
            ):
                raise InputError(
                    f"Most lines of {path} have spaces and a few have {separator!r}. "
                    "Say which parts the items with --item-separator."
                )
        return cls(separator, is_numbered)


def read_baskets(reading: Reading, separator: str | None) -> Iterator[pa.Table]:
    dialect = None
    names: dict[str, str] = {}
    for block in reading.blocks():
        dialect = dialect or _Dialect.of(block.text, reading.path, separator)
        if dialect.is_numbered and "@ITEM" in block.text:
            names.update(_SPMF_NAME.findall(block.text))
        if block.shares_ahead > 0:
            return
        if block.shares_ahead < 0:
            continue
        lines, numbers = _record_lines(block, dialect)
        if '"' in block.text and len(dialect.separator) == 1 and not dialect.is_numbered:
            baskets, numbers = _split_quoted(lines, numbers, dialect.separator, reading)
        elif dialect.separator == _SPACES:
            baskets = pc.utf8_split_whitespace(lines)
        else:
            baskets = pc.split_pattern(lines, dialect.separator)
        if dialect.separator == _SPACES and "-" in block.text:
            baskets = _without_spmf_marks(baskets)
        yield pa.table({ITEMS: _renamed(baskets, names) if names else baskets, LINE: numbers})


def _record_lines(block: Block, dialect: _Dialect) -> tuple[pa.Array, np.ndarray]:
    lines = pc.split_pattern(pa.array([block.text]), "\n").flatten()
    # A spreadsheet pads short rows with separators.
    lines = pc.utf8_trim(lines, " \t\xa0" + (dialect.separator if len(dialect.separator) == 1 else ""))
    no_record = pc.match_substring_regex(lines, r"^([#%@]|$)" if dialect.is_numbered else r"^(# |sep=.?$|$)")
    kept = np.flatnonzero(~no_record.to_numpy(zero_copy_only=False))
    return lines.take(kept), kept + block.first_line


def _split_quoted(
    lines: pa.Array, numbers: np.ndarray, separator: str, reading: Reading
) -> tuple[pa.Array, np.ndarray]:
    baskets, kept = [], []
    for number, line in zip(numbers.tolist(), lines.to_pylist(), strict=True):
        try:
            baskets.append(next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)))
            kept.append(number)
        except csv.Error:
            reading.reject(number, "has a quote that is not closed", line)
    return pa.array(baskets, BASKET_TYPES[ITEMS]), np.array(kept, np.int64)


def _without_spmf_marks(baskets: pa.ListArray) -> pa.ListArray:
    """SPMF ends an itemset with -1 and a sequence with -2."""
    is_item = ~pc.is_in(baskets.values, pa.array(["-1", "-2"])).to_numpy(zero_copy_only=False)
    items_before = np.concatenate([[0], np.cumsum(is_item)]).astype(np.int32)
    return pa.ListArray.from_arrays(items_before[baskets.offsets.to_numpy()], baskets.values.filter(is_item))


def _renamed(baskets: pa.ListArray, names: dict[str, str]) -> pa.ListArray:
    named = pa.array(list(names.values())).take(pc.index_in(baskets.values, pa.array(list(names))))
    return pa.ListArray.from_arrays(baskets.offsets, pc.coalesce(named, baskets.values))
