"""The `categories` table: what the item table and --across say of each item."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.read.names import clean_names
from ruletide.schema import build_table, table_schema

MOST_CATEGORIES = 500
_AMOUNT = r"^\D{0,3}[\d.,]*\d[.,]\d+\D{0,3}$"


def category_columns(columns: Mapping[str, tuple[pa.Array, pa.Array]]) -> dict[str, dict[str, str]]:
    """Each item's value, in those of an item table's columns that hold categories. Words lead numbers."""
    found = {name: own for name, (items, values) in columns.items() if (own := _category_of(items, values))}
    return dict(sorted(found.items(), key=lambda column: all(map(str.isdecimal, column[1].values()))))


def _category_of(items: pa.Array, values: pa.Array) -> dict[str, str] | None:
    if not (pa.types.is_string(values.type) or pa.types.is_integer(values.type)):
        return None
    pairs = pa.table({"item": items, "category": clean_names(values.cast(pa.string()), False)}).drop_null()
    pairs = pairs.group_by(["item", "category"], use_threads=False).aggregate([])
    categories = pairs["category"].unique()
    has_one_each = len(pairs["item"].unique()) == len(pairs)
    is_amount = 2 * pc.match_substring_regex(categories, _AMOUNT).true_count > len(categories)
    if is_amount or not has_one_each or not 2 <= len(categories) <= min(MOST_CATEGORIES, len(pairs) / 2):
        return None
    return dict(zip(pairs["item"].to_pylist(), pairs["category"].to_pylist(), strict=True))


def categories_table(columns: Mapping[str, Mapping[str, str]]) -> pa.Table:
    schema = table_schema("categories")
    pieces = (
        build_table(schema, {"item_column": name, "item": pa.array(list(own)), "item_category": pa.array(own.values())})
        for name, own in columns.items()
    )
    return pa.concat_tables([schema.empty_table(), *pieces])
