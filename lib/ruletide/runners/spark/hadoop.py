"""Spark's own file systems, with its credentials, behind Arrow's interface. They work from any thread."""

import atexit
import base64
import io
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import wraps
from typing import Any
from weakref import WeakSet

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyarrow import fs
from pyspark.errors import PySparkException

from ruletide.runners.spark.session import active_session, is_connect

# What crosses py4j in one call. The driver's heap holds several copies of it, for each thread that reads.
BYTES_IN_A_CALL = 2 << 20
PAUSE_SECONDS, MOST_PAUSES = 0.2, 15

_downloads: WeakSet["_Download"] = WeakSet()


@atexit.register
def _let_arrow_finish() -> None:
    """Its threads let go of our files after a scan returns. That takes the GIL, and aborts a Python that is ending.

    Arrow has no call that waits for them: https://github.com/apache/arrow/issues/36389
    """
    for _ in range(MOST_PAUSES):
        are_held = bool(_downloads)
        time.sleep(PAUSE_SECONDS)
        if not are_held:
            return


def locate(address: str) -> tuple[fs.FileSystem, str, str] | None:
    """The file system, the path on it and the full URI. None where there is no JVM to ask, as over Spark Connect."""
    if not (spark := active_session()) or is_connect(spark):
        return None
    hadoop = _Hadoop(spark, address)
    return fs.PyFileSystem(hadoop), hadoop.start, hadoop.root + (hadoop.start or "/")


def _with_python_errors(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            return method(*arguments, **keywords)
        except Py4JJavaError as error:
            cause = error.java_exception.toString()
            raise (FileNotFoundError if "FileNotFound" in cause else OSError)(cause) from None
        except PySparkException as error:  # PySpark's name for some of Java's, such as an unknown host
            raise OSError(str(error)) from None

    return call


class _Hadoop(fs.FileSystemHandler):
    @_with_python_errors
    def __init__(self, spark: Any, address: str) -> None:
        self.jvm, self.gateway = spark._jvm, spark.sparkContext._gateway
        # py4j asks the JVM about each part of a dotted name, so each class is looked up once.
        self.path_class = self.jvm.org.apache.hadoop.fs.Path
        # Without its slash, a root such as s3a://bucket means the user's home folder there.
        given = self.path_class(address.rstrip("/") + "/")
        self.files = given.getFileSystem(spark._jsparkSession.sessionState().newHadoopConf())
        qualified = self.files.makeQualified(given)
        self.start = qualified.toUri().getPath().rstrip("/")
        self.root = qualified.toString().rstrip("/").removesuffix(self.start)

    def _path(self, path: str) -> Any:
        return self.path_class(self.root + (path or "/"))

    def _info(self, status: Any, path: str) -> fs.FileInfo:
        changed = status.getModificationTime() * 1_000_000
        if status.isDirectory():
            return fs.FileInfo(path, fs.FileType.Directory, mtime_ns=changed)
        return fs.FileInfo(path, fs.FileType.File, mtime_ns=changed, size=status.getLen())

    def get_type_name(self) -> str:
        return "hadoop"

    def normalize_path(self, path: str) -> str:
        return path

    def get_file_info(self, paths: list[str]) -> list[fs.FileInfo]:
        return [self._look_up(path) for path in paths]

    def _look_up(self, path: str) -> fs.FileInfo:
        try:
            return self._info(self._status(path), path)
        except FileNotFoundError:
            return fs.FileInfo(path, fs.FileType.NotFound)

    @_with_python_errors
    def _status(self, path: str) -> Any:
        return self.files.getFileStatus(self._path(path))

    @_with_python_errors
    def get_file_info_selector(self, selector: fs.FileSelector) -> list[fs.FileInfo]:
        if selector.allow_not_found and not self.files.exists(self._path(selector.base_dir)):
            return []
        return list(self._entries(selector.base_dir.rstrip("/"), selector.recursive))

    def _entries(self, folder: str, is_recursive: bool) -> Iterator[fs.FileInfo]:
        for status in self.files.listStatus(self._path(folder)):
            yield (entry := self._info(status, f"{folder}/{status.getPath().getName()}"))
            if is_recursive and not entry.is_file:
                yield from self._entries(entry.path, is_recursive)

    @_with_python_errors
    def create_dir(self, path: str, recursive: bool) -> None:
        self.files.mkdirs(self._path(path))

    @_with_python_errors
    def delete_dir(self, path: str) -> None:
        self.files.delete(self._path(path), True)

    delete_file = delete_dir

    @_with_python_errors
    def move(self, source: str, target: str) -> None:
        origin, place = self._path(source), self._path(target)
        if self.files.exists(place) and self.files.getScheme() in ("hdfs", "webhdfs"):
            # Only this form of rename replaces a file there in one step.
            options = self.jvm.org.apache.hadoop.fs.Options.Rename
            overwrite = self.gateway.new_array(options, 1)
            overwrite[0] = options.OVERWRITE
            context = self.jvm.org.apache.hadoop.fs.FileContext
            context.getFileContext(self.files.getUri(), self.files.getConf()).rename(origin, place, overwrite)
            return
        self.files.delete(place, False)
        if not self.files.rename(origin, place):
            raise OSError(f"Cannot move {self.root}{source} to {self.root}{target}")

    @_with_python_errors
    def open_input_file(self, path: str) -> pa.NativeFile:
        size = self._status(path).getLen()
        return pa.PythonFile(_Download(self.jvm, self.files.open(self._path(path)), size), mode="r")

    open_input_stream = open_input_file

    def open_output_stream(self, path: str, metadata: object) -> pa.NativeFile:
        return pa.PythonFile(_Upload(lambda content: self._create(path, content)), mode="w")

    @_with_python_errors
    def _create(self, path: str, content: bytes) -> None:
        with closing(self.files.create(self._path(path), True)) as stream:
            for start in range(0, len(content), BYTES_IN_A_CALL):
                stream.write(content[start : start + BYTES_IN_A_CALL])

    def _unused(self, *_: object, **__: object) -> None:
        raise OSError("ruletide does not do this on Spark's file systems")

    copy_file = delete_dir_contents = delete_root_dir_contents = open_append_stream = _unused


class _Download(io.RawIOBase):
    """Fetches only what is read."""

    def __init__(self, jvm: Any, stream: Any, size: int) -> None:
        self.jvm, self.stream, self.size, self.position = jvm, stream, size, 0
        _downloads.add(self)

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self.position, io.SEEK_END: self.size}[whence]
        return self.position

    def read(self, size: int = -1) -> bytes:
        end = self.size if size < 0 else min(self.size, self.position + size)
        starts = range(self.position, end, BYTES_IN_A_CALL)
        content = b"".join(self._fetch(start, min(BYTES_IN_A_CALL, end - start)) for start in starts)
        self.position += len(content)
        return content

    @_with_python_errors
    def _fetch(self, start: int, size: int) -> bytes:
        """As text, because py4j decodes an array of bytes one by one."""
        text = self.jvm.java.io.ByteArrayOutputStream()
        self.stream.seek(start)
        with closing(self.jvm.java.util.Base64.getEncoder().wrap(text)) as encoder:
            copied = self.jvm.org.apache.commons.io.IOUtils.copyLarge(self.stream, encoder, 0, size)
        if copied < size:
            raise OSError("a file became shorter while it was being read")
        return base64.b64decode(text.toString())

    @_with_python_errors
    def close(self) -> None:
        if not self.closed:
            super().close()
            self.stream.close()


class _Upload(io.BytesIO):
    def __init__(self, send: Callable[[bytes], None]) -> None:
        super().__init__()
        self.send = send

    def close(self) -> None:
        if not self.closed:
            content = self.getvalue()
            super().close()
            self.send(content)
