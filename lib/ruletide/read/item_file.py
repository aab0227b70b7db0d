"""The file or DataFrame of --item-table, read whole by the readers of the input."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa

from ruletide.errors import InputError, require
from ruletide.read.baskets import item_names
from ruletide.read.files import InputFile
from ruletide.read.frames import pandas_as_files
from ruletide.read.listing import list_input
from ruletide.read.request import Request, column_key
from ruletide.read.source import Source
from ruletide.read.splits import Split
from ruletide.read.text_files import TextFile


class ItemFile:
    """`request` says how it is written. `likely` are columns that it may have, which help to find its header."""

    def __init__(self, address: str, frame: Any, request: Request, likely: Sequence[str]) -> None:
        self._request, self.skipped = request, Counter[str]()
        self._frame = frame.toPandas() if hasattr(frame, "toPandas") else frame
        self._files = list_input([address])[0] if frame is None else []
        self.titles = [title for title in self._titles(likely) if column_key(title) not in ("", "unnamed: 0")]
        require(self.titles, f"The item table {address} is empty. It needs a header, and a row for each item.")

    def has(self, column: str) -> bool:
        return column_key(column) in map(column_key, self.titles)

    def read(self, columns: Sequence[str]) -> pa.Table:
        source = self._source(columns)
        splits = (Split(position, 0, file.size) for position, file in enumerate(source.files))
        batches = [batch.select(columns) for split in splits for batch in source.read(split, self.skipped)]
        return pa.Table.from_batches(batches, pa.schema(source.columns.requested))

    def read_optional(self, key: str, columns: Sequence[str]) -> list[pa.Table]:
        """Each that can be read, beside `key`. No option names them, so a fault in one must not stop the run."""
        try:
            rows = self.read([key, *columns])
        except InputError:
            return [found for column in columns if len(columns) > 1 for found in self.read_optional(key, [column])]
        return [rows.select([key, column]) for column in columns]

    def _titles(self, likely: Sequence[str]) -> list[str]:
        if self._frame is not None:
            return list(map(str, [*filter(None, self._frame.index.names), *self._frame.columns]))
        for column in likely:
            with suppress(InputError):
                return list(self._source([column]).columns.available)
        return list(self._source([]).columns.available)

    def _source(self, columns: Sequence[str]) -> Source:
        request = replace(self._request, columns=tuple(columns))
        try:
            return Source.of_files(self._files or pandas_as_files(self._frame, request), request)
        except InputError as error:
            raise InputError(str(error).replace(" --sheet", " --item-sheet")) from None


def names_of_numbers(files: Sequence[InputFile], request: Request) -> dict[str, str]:
    """What the @ITEM lines of basket files call their items."""
    names: dict[str, str] = {}
    for text in (TextFile(file, request) for file in files if file.format == "text"):
        if item_names(text.head()):
            with text.texts(Split(0, 0, text.file.size)) as texts:
                names |= item_names(next(texts))
    return names
