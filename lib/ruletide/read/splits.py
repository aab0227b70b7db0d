"""Ranges of a file that tasks read apart from each other, and the seams between them.

A line belongs to the split in which the line break before it lies, as in Hadoop. A quoted line break can still tear a
row. Only the text before a split can tell, so each split is first skimmed for the row that it leaves unfinished.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ruletide.read.arff import Arff
from ruletide.read.baskets import Baskets
from ruletide.read.delimited import Delimited
from ruletide.read.json_lines import JsonLines
from ruletide.read.text import Block

Dialect = Delimited | Arff | Baskets | JsonLines
SplitKey = tuple[int, int]

_PIECE_BYTES = 1 << 20


@dataclass(frozen=True)
class Split:
    file: int  # its position in the input
    start: int
    end: int
    is_last: bool = True
    dialect: Dialect | None = None  # what the file's first lines have shown, if it has several splits
    unfinished: Block = field(default_factory=Block)  # the start of a row from the splits before

    @property
    def key(self) -> SplitKey:
        return self.file, self.start


def own_bytes(content: Any, split: Split) -> Iterator[bytes]:
    """The split's lines in a file that can seek."""

    def rest_of_line() -> Iterator[bytes]:
        while piece := content.readline(_PIECE_BYTES):
            yield piece
            if piece.endswith(b"\n"):
                return

    content.seek(split.start)
    position = split.start + (sum(map(len, rest_of_line())) if split.start else 0)
    if position <= split.end:
        yield from (content.read(min(_PIECE_BYTES, split.end - at)) for at in range(position, split.end, _PIECE_BYTES))
        yield from rest_of_line()


def stitched(splits: Sequence[Split], skim: Callable[[list[Split]], Mapping[SplitKey, Block | None]]) -> list[Split]:
    """The splits with what comes before each. `skim` gives what some leave unfinished, or nothing if they are empty.

    All are skimmed at once, as if they began between rows, and again where that proves wrong. A wrong start is mostly
    mended by the next quote, so a second round nearly always settles it.
    """
    skimmed: dict[tuple[SplitKey, str], Block | None] = {}
    while True:
        joined: list[Split] = []
        pending = []
        for split in splits:
            if not split.start:
                before = Block()
            joined.append(split := replace(split, unfinished=before))
            case = split.key, before.text
            if split.dialect and case not in skimmed and (before.text or not split.is_last):
                pending.append(replace(split, unfinished=Block(0, before.text)))
                before = Block()
            elif case in skimmed and (left := skimmed[case]):
                before = Block(before.first_line + left.first_line, left.text)
            elif case in skimmed and split.start:  # It has no lines, so the split before it may be the last.
                joined[-2:] = [replace(joined[-2], is_last=split.is_last)]
        if not pending:
            return joined
        found = skim(pending)
        skimmed |= {(split.key, split.unfinished.text): found.get(split.key) for split in pending}
