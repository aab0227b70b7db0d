"""Parquet read by Arrow, which unlike Spark takes pandas' nanosecond times under any session's settings."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from ruletide.errors import InputError
from ruletide.inputs.reading import Reading

_BATCH_BYTES = 16 << 20
_BATCH_ROWS = 1 << 17


class ParquetFile:
    def __init__(self, reading: Reading) -> None:
        from pyarrow import parquet  # Jobs on text files need not pay for this import.

        self._path = reading.path
        self._share = reading.share
        try:
            self._file = parquet.ParquetFile(reading.open(), coerce_int96_timestamp_unit="us", buffer_size=1 << 20)
        except (pa.ArrowException, OSError) as error:
            raise self._unreadable(error) from None
        self._schema = self._file.schema_arrow
        self.titles = self._schema.names
        self.row_groups = self._file.num_row_groups

    def types(self) -> list[pa.DataType]:
        return [plain_type(kind) for kind in self._schema.types]

    def read(self, positions: Sequence[int]) -> Iterator[pa.Table]:
        titles = [self.titles[position] for position in positions]
        part, parts = self._share
        try:
            for group in range(self.row_groups * part // parts, self.row_groups * (part + 1) // parts):
                facts = self._file.metadata.row_group(group)
                rows = min(_BATCH_ROWS, 1 + _BATCH_BYTES * facts.num_rows // max(facts.total_byte_size, 1))
                for batch in self._file.iter_batches(rows, [group], list(dict.fromkeys(titles)), use_threads=False):
                    yield pa.Table.from_batches([batch]).select(titles)
        except (pa.ArrowException, OSError) as error:
            raise self._unreadable(error) from None

    def _unreadable(self, error: Exception) -> InputError:
        return InputError(f"Cannot read {self._path} as Parquet: {error}")


def plain_type(kind: pa.DataType) -> pa.DataType:
    """The nearest type that every Spark version carries. Times lose their zone: an instant becomes its time in UTC."""
    types = pa.types
    if types.is_dictionary(kind):
        return plain_type(kind.value_type)
    if types.is_timestamp(kind):
        return pa.timestamp("us")
    if types.is_date(kind):
        return pa.date32()
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        return pa.list_(plain_type(kind.value_type))
    if types.is_struct(kind):
        return pa.struct([(field.name, plain_type(field.type)) for field in kind])
    if types.is_unsigned_integer(kind):
        return pa.decimal128(20) if kind == pa.uint64() else pa.int64()
    if types.is_large_string(kind) or types.is_string_view(kind) or types.is_time(kind):
        return pa.string()
    if types.is_large_binary(kind) or types.is_fixed_size_binary(kind):
        return pa.binary()
    return pa.float32() if types.is_float16(kind) else kind


def conform(values: pa.Array, kind: pa.DataType) -> pa.Array:
    if values.type == kind:
        return values
    if values.null_count == len(values):
        return pa.nulls(len(values), kind)
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_timestamp(values.type):
        # Arrow holds instants in UTC, so dropping the zone is all it takes. Nanoseconds are cut off.
        return values.cast(pa.timestamp("us"), safe=False).cast(kind)
    return values.cast(kind)
