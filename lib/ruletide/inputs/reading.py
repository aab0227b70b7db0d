"""One pass over one file: its text in blocks, and what becomes of its bad rows."""

import io
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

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

    def line_at(self, position: int) -> int:
        return self.first_line + self.text.count("\n", 0, position)


@dataclass
class Reading:
    path: str
    encoding: str = "utf-8"
    skip_bad_rows: bool = False
    content: pa.Buffer | bytes | None = None  # the bytes of a file that is not opened by its path
    skipped: Counter[str] = field(default_factory=Counter)

    def open(self) -> pa.NativeFile:
        return pa.OSFile(self.path) if self.content is None else pa.BufferReader(self.content)

    def blocks(self, characters: int | None = None) -> Iterator[Block]:
        compression = COMPRESSIONS.get(os.path.splitext(self.path)[1].lower())
        try:
            with io.TextIOWrapper(pa.input_stream(self.open(), compression=compression), self.encoding) as stream:
                line = 1
                while text := stream.read(characters or BLOCK_CHARACTERS):
                    rest = stream.readline(LONGEST_ROW)
                    if len(rest) == LONGEST_ROW:
                        raise InputError(f"{self.path} has a line of over {LONGEST_ROW:,} characters, the limit.")
                    # Files that were joined end to end have a byte-order mark each.
                    text = (text + rest).replace("\ufeff", "")
                    if line == 1 and text.count("\0", 0, 200) > 2:
                        raise UnicodeError
                    yield Block(line, text if text.endswith("\n") else text + "\n")
                    line += text.count("\n")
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
