"""Aids: tables in a result folder that only make the next run quicker. A run does without any that is not whole."""

import pyarrow as pa

from ruletide.schema import ITEMS, TEXT

COUNTS, RECORDS = "_counts", "_records"

# Groups and units are in JSON, so that these have the same columns in every result.
AIDS = {
    # An itemset that was counted for history/ or contrasts/, and its count in each of its group's rows of periods/.
    COUNTS: pa.schema({"group": TEXT, "items": ITEMS, "counts": pa.list_(pa.field("element", pa.int32()))}),
    # Some records of a unit: the `starts` and `values` of `Lists`, as the bytes of little-endian numbers.
    RECORDS: pa.schema({"unit": TEXT, "names": ITEMS, "starts": pa.binary(), "values": pa.binary()}),
}
