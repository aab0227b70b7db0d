"""history/ and trends/: the counts of each group's listed rules, as rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from ruletide.analysis.history import History, Timeline
from ruletide.analysis.watchlist import LISTED
from ruletide.jobs.comparisons.stored_counts import GroupCounts
from ruletide.jobs.comparisons.units import ComparedUnits
from ruletide.miners.miner import Rows
from ruletide.records.units import Group, Unit
from ruletide.runners.parts import WHOLE_TABLE, Part
from ruletide.runners.runner import Message
from ruletide.schema import Columns
from ruletide.store.ledger import Period


def timelines_of(units: ComparedUnits, complete: list[Period]) -> dict[Group, Timeline]:
    entries, taking_part = units.entries_in(complete[-2:]), set(complete)

    def timeline(records: Mapping[Unit, int]) -> Timeline:
        periods = [unit.period for unit in records]
        latest = [periods.index(period) for period in complete[-2:] if period in periods]
        return Timeline(
            periods,
            np.array(list(records.values())),
            is_complete=np.array([period in taking_part for period in periods]),
            latest_two=latest if len(latest) == 2 else [],
            latest_entries=sum(entries.get(unit, 0) for unit in records),
        )

    return {group: timeline(records) for group, records in units.groups.items()}


@dataclass(frozen=True)
class Historian:
    timelines: dict[Group, Timeline]

    def histories(self, counted: Iterator[Message[GroupCounts]]) -> Iterator[Message[Part]]:
        for group, history in self._read(counted):
            yield from _as_parts("history", group, history.history_rows())

    def trends(self, counted: Iterator[Message[GroupCounts]]) -> Iterator[Message[Part]]:
        for group, history in self._read(counted):
            yield from _as_parts("trends", group, history.trend_rows())

    def _read(self, counted: Iterator[Message[GroupCounts]]) -> Iterator[tuple[Group, History]]:
        for _, (group, counts, recount), _ in counted:
            if not (is_listed := recount.watchlist.marked(LISTED)).any():
                continue
            listed = recount.watchlist.only(is_listed)
            items = pc.index_in(listed.names, recount.watchlist.names).to_numpy()
            rows = recount.rule_row[is_listed], recount.antecedent_row[is_listed], recount.item_row[items]
            yield group, History(listed, self.timelines[group], *(counts[each] for each in rows))


def _as_parts(table: str, group: Group, slices: Iterator[Columns]) -> Iterator[Message[Part]]:
    return (Message(0, Part(Unit(None, group), WHOLE_TABLE, Rows(table, columns))) for columns in slices)
