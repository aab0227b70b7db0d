"""One type for each column, whatever the file or the Spark version that it comes through."""

import pyarrow as pa
import pyarrow.compute as pc

Types = dict[str, pa.DataType]
TEXT_LIST = pa.list_(pa.string())
ENCODED_TEXT = pa.dictionary(pa.int32(), pa.string())


def plain_type(kind: pa.DataType) -> pa.DataType:
    """The nearest type that every Spark version carries. Times lose their zone."""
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


def is_encoded(kind: pa.DataType) -> bool:
    """Whether its values, or those in its lists, are numbers in a dictionary."""
    return any(map(pa.types.is_dictionary, (kind, getattr(kind, "value_type", kind))))


def text_if_unseen(kind: pa.DataType) -> pa.DataType:
    """A column in which no value was seen is text."""
    return {pa.null(): pa.string(), pa.list_(pa.null()): TEXT_LIST}.get(kind, kind)


def common_type(one: pa.DataType, other: pa.DataType) -> pa.DataType | None:
    try:
        schemas = [pa.schema([("column", kind)]) for kind in (one, other)]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        if pa.types.is_list(one) and pa.types.is_list(other):
            return TEXT_LIST
        return None if pa.types.is_nested(one) or pa.types.is_nested(other) else pa.string()


def conform(values: pa.Array, kind: pa.DataType, time_zone: str | None) -> pa.Array:
    if values.type == kind:
        return values
    if values.null_count == len(values):
        return pa.nulls(len(values), kind)
    if pa.types.is_dictionary(values.type) and not is_encoded(kind):
        values = values.dictionary_decode()
    return (on_the_clock(values, time_zone) if pa.types.is_timestamp(values.type) else values).cast(kind)


def on_the_clock(times: pa.Array, time_zone: str | None) -> pa.Array:
    """Instants as a clock in the zone shows them, by default in UTC. Other times stay as written."""
    if times.type.tz and time_zone:
        times = pc.local_timestamp(times.cast(pa.timestamp(times.type.unit, time_zone)))
    return times.cast(pa.timestamp("us"), safe=False)
