"""Files, folders and globs, expanded to the files that hold data."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal
from urllib.parse import unquote

from ruletide.errors import InputError
from ruletide.location import is_local, literal_path, local_path

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

Format = Literal["parquet", "csv", "jsonl"]

COMPRESSIONS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_FORMATS: dict[str, Format] = {
    **dict.fromkeys((".parquet", ".parq", ".pq"), "parquet"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
}
BASKET_EXTENSIONS = {".txt", ".dat", ".data", ".basket", ".baskets", ".spmf"}
# A folder's data are its files of the first of these kinds that it has: notes.txt beside CSV files is a stray.
_KINDS = (
    {".parquet", ".parq", ".pq", ".csv", ".tsv", ".psv", ".tab", ".jsonl", ".ndjson"},
    {".json", *BASKET_EXTENSIONS},
    {""},
)
_NOTES = re.compile(r"(readme|licen[cs]e|changelog|notice|manifest)(\.|$)", re.IGNORECASE)
_HIDDEN = (".", "_", "~$")
_UNREADABLE = {".xlsx", ".xls", ".ods", ".zip", ".tar", ".tgz", ".7z", ".xz", ".orc", ".avro", ".feather", ".pdf"}


@dataclass(frozen=True)
class InputFile:
    path: str
    size: int
    stamp: str  # changes whenever the content may have
    format: Format  # "csv" is any other text, basket files included


def list_files(addresses: Sequence[str], spark: SparkSession | None, outside: str | None = None) -> list[InputFile]:
    """Every data file under the addresses, once, in order. Only addresses that are not local need Spark.

    The folder `outside` is passed over, so that results kept among the input are not taken for it.
    """
    outside = outside and (local_path(outside) if is_local(outside) else outside.rstrip("/")) + "/"
    files: dict[str, InputFile] = {}
    for address in map(os.fspath, addresses):
        found = _list_local(address, outside) if is_local(address) else _list_through_spark(address, spark, outside)
        if not found:
            besides = " outside --out" if outside else ""
            raise InputError(f"There are no Parquet, CSV, JSON Lines or basket files in {address}{besides}.")
        for file in found:
            if extension(file.path) in _UNREADABLE:
                raise InputError(f"{file.path} is not Parquet, CSV, JSON Lines or a basket file. Save it as one.")
            files.setdefault(os.path.realpath(file.path) if is_local(file.path) else file.path, file)
    return sorted(files.values(), key=lambda file: file.path)


def extension(path: str) -> str:
    """The extension in lower case, looking through that of the compression."""
    stem, last = os.path.splitext(path.lower())
    return os.path.splitext(stem)[1] if last in COMPRESSIONS else last


def partition_values(path: str) -> dict[str, str | None]:
    """The columns that folders such as year=2024 give to every row of a file."""
    pairs = (folder.split("=", 1) for folder in path.split("/")[:-1] if "=" in folder)
    return {unquote(name): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for name, value in pairs}


def literal_paths(files: Sequence[InputFile]) -> list[str]:
    return [literal_path(file.path) for file in files]


def binary_files(spark: SparkSession, paths: list[str]) -> DataFrame:
    return spark.read.format("binaryFile").option("recursiveFileLookup", "true").load(paths)


def _list_through_spark(address: str, spark: SparkSession | None, outside: str | None) -> list[InputFile]:
    from pyspark.errors import AnalysisException

    if spark is None:
        raise ValueError(f"Listing {address} needs a Spark session.")
    try:
        rows = binary_files(spark, [address]).selectExpr("path", "length", "unix_micros(modificationTime)").collect()
    except AnalysisException as error:
        raise InputError(f"Cannot read {address}: {str(error).splitlines()[0]}") from None
    files = {path: _describe(path, size, modified) for path, size, modified in rows}
    return [files[path] for path in _without_strays(list(files), outside)]


def _list_local(address: str, outside: str | None) -> list[InputFile]:
    path = local_path(address)
    try:
        if os.path.isfile(path):
            paths = [path]
        elif os.path.isdir(path):
            paths = _without_strays(list(_walk(path)), outside)
        elif os.path.exists(path):
            raise InputError(f"{address} is a pipe or a device, which can be read only once. Save it to a file.")
        else:
            paths = _without_strays(_expand_glob(path, address), outside)
        return [
            _describe(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
            for path, status in zip(paths, map(os.stat, paths), strict=True)
        ]
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None


def _expand_glob(pattern: str, address: str) -> list[str]:
    matches = glob.glob(pattern, recursive=True)
    if not matches:
        raise InputError(f"There is no file or folder {address}.")
    # Only what a wildcard matched can be hidden: a folder that the user spelled out is wanted.
    fixed = len(os.path.dirname(re.split(r"[*?\[]", pattern)[0]))
    visible = [match for match in matches if not any(map(_is_hidden, match[fixed:].split(os.sep)))]
    return [path for match in visible for path in (_walk(match) if os.path.isdir(match) else [match])]


def _walk(folder: str) -> Iterator[str]:
    for entry in list(os.scandir(folder)):
        if not _is_hidden(entry.name):
            yield from _walk(entry.path) if entry.is_dir() else [entry.path]


def _is_hidden(name: str) -> bool:
    return name.startswith(_HIDDEN) and "=" not in name


def _without_strays(paths: list[str], outside: str | None) -> list[str]:
    paths = [path for path in paths if not (outside and path.startswith(outside))]
    data = [path for path in paths if not _NOTES.match(os.path.basename(path))]
    for kind in _KINDS:
        if chosen := [path for path in data if extension(path) in kind]:
            return chosen
    return data if len(set(map(extension, data))) == 1 else []


def _describe(path: str, size: int, *changes: int) -> InputFile:
    return InputFile(path, size, "-".join(map(str, (size, *changes))), _FORMATS.get(extension(path), "csv"))
