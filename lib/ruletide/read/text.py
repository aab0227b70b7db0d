"""A file's text in blocks of whole lines, and what becomes of its bad rows."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ruletide.errors import InputError

BLOCK_CHARACTERS = 4 << 20
LONGEST_ROW = 64 << 20
SKIP_HINT = "or pass --skip-bad-rows to leave such rows out"


class Block(NamedTuple):
    first_line: int = 1
    text: str = ""  # whole lines, each ending in \n

    def line_at(self, position: int) -> int:
        return self.first_line + self.text.count("\n", 0, position)

    def after(self, position: int) -> "Block":
        return Block(self.line_at(position), self.text[position:])


@dataclass(frozen=True)
class BadRows:
    path: str
    are_skipped: bool = True
    skipped: Counter[str] = field(default_factory=Counter)

    def reject(self, line: int, fault: str, row: str) -> None:
        """Count a malformed row, or stop at it."""
        if not self.are_skipped:
            raise InputError(f"Line {line} of {self.path} {fault}: {row[:120]!r}. Mend it, {SKIP_HINT}.")
        self.skipped["malformed row"] += 1


def texts(content: Any, path: str, encoding: str, characters: int | None = None) -> Iterator[str]:
    """A binary file as pieces of whole lines."""
    try:
        stream = io.TextIOWrapper(content, encoding)
        while text := stream.read(characters or BLOCK_CHARACTERS):
            rest = stream.readline(LONGEST_ROW)
            if len(rest) == LONGEST_ROW:
                raise InputError(f"{path} has a line of over {LONGEST_ROW:,} characters, the limit.")
            if re.match("(\0[^\0]){2}|([^\0]\0){2}", text):  # UTF-16 can pass for UTF-8.
                raise UnicodeError
            # Joined files have a byte-order mark each, and fixed-width exports pad with NUL.
            text = (text + rest).replace("\ufeff", "")
            text = text.replace("\0", "") if "\0" in text else text  # Looking is several times as quick.
            text = text if text.endswith("\n") else text + "\n"
            if text.startswith("```") or text.endswith("```\n"):  # Text that was pasted may keep its code fence.
                text = re.sub(r"(?m)\A```\w*$|^```\n\Z", lambda fence: "\n" * fence[0].count("\n"), text)
            yield text
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding} text. "
            "Name its encoding with --encoding, such as windows-1252, utf-16 or shift_jis."
        ) from None


def in_pieces(lines: Iterable[str], characters: int) -> Iterator[str]:
    """Whole lines, joined until they have that many characters."""
    text = io.StringIO()
    for line in lines:
        text.write(line)
        if text.tell() >= characters:
            yield text.getvalue()
            text = io.StringIO()
    if text.tell():
        yield text.getvalue()


class Joined(io.RawIOBase):
    """Pieces of bytes as one file."""

    def __init__(self, pieces: Iterator[Any]) -> None:
        self._pieces, self._held = filter(len, pieces), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, target: Any) -> int:
        self._held = self._held or memoryview(next(self._pieces, b"")).cast("B")
        size = min(len(target), len(self._held))
        target[:size], self._held = self._held[:size], self._held[size:]
        return size
