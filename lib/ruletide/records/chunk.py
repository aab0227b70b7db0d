"""Records of one period and group, packed as integers: the form in which they cross Spark."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError
from ruletide.jit import inner_kernel
from ruletide.limits import limits
from ruletide.records.hashing import hash_records, hash_texts
from ruletide.records.lists import Lists
from ruletide.records.worths import summed_worths


def numbered_by_name(columns: Sequence[pa.Array]) -> tuple[pa.Array, list[np.ndarray]]:
    """The distinct names in order, and each column as numbers into them."""
    encoded = pa.concat_arrays(columns).dictionary_encode()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    place = np.empty(len(order), np.uint32)
    place[order] = np.arange(len(order))
    numbers, edges = place[encoded.indices.to_numpy()], accumulate(map(len, columns), initial=0)
    return encoded.dictionary.take(order), [numbers[start:end] for start, end in pairwise(edges)]


@dataclass(frozen=True)
class Inventory:
    """The items of some records. An item's reach is the summed length of the records that hold it."""

    names: pa.Array
    counts: np.ndarray
    reach: np.ndarray
    labels: pa.Table | None  # item, label, rows
    records_of_length: np.ndarray
    prefixes: tuple[str, ...] | None = None  # in a table of attributes, what each column's items start with

    @classmethod
    def merge(cls, parts: Sequence["Inventory"]) -> tuple["Inventory", list[np.ndarray]]:
        """One inventory with its names in order, and for each part the new numbers of its items."""
        names, numbers_of_part = numbered_by_name([part.names for part in parts])
        numbers = np.concatenate(numbers_of_part)

        def total(columns: list[np.ndarray]) -> np.ndarray:
            return np.bincount(numbers, np.concatenate(columns), len(names)).astype(np.int64)

        labels = None
        if parts[0].labels is not None:
            uses = pa.concat_tables([part.labels for part in parts]).group_by(["item", "label"], use_threads=False)
            labels = uses.aggregate([("rows", "sum")]).rename_columns({"rows_sum": "rows"})
        counts, reach = total([part.counts for part in parts]), total([part.reach for part in parts])
        of_length = np.zeros(max(len(part.records_of_length) for part in parts), np.int64)
        for part in parts:
            of_length[: len(part.records_of_length)] += part.records_of_length
        return cls(names, counts, reach, labels, of_length, parts[0].prefixes), numbers_of_part


@dataclass(frozen=True)
class Chunk:
    inventory: Inventory
    records: Lists
    ids: pa.Array | None = None
    worths: np.ndarray | None = None  # of each entry

    @classmethod
    def pack(
        cls,
        rows: Lists,
        chosen: np.ndarray,
        names: pa.Array,
        labels: pa.Table | None,
        ids: pa.Array | None,
        worths: np.ndarray | None = None,
    ) -> "Chunk":
        """The chosen rows as sets, renumbered to the names that they use. The number len(names) is no item."""
        starts, values, used, counts, reach = _as_sets(rows, chosen.astype(np.int64), len(names))
        records = Lists(starts, values)
        of_length = np.bincount(records.lengths, minlength=1)
        if worths is not None:
            worths = summed_worths(rows, worths, chosen.astype(np.int64), records, used, len(names))
        return cls(Inventory(names.take(used), counts, reach, labels, of_length), records, ids, worths)

    @classmethod
    def join(cls, fragments: Sequence["Chunk"]) -> "Chunk":
        """One chunk in which the records that share an id have become one."""
        if len(fragments) == 1:
            return fragments[0]
        inventory, numbers = Inventory.merge([fragment.inventory for fragment in fragments])
        items = np.concatenate([numbers[at][fragment.records.values] for at, fragment in enumerate(fragments)])
        ids = pa.concat_arrays([fragment.ids for fragment in fragments]).dictionary_encode()
        lengths = np.concatenate([fragment.records.lengths for fragment in fragments])
        valued = [fragment.worths for fragment in fragments if fragment.worths is not None]
        record_of, worths = np.repeat(ids.indices.to_numpy(), lengths), np.concatenate(valued) if valued else None
        rows, worths = Lists.grouped_with(record_of, items, len(ids.dictionary), worths)
        return cls.pack(rows, np.arange(rows.size), inventory.names, inventory.labels, ids.dictionary, worths)

    def of_attributes(self, prefixes: tuple[str, ...] | None) -> "Chunk":
        return replace(self, inventory=replace(self.inventory, prefixes=prefixes))

    def part(self, chosen: np.ndarray) -> "Chunk":
        """Some of its records, without labels, ids or worths."""
        return self.pack(self.records, chosen, self.inventory.names, None, None).of_attributes(self.inventory.prefixes)

    def check_lengths(self) -> None:
        if (longest := len(self.inventory.records_of_length) - 1) > limits().items_in_a_record:
            own_id = None if self.ids is None else self.ids[int(self.records.lengths.argmax())].as_py()
            record = f"Record {own_id!r}" if isinstance(own_id, str) else "A record"
            raise InputError(
                f"{record} has {longest:,} items, and the limit is {limits().items_in_a_record:,}. "
                "Check that the options name the right columns, or leave it out with --max-record-size."
            )

    def hashes(self) -> np.ndarray:
        return hash_records(self.records, self.inventory.names)

    def fingerprint(self, hashes: np.ndarray) -> int:
        """Adds up, modulo 2**64, to a hash of a period's records, labels and worths that ignores order and chunking."""
        total = int(hashes.sum())
        if self.worths is not None:
            own = hash_texts(self.inventory.names)[self.records.values] ^ np.repeat(hashes, self.records.lengths)
            total += int(((own | np.uint64(1)) * self.worths.view(np.uint64)).sum())
        if (labels := self.inventory.labels) is not None:
            pairs = hash_texts(pc.binary_join_element_wise(labels["item"], labels["label"], "\0").combine_chunks())
            total += int((pairs * labels["rows"].to_numpy().astype(np.uint64)).sum())
        return total


class _Packed(NamedTuple):
    """Items are numbered as they are first met. `used` has the number that each had before."""

    starts: np.ndarray
    values: np.ndarray
    used: np.ndarray
    counts: np.ndarray
    reach: np.ndarray


def _as_sets(rows: Lists, chosen: np.ndarray, names: int) -> _Packed:
    entries = int((rows.starts[1:][chosen] - rows.starts[chosen]).sum())
    starts, values = np.zeros(len(chosen) + 1, np.uint32), np.empty(entries, np.uint32)
    most = min(names, entries)
    used, counts, reach = np.empty(most, np.int32), np.zeros(most, np.int32), np.zeros(most, np.int64)
    room = _Packed(starts, values, used, counts, reach)
    distinct = _fill_sets(rows, chosen, np.zeros(names, np.uint32), np.full(most, -1, np.int32), room)
    return _Packed(starts, values[: starts[-1]], used[:distinct], counts[:distinct], reach[:distinct])


@inner_kernel
def _fill_sets(
    rows: Lists, chosen: np.ndarray, number_after: np.ndarray, last_record: np.ndarray, room: _Packed
) -> int:
    """`number_after` is one more than a name's new number, so that 0 is an item not yet seen."""
    starts, values, used, counts, reach = room
    filled, distinct = np.uint64(0), 0  # An unsigned index needs no test for counting from the end.
    for record in range(len(chosen)):
        row, first = chosen[record], filled
        for position in range(rows.starts[row], rows.starts[row + 1]):
            name = rows.values[position]
            if name == len(number_after):
                continue
            if number_after[name] == 0:
                used[distinct] = name
                distinct += 1
                number_after[name] = distinct
            item = np.uint32(number_after[name] - 1)
            if last_record[item] != record:
                last_record[item], values[filled] = record, item
                filled += np.uint64(1)
        for position in range(first, filled):
            counts[values[position]] += 1
            reach[values[position]] += np.int64(filled - first)
        starts[record + 1] = filled
    return distinct
