import numpy as np
import pytest

from ruletide.runners.runner import Message
from ruletide.runners.spark.parcels import Parcel


@pytest.mark.parametrize(
    ("dtype", "least", "most", "bytes_each"),
    [
        ("int64", 0, 255, 1),
        ("int64", 0, 256, 2),
        ("int32", -128, 127, 1),
        ("int32", -1, 128, 2),
        ("int64", -129, -1, 2),
        ("uint32", 5, 65_536, 4),
        ("int64", -(2**63), 2**63 - 1, 8),
        ("uint64", 0, 2**64 - 1, 8),
    ],
)
@pytest.mark.parametrize("is_writeable", [True, False])
def test_whole_numbers_travel_in_few_bytes_and_arrive_as_they_were(dtype, least, most, bytes_each, is_writeable):
    values = np.tile(np.array([least, most], dtype), (10_000, 1))
    values.flags.writeable = is_writeable
    parcel = Parcel.of(Message(3, values))
    arrived = parcel.opened().content
    np.testing.assert_array_equal(arrived, values, strict=True)
    assert (arrived.flags.writeable, len(parcel.content) // values.size) == (is_writeable, bytes_each)
