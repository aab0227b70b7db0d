"""Finding the records that hold given itemsets: what their items are worth there, and which are the best examples."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.jit import inner_kernel, subroutine
from ruletide.progress import reached
from ruletide.read.names import text_buffers
from ruletide.records.chunk import Chunk
from ruletide.records.lists import Lists
from ruletide.records.sorting import earlier_equals
from ruletide.records.worths import PARTS_OF_ONE
from ruletide.scores.rules import PADDING

EXAMPLES = 3
RECORDS_AT_ONCE = 1 << 16
# Looking an item up among a root's itemsets takes as long as testing this many of them.
COST_OF_A_LOOKUP = 8
_ORDER = [(name, "ascending") for name in ("itemset", "length", "digits", "id")]


class Traces(NamedTuple):
    """What some records show of each itemset. Those of other records add to it, in any order."""

    sums: np.ndarray  # the worths' high and low 32 bits, summed apart so that neither overflows
    examples: list[pa.Table]  # the best few for each itemset, among others

    def add(self, other: "Traces") -> "Traces":
        return Traces(self.sums + other.sums, self.examples + other.examples)

    @property
    def values(self) -> np.ndarray:
        return (self.sums[:, 0] * 2.0**32 + self.sums[:, 1]) / PARTS_OF_ONE

    def best_examples(self) -> pa.Table:
        """The shortest records, and among equals the first by id, where 9 comes before 10."""
        examples = pa.concat_tables(self.examples).sort_by(_ORDER)
        return examples.filter(earlier_equals(examples["itemset"].to_numpy()) < EXAMPLES)


class _Index(NamedTuple):
    """Itemsets with their rarest item, the root, first. They are in order of their roots, and then of their seconds."""

    starts: np.ndarray  # of each root's
    seconds: np.ndarray
    itemsets: np.ndarray


class _Examples(NamedTuple):
    ids: tuple[np.ndarray, np.ndarray]  # offsets and bytes
    longest: np.ndarray  # for each itemset, the length past which a record is no example
    best: np.ndarray  # its best records so far, and then -1


class Tracer:
    """`itemsets` are padded rows of two or more numbers into `names`. The `first` chunk shows which items are rare."""

    def __init__(self, names: pa.Array, itemsets: np.ndarray, first: Chunk, wants_examples: bool) -> None:
        self._names, self._wants_examples = names, wants_examples
        counts = np.zeros(len(names) + 2, np.int64)
        counts[self._numbers(first)], counts[PADDING] = first.inventory.counts, first.records.size + 1
        itemsets = np.take_along_axis(itemsets, counts[itemsets].argsort(axis=1), axis=1)
        self._order = np.lexsort((itemsets[:, 1], itemsets[:, 0]))
        itemsets = np.ascontiguousarray(itemsets[self._order], np.int32)
        starts = itemsets[:, 0].searchsorted(np.arange(len(names) + 2)).astype(np.uint32)
        self._index = _Index(starts, itemsets[:, 1].astype(np.uint32), itemsets)
        self._sums = np.zeros((len(itemsets), 2), np.int64)
        self._longest = np.full(len(itemsets), np.iinfo(np.uint32).max * wants_examples, np.uint32)
        self._examples: list[pa.Table] = []

    def trace(self, chunk: Chunk) -> None:
        records, numbers = chunk.records, self._numbers(chunk)
        best = np.full((len(self._order) * self._wants_examples, EXAMPLES), -1, np.int32)
        examples = _Examples(_as_bytes(chunk.ids if self._wants_examples else None), self._longest, best)
        worths = np.empty(0, np.int64) if chunk.worths is None else np.require(chunk.worths, requirements="W")
        seen_at = np.zeros(len(self._names) + 1, np.uint32)
        roots = np.empty(len(chunk.inventory.records_of_length), np.uint32)
        for first in range(0, records.size, RECORDS_AT_ONCE):
            span = first, min(first + RECORDS_AT_ONCE, records.size)
            _trace(records, span, numbers, self._index, (seen_at, roots), worths, self._sums, examples)
            reached()
        if self._wants_examples:
            self._keep_examples(chunk, best)

    def traces(self) -> Traces:
        sums = np.empty_like(self._sums)
        sums[self._order] = self._sums
        return Traces(sums, self._examples and [Traces(sums, self._examples).best_examples()])

    def _numbers(self, chunk: Chunk) -> np.ndarray:
        numbers = pc.index_in(chunk.inventory.names, value_set=self._names).fill_null(len(self._names))
        return numbers.to_numpy().astype(np.uint32)

    def _keep_examples(self, chunk: Chunk, best: np.ndarray) -> None:
        chosen, ids = best[best >= 0], pa.array([], pa.string()) if chunk.ids is None else chunk.ids
        starts, ids = chunk.records.starts, ids.take(chosen)
        digits = pc.binary_length(ids) if ids.type == pa.string() else np.zeros(len(ids), np.int32)
        itemset, length = self._order[np.nonzero(best >= 0)[0]], starts[chosen + 1] - starts[chosen]
        self._examples.append(pa.table({"itemset": itemset, "length": length, "digits": digits, "id": ids}))
        if sum(map(len, self._examples)) > 10 * best.size:
            self._examples = self.traces().examples


def _as_bytes(ids: pa.Array | None) -> tuple[np.ndarray, np.ndarray]:
    """Ids that compare by their length and then by their bytes. A null has none."""
    if ids is not None and ids.type != pa.string():
        return np.arange(0, 8 * len(ids) + 1, 8), ids.to_numpy().astype(">u8").view(np.uint8)
    offsets, content = text_buffers(pa.array([], pa.string()) if ids is None else ids.fill_null(""))
    return offsets.astype(np.int64), content.copy()


@inner_kernel
def _trace(
    records: Lists,
    span: tuple[int, int],
    numbers: np.ndarray,
    index: _Index,
    scratch: tuple[np.ndarray, np.ndarray],
    worths: np.ndarray,
    sums: np.ndarray,
    examples: _Examples,
) -> None:
    """`seen_at` is one more than an item's latest entry, so it is past a record's start only if that holds the item."""
    starts, seconds, itemsets = index
    seen_at, roots = scratch
    for record in range(span[0], span[1]):
        first, end, found = records.starts[record], records.starts[record + 1], 0
        for entry in range(first, end):
            item = numbers[records.values[entry]]
            seen_at[item], roots[found] = entry + 1, item
            found += starts[item] != starts[item + 1]
        for root in roots[:found]:
            low, high = np.int64(starts[root]), np.int64(starts[root + 1])
            if high - low <= COST_OF_A_LOOKUP * (end - first):
                for itemset in range(low, high):
                    if seen_at[seconds[itemset]] > first:
                        _visit(records, record, itemsets, itemset, seen_at, worths, sums, examples)
                continue
            for entry in range(first, end):
                second = numbers[records.values[entry]]
                itemset = _first_place(seconds, low, high, second)
                while itemset < high and seconds[itemset] == second:
                    _visit(records, record, itemsets, itemset, seen_at, worths, sums, examples)
                    itemset += 1


@subroutine
def _first_place(ordered: np.ndarray, low: int, high: int, value: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if ordered[middle] < value else (low, middle)
    return low


@subroutine
def _visit(
    records: Lists,
    record: int,
    itemsets: np.ndarray,
    itemset: int,
    seen_at: np.ndarray,
    worths: np.ndarray,
    sums: np.ndarray,
    examples: _Examples,
) -> None:
    """The record holds the itemset's first two items."""
    first, width = records.starts[record], 2
    while width < itemsets.shape[1] and itemsets[itemset, width] != PADDING:
        if seen_at[itemsets[itemset, width]] <= first:
            return
        width += 1
    for place in range(width if len(worths) else 0):
        worth = worths[np.int64(seen_at[itemsets[itemset, place]]) - 1]
        sums[itemset, 0] += worth >> 32
        sums[itemset, 1] += worth & 0xFFFFFFFF
    if records.starts[record + 1] - first <= examples.longest[itemset]:
        _offer(records, record, itemset, examples)


@subroutine
def _offer(records: Lists, record: int, itemset: int, examples: _Examples) -> None:
    ids, longest, best = examples
    if ids[0][record] == ids[0][record + 1]:
        return
    place = best.shape[1]
    while place and (best[itemset, place - 1] < 0 or _comes_first(records, ids, record, best[itemset, place - 1])):
        if place < EXAMPLES:
            best[itemset, place] = best[itemset, place - 1]
        place -= 1
    if place < EXAMPLES:
        best[itemset, place] = record
        last = best[itemset, EXAMPLES - 1]
        if last >= 0:
            longest[itemset] = records.starts[last + 1] - records.starts[last]


@subroutine
def _comes_first(records: Lists, ids: tuple[np.ndarray, np.ndarray], one: int, other: int) -> bool:
    (offsets, content), starts = ids, records.starts
    if starts[one + 1] - starts[one] != starts[other + 1] - starts[other]:
        return starts[one + 1] - starts[one] < starts[other + 1] - starts[other]
    digits, other_digits = offsets[one + 1] - offsets[one], offsets[other + 1] - offsets[other]
    if digits != other_digits:
        return digits < other_digits
    for place in range(digits):
        if content[offsets[one] + place] != content[offsets[other] + place]:
            return content[offsets[one] + place] < content[offsets[other] + place]
    return False
