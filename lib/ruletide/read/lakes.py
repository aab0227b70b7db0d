"""Tables whose folders also hold deleted rows. Delta's log is read; the others must come through Spark's catalog."""

import hashlib
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from pyarrow import fs

from ruletide.errors import InputError, require
from ruletide.location import Location
from ruletide.read.files import InputFile

_LOG = "_delta_log"
_STORED_NAME = b"delta.columnMapping.physicalName"


class TableFinder:
    """Finds the table that a file lies in, even where the input names only a part of that table."""

    def __init__(self) -> None:
        self.names: dict[str, set[str]] = {}  # what the folders that have been listed hold
        self._tables: dict[str, dict[str, InputFile]] = {}
        self._roots: dict[str, Location | None] = {}

    def current(self, files: list[InputFile]) -> list[InputFile]:
        """The files without those that a table has dropped, and as the table describes them."""
        current = []
        for file in files:
            is_plain = file.in_table or file.extension not in (".parquet", ".orc", ".avro", ".bin")
            if is_plain or not (root := self._root_above(file.path)):
                current.append(file)
            elif file.path in self.table(root):
                current.append(self.table(root)[file.path])
        return current

    def is_delta_table(self, folder: Location) -> bool:
        return self._holds(folder, _LOG)

    def table(self, root: Location) -> dict[str, InputFile]:
        if str(root) not in self._tables:
            self._tables[str(root)] = {file.path: file for file in _delta_files(root)}
            require(self._tables[str(root)], f"The Delta table {root} is empty.")
        return self._tables[str(root)]

    def _root_above(self, path: str) -> Location | None:
        address = path.rpartition("/")[0]
        if address not in self._roots and address and not address.endswith((":", "/")):
            folder = Location.of(address)
            self._refuse_other_tables(folder)
            self._roots[address] = folder if self.is_delta_table(folder) else self._root_above(address)
        return self._roots.get(address)

    def _refuse_other_tables(self, folder: Location) -> None:
        metadata = (folder / "metadata").names() if self._holds(folder, "metadata") else []
        if self._holds(folder, ".hoodie") or any(".metadata.json" in name for name in metadata):
            raise InputError(
                f"{folder} is {'an Iceberg' if metadata else 'a Hudi'} table, whose files also hold deleted rows. "
                "Name it as Spark's catalog does, with --from-table."
            )

    def _holds(self, folder: Location, name: str) -> bool:
        if name in self.names.get(str(folder), [name]):
            with suppress(OSError):  # A folder above the input may be closed to this user.
                return (folder / name).exists() and not (folder / name).is_file()
        return False


def _delta_files(root: Location) -> Iterator[InputFile]:
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ImportError:
        raise InputError(f"{root} is a Delta table, and reading one needs: pip install deltalake") from None

    with tempfile.TemporaryDirectory() as copy:
        try:
            # deltalake has neither Spark's file systems nor its credentials, so it is shown a copy of the log.
            if not root.is_local:
                _copy(root, _files_of_latest_version(root / _LOG), copy)
            table = DeltaTable(root.path if root.is_local else copy)
            added = pa.table(table.get_add_actions())
            if not root.is_local and "deletion_vector" in added.column_names:
                _copy(root, (file for file in _below(root) if "/deletion_vector_" in file.path), copy)
            declared, live = pa.schema(table.schema().to_arrow()), _live_rows(table)
        except (DeltaError, OSError, ValueError) as error:
            cause = " ".join(str(error).split())[:300]
            raise InputError(f"Cannot read the Delta table {root}: {cause}. Try it with --from-table.") from None

    names = {one.name: one.metadata[_STORED_NAME].decode() for one in declared if _STORED_NAME in (one.metadata or ())}
    declared = pa.schema(one for one in declared if not (names and "struct" in str(one.type)))  # mapped inside, too
    schema_hash = hashlib.sha256(repr([declared.names, declared.types, names]).encode()).digest()
    facts = [name for name in ("path", "size_bytes", "modification_time", "partition") if name in added.column_names]
    for action in added.select(facts).to_pylist():
        name, rows = unquote(action["path"]), live.get(unquote(action["path"]).rpartition("/")[2])
        digest = hashlib.sha256(schema_hash + (rows or b"")).hexdigest()[:16]
        yield InputFile(
            str(Location.of(name) if re.match(r"\w+:/", name) else root / name),
            action["size_bytes"],
            f"{action['size_bytes']}-{action['modification_time']}-{digest}",
            ".parquet",
            partition=action.get("partition") or {},
            in_table=True,
            declared=declared,
            stored_names=names,
            live_rows=rows,
        )


def _live_rows(table: Any) -> dict[str, bytes]:
    """By the names of the files that have deletion vectors."""
    return {
        unquote(path.as_py()).rpartition("/")[2]: np.packbits(kept.values.to_numpy(zero_copy_only=False)).tobytes()
        for batch in pa.RecordBatchReader.from_stream(table.deletion_vectors())
        for path, kept in zip(batch["filepath"], batch["selection_vector"], strict=True)
    }


def _files_of_latest_version(log: Location) -> list[Location]:
    files = list(_below(log))
    # The newest checkpoint may be half written, so the one before it comes too.
    checkpoints = sorted({file.path[len(log.path) :][:21] for file in files if ".checkpoint." in file.path})
    first = checkpoints[-2] if len(checkpoints) > 1 else ""
    return [file for file in files if file.path[len(log.path) :] >= first and not file.path.endswith(".crc")]


def _below(folder: Location) -> Iterator[Location]:
    for entry in folder.filesystem.get_file_info(fs.FileSelector(folder.path)):
        yield from [folder / entry.base_name] if entry.is_file else _below(folder / entry.base_name)


def _copy(root: Location, files: Any, folder: str) -> None:
    for file in files:
        Location.of(folder + file.path.removeprefix(root.path)).write(file.read())
