"""Rows of mentions as sets of items."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ruletide.jit import inner_kernel
from ruletide.records.lists import Lists


class Sets(NamedTuple):
    """Items are numbered as they are first met. `used` has the number that each had before."""

    starts: np.ndarray
    values: np.ndarray
    used: np.ndarray
    counts: np.ndarray
    reach: np.ndarray


def as_sets(rows: Lists, choices: Lists, names: pa.Array) -> Iterator[tuple[Sets, pa.Array]]:
    """Each choice of rows as sets, with the names that it uses. The number len(names) is no item."""
    entries = int((rows.starts[1:][choices.values] - rows.starts[choices.values]).sum())
    most = min(len(names) * choices.size, entries)
    starts, values = np.zeros(len(choices.values) + choices.size, np.uint32), np.empty(entries, np.uint32)
    used, counts, reach = np.empty(most, np.int32), np.zeros(most, np.int32), np.zeros(most, np.int64)
    room, ends = Sets(starts, values, used, counts, reach), np.zeros((choices.size + 1, 3), np.int64)
    _fill_sets(rows, choices, np.zeros(len(names), np.uint32), np.full(most, -1, np.int32), room, ends)
    used_names = names.take(used[: ends[-1, -1]])
    for before, after in pairwise(ends.tolist()):
        records, own, items = map(slice, before, after)
        yield Sets(starts[records], values[own], used[items], counts[items], reach[items]), used_names[items]


@inner_kernel
def _fill_sets(
    rows: Lists, choices: Lists, number_after: np.ndarray, last_record: np.ndarray, room: Sets, ends: np.ndarray
) -> None:
    """`ends` gets how far each choice fills the starts, the values and the items.

    `number_after` is one more than a name's place in `used`, so one that is not past the choice's first item is stale.
    """
    starts, values, used, counts, reach = room
    filled, distinct = np.uint64(0), np.uint64(0)  # An unsigned index needs no test for counting from the end.
    for choice in range(len(choices.starts) - 1):
        first_value, first_item = filled, distinct
        for record in range(choices.starts[choice], choices.starts[choice + 1]):
            row, first = choices.values[record], filled
            for position in range(rows.starts[row], rows.starts[row + 1]):
                name = rows.values[position]
                if name == len(number_after):
                    continue
                if number_after[name] <= first_item:
                    used[distinct] = name
                    distinct += np.uint64(1)
                    number_after[name] = distinct
                item = np.uint64(number_after[name]) - np.uint64(1)
                if last_record[item] != record:
                    last_record[item], values[filled] = record, item - first_item
                    filled += np.uint64(1)
            for position in range(first, filled):
                counts[first_item + values[position]] += 1
                reach[first_item + values[position]] += np.int64(filled - first)
            starts[np.int64(record) + choice + 1] = filled - first_value
        ends[choice + 1, 0] = choices.starts[choice + 1] + choice + 1
        ends[choice + 1, 1], ends[choice + 1, 2] = filled, distinct
