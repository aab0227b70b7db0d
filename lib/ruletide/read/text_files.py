"""A file that is read as text: how it is written, and the whole rows in a split of it."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, tee
from typing import Any

from ruletide.read import text
from ruletide.read.arff import is_arff, sniff_arff
from ruletide.read.baskets import sniff_baskets
from ruletide.read.delimited import Delimited, sniff_delimited
from ruletide.read.files import InputFile
from ruletide.read.json_lines import as_lines, is_array, sniff_json
from ruletide.read.request import Request, column_key
from ruletide.read.splits import Dialect, Split, own_bytes
from ruletide.read.text import BadRows, Block, Joined
from ruletide.read.workbook import load_sheet, sheet_texts

HEAD_CHARACTERS = 1 << 17


@dataclass(frozen=True)
class TextFile:
    file: InputFile
    request: Request
    common_separator: str | None = None  # of all the input's basket files
    loaded_sheet: dict[str, Any] = field(default_factory=dict)  # the last whose header was looked at, by its path

    @contextmanager
    def texts(self, split: Split | None = None, lines: Joined | None = None) -> Iterator[Iterator[str]]:
        """A split's text, from its `lines` if another has fetched them. With no split, the file's in small pieces."""
        file, size = self.file, text.BLOCK_CHARACTERS if split else HEAD_CHARACTERS
        with nullcontext(lines) if lines else file.open() as opened:
            content: Any = opened
            if file.format == "workbook":
                yield sheet_texts(self._sheet(content, keeps_it=not split), file, size)
                return
            if split and split.dialect and not lines:
                content = Joined(own_bytes(io.BufferedReader(content), split))
            texts = text.texts(io.BufferedReader(content), file.path, self.request.encoding, size)
            yield as_lines(texts, file.path, size) if file.format == "json" and not (split and split.start) else texts

    def _sheet(self, content: Any, keeps_it: bool) -> Any:
        """A sheet can only be loaded whole, so one that was loaded for its header is kept until its rows are read."""
        sheet = self.loaded_sheet.pop(self.file.path, None) or load_sheet(content, self.file, self.request)
        if keeps_it:
            self.loaded_sheet.clear()
            self.loaded_sheet[self.file.path] = sheet
        return sheet

    def head(self) -> str:
        with self.texts() as texts:
            return next(texts, "")

    def is_lines_of_bytes(self) -> bool:
        """A JSON array is not. Nor is UTF-16, in which the byte of a line break is also a part of other letters."""
        if self.file.format == "json" and self.file.size > text.BLOCK_CHARACTERS:
            with self.file.open() as content:
                if is_array(content.read(1000).decode("utf-8-sig", "ignore")):
                    return False
        with suppress(UnicodeError):
            return self.file.format != "workbook" and b"\n".decode(self.request.encoding) == "\n"
        return False

    def sniff(self, texts: Iterator[str], names: Sequence[str]) -> tuple[Dialect, Iterator[str]]:
        """How the file is written, and its texts again. `names` are the columns that it should have."""
        request, file, (ahead, texts) = self.request, self.file, tee(texts)
        names = [name for name in names if column_key(name) not in map(column_key, file.partition)]
        if file.format == "json":
            bad_rows = BadRows(file.path, request.skip_bad_rows)
            return sniff_json(ahead, names if request.layout == "columns" else None, bad_rows), texts
        if request.is_baskets:
            return sniff_baskets(next(ahead, ""), file, request, self.common_separator), texts
        if is_arff(head := next(ahead, "")) or file.extension == ".arff":
            return sniff_arff(chain([head], ahead), file.path), texts
        return sniff_delimited(head, [one for one in names if one in request.columns], request, file), texts

    def skim(self, split: Split, lines: Joined | None = None) -> Block | None:
        """The row that a split leaves unfinished, or None if it has no lines."""
        unfinished = None
        with self.texts(split, lines) as texts:
            for _, left in whole_rows(texts, replace(split, is_last=False), split.dialect, BadRows(self.file.path)):
                unfinished = left
        return unfinished


def whole_rows(texts: Iterator[str], split: Split, dialect: Any, bad_rows: BadRows) -> Iterator[tuple[Block, Block]]:
    """Blocks that end between rows, each with the unfinished row that follows it."""
    left, header = split.unfinished, 0 if split.start else dialect.body
    for piece in texts:
        block, header = Block(left.first_line, left.text + piece).after(header), max(header - len(piece), 0)
        if isinstance(dialect, Delimited):
            block, left = dialect.whole_rows(block, False, bad_rows)
        else:
            left = block.after(len(block.text))
        yield block, left
    if split.is_last and left.text:
        yield dialect.whole_rows(left, True, bad_rows)
