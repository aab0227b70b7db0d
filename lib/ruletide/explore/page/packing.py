"""A table as bytes that a browser uses where they lie: JSON of 100,000 rules would take a second to write and read.

Four bytes give the length of a JSON header, and the arrays that it points to follow. static/table.js reads this.
"""

import json
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

ALIGNMENT = 8


def packed(table: pa.Table) -> bytes:
    body = bytearray()
    columns = [[name, _column(table[name].combine_chunks(), body)] for name in table.column_names]
    header = json.dumps({"length": len(table), "columns": columns}, separators=(",", ":"), default=str).encode()
    header += b" " * (-(4 + len(header)) % ALIGNMENT)
    return b"".join([len(header).to_bytes(4, "little"), header, body])


def _column(values: pa.Array, body: bytearray) -> dict[str, Any]:
    if pa.types.is_list(values.type):
        lengths = pc.list_value_length(values).fill_null(0).to_numpy()
        return {"lengths": _array(_unsigned(lengths), body), "elements": _column(values.flatten(), body)}
    if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        return {"numbers": _array(_narrowed(values.to_numpy(zero_copy_only=False)), body)}
    coded = values.dictionary_encode(null_encoding="encode")
    return {"codes": _array(_unsigned(coded.indices.to_numpy()), body), "values": coded.dictionary.to_pylist()}


def _unsigned(values: np.ndarray) -> np.ndarray:
    return values.astype(np.min_scalar_type(values.max(initial=0)))


def _narrowed(values: np.ndarray) -> np.ndarray:
    """Single precision where that loses nothing, as with counts. NaN stands for null."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    return single if np.array_equal(single, values, equal_nan=True) else values.astype(np.float64)


def _array(values: np.ndarray, body: bytearray) -> list[Any]:
    place = [values.dtype.name, len(body), len(values)]
    body += values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes()
    body += bytes(-len(body) % ALIGNMENT)
    return place
