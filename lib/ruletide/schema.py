"""The columns of every table in a result folder. The `--by` columns come first in each."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

FORMAT_VERSION = 2

TEXT, WHOLE, REAL, FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
ITEMS = pa.list_(pa.field("element", TEXT))
_CODES = pa.dictionary(pa.int32(), TEXT)
_CODED = {TEXT: _CODES, ITEMS: pa.list_(pa.field("element", _CODES))}
# Parquet stores a whole dictionary, whether or not each value is used.
FEWEST_CODED, USES_OF_A_CODE = 20_000, 16

# `ranking` tells apart two uses of one estimator: it is the name, or "direct:2" and "direct:5" when both are asked for.
_RANKING = {"estimator": TEXT, "parameter": REAL, "second_parameter": REAL, "ranking": TEXT}
SIDES = ("antecedent", "consequent")
_RULE = dict.fromkeys(SIDES, ITEMS)
_QUALITY = {"recall": REAL, "held_out_confidence": REAL}

_PAIR = {"item": TEXT, "other": TEXT}

# Where items have labels, these tables have a NAME_label column for each of their columns of items.
_LABELLED = ("rules", "itemsets", "links", "bundles", "substitutes", "companions", "contrasts", "recommendations")
# These hold for every group alike, and have no --by columns.
UNGROUPED = ("categories",)
# With --value, rules and links also have these.
VALUES = {"value": REAL, "value_beyond_chance": REAL}

TABLES: dict[str, dict[str, pa.DataType]] = {
    "rules": {
        "period": TEXT,
        **_RANKING,
        "rank": WHOLE,
        **_RULE,
        "score": REAL,
        "count": WHOLE,
        "antecedent_count": WHOLE,
        "consequent_count": WHOLE,
        "records": WHOLE,
    },
    "itemsets": {"period": TEXT, "rank": WHOLE, "items": ITEMS, "count": WHOLE, "support": REAL},
    "items": {"period": TEXT, "item": TEXT, "label": TEXT, "count": WHOLE},
    "categories": {"item_column": TEXT, "item": TEXT, "item_category": TEXT},
    "periods": {
        "period": TEXT,
        "records": WHOLE,
        "items": WHOLE,
        "complete": FLAG,
        "pairs": WHOLE,
        "true_rules": WHOLE,
    },
    "metrics": {
        "period": TEXT,
        **_RANKING,
        "rank": WHOLE,
        "hits": WHOLE,
        "true_rules": WHOLE,
        "precision": REAL,
        **_QUALITY,
        "hit_rate": REAL,
    },
    "tuning": {"period": TEXT, **_RANKING, **_QUALITY},
    "curves": {"period": TEXT, "ranking": TEXT, "rank": WHOLE, **_QUALITY},
    "means": {"estimator": TEXT, "rank": WHOLE, "measure": TEXT, "periods": WHOLE, "mean": REAL, "deviation": REAL},
    "comparison": {"estimator": TEXT, "baseline": TEXT, "rank": WHOLE, "mean_difference": REAL, "p_value": REAL},
    "history": {
        **_RULE,
        "period": TEXT,
        "count": WHOLE,
        "antecedent_count": WHOLE,
        "records": WHOLE,
        "support": REAL,
        "confidence": REAL,
    },
    "trends": {**_RULE, "measure": TEXT, "trend": TEXT, "p_value": REAL, "change": REAL, "status": TEXT},
    "links": {
        "period": TEXT,
        "rank": WHOLE,
        **_PAIR,
        "count": WHOLE,
        "item_count": WHOLE,
        "other_count": WHOLE,
        "expected": REAL,
        "score": REAL,
        "p_value": REAL,
        "examples": ITEMS,
    },
    "bundles": {"period": TEXT, "bundle": WHOLE, "item": TEXT},
    "substitutes": {"period": TEXT, "rank": WHOLE, **_PAIR, "count": WHOLE, "expected": REAL, "similarity": REAL},
    "companions": {"period": TEXT, "item": TEXT, "rank": WHOLE, "other": TEXT, "score": REAL},
    "contrasts": {
        "period": TEXT,
        "against": TEXT,
        "rank": WHOLE,
        **_RULE,
        "count": WHOLE,
        "antecedent_count": WHOLE,
        "other_count": WHOLE,
        "other_antecedent_count": WHOLE,
        "change": REAL,
        "p_value": REAL,
        "score": REAL,
        "other_period": TEXT,
        "explained_by": TEXT,
    },
    "recommendations": {"rank": WHOLE, "item": TEXT, "score": REAL, "antecedent": ITEMS, "offered_as": TEXT},
}

# Rows on their way into a table: each column is an array, or one value for all the rows.
Columns = dict[str, Any]


def item_columns(table: str) -> list[str]:
    """Those that hold an item, or a list of them."""
    return [name for name, kind in TABLES[table].items() if (_RULE | _PAIR | {"items": ITEMS}).get(name) == kind]


def table_schema(
    table: str,
    leading: Mapping[str, pa.DataType] | None = None,
    measures: Iterable[str] = (),
    labelled: bool = False,
    valued: bool = False,
) -> pa.Schema:
    columns = {**(leading if leading and table not in UNGROUPED else {}), **TABLES[table]}
    if table == "rules":
        columns |= dict.fromkeys(measures, REAL)
    if valued and table in ("rules", "links"):
        columns |= VALUES
    if labelled and table in _LABELLED:
        columns |= {f"{name}_label": TABLES[table][name] for name in item_columns(table)}
    return pa.schema(columns)


def repeated(values: pa.Array, places: np.ndarray) -> pa.Array:
    """The values at these places. Text that repeats often is coded, which Parquet writes without hashing it."""
    if values.type != TEXT or len(places) < max(FEWEST_CODED, USES_OF_A_CODE * len(values)):
        return values.take(places)
    coded = values.dictionary_encode()  # Parquet takes no null and no repeat in a dictionary
    codes = places.astype(np.int32, copy=False) if len(coded.dictionary) == len(values) else coded.indices.take(places)
    return pa.DictionaryArray.from_arrays(codes, coded.dictionary, safe=False)


def as_lists(offsets: np.ndarray, values: pa.Array) -> pa.ListArray:
    return pa.ListArray.from_arrays(offsets, values, type=pa.list_(pa.field("element", values.type)))


def build_table(schema: pa.Schema, columns: Columns, keeps_codes: bool = False) -> pa.Table:
    """Columns that are not given, and NaNs, are null. Codes are as `repeated` gives them."""
    arrays = {name: values for name, values in columns.items() if isinstance(values, np.ndarray | pa.Array)}
    rows = len(next(iter(arrays.values()))) if arrays else 1

    def column(field: pa.Field) -> pa.Array:
        values: Any = columns.get(field.name)
        if field.name not in arrays:
            if keeps_codes and field.type == TEXT and values is not None:
                return repeated(pa.array([values], TEXT), np.zeros(rows, np.int32))
            return pa.repeat(pa.scalar(values, field.type), rows)
        if isinstance(values, np.ndarray):
            values = pa.array(values, from_pandas=True)
        return values if keeps_codes and _CODED.get(field.type) == values.type else values.cast(field.type)

    return pa.Table.from_arrays([column(field) for field in schema], schema.names)
