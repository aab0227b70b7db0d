"""Files with one record a line: FIMI, SPMF, arules and Orange."""

import csv
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import require
from ruletide.read.arff import is_arff
from ruletide.read.arrays import as_mask, either, kept_in_lists, matching
from ruletide.read.cells import LIST, split_cells
from ruletide.read.files import InputFile
from ruletide.read.request import ITEMS, LINE, Request
from ruletide.read.shapes import check_baskets
from ruletide.read.text import BadRows, Block
from ruletide.read.types import TEXT_LIST

_SAMPLE_CHARACTERS = 1 << 16
_LINES_CHECKED = 300
_SAY_WHICH = "Say which parts the items with --item-separator."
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
    is_unmarked: bool  # Spaces part the items only because the first lines showed no other separator.
    names: dict[str, str] = field(hash=False)
    body = 0
    titles: ClassVar = [ITEMS, LINE]
    types: ClassVar = [TEXT_LIST, pa.int64()]

    def parse(self, block: Block, positions: Sequence[int], bad_rows: BadRows) -> pa.Table:
        if self.is_numbered and "@ITEM" in block.text:
            is_known = item_names(block.text).keys() <= self.names.keys()
            require(is_known, f"{bad_rows.path} names items after its first 4 MB. Move its @ITEM lines to the top.")
        lines, numbers = self.lines(block)
        if self.is_unmarked and any(mark in block.text for mark in ",;|"):
            marked = pc.match_substring_regex(lines, '^[^"]*[,;|]').true_count
            fault = f"Later lines of {bad_rows.path} have a separator that its first lines lack. {_SAY_WHICH}"
            require(marked <= (0 if self.is_numbered else len(lines) // 10), fault)
        if self.is_one_cell:
            unquoted = pc.replace_substring_regex(lines, '^"|"$|"(")', r"\1") if '"' in block.text else lines
            baskets = split_cells(pc.if_else(pc.starts_with(lines, '"'), unquoted, lines), self.separator)
        elif '"' in block.text and len(self.separator) == 1 and not self.is_numbered:
            baskets = either(lines, matching(lines, '"'), self._split_quoted, self._split_plain)
            for row in np.flatnonzero(as_mask(baskets.is_null())).tolist():
                bad_rows.reject(numbers[row], "has a quote that is not closed", lines[row].as_py())
            baskets, numbers = baskets.drop_null(), numbers[as_mask(baskets.is_valid())]
        else:
            baskets = self._split_plain(lines)
        return pa.table([self._items(baskets, "-" in block.text), numbers], self.titles).select(positions)

    def lines(self, block: Block) -> tuple[pa.Array, np.ndarray]:
        """Those that are records, with their numbers."""
        lines = pc.split_pattern(pa.array([block.text]), "\n").flatten()
        if self.is_numbered and _may_have_extras(block.text):
            lines = pc.replace_substring_regex(lines, _SPMF_EXTRAS, "")
        # A spreadsheet pads short rows with separators.
        lines = pc.utf8_trim(lines, " \t\xa0" + (self.separator if len(self.separator) == 1 else ""))
        kept = np.flatnonzero(~matching(lines, r"^([#%@]|$)" if self.is_numbered else r"^(# |sep=.?$|$)"))
        return lines.take(kept), kept + block.first_line

    def _split_plain(self, lines: pa.Array) -> pa.Array:
        return pc.utf8_split_whitespace(lines) if self.separator == _SPACES else pc.split_pattern(lines, self.separator)

    def _split_quoted(self, lines: pa.Array) -> pa.Array:
        """Null for a line whose quotes are not sound."""

        def cells(line: str) -> list[str] | None:
            with suppress(csv.Error):
                return next(csv.reader([line], delimiter=self.separator, skipinitialspace=True, strict=True))
            return None

        return pa.array(map(cells, lines.to_pylist()), TEXT_LIST)

    def _items(self, baskets: pa.ListArray, may_have_ends: bool) -> pa.ListArray:
        if self.separator == _SPACES and may_have_ends:  # SPMF ends an itemset with -1 and a sequence with -2.
            baskets = kept_in_lists(baskets, ~as_mask(pc.is_in(baskets.values, pa.array(["-1", "-2"]))))
        items = baskets.values
        if self.has_weights:
            items = pc.replace_substring_regex(items, rf".*=\s*[0.]+$|{_ORANGE_WEIGHT}", "")
        if self.names:
            named = pa.array(list(self.names.values())).take(pc.index_in(items, pa.array(list(self.names))))
            items = pc.coalesce(named, items)
        return pa.ListArray.from_arrays(baskets.offsets, items)


@lru_cache(1)  # A file's first lines are looked at for its columns, and again when it is read.
def _check(baskets: Baskets, sample: str, path: str) -> None:
    as_saved, separator = sample.split("\n")[:_LINES_CHECKED], baskets.separator
    lines, numbers = baskets.lines(block := Block(0, "\n".join(as_saved)))
    require(
        not (baskets.is_numbered and separator != _SPACES and matching(lines, r"\d\s+\d").any()),
        f"{path} parts its numbers by both spaces and {separator!r}. If a column lists the items, pass "
        "--no-header, --items with its number, and --item-separator. If every cell is an item, pass --baskets.",
    )
    if baskets.is_one_cell or baskets.has_weights or separator not in _MARKS:
        rows = baskets.parse(block, [0], BadRows(path))[0].to_pylist()
    else:  # with their padding, which shows the shape
        rows = [next(csv.reader([as_saved[at][:100_000]], delimiter=separator)) for at in numbers]
    gaps = [row for row, at in enumerate(numbers) if row and not as_saved[at - 1].strip(f" {separator}")]
    check_baskets([[(cell or "").strip() for cell in row] for row in rows if row], gaps, separator == _SPACES, path)


def sniff_baskets(head: str, file: InputFile, request: Request, common_separator: str | None) -> Baskets:
    """`common_separator` is that of the whole input. A file keeps another only if it plainly has its own."""
    names, sample, may_guess = item_names(head), _sample(head), request.layout == "lines"
    require(not (may_guess and is_arff(head)), f"{file.path} is ARFF. Pass --attributes.")
    lines, is_numbered = _data_lines(sample)
    is_numbered, marks = is_numbered or bool(names), _marks(lines)
    in_one_cell = _separator_in_one_cell(lines, marks) if may_guess and not is_numbered else None
    if is_numbered:
        separator = next((mark for mark in marks if mark != "\t"), _SPACES)
    else:
        own = [mark for mark, (_, tight) in marks.items() if tight > marks.get(common_separator or "", (0, 0))[0]]
        separator = in_one_cell or next(iter(own), common_separator or _SPACES)
    has_weights = may_guess and file.extension == ".basket" and "=" in head
    is_unmarked = separator == _SPACES and not request.item_separator
    baskets = Baskets(
        request.item_separator or separator, is_numbered, bool(in_one_cell), has_weights, is_unmarked, names
    )
    if may_guess:
        _check(baskets, sample, file.path)
    return baskets


def item_names(text: str) -> dict[str, str]:
    """What SPMF's @ITEM lines call the numbered items."""
    return dict(_SPMF_NAME.findall(text)) if "@ITEM=" in text else {}


def common_separator(heads: Sequence[str], file: InputFile) -> str:
    """What parts the items in an input whose files start with `heads`. `file` is the first."""
    samples = (_data_lines(_sample(head, _SAMPLE_CHARACTERS // min(len(heads), 16))) for head in heads)
    lines = [line for lines, is_numbered in samples if not is_numbered for line in lines]
    usual = "," if file.format == "workbook" else {".csv": ",", ".tsv": "\t"}.get(file.extension, _SPACES)
    if not (marks := _marks(lines)):
        return usual
    (mark, (holding, tight)), *others = marks.items()
    is_rare = usual == _SPACES and 10 * holding < sum(" " in line for line in lines)
    require(not is_rare, f"Most lines of {file.path} have spaces and a few have {mark!r}. {_SAY_WHICH}")
    for other, (_, other_tight) in others:
        is_rival = 2 * other_tight > tight and 2 * sum(mark in line and other in line for line in lines) > holding
        require(not is_rival, f"The lines of {file.path} have both {mark!r} and {other!r}. {_SAY_WHICH}")
    return mark


def _separator_in_one_cell(lines: Sequence[str], marks: Collection[str]) -> str | None:
    """If the lines are lists in brackets, or have separators only where they are quoted as a whole."""
    cells = [line[1:-1] if re.fullmatch(_QUOTED, line) else line for line in lines]
    if 2 * pc.match_substring_regex(pa.array(cells, pa.string()), LIST).true_count > len(lines):
        return ","
    return None if marks else next(iter(_marks(cells)), None)


def _sample(head: str, characters: int = _SAMPLE_CHARACTERS) -> str:
    """The first lines, past any names of items."""
    start = head.rfind("\n", 0, head.rfind("@ITEM=") + 1) + 1 if head.startswith(("@", "%", "#")) else 0
    return head[start : head.find("\n", start + characters) + 1 or None]


def _data_lines(sample: str) -> tuple[list[str], bool]:
    """The lines that are not comments, and whether their items are numbers."""
    lines = [line.strip(" \xa0") for line in sample.split("\n") if line.strip() and not line.startswith(("# ", "sep="))]
    plain = "\n".join(line for line in lines if line.lstrip()[0] not in "#%@")
    plain = re.sub(_SPMF_EXTRAS, "", plain) if _may_have_extras(plain) else plain
    is_numbered = bool(plain.strip()) and not re.search(r"[^-\d\s,;|]", plain)
    return plain.split("\n") if is_numbered else lines, is_numbered


def _may_have_extras(text: str) -> bool:
    return any(mark in text for mark in ":[<")


def _marks(lines: Sequence[str]) -> dict[str, tuple[int, int]]:
    """The separators outside quotes, the likeliest first, with how many lines hold each, and how many hold it tightly.

    One with a space after it, or between two digits, may be a part of a name.
    """
    text, marks = re.sub(rf"(?<![^\s{_MARKS}]){_QUOTED}", "x", "\n".join(lines)), {}
    for mark in (mark for mark in _MARKS if mark in text):
        patterns = (rf"[{mark}].*", rf"(?:(?<=\D)[{mark}]\S|[{mark}][^\d\s]).*")
        holding, tight = (len(re.findall(pattern, text)) for pattern in patterns)
        marks[mark] = holding, tight
    return dict(sorted(marks.items(), key=lambda entry: entry[1], reverse=True))
