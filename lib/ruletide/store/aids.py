"""Aids: tables in a result folder that only make the next run quicker. A run does without any that is not whole."""

import pyarrow as pa

from ruletide.schema import ITEMS, TEXT

COUNTS = "_counts"

AIDS = {
    # An itemset that was counted for history/ or contrasts/, and its count in each of its group's rows of periods/.
    # The group is in JSON, so that the columns are the same in every result.
    COUNTS: pa.schema({"group": TEXT, "items": ITEMS, "counts": pa.list_(pa.field("element", pa.int32()))}),
}
# No run writes these any more, and the next one deletes them.
FORMER_AIDS = ["_records"]
