"""CSV and its relatives, read as text columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ruletide.inputs.header import Row, find_header, rows_of
from ruletide.inputs.reading import LONGEST_ROW, Block, Reading, own_share


class DelimitedFile:
    def __init__(self, reading: Reading, names: Sequence[str], block_characters: int | None = None) -> None:
        self._reading = reading
        self._blocks = reading.blocks(block_characters)
        self._first = next(self._blocks, Block(1, ""))
        self._header = find_header(self._first.text, names)
        self.titles = self._header.cells if self._header else []

    def types(self) -> list[pa.DataType]:
        return [pa.string()] * len(self.titles)

    def read(self, positions: Sequence[int]) -> Iterator[pa.Table]:
        if header := self._header:
            parser = _Parser(self._reading, header, self._first.text)
            body = replace(self._first, first_line=self._first.line_at(header.end), text=self._first.text[header.end :])
            for block in own_share(parser.whole_rows(chain([body], self._blocks))):
                if block.text and not block.text.isspace():
                    yield parser.parse(block, positions)


class _Parser:
    def __init__(self, reading: Reading, header: Row, head: str) -> None:
        self.reading = reading
        self.separator = header.separator
        self.header_line = head[header.start : header.end].lstrip("\n")
        self.is_padded = f"{self.separator} " in self.header_line
        self.width = len(header.cells)
        first_row = next(rows_of(head, self.separator, header.end), header)
        if not any(first_row.cells[self.width :]):  # Some programs end every row but the header with a separator.
            self.width = max(self.width, len(first_row.cells))

        # Arrow lets a stray quote swallow the rows after it without a word, so quotes are checked first.
        edge = re.escape(self.separator) + r"\n"
        quoted = r'"[^"]*+(?:""[^"]*+)*+"'
        cell = rf"(?<![^{edge}]){quoted} *(?=[{edge}])"
        inch_mark = rf'(?<=[^{edge}])"'
        quotation = r'|"[^"\t\n]*+"' if self.separator == "\t" else ""  # Tab-separated text is often not escaped.
        self.sound_text = re.compile(rf'(?:[^"]*+(?:{cell}|{inch_mark}{quotation}))*+[^"]*+')
        self.sound_rows = re.compile(rf'(?:(?:[^"\n]*+(?:{cell}|{inch_mark}{quotation}))*+[^"\n]*+\n)*+')
        self.quoted = re.compile(quoted)

    def whole_rows(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """The same text, cut only between rows, without the rows whose quotes are broken."""
        for block in blocks:
            text, checked, broken = self._unpadded(block.text), 0, []
            while (stop := _end_of(self.sound_text, text, checked)) < len(text):
                is_open = not self.quoted.match(text, stop) and len(text) - stop < LONGEST_ROW
                if is_open and (following := next(blocks, None)):
                    text += self._unpadded(following.text)
                    continue
                start, checked = _end_of(self.sound_rows, text, checked), text.index("\n", stop)
                if block.shares_ahead == 0:
                    line = 0 if self.reading.skip_bad_rows else replace(block, text=text).line_at(start)
                    fault = 'has a quote that is not closed (a quote inside quotes is written "")'
                    self.reading.reject(line, fault, text[start:checked])
                broken += [start, checked]
            cuts = [0, *broken, len(text)]
            yield replace(block, text="".join(text[a:b] for a, b in zip(cuts[::2], cuts[1::2], strict=True)))

    def parse(self, block: Block, positions: Sequence[int]) -> pa.Table:
        text = block.text
        if self.width > 1:  # Files that were joined end to end repeat their header.
            text = f"\n{text}".replace(f"\n{self.header_line}", "\n\n")
        content = text.encode()
        table, misfits = self._read(content, positions)
        for row in misfits:
            if row.text.strip(f" \t{self.separator}"):
                line = 0 if self.reading.skip_bad_rows else block.line_at(f"\n{block.text}".find(f"\n{row.text}\n"))
                fault = f"has {row.actual_columns} cells where the header has {row.expected_columns}"
                self.reading.reject(line, fault, row.text)
        if _blank_rows(table).any():  # Only the columns that were not asked for can tell whether a row is empty.
            table = table.filter(~_blank_rows(self._read(content, range(self.width))[0]))
        return table.select([str(position) for position in positions])

    def _unpadded(self, text: str) -> str:
        """Arrow sees a quote only straight after the separator."""
        return re.sub(rf'{re.escape(self.separator)} +"(?!")', f'{self.separator}"', text) if self.is_padded else text

    def _read(self, content: bytes, positions: Sequence[int]) -> tuple[pa.Table, list[csv.InvalidRow]]:
        misfits = []

        def set_aside(row: csv.InvalidRow) -> str:
            misfits.append(row)
            return "skip"

        types = {str(position): pa.string() for position in positions}
        table = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(
                column_names=list(map(str, range(self.width))), use_threads=False, block_size=len(content) + 1
            ),
            csv.ParseOptions(delimiter=self.separator, newlines_in_values=True, invalid_row_handler=set_aside),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        return table, misfits


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def _blank_rows(table: pa.Table) -> np.ndarray:
    blank = np.ones(table.num_rows, bool)
    for column in table.columns:
        blank &= pc.fill_null(pc.utf8_is_space(column), True).to_numpy()
        if not blank.any():
            break
    return blank
