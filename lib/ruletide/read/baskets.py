"""Files with one record a line: FIMI, SPMF, arules and Orange."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import require
from ruletide.read.cells import LIST, split_cells
from ruletide.read.files import InputFile
from ruletide.read.request import ITEMS, LINE, Request
from ruletide.read.shapes import check_baskets
from ruletide.read.text import BadRows, Block
from ruletide.read.types import TEXT_LIST

_SAMPLE_CHARACTERS, _SAMPLE_LINES = 1 << 15, 300
_MARKS, _SPACES = "\t;|,", " "
_QUOTED = r'"(?:[^"\n]|"")*"'
_SPMF_NAME = re.compile(r"^@ITEM=(\d+)=(.*)", re.MULTILINE)
# SPMF's utilities, as in "1 2:9:4 5" and "1[4] 2[5] -1 -2 SUtility:9", and its times, as in "<0> 1 -1".
_SPMF_EXTRAS = r"(?m):-?[\d.]+:[-\d. ]+(?::\d+)?$|\[[\d.]+\]|<\d+>|SUtility:[\d.]+"
_ORANGE_WEIGHT = r"\s*=\s*[\d.]+$"


@dataclass(frozen=True)
class Baskets:
    separator: str
    is_numbered: bool  # Items are numbers, so a line that starts with #, % or @ holds no hashtag or handle.
    is_one_cell: bool  # A line is quoted as a whole, or is a list in brackets.
    has_weights: bool
    names: dict[str, str]
    body = 0
    titles: ClassVar = [ITEMS, LINE]
    types: ClassVar = [TEXT_LIST, pa.int64()]

    def parse(self, block: Block, positions: Sequence[int], bad_rows: BadRows) -> pa.Table:
        if self.is_numbered and "@ITEM" in block.text:
            is_known = dict(_SPMF_NAME.findall(block.text)).keys() <= self.names.keys()
            require(is_known, f"{bad_rows.path} names items after its first 4 MB. Move its @ITEM lines to the top.")
        lines, numbers = self._lines(block)
        if self.is_one_cell:
            unquoted = pc.replace_substring_regex(lines, '^"|"$|"(")', r"\1") if '"' in block.text else lines
            baskets = split_cells(pc.if_else(pc.starts_with(lines, '"'), unquoted, lines), self.separator)
        elif '"' in block.text and len(self.separator) == 1 and not self.is_numbered:
            baskets, numbers = self._split_quoted(lines, numbers, bad_rows)
        elif self.separator == _SPACES:
            baskets = pc.utf8_split_whitespace(lines)
        else:
            baskets = pc.split_pattern(lines, self.separator)
        return pa.table([self._items(baskets, "-" in block.text), numbers], self.titles).select(positions)

    def _lines(self, block: Block) -> tuple[pa.Array, np.ndarray]:
        lines = pc.split_pattern(pa.array([block.text]), "\n").flatten()
        if self.is_numbered and any(mark in block.text for mark in ":[<"):
            lines = pc.replace_substring_regex(lines, _SPMF_EXTRAS, "")
        # A spreadsheet pads short rows with separators.
        lines = pc.utf8_trim(lines, " \t\xa0" + (self.separator if len(self.separator) == 1 else ""))
        no_record = pc.match_substring_regex(lines, r"^([#%@]|$)" if self.is_numbered else r"^(# |sep=.?$|$)")
        kept = np.flatnonzero(~no_record.to_numpy(zero_copy_only=False))
        return lines.take(kept), kept + block.first_line

    def _split_quoted(self, lines: pa.Array, numbers: np.ndarray, bad_rows: BadRows) -> tuple[pa.Array, np.ndarray]:
        baskets = {}
        for number, line in zip(numbers.tolist(), lines.to_pylist(), strict=True):
            try:
                baskets[number] = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True, strict=True))
            except csv.Error:
                bad_rows.reject(number, "has a quote that is not closed", line)
        return pa.array(list(baskets.values()), TEXT_LIST), np.array(list(baskets), np.int64)

    def _items(self, baskets: pa.ListArray, may_have_ends: bool) -> pa.ListArray:
        offsets, items = baskets.offsets.to_numpy(), baskets.values
        if self.has_weights:
            items = pc.replace_substring_regex(items, rf".*=\s*[0.]+$|{_ORANGE_WEIGHT}", "")
        if self.separator == _SPACES and may_have_ends:  # SPMF ends an itemset with -1 and a sequence with -2.
            is_item = ~pc.is_in(items, pa.array(["-1", "-2"])).to_numpy(zero_copy_only=False)
            offsets, items = np.concatenate([[0], np.cumsum(is_item)]).astype(np.int32)[offsets], items.filter(is_item)
        if self.names:
            named = pa.array(list(self.names.values())).take(pc.index_in(items, pa.array(list(self.names))))
            items = pc.coalesce(named, items)
        return pa.ListArray.from_arrays(offsets, items)

    def check(self, sample: str, path: str) -> None:
        (lines, numbers), as_saved = self._lines(Block(0, sample)), sample.split("\n")
        is_mixed = (
            self.is_numbered and self.separator != _SPACES and pc.match_substring_regex(lines, r"\d\s+\d").true_count
        )
        require(
            not is_mixed,
            f"{path} parts its numbers by both spaces and {self.separator!r}. If a column lists the items, pass "
            "--no-header, --items with its number, and --item-separator. If every cell is an item, pass --baskets.",
        )
        if self.is_one_cell or self.has_weights or self.separator not in _MARKS:
            rows = self.parse(Block(0, sample), [0], BadRows(path))[0].to_pylist()
        else:  # with their padding, which shows the shape
            rows = [next(csv.reader([as_saved[at][:100_000]], delimiter=self.separator)) for at in numbers]
        gaps = [row for row, at in enumerate(numbers) if row and not as_saved[at - 1].strip(f" {self.separator}")]
        check_baskets(
            [[(cell or "").strip() for cell in row] for row in rows if row], gaps, self.separator == _SPACES, path
        )


def sniff_baskets(head: str, file: InputFile, request: Request, common_separator: str | None) -> Baskets:
    """`common_separator` is that of the whole input. A file keeps another only if it plainly has its own."""
    names, sample = dict(_SPMF_NAME.findall(head)), sample_of(head)
    require(
        request.layout == "baskets" or not re.search(r"(?im)^@(relation|attribute)\s", head[:_SAMPLE_CHARACTERS]),
        f"{file.path} is ARFF, which needs --attributes. That is not built yet.",
    )
    lines, is_numbered = _data_lines(sample)
    is_numbered |= bool(names)
    listing = [line for line in lines if re.fullmatch(_QUOTED, line) or line[0] in "[{(" or line[-1] == ")"]
    unquoted = pa.array([line.removeprefix('"').removesuffix('"') for line in listing], pa.string())
    is_list = 2 * pc.match_substring_regex(unquoted, LIST).true_count > len(lines)
    is_quoted = not _marks(lines, False) and bool(_marks(unquoted.to_pylist(), False))
    is_one_cell = request.layout == "lines" and not is_numbered and (is_list or is_quoted)
    if is_one_cell:
        separator = "," if is_list else _marks(unquoted.to_pylist(), False)[0]
    elif is_numbered:
        separator = next((mark for mark in _marks(lines, True) if mark != "\t"), _SPACES)
    else:
        own = [mark for mark in _marks(lines, False) if re.search(rf"\D{re.escape(mark)}\S", sample)]
        separator = own[0] if own and common_separator not in _marks(lines, False) else common_separator or _SPACES
    has_weights = request.layout == "lines" and file.extension == ".basket" and "=" in head
    baskets = Baskets(request.item_separator or separator, is_numbered, is_one_cell, has_weights, names)
    if request.layout == "lines":
        baskets.check(sample, file.path)
    return baskets


def common_separator(samples: Sequence[str], file: InputFile) -> str:
    """What parts the items in an input whose files start with `samples`. `file` is the first."""
    lines = [line for lines, is_numbered in map(_data_lines, samples) if not is_numbered for line in lines]
    if not (marks := _marks(lines, False)):
        return (
            "\t" if file.extension == ".tsv" else "," if file.extension == ".csv" or file.format != "text" else _SPACES
        )
    fix = "Say which parts the items with --item-separator."
    holding = [sum(mark in line for line in lines) for mark in (*marks, _SPACES)]
    require(
        file.extension in (".csv", ".tsv") or file.format != "text" or 10 * holding[0] >= holding[-1],
        f"Most lines of {file.path} have spaces and a few have {marks[0]!r}. {fix}",
    )
    tight = [
        sum(bool(re.search(rf"[^\d\s]{re.escape(mark)}\S", _outside_quotes(line))) for line in lines) for mark in marks
    ]
    require(
        len(marks) < 2 or 2 * tight[1] <= max(tight[0], 1) or 2 * holding[1] <= holding[0],
        f"The lines of {file.path} have both {' and '.join(map(repr, marks[:2]))}. {fix}",
    )
    return marks[0]


def sample_of(head: str) -> str:
    """The first lines, past any names of items."""
    start = head.rfind("\n", 0, head.rfind("@ITEM=") + 1) + 1 if head.startswith(("@", "%", "#")) else 0
    lines = head[start : head.find("\n", start + _SAMPLE_CHARACTERS) + 1 or None].split("\n", _SAMPLE_LINES)
    return "\n".join(lines[:_SAMPLE_LINES]) + "\n"


def _data_lines(sample: str) -> tuple[list[str], bool]:
    """The lines that are not comments, and whether their items are numbers."""
    lines = [line.strip(" \xa0") for line in sample.split("\n") if line.strip() and not line.startswith(("# ", "sep="))]
    plain = [re.sub(_SPMF_EXTRAS, "", line) for line in lines if line.lstrip()[0] not in "#%@"]
    is_numbered = any(map(str.strip, plain)) and not re.search(r"[^-\d\s,;|]", "".join(plain))
    return plain if is_numbered else lines, is_numbered


def _marks(lines: Sequence[str], is_numbered: bool) -> list[str]:
    """The separators that stand outside quotes, the likeliest first. One with a space after it may be in a name."""
    lines = list(map(_outside_quotes, lines))

    def likelihood(mark: str) -> tuple[int, int]:
        tight = re.compile(
            rf"{re.escape(mark)}\S" if is_numbered else rf"\D{re.escape(mark)}\S|{re.escape(mark)}[^\d\s]"
        )
        return sum(mark in line for line in lines), sum(bool(tight.search(line)) for line in lines)

    return sorted((mark for mark in _MARKS if any(mark in line for line in lines)), key=likelihood, reverse=True)


def _outside_quotes(line: str) -> str:
    return re.sub(rf"(?<![^\s{_MARKS}]){_QUOTED}", "x", line) if '"' in line else line
