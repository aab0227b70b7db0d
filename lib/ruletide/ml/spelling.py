"""Spark values of any type as names that mining leaves as they are, and back.

Mining trims names, composes their accents and drops empty ones, while FPGrowth tells all values apart. So a whole
number is spelled in its digits, a string in hexadecimal, which keeps its order, and anything else as hexadecimal JSON.
"""

from decimal import Decimal

from pyspark.sql import Column, types
from pyspark.sql import functions as sql

SEPARATOR = ","
_NULL = "~"
_PREFIX = "x"  # so that the empty string has a name
# The defaults stop at milliseconds, and follow the session's zone.
_JSON = {
    "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
    "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
    "timeZone": "UTC",
}


def spell(items: Column, kind: types.ArrayType) -> Column:
    """An array as one text of names, which leaves the JVM more quickly than an array of them would."""
    element = kind.elementType
    if isinstance(element, types.StringType):
        return _spell_strings(items)
    if isinstance(element, types.IntegralType):
        names = items.cast("array<string>")
    else:
        names = sql.transform(items, lambda item: sql.hex(sql.to_json(sql.array(_plain(item, element)), _JSON)))
    return sql.array_join(names, SEPARATOR, _NULL)


def _spell_strings(items: Column) -> Column:
    """Spark interprets a function of each element slowly. So they are joined first, by bytes that no UTF-8 has."""
    between, null = (sql.unhex(sql.lit(code)).cast("string") for code in ("FEFE", "F8F8"))
    joined = sql.hex(sql.call_function("array_join", items.cast("array<string>"), between, null))
    names = sql.concat(sql.lit(_PREFIX), sql.replace(joined, sql.lit("FEFE"), sql.lit(SEPARATOR + _PREFIX)))
    return sql.when(sql.size(items) == 0, "").otherwise(sql.replace(names, sql.lit(f"{_PREFIX}F8F8"), sql.lit(_NULL)))


def names_in(text: Column) -> Column:
    return sql.array_remove(sql.split(text, SEPARATOR), "")


def values_of(names: Column, kind: types.ArrayType) -> Column:
    """The array that an array of names spells, with exactly the type `kind`."""
    element = kind.elementType

    def value_of(name: Column) -> Column:
        if isinstance(element, types.IntegralType):
            return name.cast(element)
        if isinstance(element, types.StringType):
            return sql.unhex(name.substr(len(_PREFIX) + 1, 2**30)).cast(element)
        return sql.from_json(sql.unhex(name).cast("string"), types.ArrayType(_plain_type(element)), _JSON)[0]

    def plain(name: Column) -> Column:
        return sql.when(name != _NULL, value_of(name))

    if isinstance(element, types.AtomicType):
        present = sql.coalesce(names, sql.array())
        return sql.transform(present, lambda name: _restored(plain(name), element, kind.containsNull))
    # In two steps, so that a name is parsed once and not for each of its fields.
    return _restored(sql.transform(names, plain), kind, False)


def _entries(kind: types.MapType) -> types.ArrayType:
    entry = types.StructType().add("key", kind.keyType, False).add("value", kind.valueType, kind.valueContainsNull)
    return types.ArrayType(entry, False)


def _plain_type(kind: types.DataType) -> types.DataType:
    """What JSON can hold: fields go by their position, and a map is its entries."""
    if isinstance(kind, types.MapType):
        return _plain_type(_entries(kind))
    if isinstance(kind, types.ArrayType):
        return types.ArrayType(_plain_type(kind.elementType))
    if isinstance(kind, types.StructType):
        return types.StructType([types.StructField(f"_{at}", _plain_type(f.dataType)) for at, f in enumerate(kind)])
    return kind


def _plain(value: Column, kind: types.DataType) -> Column:
    """The value in its `_plain_type`."""
    if isinstance(kind, types.MapType):
        return sql.array_sort(_plain(sql.map_entries(value), _entries(kind)))
    if isinstance(kind, types.ArrayType):
        return sql.transform(value, lambda item: _plain(item, kind.elementType))
    if isinstance(kind, types.StructType):
        numbered = value.cast(types.StructType([types.StructField(f"_{at}", f.dataType) for at, f in enumerate(kind)]))
        fields = [_plain(numbered[f"_{at}"], field.dataType).alias(f"_{at}") for at, field in enumerate(kind)]
        return sql.when(value.isNotNull(), sql.struct(*fields))
    return value


def _restored(plain: Column, kind: types.DataType, nullable: bool) -> Column:
    """The reverse of `_plain`. No cast declares a value not null, but a fallback that is never used does."""
    if isinstance(kind, types.MapType):
        return sql.map_from_entries(_restored(plain, _entries(kind), nullable))
    if isinstance(kind, types.ArrayType):
        present = plain if nullable else sql.coalesce(plain, sql.array())
        return sql.transform(present, lambda item: _restored(item, kind.elementType, kind.containsNull))
    if isinstance(kind, types.StructType):
        fields = [_restored(plain[f"_{at}"], f.dataType, f.nullable).alias(f.name) for at, f in enumerate(kind)]
        return sql.when(plain.isNotNull(), sql.struct(*fields)) if nullable else sql.struct(*fields)
    return plain if nullable else sql.coalesce(plain, _any_value(kind).cast(kind))


def _any_value(kind: types.DataType) -> Column:
    if isinstance(kind, types.DateType | types.TimestampType | types.TimestampNTZType):
        return sql.timestamp_seconds(sql.lit(0))
    if isinstance(kind, types.DecimalType):
        return sql.lit(Decimal(0))
    if isinstance(kind, types.BinaryType):
        return sql.lit("")
    takes_zero = types.NumericType | types.StringType | types.BooleanType | types.AnsiIntervalType
    return sql.lit(0 if isinstance(kind, takes_zero) else None)
