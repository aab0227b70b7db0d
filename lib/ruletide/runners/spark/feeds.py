"""How a source's splits reach Spark's tasks.

A task opens a local file itself. Only the JVM can reach any other, so it hands over a split's lines, a Parquet file's
rows, or the whole of a file that is of no use in pieces.
"""

import re
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from ruletide.errors import RuletideError, require
from ruletide.limits import limits
from ruletide.location import is_local, literal_path
from ruletide.miners.miner import Note
from ruletide.progress import passed
from ruletide.read.files import InputFile
from ruletide.read.names import text_buffers
from ruletide.read.parquet import without_deleted
from ruletide.read.source import Batches, Source
from ruletide.read.splits import Split, SplitKey, stitched
from ruletide.read.text import Block, Joined
from ruletide.read.types import plain_type
from ruletide.runners.reading import OPENING_BYTES, plan_reading, read_splits, split_size
from ruletide.runners.spark.flow import Branch, SparkFlow, numbered_tasks, task_numbers
from ruletide.runners.spark.task import TaskSetting

_LONGEST_ARRAY = 2**31 - 1
# A number is cheaper to send with each row than a path.
FILE_HASH = "xxhash64(_metadata.file_path)"
_BEYOND_SPARK = re.compile(
    r"uint|\[ns|time\d|date64|null|half|duration|fixed_size_bin|extension|decimal256|<.*timestamp"
)
_splitting = threading.Lock()


class Feed(NamedTuple):
    """`decode` runs in the tasks of `frame`, and counts the rows that it skips by reason."""

    frame: DataFrame
    decode: Callable[[Batches, Counter[str]], Batches]


@contextmanager
def file_feeds(spark: SparkSession, source: Source, tasks: int) -> Iterator[list[Feed]]:
    """The frames must be run inside this context."""
    size = split_size(source, tasks)
    ways: defaultdict[Any, list[int]] = defaultdict(list)
    for position, file in enumerate(source.files):
        ways[_way(source, position) if file.size else None].append(position)
    ways.pop(None, None)
    light = source.for_tasks()
    with ExitStack() as stack:
        feeds = []
        for way, own in (ways or {"opened": []}).items():
            if way == "opened":
                feeds.append(_opened(spark, light, own, tasks))
            elif way == "lines":
                stack.enter_context(_splitting_at(spark, size))
                feeds.append(_lines(spark, light, own, size))
            elif way in ("held", "fetched"):
                feeds.append(Feed(_contents(spark, source, own, way == "held"), partial(_read_whole, light)))
            else:
                feeds.append(_parquet_rows(spark, light, own, way))
        yield feeds


def _way(source: Source, position: int) -> Any:
    """For Parquet that Spark can decode, the stored columns to read and what the source calls them."""
    file, schema = source.files[position], source.schemas[position]
    if file.content is not None or is_local(file.path):
        return "opened" if file.content is None else "held"
    if file.format == "parquet" and not file.compression:
        selection = source.select(position, schema.names)
        fields = [schema.field(at) for at in selection.positions]
        if not any(_BEYOND_SPARK.search(str(field.type)) for field in fields):
            return tuple(schema.names), tuple((file.stored_names.get(one.name, one.name), one.type) for one in fields)
    # Of the packings, Hadoop is sure to have gzip alone.
    is_lines = file.format != "parquet" and (not file.compression or file.path.endswith(".gz"))
    return "lines" if is_lines and source.text(file).is_lines_of_bytes() else "fetched"


def _opened(spark: SparkSession, source: Source, positions: list[int], tasks: int) -> Feed:
    plan = plan_reading(source, positions, tasks)

    def decode(batches: Batches, skipped: Counter[str]) -> Batches:
        for task in task_numbers(batches):
            yield from read_splits(source, plan[task], skipped)

    return Feed(numbered_tasks(spark, len(plan)), decode)


def _lines(spark: SparkSession, source: Source, positions: list[int], size: int) -> Feed:
    numbers = _file_numbers(spark, source.files, positions)
    splits = [split for position in positions for split in source.splits(position, size)]
    ranges = {(*split.key, split.end) for split in splits}
    end = "_metadata.file_block_start + _metadata.file_block_length"

    def lines_of(files: Sequence[int]) -> DataFrame:
        lines = _reader(spark, "text").load([literal_path(source.files[at].path) for at in files])
        columns = (FILE_HASH, "_metadata.file_block_start", end, "concat(binary(value), X'0A')")
        return lines.selectExpr(*columns).toDF("file", "start", "end", "line")

    def contents(wanted: Mapping[SplitKey, Split], batches: Batches) -> Iterator[tuple[Split, Joined]]:
        for (file, start, end), own in groupby(runs(batches, 3), lambda run: run[0]):
            if (numbers[file], start, end) not in ranges:
                raise RuletideError(f"{source.files[numbers[file]].path} changed while it was read. Run again.")
            if split := wanted.get((numbers[file], start)):
                yield split, Joined(text_buffers(rows["line"].cast(pa.binary()))[1] for _, rows in own)

    def skim(pending: list[Split]) -> dict[SplitKey, Block | None]:
        def skim_some(batches: Batches) -> Iterator[Note]:
            for split, content in contents({split.key: split for split in pending}, batches):
                yield Note((split.key, source.text(source.files[split.file]).skim(split, content)))

        lines = Branch(lines_of(sorted({split.file for split in pending})), skim_some)
        return dict(SparkFlow((lines,), TaskSetting(limits(), None)).collect().of(tuple))

    by_key = {split.key: split for split in stitched(splits, skim)}
    total = sum(file.size for file in source.files)

    def decode(batches: Batches, skipped: Counter[str]) -> Batches:
        for split, content in contents(by_key, batches):
            yield from source.read(split, skipped, content)
            passed((split.end - split.start) / total)

    return Feed(lines_of(positions), decode)


def _contents(spark: SparkSession, source: Source, positions: list[int], are_held: bool) -> DataFrame:
    """Each file's position and bytes."""
    if are_held:
        rows = [(at, source.files[at].content.to_pybytes()) for at in positions]  # type: ignore[union-attr]
        return spark.createDataFrame(rows, "file long, content binary")
    for file in (source.files[at] for at in positions):
        require(
            file.size <= _LONGEST_ARRAY,
            f"{file.path} can only be fetched whole, and the limit for that is 2 GB. "
            "Cut it up, or save it as UTF-8 text (plain or .gz) or as Parquet with times in microseconds.",
        )
    numbers = spark.createDataFrame(list(_file_numbers(spark, source.files, positions).items()), "hash long, file long")
    files = _reader(spark, "binaryFile").load([literal_path(source.files[at].path) for at in positions])
    hashed = files.selectExpr(f"{FILE_HASH} AS hash", "content")
    return hashed.join(numbers.hint("broadcast"), "hash", "inner").select("file", "content")


def _read_whole(source: Source, batches: Batches, skipped: Counter[str]) -> Batches:
    for batch in batches:
        for position, content in zip(batch["file"].to_pylist(), batch["content"], strict=True):
            yield from source.read(Split(position, 0, source.files[position].size), skipped, content.as_buffer())


def _parquet_rows(spark: SparkSession, source: Source, positions: list[int], way: Any) -> Feed:
    titles, fields = way
    types = {name: kind if pa.types.is_timestamp(kind) else plain_type(kind) for name, kind in fields}
    numbers = _file_numbers(spark, source.files, positions)
    reader = _reader(spark, "parquet").schema(from_arrow_schema(pa.schema(types), prefer_timestamp_ntz=True))
    table = reader.load([literal_path(source.files[at].path) for at in positions])
    has_deletions = any(source.files[at].live_rows for at in positions)
    columns = [FILE_HASH, *(quoted(name) for name, _ in fields), *["_metadata.row_index"] * has_deletions]

    def decode(batches: Batches, _skipped: Counter[str]) -> Batches:
        for (file,), rows in runs(batches, 1):
            live = without_deleted(pa.table(rows).remove_column(0), source.files[numbers[file]])
            yield from source.select(numbers[file], titles).conform(live)

    return Feed(by_position(table, columns), decode)


def _file_numbers(spark: SparkSession, files: Sequence[InputFile], positions: Sequence[int]) -> dict[int, int]:
    """Each file's position by its FILE_HASH."""
    hashes = {path: code for path, code, *_ in describe_files(spark, [files[at].path for at in positions])}
    hashes |= {re.sub("://[^/]*", "://", path): code for path, code in hashes.items()}  # as in hdfs:///sales
    for path in (files[at].path for at in positions):
        require(path in hashes, f"Spark does not read {path}. If its name starts with _ or a dot, rename it.")
    return {hashes[files[at].path]: at for at in positions}


def describe_files(spark: SparkSession, paths: Sequence[str]) -> list[Any]:
    """Rows of path, FILE_HASH, size and time of change, and the path as `_metadata` spells it."""
    files = _reader(spark, "binaryFile").load(list(map(literal_path, paths)))
    return files.selectExpr(
        "path", FILE_HASH, "length", "unix_micros(modificationTime)", "_metadata.file_path"
    ).collect()


def runs(batches: Batches, width: int) -> Iterator[tuple[tuple[int, ...], pa.RecordBatch]]:
    """The batches cut wherever one of their first `width` columns changes, each with those columns' values."""
    for batch in filter(len, batches):
        keys = np.column_stack([column.to_numpy() for column in batch.columns[:width]])
        edges = [0, *(np.flatnonzero((keys[1:] != keys[:-1]).any(axis=1)) + 1).tolist(), len(batch)]
        yield from ((tuple(keys[start].tolist()), batch[start:end]) for start, end in pairwise(edges))


def by_position(table: DataFrame, columns: Sequence[str]) -> DataFrame:
    """Spark's mapInArrow fails on a dot or a backtick in a name, and on names that differ by case alone."""
    return table.selectExpr(*(f"{column} AS c{at}" for at, column in enumerate(columns)))


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _reader(spark: SparkSession, kind: str) -> Any:
    """The source gives the columns that folders stand for. Spark would infer their types, and 007 would become 7."""
    return spark.read.format(kind).option("recursiveFileLookup", "true")


@contextmanager
def _splitting_at(spark: SparkSession, size: int) -> Iterator[None]:
    """Spark would size splits by the executors that it has, and those may change between skimming and reading."""
    settings = {"maxPartitionBytes": size, "minPartitionNum": 1, "openCostInBytes": OPENING_BYTES}
    with _splitting, ExitStack() as restoring:
        for name, value in ((f"spark.sql.files.{name}", str(value)) for name, value in settings.items()):
            with suppress(Exception):  # Some hosted services allow only the first.
                before = spark.conf.get(name, None)
                spark.conf.set(name, value)
                restoring.callback(*((spark.conf.set, name, before) if before else (spark.conf.unset, name)))
        yield
