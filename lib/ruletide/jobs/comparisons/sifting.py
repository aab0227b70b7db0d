"""Sifting rows for the mentions that can count for a few itemsets, before the cost of packing them.

Items are known by hashes here, so some needless mentions stay. The counting that follows is exact.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from ruletide.jit import inner_kernel
from ruletide.read.names import clean_names
from ruletide.records.hashing import hash_texts
from ruletide.records.layout import Layout
from ruletide.runners.runner import Message
from ruletide.scores.rules import PADDING

SLOTS, BITS = 1 << 20, 16
_OFFERED, _SOUGHT = 0, 1


@dataclass(frozen=True)
class Wanted:
    """Itemsets of two or more items. In each, one item is the root, and seeks the bits that the others offer."""

    marks: np.ndarray = field(default_factory=lambda: np.zeros((SLOTS, 2), np.uint16))

    def add(self, names: pa.Array, itemsets: np.ndarray, roots: np.ndarray) -> None:
        """`itemsets` are padded rows of numbers into `names`. The rarer the roots, the less is kept."""
        slots = _slots(names)
        row, place = np.nonzero((itemsets != PADDING) & (itemsets != roots[:, None]))
        others = slots[itemsets[row, place]]
        self.marks[others, _OFFERED] = bits = (1 << others % BITS).astype(np.uint16)
        np.bitwise_or.at(self.marks[:, _SOUGHT], slots[roots[row]], bits)

    def __or__(self, other: "Wanted") -> "Wanted":
        return Wanted(self.marks | other.marks)

    def __bool__(self) -> bool:
        return bool(self.marks.any())


def _slots(names: pa.Array) -> np.ndarray:
    return (hash_texts(names) & np.uint64(SLOTS - 1)).view(np.int64)


def can_sift(layout: Layout) -> bool:
    """Whether an item's mention can go without changing what becomes of the others, or of a list beside them."""
    if layout.item:
        return not (layout.shaping and (layout.shaping.level or layout.shaping.max_record_size))
    return layout.items in layout.name_columns and not (layout.shaping or layout.label)


@dataclass(frozen=True)
class Sifter:
    layout: Layout
    wanted: Wanted

    def sift(self, batches: Iterator[Message[pa.RecordBatch]]) -> Iterator[Message[pa.RecordBatch]]:
        return (message._replace(content=self._sifted(message.content)) for message in batches)

    def _sifted(self, rows: pa.RecordBatch) -> pa.RecordBatch:
        lengths, mentions = self.layout.mentions(rows, Counter())
        mentions = mentions.dictionary_encode()
        slots = _slots(clean_names(mentions.dictionary, self.layout.fold_case))
        # A null mention reads one spelling more, which is never wanted.
        both_at_once = self.wanted.marks.view(np.uint32).ravel()
        marks = np.append(both_at_once.take(slots), np.uint32(0)).view(np.uint16).reshape(-1, 2)
        spellings = mentions.indices.cast(pa.int32()).fill_null(len(slots)).to_numpy().view(np.uint32)
        if self.layout.item:  # The rest of the record may be in any other rows.
            return rows.filter(marks.any(axis=1).take(spellings))

        starts, kept = np.zeros(len(rows) + 1, np.int32), np.empty(len(spellings) + 1, np.uint32)
        _keep_mentions(lengths.astype(np.int64), spellings, marks, starts, kept)
        # The packer would hash every spelling, used or not.
        used = pa.array(kept[: starts[-1]]).dictionary_encode()
        values = pa.DictionaryArray.from_arrays(used.indices, mentions.dictionary.take(used.dictionary), safe=False)
        has_any = np.flatnonzero(starts[1:] > starts[:-1])
        lists = pa.ListArray.from_arrays(np.append(starts[has_any], starts[-1]), values)
        return rows.drop_columns(self.layout.items).take(has_any).append_column(self.layout.items, lists)


@inner_kernel
def _keep_mentions(
    lengths: np.ndarray, spellings: np.ndarray, marks: np.ndarray, starts: np.ndarray, kept: np.ndarray
) -> None:
    """Keep those that offer or seek a bit which their row both offers and seeks."""
    end, filled = np.uint64(0), np.uint64(0)
    for row in range(len(lengths)):
        first, end = end, end + np.uint64(lengths[row])
        offered, sought = 0, 0
        for mention in range(first, end):
            offered |= marks[spellings[mention], _OFFERED]
            sought |= marks[spellings[mention], _SOUGHT]
        met = offered & sought
        if met:
            for mention in range(first, end):
                kept[filled] = spelling = spellings[mention]
                filled += np.uint64((marks[spelling, _OFFERED] | marks[spelling, _SOUGHT]) & met != 0)
        starts[row + 1] = filled
