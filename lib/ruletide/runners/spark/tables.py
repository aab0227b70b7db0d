"""A Spark DataFrame, or a table of Spark's catalog, as a source and its feed."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import to_arrow_type

from ruletide.errors import InputError
from ruletide.read.files import InputFile
from ruletide.read.frames import DATAFRAME
from ruletide.read.request import Request
from ruletide.read.source import Batches, Source
from ruletide.read.types import plain_type, text_if_unseen
from ruletide.runners.spark.feeds import FILE_HASH, Feed, by_position, describe_files, quoted, runs
from ruletide.runners.spark.judging import cause_of, checked

# In these, a file holds the same rows for as long as it is unchanged. Delta and Iceberg delete rows beside a file.
_PLAIN_PROVIDERS = {"parquet", "orc", "avro", "csv", "json"}


def open_table(spark: SparkSession, name: str) -> tuple[DataFrame, list[InputFile]]:
    """The table, and its files if they tell what has changed in it."""
    try:
        if not spark.catalog.tableExists(name):
            raise InputError(
                f"There is no table {name!r} in Spark's catalog. Name it as in SQL, such as shop.sales, "
                "and run with the settings that reach that catalog."
            )
        is_view = spark.catalog.getTable(name).tableType in ("VIEW", "TEMPORARY")
        if not is_view:
            spark.catalog.refreshTable(name)  # A session remembers the files that it once listed.
        table = spark.table(name)
        # Spark has parsed the name as a table's by now, so it can be nothing else here.
        facts = {} if is_view else {row[0]: row[1] for row in spark.sql(f"DESCRIBE EXTENDED {name}").collect()}
    except (AnalysisException, ParseException) as error:
        raise InputError(f"Cannot read the table {name!r}: {cause_of(error)}") from None
    paths = table.inputFiles() if facts.get("Provider", "").lower() in _PLAIN_PROVIDERS else []
    context = [table.schema.json(), facts.get("Storage Properties"), spark.conf.get("spark.sql.session.timeZone")]
    shape = hashlib.sha256(repr(context).encode()).hexdigest()[:16]
    described = describe_files(spark, list(map(unquote, paths))) if paths else []
    files = [InputFile(uri, size, f"{size}-{changed}-{shape}", in_table=True) for *_, size, changed, uri in described]
    return table, sorted(files, key=lambda file: file.path)


def table_feed(table: DataFrame, files: Sequence[InputFile], request: Request) -> tuple[Source, Feed]:
    """Given `files`, only their rows."""
    fields = table.schema.fields
    schema = pa.schema([(field.name, _arrow_type(field.dataType)) for field in fields])
    instants = [field.name for field in fields if field.dataType.typeName() == "timestamp"]
    numbers = _numbers_by_hash(table.sparkSession, files) if files else {}
    if files and len(files) < len(table.inputFiles()):
        table = table.where(sql.col("_metadata.file_path").isin([file.path for file in files]))
    if request.where:
        from ruletide.read.where import divide_where

        types = {field.name: text_if_unseen(plain_type(field.type)) for field in schema}
        early, late = divide_where(request.where, types, instants if request.time_zone else ())
        for condition in early:
            table = checked(lambda: table.where(condition), request.where, schema.names)  # noqa: B023
        request = replace(request, where=late)
    place = InputFile(DATAFRAME)
    source = Source(files, request).with_columns([(place, schema)])
    selection = source.columns.select(place, -1, schema.names, request)
    # Spark's own cast gives the time that its session's clock shows.
    on_the_clock = () if request.time_zone else instants
    names = [fields[at].name for at in selection.positions]
    columns = [f"CAST({quoted(name)} AS timestamp_ntz)" if name in on_the_clock else quoted(name) for name in names]

    def decode(batches: Batches, _skipped: Counter[str]) -> Batches:
        for (file,), rows in runs(batches, 1):
            yield from replace(selection, number=numbers.get(file, -1)).conform(pa.table(rows).remove_column(0))

    return source, Feed(by_position(table, [FILE_HASH if files else "0", *columns]), decode)


def _numbers_by_hash(spark: SparkSession, files: Sequence[InputFile]) -> dict[int, int]:
    """Each file's position by its FILE_HASH."""
    paths = spark.createDataFrame([(file.path, at) for at, file in enumerate(files)], "path string, number long")
    return {row[0]: row[1] for row in paths.selectExpr("xxhash64(path)", "number").collect()}


def _arrow_type(kind: Any) -> pa.DataType:
    name = kind.typeName()
    if name == "array":
        return pa.list_(_arrow_type(kind.elementType))
    if name == "map":
        return pa.map_(_arrow_type(kind.keyType), _arrow_type(kind.valueType))
    if name == "struct" or hasattr(kind, "sqlType"):
        return pa.struct([(field.name, _arrow_type(field.dataType)) for field in getattr(kind, "fields", ())])
    # to_arrow_type wants a time zone in some versions and takes none in others.
    is_known = re.match("string|binary|boolean|byte|short|integer|long|float|double|decimal|date$|day", name)
    return pa.timestamp("us") if name.startswith("timestamp") else to_arrow_type(kind) if is_known else pa.null()
