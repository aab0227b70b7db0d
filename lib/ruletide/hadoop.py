"""Spark's own file systems, with its credentials, behind Arrow's interface. Only small files pass through here."""

import io
from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlparse

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyarrow import fs
from pyspark.sql import SparkSession


def file_system_of_spark(address: str) -> fs.FileSystem | None:
    """None where there is no JVM to ask, as over Spark Connect."""
    spark = SparkSession.getActiveSession()
    return fs.PyFileSystem(_Hadoop(spark, address)) if spark and hasattr(spark, "_jsc") else None


def _with_python_errors(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            return method(*arguments, **keywords)
        except Py4JJavaError as error:
            cause = error.java_exception.toString()
            raise (FileNotFoundError if "FileNotFound" in cause else OSError)(cause) from None

    return call


class _Hadoop(fs.FileSystemHandler):
    @_with_python_errors
    def __init__(self, spark: Any, address: str) -> None:
        self.jvm, self.root = spark._jvm, "{0.scheme}://{0.netloc}".format(urlparse(address))
        self.files = self._path("/").getFileSystem(spark._jsparkSession.sessionState().newHadoopConf())

    def _path(self, path: str) -> Any:
        return self.jvm.org.apache.hadoop.fs.Path(self.root + path)

    def _info(self, status: Any, path: str) -> fs.FileInfo:
        return fs.FileInfo(
            path, fs.FileType.Directory if status.isDirectory() else fs.FileType.File, size=status.getLen()
        )

    def get_type_name(self) -> str:
        return "hadoop"

    def normalize_path(self, path: str) -> str:
        return path

    @_with_python_errors
    def get_file_info(self, paths: list[str]) -> list[fs.FileInfo]:
        return [
            self._info(self.files.getFileStatus(self._path(path)), path)
            if self.files.exists(self._path(path))
            else fs.FileInfo(path, fs.FileType.NotFound)
            for path in paths
        ]

    @_with_python_errors
    def get_file_info_selector(self, selector: fs.FileSelector) -> list[fs.FileInfo]:
        folder = selector.base_dir
        if selector.allow_not_found and not self.files.exists(self._path(folder)):
            return []
        statuses = self.files.listStatus(self._path(folder))
        return [self._info(status, f"{folder}/{status.getPath().getName()}") for status in statuses]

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
            overwrite = SparkSession.active().sparkContext._gateway.new_array(options, 1)  # type: ignore[union-attr]
            overwrite[0] = options.OVERWRITE
            context = self.jvm.org.apache.hadoop.fs.FileContext
            context.getFileContext(self.files.getUri(), self.files.getConf()).rename(origin, place, overwrite)
            return
        self.files.delete(place, False)
        if not self.files.rename(origin, place):
            raise OSError(f"Cannot move {self.root}{source} to {self.root}{target}")

    @_with_python_errors
    def open_input_file(self, path: str) -> pa.NativeFile:
        stream = self.files.open(self._path(path))
        try:
            return pa.BufferReader(bytes(self.jvm.org.apache.commons.io.IOUtils.toByteArray(stream)))
        finally:
            stream.close()

    open_input_stream = open_input_file

    def open_output_stream(self, path: str, metadata: object) -> pa.NativeFile:
        return pa.PythonFile(_Upload(lambda content: self._create(path, content)), mode="w")

    @_with_python_errors
    def _create(self, path: str, content: bytes) -> None:
        stream = self.files.create(self._path(path), True)
        stream.write(bytearray(content))
        stream.close()

    def _unused(self, *_: object, **__: object) -> None:
        raise OSError("ruletide does not do this on Spark's file systems")

    copy_file = delete_dir_contents = delete_root_dir_contents = open_append_stream = _unused


class _Upload(io.BytesIO):
    def __init__(self, send: Callable[[bytes], None]) -> None:
        super().__init__()
        self.send = send

    def close(self) -> None:
        if not self.closed:
            content = self.getvalue()
            super().close()
            self.send(content)
