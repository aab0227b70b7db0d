"""Records of one period and group, packed as integers: the form in which they cross Spark."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError
from ruletide.limits import limits
from ruletide.records.hashing import hash_records, hash_texts
from ruletide.records.inventory import Inventory, label_uses
from ruletide.records.lists import Lists
from ruletide.records.segments import segment_of, segment_starts, segment_sums
from ruletide.records.sets import as_sets
from ruletide.records.worths import summed_worths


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
        return next(cls.pack_each(rows, Lists.of(np.array([len(chosen)]), chosen), names, [labels], ids, worths))

    @classmethod
    def pack_each(
        cls,
        rows: Lists,
        choices: Lists,
        names: pa.Array,
        labels: Sequence[pa.Table | None],
        ids: pa.Array | None,
        worths: np.ndarray | None,
    ) -> Iterator["Chunk"]:
        """As `pack`, for several choices of rows, each with its labels. `ids` are those of all the chosen rows."""
        bounds = pairwise(choices.starts.tolist())
        for (sets, used_names), (first, end), uses in zip(as_sets(rows, choices, names), bounds, labels, strict=True):
            records, own_worths = Lists(sets.starts, sets.values), None
            if worths is not None:
                chosen = choices.values[first:end].astype(np.int64)
                own_worths = summed_worths(rows, worths, chosen, records, sets.used, len(names))
            inventory = Inventory(used_names, sets.counts, sets.reach, uses, np.bincount(records.lengths, minlength=1))
            yield cls(inventory, records, None if ids is None else ids[first:end], own_worths)

    @property
    def entries(self) -> int:
        return len(self.records.values)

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

    def __reduce__(self) -> tuple:
        """Arrow would pickle all of the array that a slice is cut from."""
        inventory = replace(self.inventory, names=_copied(self.inventory.names), labels=_copied(self.inventory.labels))
        return Chunk, (inventory, self.records, _copied(self.ids), self.worths)


class SideBySide:
    """Chunks as one set of arrays, so that small ones share each step. Items are numbered on from chunk to chunk."""

    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self.chunks = chunks
        self.item_starts = segment_starts([len(chunk.inventory.counts) for chunk in chunks])
        self.record_starts = segment_starts([chunk.records.size for chunk in chunks])
        self.entry_starts = segment_starts([chunk.entries for chunk in chunks])

    @cached_property
    def names(self) -> pa.Array:
        return pa.concat_arrays([chunk.inventory.names for chunk in self.chunks])

    @cached_property
    def records(self) -> Lists:
        if len(self.chunks) == 1:  # A large one is not copied.
            return self.chunks[0].records
        starts = np.concatenate([*(chunk.records.starts[:-1] for chunk in self.chunks), self.entry_starts[-1:]])
        starts[:-1] += self.entry_starts[:-1].repeat(np.diff(self.record_starts))
        values = np.concatenate([chunk.records.values for chunk in self.chunks])
        values += self.item_starts[:-1].astype(np.uint32).repeat(np.diff(self.entry_starts))
        return Lists(starts.astype(np.uint32), values)

    @property
    def ids(self) -> pa.Array:
        return pa.concat_arrays([chunk.ids for chunk in self.chunks])

    @property
    def worths(self) -> np.ndarray | None:
        valued = [chunk.worths for chunk in self.chunks if chunk.worths is not None]
        return np.concatenate(valued) if valued else None

    @cached_property
    def hashes(self) -> np.ndarray:
        """Of each record."""
        return hash_records(self.records, self.names)

    def fingerprints(self) -> np.ndarray:
        """Their sum modulo 2**64 is a hash of a unit's records, labels and worths that ignores order and chunking."""
        totals = segment_sums(self.hashes, self.record_starts)
        if (worths := self.worths) is not None:
            own = hash_texts(self.names)[self.records.values] ^ np.repeat(self.hashes, self.records.lengths)
            totals += segment_sums((own | np.uint64(1)) * worths.view(np.uint64), self.entry_starts)
        if labels := label_uses([chunk.inventory for chunk in self.chunks]):
            uses, starts = labels
            pairs = hash_texts(pc.binary_join_element_wise(uses["item"], uses["label"], "\0").combine_chunks())
            totals += segment_sums(pairs * uses["rows"].to_numpy().astype(np.uint64), starts)
        return totals


def joined_by_id(fragments: Sequence[Sequence[Chunk]]) -> Iterator[Chunk]:
    """For each list of fragments, one chunk in which the records that share an id have become one."""
    if all(len(own) == 1 for own in fragments):
        return (own[0] for own in fragments)
    together = SideBySide([fragment for own in fragments for fragment in own])
    names, lengths = together.names.dictionary_encode(), together.records.lengths
    list_of = segment_of(together.record_starts[segment_starts(list(map(len, fragments)))])
    ids, list_of, record_of = gather_by_id(together.ids.dictionary_encode(), list_of)
    items = names.indices.to_numpy()[together.records.values]
    rows, worths = Lists.grouped_with(record_of.repeat(lengths), items, len(ids), together.worths)
    choices = Lists.of(np.bincount(list_of, minlength=len(fragments)), np.arange(len(ids)))
    labels = (label_uses([fragment.inventory for fragment in own]) for own in fragments)
    return Chunk.pack_each(rows, choices, names.dictionary, [each and each[0] for each in labels], ids, worths)


def gather_by_id(ids: pa.DictionaryArray, unit_of: np.ndarray) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """Rows with one id in one unit are one record. Returns each record's id and unit, and each row's record."""
    keys = pa.array(unit_of.astype(np.int64) * len(ids.dictionary) + ids.indices.to_numpy()).dictionary_encode()
    unit, id_number = np.divmod(keys.dictionary.to_numpy(), len(ids.dictionary))
    return ids.dictionary.take(id_number), unit, keys.indices.to_numpy()


def _copied(sliced: pa.Array | pa.Table | None) -> pa.Array | pa.Table | None:
    return None if sliced is None else sliced.take(np.arange(len(sliced)))
