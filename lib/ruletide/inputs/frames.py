"""Inputs that are not parsed from local files: DataFrames, and Parquet that only Spark can reach."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa

from ruletide.errors import InputError
from ruletide.inputs.files import InputFile, binary_files, literal_paths, partition_values
from ruletide.inputs.parquet import plain_type
from ruletide.inputs.request import FILE, Request, column_key, find_columns
from ruletide.inputs.tables import no_layout_error
from ruletide.inputs.where import rewrite

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import DataFrame, SparkSession
    from pyspark.sql.types import DataType

_PART_BYTES = 32 << 20


def arrow_type(kind: DataType, column: str) -> pa.DataType:
    """The type in which a column of a Spark DataFrame is decoded."""
    from pyspark.sql.pandas.types import to_arrow_type
    from pyspark.sql.types import ArrayType, AtomicType, NullType, TimestampType

    if isinstance(kind, ArrayType):
        return pa.list_(arrow_type(kind.elementType, column))
    if isinstance(kind, TimestampType):  # to_arrow_type wants a time zone in some versions and takes none in others.
        return pa.timestamp("us")
    if not isinstance(kind, AtomicType | NullType):
        raise InputError(f"Column {column!r} holds {kind.simpleString()}. Select plain values or arrays of them.")
    return pa.string() if isinstance(kind, NullType) else plain_type(to_arrow_type(kind))


def pandas_as_parquet(data: pd.DataFrame, request: Request) -> list[bytes]:
    """The columns in use, in parts. Spark's own conversion would read naive times in the session's zone."""
    from pyarrow import parquet

    if index_names := [name for name in data.index.names if name is not None and name not in data.columns]:
        named = set(map(column_key, request.columns))
        data = data.reset_index([name for name in index_names if column_key(str(name)) in named])
    titles = list(map(str, data.columns))
    if request.baskets:
        raise no_layout_error("the DataFrame", titles)
    operands = rewrite(request.where or "", dict.fromkeys(titles, pa.null())).operands
    names = [*request.columns, *(operand.column for operand in operands), *(titles if request.every_column else ())]
    positions = sorted(set(find_columns(names, titles, "the DataFrame")))
    table = pa.table({titles[at]: _as_arrow(data.iloc[:, at]) for at in positions})
    rows = max(1, -(-len(table) // max(request.tasks, 1, table.nbytes // _PART_BYTES)))
    parts = []
    for start in range(0, max(len(table), 1), rows):
        sink = pa.BufferOutputStream()
        parquet.write_table(table.slice(start, rows), sink)
        parts.append(sink.getvalue().to_pybytes())
    return parts


def _as_arrow(column: pd.Series) -> pa.Array:
    if str(column.dtype).startswith("period"):
        column = column.astype(str).where(column.notna())
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        pass
    try:  # A spreadsheet's column of codes comes as a mix of numbers and text.
        return pa.array(column.map(_as_text, na_action="ignore"), from_pandas=True)
    except pa.ArrowException:
        raise InputError(f"Column {column.name!r} mixes lists with single values. Make it one or the other.") from None


def _as_text(value: object) -> object:
    if hasattr(value, "__iter__") and not isinstance(value, str | bytes):
        return [_as_text(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return None if value is None or value != value else str(value)


def read_parquet_with_spark(spark: SparkSession, files: list[InputFile]) -> DataFrame | None:
    """The files with their partition columns and FILE, or None if Spark refuses their types, as with nanoseconds."""
    from pyspark.errors import PySparkException
    from pyspark.sql import functions as sf
    from pyspark.sql.types import IntegerType, StringType, StructType

    paths = literal_paths(files)
    try:
        table = spark.read.options(mergeSchema="true", recursiveFileLookup="true").parquet(*paths)
        titles = table.columns
    except Exception as error:  # Classic Spark reports a failed merge as a bare Py4JJavaError.
        if isinstance(error, PySparkException) or "parquet" in str(error).lower():
            return None
        raise
    # Spark would infer the partition columns' types, and 007 would become 7.
    partitions = [partition_values(file.path) for file in files]
    from_path = [name for name in dict.fromkeys(name for found in partitions for name in found) if name not in titles]
    uris = {row[0]: row[1] for row in binary_files(spark, paths).select("path", "_metadata.file_path").collect()}
    schema = StructType().add("_uri", StringType()).add(FILE, IntegerType())
    for name in from_path:
        schema.add(name, StringType())
    facts = [(uris[file.path], at, *map(partitions[at].get, from_path)) for at, file in enumerate(files)]
    located = table.withColumn("_uri", sf.col("_metadata.file_path"))
    return located.join(sf.broadcast(spark.createDataFrame(facts, schema)), "_uri", "inner").drop("_uri")
