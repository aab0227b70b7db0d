"""Counting each group's itemsets in all its periods. In a period that has not changed, the last run's counts stand."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.analysis.watchlist import without_unused
from ruletide.jobs.comparisons.recount import Recount
from ruletide.jobs.reruns.keep_stored import stored_units
from ruletide.jobs.sinks import Sink
from ruletide.limits import limits
from ruletide.miners.miner import Rows
from ruletide.records.units import Group, Unit, UnitChunk, UnitSize, by_group, rows_by_key
from ruletide.runners.counting import Counted, CountRequest, Itemsets, count_itemsets_in
from ruletide.runners.parts import WHOLE_TABLE, Part
from ruletide.runners.runner import Flow, Message, Runner
from ruletide.scores.rules import as_names, as_rows, places_among
from ruletide.store.aids import AIDS, COUNTS
from ruletide.store.ledger import Period

GroupCounts = Counted[Group, Recount]


def count_in_groups(
    runner: Runner,
    chunks: Flow[UnitChunk],
    groups: Mapping[Group, Mapping[Unit, UnitSize]],
    recounts: Flow[Recount],
    unchanged: set[Period],
    sink: Sink,
) -> Flow[GroupCounts]:
    """The address and the turn of each of the `recounts` are its group's place in `groups`."""
    files = sink.stored.aid_files(COUNTS) if sink.stored and unchanged else {}
    known = by_group(stored_units(sink.stored)) if sink.stored and files else {}
    counter = _GroupCounter({group: list(units) for group, units in groups.items()}, known, unchanged)
    messages: Flow[Any] = recounts
    if known:
        stored = runner.read_stored([*files.values()], AIDS[COUNTS]).map(counter.recall)
        messages = recounts.union(stored).exchange(min(len(groups), runner.cores), ordered=True)
    halves = {
        _Half(group, is_known): own
        for group, sizes in groups.items()
        for is_known in (False, True)
        if (own := {unit: size for unit, size in sizes.items() if counter.is_known(unit) == is_known})
    }
    return count_itemsets_in(runner, chunks, halves, messages.map(counter.request)).map(counter.join)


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
    """The units of a group whose counts are stored, or its others."""

    group: Group
    is_known: bool


class _Recalled(NamedTuple):
    """A row for each of the recount's itemsets, and a column for each known unit. Rows that are `new` are still 0."""

    counts: np.ndarray
    new: np.ndarray


_Context = tuple[Recount, _Recalled | None]


@dataclass(frozen=True)
class _GroupCounter:
    units: dict[Group, list[Unit]]
    stored_units: dict[Group, dict[Unit, int]]  # in the order of the stored counts
    unchanged: set[Period]

    def is_known(self, unit: Unit) -> bool:
        return unit.period in self.unchanged and unit in self.stored_units.get(unit.group, ())

    def recall(self, stored: Iterator[Message[pa.RecordBatch]]) -> Iterator[Message[pa.RecordBatch]]:
        numbers = {json.dumps(group): number for number, group in enumerate(self.units)}
        for _, batch, _ in stored:
            for (group,), rows in rows_by_key([batch["group"]]).items():
                if group in numbers:
                    yield Message(numbers[group], batch.take(rows), numbers[group])

    def request(self, messages: Iterator[Message[Any]]) -> Iterator[Message[CountRequest[_Half, _Context]]]:
        groups = list(self.units)
        for number, alike in groupby(messages, lambda message: message.address):
            contents, group = [message.content for message in alike], groups[number]
            for recount in (each for each in contents if isinstance(each, Recount)):
                kinds = set(map(self.is_known, self.units[group]))
                if False in kinds:
                    yield Message(number, CountRequest(_Half(group, False), recount.itemsets, (recount, None)))
                if True in kinds:
                    recalled = self._recalled(group, recount.itemsets, [one for one in contents if one is not recount])
                    new = _only(recount.itemsets, recalled.new)
                    yield Message(number, CountRequest(_Half(group, True), new, (recount, recalled)))

    def _recalled(self, group: Group, itemsets: Itemsets, stored: list[pa.RecordBatch]) -> _Recalled:
        table, units = pa.Table.from_batches(stored) if stored else AIDS[COUNTS].empty_table(), self.stored_units[group]
        items = table["items"].combine_chunks()
        numbers = pc.index_in(items.flatten(), itemsets.names).fill_null(len(itemsets.names))
        rows = as_rows(items.value_lengths().to_numpy(), numbers.to_numpy())
        places = places_among(itemsets.rows, rows)
        is_held, counts = places >= 0, table["counts"].combine_chunks().flatten().to_numpy()
        columns = np.flatnonzero(list(map(self.is_known, units)))
        recalled = np.zeros((len(places), len(columns)), np.int32)
        recalled[is_held] = counts.reshape(len(rows), len(units))[places[is_held]][:, columns]
        return _Recalled(recalled, np.flatnonzero(~is_held))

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


def _only(itemsets: Itemsets, chosen: np.ndarray) -> Itemsets:
    """Records are indexed by every name, so no others come along."""
    return Itemsets(*without_unused(itemsets.names, itemsets.rows[chosen]))
