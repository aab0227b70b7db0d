"""Counting each group's itemsets in all its periods. In a period that has not changed, the last run's counts stand."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.analysis.watchlist import without_unused
from ruletide.jobs.comparisons.recount import Recount
from ruletide.jobs.comparisons.sifting import Wanted
from ruletide.jobs.comparisons.units import ComparedUnits
from ruletide.jobs.comparisons.watchlists import Lister
from ruletide.jobs.sinks import Sink
from ruletide.jobs.stored_units import rows_by_unit
from ruletide.limits import limits
from ruletide.miners.miner import Note, Rows
from ruletide.records.units import Group, Unit, by_group, rows_by_key
from ruletide.runners.counting import Counted, CountRequest, Itemsets, count_itemsets_in
from ruletide.runners.parts import WHOLE_TABLE, Part
from ruletide.runners.runner import Flow, Message, Notes
from ruletide.scores.rules import as_names, as_rows, places_among
from ruletide.store.aids import AIDS, COUNTS
from ruletide.store.ledger import Period

GroupCounts = Counted[Group, Recount]


def count_in_groups(units: ComparedUnits, lister: Lister, sink: Sink) -> tuple[Flow[GroupCounts], Notes]:
    """A kept flow, and the `lister`'s notes among others."""
    runner, groups, by = units.job.runner, units.groups, list(sink.tables.by)
    counter = _GroupCounter(groups, by_group(units.stored), units.unchanged, by)
    messages: Flow[Any] = lister.watchlists(runner, sink)
    if units.folder and units.stored:
        if files := units.folder.aid_files(COUNTS):
            messages = messages.union(runner.read_stored([*files.values()], AIDS[COUNTS]).map(counter.recall_itemsets))
        messages = messages.union(sink.rows("items", ["period", *by, "item", "count"]).map(counter.recall_items))
    requests = messages.exchange(min(len(groups), runner.cores), ordered=True).map(lister.recounts).map(counter.request)
    chunks, sizes, notes = units.chunks, units.sizes, Notes()
    if units.unread:
        requests, notes = requests.map(_note_wanted).keep()
        chunks, sizes = units.with_unread(reduce(Wanted.__or__, notes.of(Wanted), Wanted()))
    halves = {
        _Half(group, is_known): own
        for group, members in groups.items()
        for is_known in (False, True)
        if (own := {unit: sizes[unit] for unit in members if counter.is_known(unit) == is_known})
    }
    counts, later_notes = count_itemsets_in(runner, chunks, halves, requests).map(counter.join).keep()
    return counts, Notes(notes + later_notes)


def counts_to_store(counted: Iterator[Message[GroupCounts]]) -> Iterator[Message[Part]]:
    for _, (group, counts, recount), _ in counted:
        (names, rows, _), periods = recount.itemsets, counts.shape[1]
        for first in range(0, len(counts), step := max(1, limits().rows_in_a_part // periods)):
            own = counts[first : first + step]
            columns = {
                "group": json.dumps(group),
                "items": as_names(rows[first : first + step], names),
                "counts": pa.FixedSizeListArray.from_arrays(own.ravel(), periods),
            }
            yield Message(0, Part(Unit(None, group), WHOLE_TABLE, Rows(COUNTS, columns)))


class _Half(NamedTuple):
    """The units of a group that have not changed, or its others."""

    group: Group
    is_known: bool


class _StoredItems(NamedTuple):
    """Some rows of items/."""

    unit: Unit
    rows: pa.RecordBatch


class _Recalled(NamedTuple):
    """A row for each of the recount's itemsets, and a column for each known unit. Rows that are `new` are still 0."""

    counts: np.ndarray
    new: np.ndarray


_Context = tuple[Recount, _Recalled | None]
_Request = CountRequest[_Half, _Context]


@dataclass(frozen=True)
class _GroupCounter:
    units: dict[Group, dict[Unit, int]]
    stored_units: dict[Group, dict[Unit, int]]  # in the order of the stored counts
    unchanged: set[Period]
    by: list[str]

    def is_known(self, unit: Unit) -> bool:
        return unit.period in self.unchanged and unit in self.stored_units.get(unit.group, ())

    def recall_itemsets(self, stored: Iterator[Message[pa.RecordBatch]]) -> Iterator[Message[pa.RecordBatch]]:
        numbers = {json.dumps(group): number for number, group in enumerate(self.units)}
        for _, batch, _ in stored:
            for (group,), rows in rows_by_key([batch["group"]]).items():
                if group in numbers:
                    yield Message(numbers[group], batch.take(rows), numbers[group])

    def recall_items(self, stored: Iterator[Message[pa.RecordBatch]]) -> Iterator[Message[_StoredItems]]:
        numbers = {group: number for number, group in enumerate(self.units)}
        for _, batch, _ in stored:
            counts = batch.select(["item", "count"])
            for unit, rows in rows_by_unit(batch, self.by).items():
                if self.is_known(unit):
                    yield Message(numbers[unit.group], _StoredItems(unit, counts.take(rows)), numbers[unit.group])

    def request(self, messages: Iterator[Message[Any]]) -> Iterator[Message[_Request]]:
        groups = list(self.units)
        for number, alike in groupby(messages, lambda message: message.address):
            contents, group = Notes(message.content for message in alike), groups[number]
            for recount in contents.of(Recount):
                kinds = set(map(self.is_known, self.units[group]))
                if False in kinds:
                    yield Message(number, CountRequest(_Half(group, False), recount.itemsets, (recount, None)))
                if True in kinds:
                    recalled = self._recalled(group, recount, contents.of(pa.RecordBatch), contents.of(_StoredItems))
                    new = _only(recount.itemsets, recalled.new)
                    yield Message(number, CountRequest(_Half(group, True), new, (recount, recalled)))

    def _recalled(
        self, group: Group, recount: Recount, itemsets: list[pa.RecordBatch], items: list[_StoredItems]
    ) -> _Recalled:
        units, names = self.stored_units[group], recount.itemsets.names
        counts, is_held = _stored_counts(recount.itemsets, itemsets, len(units))
        counts[recount.item_row], is_held[recount.item_row] = 0, True
        column_of = {unit: column for column, unit in enumerate(units)}
        for unit, rows in items:
            places = pc.index_in(rows["item"], names)
            own = recount.item_row[places.drop_null().to_numpy()]
            counts[own, column_of[unit]] = rows["count"].filter(places.is_valid()).to_numpy()
        return _Recalled(counts[:, list(map(self.is_known, units))], np.flatnonzero(~is_held))

    def join(self, counted: Iterator[Message[Counted[_Half, _Context]]]) -> Iterator[Message[GroupCounts]]:
        for group, messages in groupby(counted, lambda message: message.content.key.group):
            halves, is_known = list(messages), np.array(list(map(self.is_known, self.units[group])))
            place, (_, whole, (recount, _)), _ = halves[0]
            if is_known.any():
                whole = np.empty((len(recount.itemsets.rows), len(is_known)), np.int32)
                for _, (_, counts, (_, recalled)), _ in halves:
                    if recalled:
                        whole[:, is_known] = recalled.counts
                        whole[np.ix_(recalled.new, is_known)] = counts
                    else:
                        whole[:, ~is_known] = counts
            yield Message(place, Counted(group, whole, recount), place)


def _stored_counts(itemsets: Itemsets, stored: list[pa.RecordBatch], units: int) -> tuple[np.ndarray, np.ndarray]:
    """A row for each itemset, and whether it is among the `stored` rows."""
    table = pa.Table.from_batches(stored) if stored else AIDS[COUNTS].empty_table()
    items, counts = table["items"].combine_chunks(), table["counts"].combine_chunks().flatten().to_numpy()
    numbers = pc.index_in(items.flatten(), itemsets.names).fill_null(len(itemsets.names))
    places = places_among(itemsets.rows, as_rows(items.value_lengths().to_numpy(), numbers.to_numpy()))
    return np.vstack([counts.reshape(-1, units), np.zeros(units, np.int32)])[places], places >= 0


def _only(itemsets: Itemsets, chosen: np.ndarray) -> Itemsets:
    """Records are indexed by every name, so no others come along."""
    return Itemsets(*without_unused(itemsets.names, itemsets.rows[chosen]))


def _note_wanted(requests: Iterator[Message[_Request]]) -> Iterator[Message[_Request] | Note]:
    wanted = Wanted()
    for message in requests:
        yield message
        recount, recalled = message.content.context
        if recalled:
            rows = recount.itemsets.rows[recalled.new]
            counts = np.append(recalled.counts[recount.item_row].sum(axis=1), np.inf)[rows]
            roots, may_occur = rows[np.arange(len(rows)), counts.argmin(axis=1)], counts.all(axis=1)
            wanted.add(recount.itemsets.names, rows[may_occur], roots[may_occur])
    yield Note(wanted)
