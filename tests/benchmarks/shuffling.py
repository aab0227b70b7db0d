"""Copies of baskets in which nothing is left to find: each record keeps its length, and each item its count."""

import numba
import numpy as np
import pyarrow as pa

# Each trade deals out about a record's worth of items again, so an entry moves about this often.
TRADES_FOR_A_RECORD = 20


def shuffled(records: pa.ListArray, seed: int) -> pa.ListArray:
    """By curveball trades. No record may repeat an item."""
    items = records.flatten().dictionary_encode()
    starts = np.append(0, records.value_lengths().to_numpy().cumsum())
    values, random = items.indices.to_numpy().copy(), np.random.default_rng(seed)
    trades = TRADES_FOR_A_RECORD * len(records)
    # Long records need more trades, so one side is drawn by its length.
    ones = records.value_parent_indices().to_numpy()[random.integers(len(values), size=trades)]
    _trade(starts, values, ones, random.integers(len(records), size=trades), random)
    return pa.ListArray.from_arrays(starts, items.dictionary.take(values))


@numba.njit
def _trade(starts, values, ones, others, random):
    """Two records deal out anew the items that only one of them holds."""
    holders, places = np.zeros(values.max() + 1, np.int8), np.empty(len(values), np.int64)
    for trade in range(len(ones)):
        both, free = (ones[trade], others[trade]), 0
        for record in both:
            for place in range(starts[record], starts[record + 1]):
                holders[values[place]] += 1
        for record in both:
            for place in range(starts[record], starts[record + 1]):
                places[free] = place
                free += holders[values[place]] == 1
                holders[values[place]] = 0
        for last in range(free - 1, 0, -1):
            one, other = places[last], places[int(random.random() * (last + 1))]
            values[one], values[other] = values[other], values[one]
