"""A file or folder on any file system."""

import os
import re
from dataclasses import dataclass
from uuid import uuid4

from pyarrow import fs


@dataclass(frozen=True)
class Location:
    filesystem: fs.FileSystem
    path: str

    @classmethod
    def of(cls, address: str | os.PathLike[str]) -> "Location":
        address = os.fspath(address)
        if not re.match(r"\w{2,}:/", address):
            return cls(fs.LocalFileSystem(), os.path.abspath(os.path.expanduser(address)))
        return cls(*fs.FileSystem.from_uri(re.sub(r"^s3[an]:", "s3:", address)))

    def __truediv__(self, name: str) -> "Location":
        return Location(self.filesystem, f"{self.path}/{name}")

    def __str__(self) -> str:
        return self.path

    def exists(self) -> bool:
        return self.filesystem.get_file_info(self.path).type != fs.FileType.NotFound

    def names(self) -> list[str]:
        """What this folder holds; nothing if it is absent."""
        found = self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True))
        return sorted(entry.base_name for entry in found)

    def read(self) -> bytes:
        with self.filesystem.open_input_stream(self.path, compression=None) as stream:
            return stream.read()

    def write(self, content: bytes) -> None:
        """Replace this file in one step: a reader sees the old content or the new."""
        folder = self.path.rpartition("/")[0]
        draft = f"{folder}/.{uuid4().hex}.draft"
        self.filesystem.create_dir(folder)
        with self.filesystem.open_output_stream(draft, compression=None) as stream:
            stream.write(content)
        self.filesystem.move(draft, self.path)
