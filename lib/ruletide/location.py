"""A file or folder on any file system. A path with no scheme is local."""

import os
import re
import sys
from dataclasses import dataclass
from urllib.parse import unquote, urlparse
from uuid import uuid4

import pyarrow as pa
from pyarrow import fs

from ruletide.errors import InputError


def is_local(address: str) -> bool:
    return address.startswith("file:") or not re.match(r"\w{2,}:/", address)


def local_path(address: str) -> str:
    path = unquote(urlparse(address).path) if address.startswith("file:") else address
    return os.path.abspath(os.path.expanduser(path))


def is_draft(name: str) -> bool:
    return bool(re.fullmatch(r"\.[0-9a-f]{32}\.draft", name))


def literal_path(path: str) -> str:
    """For Spark's readers, which take every path for a glob."""
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", path)


@dataclass(frozen=True)
class Location:
    filesystem: fs.FileSystem
    path: str
    # How Spark reaches the same place. Only a root ends with a slash.
    uri: str = ""

    @classmethod
    def of(cls, address: str | os.PathLike[str]) -> "Location":
        address = os.fspath(address)
        if is_local(address):
            return cls(fs.LocalFileSystem(), local_path(address), f"file:{local_path(address)}")
        if "pyspark" in sys.modules:
            from ruletide.runners.spark.hadoop import locate

            try:
                if found := locate(address):
                    return cls(*found)
            except OSError as error:
                raise InputError(f"Spark cannot reach {address} ({error}). Check it, and Spark's settings.") from None
        address = address.rstrip("/")
        try:
            filesystem, path = fs.FileSystem.from_uri(re.sub(r"^s3[an]:", "s3:", address))
            return cls(filesystem, path, address)
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"Cannot reach {address} without Spark ({error}). Copy it to a local disk.") from None

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, fs.LocalFileSystem)

    def __truediv__(self, name: str) -> "Location":
        return Location(self.filesystem, f"{self.path}/{name}", f"{self.uri.removesuffix('/')}/{name}")

    @property
    def parent(self) -> "Location":
        return Location(self.filesystem, self.path.rpartition("/")[0], self.uri.rpartition("/")[0])

    def __str__(self) -> str:
        return self.path if self.is_local else self.uri

    def exists(self) -> bool:
        return self.filesystem.get_file_info(self.path).type != fs.FileType.NotFound

    def is_file(self) -> bool:
        return self.filesystem.get_file_info(self.path).is_file

    def names(self) -> list[str]:
        """What this folder holds; nothing if it is absent."""
        found = self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True))
        return sorted(entry.base_name for entry in found)

    def read(self) -> bytes:
        with self.filesystem.open_input_stream(self.path, compression=None) as stream:
            return stream.read()

    def draft(self) -> "Location":
        """A hidden file beside this one, to write and then move here."""
        self.filesystem.create_dir(self.parent.path)
        return self.parent / f".{uuid4().hex}.draft"

    def write(self, content: bytes) -> None:
        """Replace this file in one step: a reader sees the old content or the new."""
        draft = self.draft()
        with self.filesystem.open_output_stream(draft.path, compression=None) as stream:
            stream.write(content)
        draft.flush_to_disk()
        draft.move_to(self)

    def flush_to_disk(self) -> None:
        """Without this, a power cut soon after a move can leave an empty file."""
        if self.is_local:
            with open(self.path, "r+b") as file:
                os.fsync(file.fileno())

    def move_to(self, target: "Location") -> None:
        self.filesystem.create_dir(target.parent.path)
        self.filesystem.move(self.path, target.path)

    def delete(self) -> None:
        if self.is_file():
            self.filesystem.delete_file(self.path)
        elif self.exists():
            self.filesystem.delete_dir(self.path)
