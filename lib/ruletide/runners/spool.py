"""Records that wait on a task's disk, to be read as often as it needs."""

import os
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from ruletide.records.lists import Lists


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self.entries = 0
        self._file = file
        self._offsets: list[int] = []

    def add(self, records: Lists) -> None:
        self._offsets.append(self._file.seek(0, os.SEEK_END))
        pickle.dump(records, self._file, protocol=5)
        self.entries += len(records.values)

    def pieces(self) -> Iterator[Lists]:
        """One reading may start while another is under way."""
        for offset in self._offsets:
            self._file.seek(offset)
            yield pickle.load(self._file)


@contextmanager
def spool_of_records() -> Iterator[Spool]:
    # Spark names its own scratch folders to its Python workers, and clears them.
    with tempfile.TemporaryFile(dir=os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or None) as file:
        yield Spool(file)
