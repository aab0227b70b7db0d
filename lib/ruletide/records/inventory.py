"""The items of some records, with their counts and labels. Inventories add up."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.records.segments import places_within, segment_starts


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
    def merge(cls, parts: Sequence["Inventory"]) -> "Inventory":
        names, [numbers] = numbered_by_name([pa.concat_arrays([part.names for part in parts])])
        labels = label_uses(parts)
        lengths, records = lengths_in(parts)
        of_length = np.bincount(lengths, records).astype(np.int64)
        return cls(names, *summed(parts, numbers), labels and summed_uses(labels[0]), of_length, parts[0].prefixes)


def summed(parts: Sequence[Inventory], numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The count and the reach of each number. `numbers` has one for each item of each part."""
    counts, reach = np.zeros((2, int(numbers.max()) + 1 if len(numbers) else 0), np.int64)
    np.add.at(counts, numbers, np.concatenate([part.counts for part in parts], dtype=np.int64))
    np.add.at(reach, numbers, np.concatenate([part.reach for part in parts]))
    return counts, reach


def lengths_in(parts: Sequence[Inventory]) -> tuple[np.ndarray, np.ndarray]:
    """For one part after the other, each length up to its longest, and how many of its records have that."""
    histograms = [part.records_of_length for part in parts]
    return places_within(segment_starts(list(map(len, histograms)))), np.concatenate(histograms)


def label_uses(parts: Sequence[Inventory]) -> tuple[pa.Table, np.ndarray] | None:
    """The labels of all the parts, and where each part's start."""
    tables = [part.labels for part in parts if part.labels is not None]
    return (pa.concat_tables(tables), segment_starts(list(map(len, tables)))) if tables else None


def summed_uses(uses: pa.Table) -> pa.Table:
    grouped = uses.group_by(["item", "label"], use_threads=False)
    return grouped.aggregate([("rows", "sum")]).rename_columns({"rows_sum": "rows"})
