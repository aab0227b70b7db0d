"""The units that the rows of a result's tables belong to."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ruletide.records.units import Unit, rows_by_key
from ruletide.store.folder import ResultFolder


def rows_by_unit(table: pa.Table | pa.RecordBatch, by: Sequence[str]) -> dict[Unit, np.ndarray]:
    rows_of_key = rows_by_key([table[name] for name in ("period", *by)])
    return {Unit(key[0], key[1:]): rows for key, rows in rows_of_key.items()}


def stored_units(folder: ResultFolder) -> dict[Unit, int]:
    """With the records of each."""
    if not folder.has("periods"):
        return {}
    table = folder.read("periods")
    records = table["records"].to_pylist()
    return {unit: records[rows[0]] for unit, rows in rows_by_unit(table, folder.by).items()}
