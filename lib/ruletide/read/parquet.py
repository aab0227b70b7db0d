"""Parquet read by Arrow, which unlike Spark takes pandas' nanosecond times under any session's settings."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from ruletide.errors import InputError
from ruletide.read.files import InputFile

_BATCH_BYTES = 16 << 20
_BATCH_ROWS = 1 << 17


def parquet_schema(file: InputFile) -> pa.Schema:
    if file.declared is not None:
        return file.declared
    with _opened(file) as parquet:
        return _own_schema(parquet)


def read_parquet(file: InputFile, start: int, end: int, titles: Sequence[str]) -> Iterator[pa.Table]:
    """The row groups that stand for a range of the file's bytes."""
    with _opened(file) as parquet:
        schema, groups = _own_schema(parquet), parquet.num_row_groups
        facts = [parquet.metadata.row_group(group) for group in range(groups)]
        stored = [file.stored_names.get(title, title) for title in titles]
        present = set(stored).intersection(schema.names)
        types = [(file.declared or schema).field(title).type for title in titles]
        first, last = groups * start // file.size, groups * end // file.size
        row = sum(group.num_rows for group in facts[:first])
        for group in range(first, last):
            size = min(_BATCH_ROWS, 1 + _BATCH_BYTES * facts[group].num_rows // max(facts[group].total_byte_size, 1))
            for batch in parquet.iter_batches(size, [group], list(present) or schema.names[:1], use_threads=False):
                columns = [batch[name] if name in present else pa.nulls(len(batch)) for name in stored]
                rows = pa.table([*map(_cast, columns, types), np.arange(row, row + len(batch))], [*titles, ""])
                yield without_deleted(rows, file)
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


@contextmanager
def _opened(file: InputFile) -> Iterator[Any]:
    from pyarrow import parquet  # Jobs on text files need not pay for this import.

    with file.open() as content:
        try:
            yield parquet.ParquetFile(content, coerce_int96_timestamp_unit="us", buffer_size=1 << 20)
        except pa.ArrowException as error:
            raise InputError(f"Cannot read {file.path} as Parquet: {error}") from None
