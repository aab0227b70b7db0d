"""CSV and its relatives, read as text columns."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, pairwise, takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ruletide.errors import require
from ruletide.read.arrays import kept_in_lists, matching
from ruletide.read.files import InputFile
from ruletide.read.header import find_header, numbered_header, rows_of
from ruletide.read.orange import orange_header
from ruletide.read.request import Request, column_key
from ruletide.read.shapes import check_table, is_units
from ruletide.read.text import LONGEST_ROW, BadRows, Block
from ruletide.read.types import ENCODED_TEXT, TEXT_LIST

_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'
_AS_SPARK_QUOTES = r'"(?:[^"\\]++|\\[^"])*+\\"(?:[^"\\]++|\\[\s\S])*+"'
_STILL_OPEN = re.compile(r'"(?:[^"\\]++|""|\\[\s\S]?)*+\Z|"(?:[^"]++|"")*+\Z')
_AS_WIDE = "If the items run on over several cells, pass --wide, with --record or --ignore for the other columns"


@dataclass(frozen=True)
class Delimited:
    titles: list[str]
    separator: str = ","
    header_line: str = ""
    body: int = 0  # where the rows start in the file's text
    request: Request = field(default_factory=Request)
    nominal: frozenset[int] = frozenset()  # the columns that the header declares to hold categories

    @property
    def types(self) -> list[pa.DataType]:
        return [ENCODED_TEXT if at in self.nominal else pa.string() for at in range(len(self.titles))]

    @cached_property
    def _cell(self) -> str:
        """What a quote may be a part of: a quoted cell, or an inch mark."""
        edge = re.escape(self.separator) + r"\n"
        quotation = r'|"[^"\t\n]*+"(?!")' if self.separator == "\t" else ""  # Tab-separated text is often not escaped.
        return rf'(?<![^{edge}])(?:({_AS_SPARK_QUOTES})|{_QUOTED}) *(?=[{edge}])|(?<=[^{edge}])"{quotation}'

    def whole_rows(self, block: Block, is_last: bool, bad_rows: BadRows) -> tuple[Block, Block]:
        """The rows whose quotes are sound, and an unfinished last one. Arrow lets a stray quote swallow rows."""
        text, checked, sound, end = self._unpadded(block.text), 0, [], None
        cell = self._cell.replace(f"({_AS_SPARK_QUOTES})", _AS_SPARK_QUOTES)  # a group is slower, and unused here
        is_in_doubt = '"' in text and not _is_plainly_quoted(text, self.separator)
        while is_in_doubt and (stop := _end_of(rf'(?:[^"]*+(?:{cell}))*+[^"]*+', text, checked)) < len(text):
            start = _end_of(rf'(?:(?:[^"\n]*+(?:{cell}))*+[^"\n]*+\n)*+', text, checked)
            if _STILL_OPEN.match(text, stop) and not is_last and len(text) - stop < LONGEST_ROW:
                end = start
                break
            row = text[start : text.index("\n", stop)]
            line = 0 if bad_rows.are_skipped else Block(block.first_line, text).line_at(start)
            bad_rows.reject(line, 'has a quote that is not closed (a quote inside quotes is written "")', row)
            sound += [text[checked:start], "\n" * row.count("\n")]
            checked = start + len(row)
        rest = Block(block.first_line, text).after(len(text) if end is None else end)
        return Block(block.first_line, "".join([*sound, text[checked:end]])), rest

    def parse(self, block: Block, positions: Sequence[int], bad_rows: BadRows) -> pa.Table:
        text = block.text
        if "\\" in text and '\\"' in text:  # One character is the quicker to look for.
            text = re.sub(self._cell, lambda found: _requoted(found[1]) if found[1] else found[0], text)
        if len(self.titles) > 1 and self.header_line:  # Files that were joined end to end repeat their header.
            text = f"\n{text}".replace(f"\n{self.header_line}", "\n\n")
        content, spare = text.encode(), [at for at in self._after_list if at < len(self.titles)]
        try:
            table, misfits = self._read(content, [*positions, *spare])
        except pa.ArrowInvalid:
            if self.request.layout != "wide":
                raise
            return self._read_ragged(text, positions)
        for row in misfits:
            self._reject(row, block, bad_rows)
        is_spare_empty = not spare or _blank_rows(table.select(list(map(str, spare)))).all()
        require(is_spare_empty, f"{bad_rows.path} has cells with no heading after its items. {_AS_WIDE}.")
        if _blank_rows(table).any():  # Only the columns that were not asked for can tell whether a row is empty.
            table = table.filter(~_blank_rows(self._read(content, range(len(self.titles)))[0]))
        return table.select(list(map(str, positions)))

    def _reject(self, row: arrow_csv.InvalidRow, block: Block, bad_rows: BadRows) -> None:
        if row.text.strip(f" \t{self.separator}"):
            line = 0 if bad_rows.are_skipped else block.line_at(max(f"\n{block.text}".find(f"\n{row.text}\n"), 0))
            fault = f"has {row.actual_columns} cells where the header has {row.expected_columns}"
            runs_on = row.actual_columns > row.expected_columns and self._after_list and not bad_rows.are_skipped
            require(not runs_on, f"Line {line} of {bad_rows.path} {fault}. {_AS_WIDE}.")
            bad_rows.reject(line, fault, row.text)

    @cached_property
    def _after_list(self) -> list[int]:
        """The place after the column of --items, if it has no heading. A list that is not quoted runs on into it."""
        listing, pairs = self.request.list_column, pairwise(map(column_key, [*self.titles, ""]))
        return [at for at, pair in enumerate(pairs, 1) if listing and pair == (column_key(listing), "")]

    def _unpadded(self, text: str) -> str:
        """Arrow sees a quote only straight after the separator."""
        is_padded = f"{self.separator} " in self.header_line
        return re.sub(rf'{re.escape(self.separator)} +"(?!")', f'{self.separator}"', text) if is_padded else text

    def _read(self, content: bytes, positions: Sequence[int]) -> tuple[pa.Table, list[arrow_csv.InvalidRow]]:
        """With the rows that have too many cells or too few. In a wide file, the first of those raises."""
        misfits = []

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            misfits.append(row)
            return "error" if self.request.layout == "wide" else "skip"

        types, names = {str(at): pa.string() for at in positions}, list(map(str, range(len(self.titles))))
        table = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            arrow_csv.ParseOptions(delimiter=self.separator, newlines_in_values=True, invalid_row_handler=set_aside),
            arrow_csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=["", r"\N"],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        return table, misfits

    def _read_ragged(self, text: str, positions: Sequence[int]) -> pa.Table:
        """A wide file's rows may stop short or run on. Their items come as one list, after the other columns."""
        if '"' in text:
            rows = pa.array(csv.reader(io.StringIO(text), delimiter=self.separator), TEXT_LIST)
        else:
            rows = pc.split_pattern(pc.split_pattern(pa.array([text]), "\n").values, self.separator)
        rows = rows.filter(matching(pc.binary_join(rows, ""), r"[^\s\pZ]"))
        starts, lengths = rows.offsets.to_numpy(), pc.list_value_length(rows).to_numpy()
        items = self.request.item_positions(self.titles)
        cells = pc.if_else(pc.equal(rows.values, ""), None, rows.values)
        named = positions[: len(positions) - len(items)]
        columns = [cells.take(pa.array(starts[:-1] + at, mask=lengths <= at)) for at in named]
        is_item = np.ones(len(cells), bool)
        for at in set(range(len(self.titles))).difference(items):
            is_item[starts[:-1][lengths > at] + at] = False
        return pa.table([*columns, kept_in_lists(rows, is_item)], [*map(str, named), "items"])


def sniff_delimited(head: str, names: Sequence[str], request: Request, file: InputFile) -> Delimited:
    is_wide = request.layout == "wide"
    header = find_header(head, names, is_wide) if request.has_header else numbered_header(head, is_wide)
    if not header:
        return Delimited([])
    nominal: frozenset[int] = frozenset()
    if file.extension == ".tab" and request.has_header:
        header, nominal = orange_header(head, header)
    rows_checked = 60 if is_wide or request.takes_all_columns else 5
    below = list(islice(rows_of(head, header.separator, header.end), rows_checked))
    titles, rows, body = header.cells, [row.cells for row in below], header.end
    if request.has_header and rows[1:] and is_units(rows[0], rows[1:]):
        body, rows = below[0].end, rows[1:]
    if rows and not any(rows[0][len(titles) :]):  # Some programs end every row but the header with a separator.
        titles = titles + rows[0][len(titles) :]
    check_table(titles, rows, [at for at, row in enumerate(below) if at and row.follows_gap(head)], request, file.path)
    if request.takes_all_columns and file.extension != ".tab":  # There, no title marks a column to ignore.
        titles = _all_named(titles, rows)
    return Delimited(titles, header.separator, head[header.start : header.end].lstrip("\n"), body, request, nominal)


def _all_named(titles: list[str], rows: list[list[str]]) -> list[str]:
    """A column with cells and no heading goes by its number. Those before the first heading are a saved index."""
    index = len(list(takewhile(lambda title: not title.strip(), titles)))
    bare = (at for at in range(index, len(titles)) if not titles[at].strip())
    filled = {at for at in bare if any("".join(row[at : at + 1]).strip() for row in rows)}
    return [f"column {at + 1}" if at in filled else title for at, title in enumerate(titles)]


def _is_plainly_quoted(text: str, separator: str) -> bool:
    """Whether every quote opens a cell, closes one or is doubled, as in nearly all files. It spares the slow check."""
    content = np.frombuffer(text.encode(), np.uint8)
    quotes = np.flatnonzero(content == ord('"'))
    before, after = content[quotes - 1], content[quotes[1::2] + 1]  # The text's last line break is before its start.
    outside = np.concatenate([before[::2], after])
    is_at_edge = (outside == ord(separator)) | (outside == ord("\n")) | (outside == ord('"'))
    return len(quotes) % 2 == 0 and bool(is_at_edge.all()) and ord("\\") not in before


def _requoted(cell: str) -> str:
    """Spark writes a quote inside quotes with a backslash before it."""
    return re.sub(r'\\(["\\])', lambda found: '""' if found[1] == '"' else "\\", cell)


def _end_of(pattern: str, text: str, start: int) -> int:
    found = re.compile(pattern).match(text, start)
    return found.end() if found else start


def _blank_rows(table: pa.Table) -> np.ndarray:
    blank = np.ones(table.num_rows, bool)
    for column in table.columns:
        blank &= pc.fill_null(pc.utf8_is_space(column), True).to_numpy()
        if not blank.any():
            break
    return blank
