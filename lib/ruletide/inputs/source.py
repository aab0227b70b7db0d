"""The driver's side of reading: any input as a Spark frame and the function that decodes its batches."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING

from ruletide.errors import InputError
from ruletide.inputs.comparisons import as_comparisons
from ruletide.inputs.files import InputFile, binary_files, literal_paths
from ruletide.inputs.frames import arrow_type, pandas_as_parquet, read_parquet_with_spark
from ruletide.inputs.markers import DOUBT, MARKER, MarkedScan, StripMarkers, scan_and_strip
from ruletide.inputs.reading import Reading
from ruletide.inputs.request import FILE, ITEMS, LINE, Request, find_columns, other_columns
from ruletide.inputs.scan import Batches, Scan, plan_tasks
from ruletide.inputs.tables import Columns, Types, no_layout_error, survey
from ruletide.inputs.where import operand_name, rewrite
from ruletide.location import is_local

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import DataFrame, SparkSession

__all__ = ["FILE", "ITEMS", "LINE", "MARKER", "Request", "Source", "check_columns", "open_source"]

Decode = Callable[[Batches, Counter[str]], Batches]


@dataclass(frozen=True)
class Source:
    """Two ways to the same batches: `decode` over those of `frame`, or `strip_markers` over those of `rows()`.

    Both functions can be pickled, and both count skipped rows by reason. The batches hold `types`, then FILE.
    """

    frame: DataFrame
    decode: Decode
    rows: Callable[[], DataFrame]
    strip_markers: Decode
    row_names: dict[str, str]  # each column's name in rows(): its own, unless Spark would stumble over that
    types: Types
    size: int | None


def check_columns(files: Sequence[InputFile], request: Request) -> None:
    """Fail on a wrong column name or encoding in local files, without Spark."""
    survey(((file, _reading(file, request)) for file in files if is_local(file.path)), request)


def open_source(spark: SparkSession, data: list[InputFile] | DataFrame | pd.DataFrame, request: Request) -> Source:
    if isinstance(data, list):
        return _from_files(spark, data, request)
    if hasattr(data, "sparkSession"):
        return _from_spark(data, request, "the DataFrame")
    return _from_pandas(spark, data, request)


def _from_files(spark: SparkSession, files: list[InputFile], request: Request) -> Source:
    size = sum(file.size for file in files)
    local = [is_local(file.path) for file in files]
    if all(local):
        columns = survey(((file, _reading(file, request)) for file in files), request)
        plan = plan_tasks(files, request.tasks)
        frame = spark.range(0, len(plan), 1, len(plan))
        return _from_scan(frame, Scan(files, plan, request, columns.requested), columns, size)
    if any(local):
        raise InputError("Some inputs are local files and some are not. Put them all on one side.")
    if all(file.format == "parquet" for file in files) and (table := read_parquet_with_spark(spark, files)):
        return replace(_from_spark(table, request, files[0].path, FILE), size=size)
    return from_file_contents(spark, files, request)


def from_file_contents(spark: SparkSession, files: list[InputFile], request: Request) -> Source:
    """Files that only Spark can reach: it fetches each one whole, and the executors parse the bytes."""

    def fetch(file: InputFile) -> Reading:
        rows = binary_files(spark, literal_paths([file])).select("content").collect()
        return replace(_reading(file, request), content=bytes(rows[0][0]) if rows else b"")

    # The smallest file stands for them all. One with a header and no more may not tell every type.
    sample = min(files, key=lambda file: (file.size < 1000, file.size if file.size >= 1000 else -file.size))
    columns = survey([(sample, fetch(sample))], request)
    frame = binary_files(spark, literal_paths(files)).select("path", "content")
    return _from_scan(frame, Scan(files, [], request, columns.requested), columns, sum(file.size for file in files))


def _from_pandas(spark: SparkSession, data: pd.DataFrame, request: Request) -> Source:
    parts = pandas_as_parquet(data, request)
    file = InputFile("the DataFrame", sum(map(len, parts)), "", "parquet")
    columns = survey([(file, Reading(file.path, content=parts[0]))], request)
    frame = spark.createDataFrame([(file.path, part) for part in parts], "path string, content binary")
    return _from_scan(frame, Scan([file], [], request, columns.requested, numbers_files=False), columns, file.size)


def _from_scan(frame: DataFrame, scan: Scan, columns: Columns, size: int) -> Source:
    from pyspark.sql.pandas.types import from_arrow_schema

    types, where = columns.requested, scan.request.where
    row_names = _row_names(list(types))
    strip_markers = StripMarkers(row_names, types)

    condition = rewrite(where or "", columns.available)
    read = {operand.column: columns.available[operand.column] for operand in condition.operands} | types
    marked = MarkedScan(replace(scan, types=read), row_names, condition.operands)
    numbers = {operand_name(at) for at, operand in enumerate(condition.operands) if operand.as_number}
    marked = replace(marked, comparisons=as_comparisons(condition.sql, marked.operand_types, numbers))

    @cache
    def rows() -> DataFrame:
        parsed = frame.mapInArrow(marked.__call__, from_arrow_schema(marked.schema, prefer_timestamp_ntz=True))
        if not where or marked.comparisons:
            return parsed
        with _explained(where, list(columns.available)):
            _analysed(parsed.where(condition.sql))
        verdict = f"({condition.sql}\n)"
        marker = f"coalesce({MARKER}, if({verdict} IS NULL, {DOUBT}, NULL))"
        kept = parsed.where(f"{verdict} OR {marker} IS NOT NULL")
        return kept.selectExpr(*map(_quoted, row_names.values()), FILE, f"{marker} AS {MARKER}")

    source = Source(frame, scan, rows, strip_markers, row_names, types, size)
    if marked.comparisons:
        return replace(source, decode=partial(scan_and_strip, marked, strip_markers))
    return replace(source, frame=rows(), decode=strip_markers) if where else source


def _from_spark(table: DataFrame, request: Request, place: str, file_number: str = "-1") -> Source:
    fields = [field for field in table.schema.fields if field.name != file_number]
    titles = [field.name for field in fields]
    if request.baskets:
        raise no_layout_error(place, titles)
    names = [*request.columns, *(other_columns(titles, request.columns) if request.every_column else ())]
    chosen = {name: fields[at] for name, at in zip(names, find_columns(names, titles, place), strict=True)}
    types = {name: arrow_type(field.dataType, name) for name, field in chosen.items()}
    row_names = _row_names(list(types))
    if request.where:
        with _explained(request.where, titles):
            table = _analysed(table.where(request.where))
    renamed = [f"{_quoted(field.name)} AS {_quoted(row_names[name])}" for name, field in chosen.items()]
    frame = table.selectExpr(*renamed, f"{file_number} AS {FILE}")
    strip_markers = StripMarkers(row_names, types)
    return Source(frame, strip_markers, lambda: frame, strip_markers, row_names, types, None)


def _reading(file: InputFile, request: Request) -> Reading:
    return Reading(file.path, request.encoding, request.skip_bad_rows)


def _row_names(names: list[str]) -> dict[str, str]:
    """Spark's mapInArrow fails on a dot or a backtick in a name, and on names that differ by case alone."""
    if FILE in names:
        raise InputError(f"The column name {FILE!r} is reserved. Rename that column.")
    uses = Counter(name.lower() for name in [*names, FILE, MARKER, DOUBT])
    return {
        name: f"_column{at}" if uses[name.lower()] > 1 or set(name) & set(".`*") else name
        for at, name in enumerate(names)
    }


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _analysed(frame: DataFrame) -> DataFrame:
    frame.selectExpr("1").schema  # noqa: B018  Spark Connect checks a plan only when asked for a new schema.
    return frame


@contextmanager
def _explained(where: str, titles: list[str]) -> Iterator[None]:
    from pyspark.errors import AnalysisException, ParseException

    try:
        yield
    except (AnalysisException, ParseException) as error:
        cause = re.split(r" Did you mean| SQLSTATE|; line \d|\n", str(error).strip())[0]
        raise InputError(
            f"--where {where!r} is not a condition that Spark SQL can apply: {cause} "
            f"Text goes in 'quotes' and odd column names in `backticks`. The columns are: {', '.join(titles[:40])}."
        ) from None
