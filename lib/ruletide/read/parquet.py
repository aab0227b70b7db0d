"""Parquet read by Arrow, which unlike Spark takes pandas' nanosecond times under any session's settings."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ruletide.errors import InputError
from ruletide.read.columns import Projection
from ruletide.read.files import InputFile

_BATCH_BYTES = 16 << 20
_BATCH_ROWS = 1 << 17
_LEAST_SPELLED_BYTES = 5  # what a text takes where it is not a number in a dictionary


def parquet_schema(file: InputFile) -> pa.Schema:
    if file.declared is not None:
        return file.declared
    with _reader_of(file) as reader:
        return _own_schema(reader())


def read_parquet(
    file: InputFile, start: int, end: int, select: Callable[[Sequence[str]], Projection]
) -> Iterator[pa.RecordBatch]:
    """The row groups that stand for a range of the file's bytes. `select` is given the file's titles."""
    with _reader_of(file) as reader:
        schema = _own_schema(parquet := reader())
        declared = file.declared or schema
        projection = select(declared.names)
        fields = [declared.field(at) for at in projection.positions]
        stored, types = [file.stored_names.get(one.name, one.name) for one in fields], [one.type for one in fields]
        present, groups = set(stored).intersection(schema.names), parquet.num_row_groups
        facts = [parquet.metadata.row_group(group) for group in range(groups)]
        encoded = {title for title, name in zip(stored, projection.names, strict=False) if name in projection.encoded}
        if paths := list(_in_dictionaries(parquet.schema, facts, encoded)):
            parquet = reader(metadata=parquet.metadata, read_dictionary=paths)
        first, last = groups * start // file.size, groups * end // file.size
        row = sum(group.num_rows for group in facts[:first])
        for group in range(first, last):
            size = min(_BATCH_ROWS, 1 + _BATCH_BYTES * facts[group].num_rows // max(facts[group].total_byte_size, 1))
            for batch in parquet.iter_batches(size, [group], list(present) or schema.names[:1], use_threads=False):
                columns = [batch[name] if name in present else pa.nulls(len(batch)) for name in stored]
                rows = pa.table([*map(_cast, columns, types), np.arange(row, row + len(batch))], [*stored, ""])
                yield from projection.conform(without_deleted(rows, file))
                row += len(batch)


def without_deleted(rows: pa.Table, file: InputFile) -> pa.Table:
    """The last column has each row's position in the file."""
    if file.live_rows is None:
        return rows
    places = rows.columns[-1].to_numpy()
    return rows.filter(np.frombuffer(file.live_rows, np.uint8)[places >> 3] >> (7 - (places & 7)) & 1 == 1)


def _cast(values: pa.Array, kind: pa.DataType) -> pa.Array:
    return values.cast(kind, safe=False) if pa.types.is_timestamp(kind) else values


def _own_schema(parquet: Any) -> pa.Schema:
    """Spark writes instants in the old INT96 form, to which Arrow gives no zone."""
    instants = {column.path for column in parquet.schema if column.physical_type == "INT96"}
    fields = parquet.schema_arrow
    return pa.schema(one.with_type(pa.timestamp("us", "UTC")) if one.name in instants else one for one in fields)


def _in_dictionaries(columns: Any, groups: Sequence[Any], names: set[str]) -> Iterator[str]:
    """The paths of the texts under `names` that are mostly stored as numbers. Arrow would hash any others."""
    for at, column in enumerate(columns if names else ()):
        outer_paths = accumulate(column.path.split("."), "{}.{}".format)
        if not names.isdisjoint(outer_paths) and column.logical_type.type == "STRING":
            parts = [group.column(at) for group in groups]
            if sum(part.total_uncompressed_size - _LEAST_SPELLED_BYTES * part.num_values for part in parts) < 0:
                yield column.path


@contextmanager
def _reader_of(file: InputFile) -> Iterator[Callable[..., Any]]:
    with file.open() as content:
        try:
            yield partial(pq.ParquetFile, content, coerce_int96_timestamp_unit="us", buffer_size=1 << 20)
        except pa.ArrowException as error:
            raise InputError(f"Cannot read {file.path} as Parquet: {error}") from None
