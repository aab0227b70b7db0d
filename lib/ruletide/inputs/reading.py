"""One pass over one file: its text in blocks, and what becomes of its bad rows."""

import io
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

import pyarrow as pa

from ruletide.errors import InputError
from ruletide.inputs.files import COMPRESSIONS

BLOCK_CHARACTERS = 4 << 20
LONGEST_ROW = 64 << 20
MALFORMED = "malformed row"
SKIP_HINT = "or pass --skip-bad-rows to leave such rows out"


@dataclass(frozen=True)
class Block:
    first_line: int
    text: str  # whole lines, each ending in \n
    shares_ahead: int = 0  # 0 in this task's share, negative before it and positive after it

    def line_at(self, position: int) -> int:
        return self.first_line + self.text.count("\n", 0, position)


def own_share(blocks: Iterable[Block]) -> Iterator[Block]:
    return (block for block in takewhile(lambda block: block.shares_ahead <= 0, blocks) if block.shares_ahead == 0)


@dataclass
class Reading:
    path: str
    encoding: str = "utf-8"
    skip_bad_rows: bool = False
    content: pa.Buffer | bytes | None = None  # the bytes of a file that is not opened by its path
    skipped: Counter[str] = field(default_factory=Counter)
    share: tuple[int, int] = (0, 1)  # (i, n): read the i-th of n parts, and leave the others to other tasks

    def open(self) -> pa.NativeFile:
        return pa.OSFile(self.path) if self.content is None else pa.BufferReader(self.content)

    def blocks(self, characters: int | None = None) -> Iterator[Block]:
        """The whole text. A block is in the share in which it starts, by the position in the file as stored."""
        compression = COMPRESSIONS.get(os.path.splitext(self.path)[1].lower())
        part, parts = self.share
        try:
            stored = self.open()
            size = stored.size()
            with io.TextIOWrapper(pa.input_stream(stored, compression=compression), self.encoding) as stream:
                line, current_part = 1, 0
                while text := stream.read(characters or BLOCK_CHARACTERS):
                    rest = stream.readline(LONGEST_ROW)
                    if len(rest) == LONGEST_ROW:
                        raise InputError(f"{self.path} has a line of over {LONGEST_ROW:,} characters, the limit.")
                    if line == 1 and re.match("(\0[^\0]){2}|([^\0]\0){2}", text):  # UTF-16 can pass for UTF-8.
                        raise UnicodeError
                    # Joined files have a byte-order mark each, and fixed-width exports pad with NUL.
                    text = (text + rest).replace("\ufeff", "").replace("\0", "")
                    yield Block(line, text if text.endswith("\n") else text + "\n", current_part - part)
                    line += text.count("\n")
                    current_part = min(stored.tell() * parts // size, parts - 1)
        except UnicodeError:
            raise InputError(
                f"{self.path} is not {self.encoding} text. "
                "Name its encoding with --encoding, such as windows-1252, utf-16 or shift_jis."
            ) from None
        except LookupError:
            raise InputError(f"--encoding {self.encoding} is not known. Try utf-8 or windows-1252.") from None
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error}.") from None

    def reject(self, line: int, fault: str, row: str) -> None:
        """Count a malformed row, or stop at it."""
        if not self.skip_bad_rows:
            raise InputError(f"Line {line} of {self.path} {fault}: {row[:120]!r}. Mend it, {SKIP_HINT}.")
        self.skipped[MALFORMED] += 1
