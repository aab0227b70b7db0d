"""Records that wait on a task's disk, to be read as often as it needs."""

import os
import pickle
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from ruletide.records.lists import Lists


class Spool:
    """Numbered piles of records, in one file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets: defaultdict[int, list[int]] = defaultdict(list)
        self._entries: Counter[int] = Counter()

    def add(self, records: Lists, pile: int = 0) -> None:
        self._offsets[pile].append(self._file.seek(0, os.SEEK_END))
        pickle.dump(records, self._file, protocol=5)
        self._entries[pile] += len(records.values)

    def pieces(self, pile: int = 0) -> Iterator[Lists]:
        """One reading may start while another is under way."""
        for offset in self._offsets[pile]:
            self._file.seek(offset)
            yield pickle.load(self._file)

    def joined(self, pile: int) -> Lists:
        return Lists.joined(self.pieces(pile), self._entries[pile])


@contextmanager
def spool_of_records() -> Iterator[Spool]:
    # Spark names its own scratch folders to its Python workers, and clears them.
    with tempfile.TemporaryFile(dir=os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or None) as file:
        yield Spool(file)
