"""One input file: its format, and its content once it is unpacked."""

import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

import pyarrow as pa

from ruletide.errors import InputError
from ruletide.location import Location

Format = Literal["parquet", "json", "workbook", "text"]

_CODECS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_COMPRESSIONS = {*_CODECS, ".xz", ".zip"}
FORMATS: dict[str, Format] = {
    **dict.fromkeys((".parquet", ".parq", ".pq"), "parquet"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
}
BASKET_EXTENSIONS = {".txt", ".dat", ".data", ".basket", ".baskets", ".spmf"}


@dataclass(frozen=True)
class InputFile:
    path: str
    size: int = 0
    stamp: str = ""  # changes whenever the rows may have
    extension: str = ""  # of what the file holds, whatever it is packed in
    member: str | None = None  # the data file in a .zip
    partition: Mapping[str, Any] = field(default_factory=dict)  # values that its folders give to every row
    in_table: bool = False  # a table rewrites its files at will, so their names say nothing of their rows
    declared: pa.Schema | None = None  # a table's columns, which its older files may lack
    stored_names: Mapping[str, str] = field(default_factory=dict)  # where the file calls those otherwise
    live_rows: bytes | None = None  # a bit for each row, where the table has deleted some
    content: pa.Buffer | None = None  # the stored bytes, where they are not read from the path

    @property
    def format(self) -> Format:
        return FORMATS.get(self.extension, "text")

    @property
    def compression(self) -> str:
        # In sales.parquet.gzip, the compression is inside the format.
        last = os.path.splitext(self.path)[1].lower()
        return last if last in _COMPRESSIONS and (self.member or self.format != "parquet") else ""

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The unpacked bytes, as a file."""
        try:
            with self._open_stored() as stored, self._unpacked(stored) as content:
                yield content
        except (OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
            raise InputError(f"Cannot read {self.path}: {error}.") from None

    def _unpacked(self, stored: pa.NativeFile) -> Any:
        if self.member and self.format == "parquet":
            return pa.BufferReader(zipfile.ZipFile(stored).read(self.member))
        if self.member or self.compression == ".xz":
            return zipfile.ZipFile(stored).open(self.member) if self.member else lzma.LZMAFile(stored)
        return pa.input_stream(stored, _CODECS.get(self.compression))

    def _open_stored(self) -> pa.NativeFile:
        if self.content is not None:
            return pa.BufferReader(self.content)
        location = Location.of(self.path)
        return location.filesystem.open_input_file(location.path)


def split_name(path: str) -> tuple[str, str]:
    """The path's stem and its extension in lower case, past any compression or number of a rotated file."""
    stem, last = os.path.splitext(path)
    if last.lower() in _COMPRESSIONS:
        stem, last = os.path.splitext(stem)
    if re.fullmatch(r"\.\d{1,3}", last) and re.search(r"\.[A-Za-z]{2,8}$", stem):
        stem, last = os.path.splitext(stem)
    return stem, last.lower()
