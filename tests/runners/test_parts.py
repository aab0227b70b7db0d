"""Files hold the same rows whether their text is coded on the way or not."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ruletide.miners.miner import Rows
from ruletide.records.units import Unit
from ruletide.runners.parts import Part, Tables, write_parts
from ruletide.runners.runner import Message
from ruletide.schema import FEWEST_CODED, ITEMS, TEXT, as_lists, repeated

TABLES = Tables({"table": pa.schema({"period": TEXT, "item": TEXT, "items": ITEMS})}, {})


@pytest.mark.parametrize("sizes", [(FEWEST_CODED, 3, FEWEST_CODED), (3, FEWEST_CODED)])
def test_coded_and_plain_parts_share_a_file(tmp_path, sizes):
    parts, wanted = [], []
    for size, names in zip(sizes, [["tea", None, "jam", "tea"], ["bun"], ["jam", "egg"]], strict=False):
        values = repeated(pa.array(names), np.arange(size) % len(names))
        assert pa.types.is_dictionary(values.type) == (size == FEWEST_CODED)
        columns = {"item": values, "items": as_lists(np.arange(size + 1), values)}
        parts.append(Part(Unit("May"), "file.parquet", Rows("table", columns)))
        wanted += [{"period": "May", "item": name, "items": [name]} for name in (names * size)[:size]]
    list(write_parts(TABLES, str(tmp_path), (Message(0, part) for part in parts)))
    for table in pq.read_table(tmp_path / "table" / "file.parquet"), pa.concat_tables(map(TABLES.build, parts)):
        assert table.schema == TABLES.schemas["table"]
        assert table.to_pylist() == wanted
