"""Rows in, chunks out: the one pass over the input."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError
from ruletide.limits import limits
from ruletide.read.dates import Evidence, PeriodReader, merge_evidence
from ruletide.read.names import clean_names, recoded
from ruletide.read.periods import period_label
from ruletide.read.request import FILE
from ruletide.read.source import joined
from ruletide.records.chunk import Chunk, gather_by_id
from ruletide.records.hashing import hash_texts
from ruletide.records.layout import Layout
from ruletide.records.lists import Lists
from ruletide.records.one_hot import Marks
from ruletide.records.segments import in_batches, segment_sums
from ruletide.records.sightings import Sightings
from ruletide.records.sorting import distinct_keys
from ruletide.records.units import ONLY_PERIOD, Unit, UnitSize


@dataclass
class Tally:
    """What was read. Tallies of tasks add up. Files go by their position in the input, a DataFrame by -1."""

    rows: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    units: defaultdict[Unit, UnitSize] = field(default_factory=lambda: defaultdict(UnitSize))
    days: defaultdict[str | None, set[int]] = field(default_factory=lambda: defaultdict(set))
    file_periods: defaultdict[int, set[str | None]] = field(default_factory=lambda: defaultdict(set))
    marks: Marks = field(default_factory=Counter)
    date_evidence: defaultdict[int, Evidence] = field(default_factory=lambda: defaultdict(dict))
    sightings: Sightings = field(default_factory=Sightings)

    def add(self, other: "Tally") -> None:
        self.rows += other.rows
        self.dropped += other.dropped
        self.marks += other.marks
        self.sightings.add(other.sightings)
        for unit, size in other.units.items():
            self.units[unit].add(size)
        for period, days in other.days.items():
            self.days[period] |= days
        for file, periods in other.file_periods.items():
            self.file_periods[file] |= periods
        for file, evidence in other.date_evidence.items():
            self.date_evidence[file] = merge_evidence([self.date_evidence[file], evidence])
        refuse_too_many_units(len(self.units))


def refuse_too_many_units(units: int) -> None:
    if units > limits().periods_and_groups:
        raise InputError(
            f"The input has more than {limits().periods_and_groups:,} combinations of period and group, which is the "
            "limit. Choose a longer --period, or a --by or --period-column with fewer values."
        )


class Numbered(NamedTuple):
    """How many items each row mentions; and for each mention its number among `names`, its label and its worth."""

    lengths: np.ndarray
    names: pa.Array
    items: np.ndarray
    labels: pa.Array | None
    worths: np.ndarray | None = None


@dataclass
class Packer:
    """Where a row is one item, a record's rows may lie anywhere: its fragments go to one of `buckets` by its id."""

    layout: Layout
    paths: Sequence[str]
    buckets: int
    first_row_number: int
    tally: Tally = field(default_factory=Tally)

    def pack(self, batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[Unit, int, Chunk]]:
        # A loop's variable would hold on to the last rows while the next are read.
        yield from chain.from_iterable(map(self._pack, joined(batches, limits().bytes_in_a_chunk)))
        pa.default_memory_pool().release_unused()  # The search takes its memory from another allocator.

    def _pack(self, rows: pa.RecordBatch) -> Iterator[tuple[Unit, int, Chunk]]:
        layout = self.layout
        parts, first_number = layout.id_parts(rows), self.first_row_number + self.tally.rows
        ids = (
            layout.ids(parts, rows, first_number) if layout.item or layout.keeps_ids or layout.gives_examples else None
        )
        self.tally.rows += len(rows)
        rows, ids = self._without(rows, ids, layout.totals(parts, rows), "rows of totals")
        if layout.item and ids is not None:
            rows, ids = self._without(rows, ids, ids.is_null().to_numpy(zero_copy_only=False), "rows with no record id")
        if layout.shaping:
            rows, is_bad = layout.shaping.with_amounts(layout, rows, self.paths)
            rows, ids = self._without(rows, ids, is_bad, "rows with an unreadable value")
        if not len(rows):
            return
        units, unit_of = self._units(rows)
        lengths, mentioned = layout.mentions(rows, self.tally.marks)
        names, items = number_names(mentioned, layout.fold_case)
        self.tally.dropped["empty or null items"] += int(np.count_nonzero(items == len(names)))
        found = Numbered(lengths, names, items, layout.labels(rows, lengths))
        if layout.shaping:
            found = layout.shaping.shape_rows(layout, rows, found, units, unit_of, self.tally)
        _, names, items, labels, worths = found

        if layout.item:
            ids, unit_of, record_of = gather_by_id(ids, unit_of)
            records, worths = Lists.grouped_with(record_of, items, len(unit_of), worths)
        else:
            records, record_of = Lists.of(lengths, items), None
        bucket_of = (hash_texts(ids) % np.uint64(self.buckets)).astype(np.int64) if self.buckets > 1 else 0
        destination_of = unit_of * self.buckets + bucket_of
        uses = None
        if labels is not None:
            # A label goes where its record goes, so that a task which is run again sends it the same way.
            goes_to = np.repeat(destination_of, lengths) if record_of is None else destination_of[record_of]
            uses = _LabelUses(goes_to, items, names, labels)

        for destination, chunk in _dealt(records, destination_of, len(units) * self.buckets, names, uses, ids, worths):
            unit, bucket = divmod(destination, self.buckets)
            yield units[unit], bucket, chunk

    def _without(self, rows: pa.RecordBatch, ids: Any, unwanted: np.ndarray, reason: str) -> tuple[pa.RecordBatch, Any]:
        if not unwanted.any():
            return rows, ids
        self.tally.dropped[reason] += int(unwanted.sum())
        return rows.filter(~unwanted), ids and ids.filter(~unwanted)

    def _units(self, rows: pa.RecordBatch) -> tuple[list[Unit], np.ndarray]:
        """The units that the rows belong to, and each row's number among them; len(units) for a row that is skipped."""
        files = rows[FILE].to_numpy()
        edges = [0, *(np.flatnonzero(np.diff(files)) + 1).tolist(), len(rows)]
        runs = [(int(files[start]), slice(start, end)) for start, end in pairwise(edges)]
        periods, period_of = self._periods(rows, runs)
        for file, run in runs:
            present = np.flatnonzero(np.bincount(period_of[run])[: len(periods)])
            self.tally.file_periods[file].update(periods[period] for period in present)

        units, unit_of = [Unit(period) for period in periods], period_of
        for name in self.layout.by:
            values, value_of = _keys(rows[name])
            combined, unit_of = distinct_keys(unit_of * len(values) + value_of)
            refuse_too_many_units(len(combined))
            pairs = [divmod(code, len(values)) for code in combined.tolist() if code < len(units) * len(values)]
            units = [Unit(units[unit].period, (*units[unit].group, values[value])) for unit, value in pairs]
            unit_of = np.minimum(unit_of, len(units))
        return units, unit_of

    def _periods(self, rows: pa.RecordBatch, runs: list[tuple[int, slice]]) -> tuple[list, np.ndarray]:
        layout = self.layout
        if layout.period_column:
            return _keys(rows[layout.period_column])
        if not layout.calendar:
            return [ONLY_PERIOD], np.zeros(len(rows), np.int64)

        days, valid = self._days(layout.calendar, rows[layout.time], runs)
        self.tally.dropped["rows with an unreadable date"] += int(np.count_nonzero(~valid))
        distinct = pa.array(days, mask=~valid).dictionary_encode()
        labels = [period_label(day, layout.calendar.period) for day in distinct.dictionary.to_pylist()]
        for label, day in zip(labels, distinct.dictionary.to_pylist(), strict=True):
            self.tally.days[label].add(day)
        periods, period_of_day = np.unique(np.array(labels, str), return_inverse=True)
        return periods.tolist(), np.append(period_of_day, len(periods))[distinct.indices.fill_null(len(labels))]

    def _days(self, calendar: PeriodReader, times: pa.Array, runs: list[tuple[int, slice]]) -> tuple[np.ndarray, ...]:
        """Many small files are quicker read as one. That will do unless something must be laid at one file's door."""
        if len(runs) > 1:
            read = replace(calendar, skip_bad_rows=True).days(times, "")
            if read.valid.all() and not read.evidence:
                return read.days, read.valid
        days, valid = np.empty(len(times), np.int32), np.empty(len(times), bool)
        for file, run in runs:
            read = calendar.days(times[run], self.paths[file])
            days[run], valid[run] = read.days, read.valid
            self.tally.date_evidence[file] = merge_evidence([self.tally.date_evidence[file], read.evidence])
        return days, valid


def number_names(values: pa.Array, fold_case: bool) -> tuple[pa.Array, np.ndarray]:
    """The distinct clean names, and each value's number among them; len(names) for an empty value."""
    names = recoded(values, lambda distinct: clean_names(distinct, fold_case))
    numbers = names.indices.cast(pa.int32())
    numbers = numbers.fill_null(len(names.dictionary)) if numbers.null_count else numbers
    # to_numpy's view is read-only, and would be copied for the kernels.
    return names.dictionary, np.frombuffer(numbers.buffers()[1] or b"", np.uint32, len(numbers), 4 * numbers.offset)


def _keys(column: pa.Array) -> tuple[list[str | None], np.ndarray]:
    if pa.types.is_nested(column.type):
        raise InputError(f"--by and --period-column need single values, not {column.type}.")
    names, numbers = number_names(column, False)
    refuse_too_many_units(len(names))
    return [*names.to_pylist(), None], numbers.astype(np.int64)


class _LabelUses:
    """How many rows give each label to each item, by destination."""

    def __init__(self, goes_to: np.ndarray, items: np.ndarray, names: pa.Array, labels: pa.Array) -> None:
        self.names = names
        self.labels, label_of = number_names(labels, False)
        mentions = pa.table({"to": goes_to, "item": items, "label": label_of})
        usable = mentions.filter((items < len(names)) & (label_of < len(self.labels)))
        uses = usable.group_by(mentions.column_names, use_threads=False).aggregate([([], "count_all")])
        self.uses = uses.take(pc.sort_indices(uses["to"]))
        self.destinations = self.uses["to"].to_numpy()

    def of(self, destinations: list[int]) -> list[pa.Table]:
        """They must be in order, with none between them left out."""
        bounds = self.destinations.searchsorted([*destinations, destinations[-1] + 1])
        uses = self.uses[bounds[0] : bounds[-1]]
        rows = uses["count_all"].to_numpy().copy()
        named = pa.table(
            {"item": self.names.take(uses["item"]), "label": self.labels.take(uses["label"]), "rows": rows}
        )
        return [named[first:end] for first, end in pairwise((bounds - bounds[0]).tolist())]


def _dealt(
    rows: Lists,
    destination_of: np.ndarray,
    destinations: int,
    names: pa.Array,
    uses: _LabelUses | None,
    ids: pa.Array | None,
    worths: np.ndarray | None,
) -> Iterator[tuple[int, Chunk]]:
    """A chunk for each destination that has rows. Those that go to any higher number are left out."""
    rows_of = Lists.grouped(destination_of, np.arange(rows.size), 0)
    entries = segment_sums(rows.lengths[rows_of.values], rows_of.starts).tolist()
    used = np.flatnonzero(rows_of.lengths[:destinations]).tolist()
    for some in in_batches(used, entries.__getitem__, limits().entries_side_by_side):
        choices = rows_of.between(some[0], some[-1] + 1)
        choices = Lists(np.unique(choices.starts), choices.values)
        labels, own_ids = uses.of(some) if uses else [None] * len(some), ids and ids.take(choices.values)
        yield from zip(some, Chunk.pack_each(rows, choices, names, labels, own_ids, worths), strict=True)
