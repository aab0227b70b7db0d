"""`mine --trends`: every listed rule is counted in every period of its group."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow as pa

from ruletide.analysis.watchlist import Watchlist
from ruletide.errors import require
from ruletide.jobs.sinks import Sink
from ruletide.limits import limits
from ruletide.miners.miner import Rows
from ruletide.progress import begin_stage
from ruletide.records.units import Group, Unit, UnitChunk, UnitSize, by_group, rows_by_key
from ruletide.runners.counting import Counted, CountRequest, Itemsets, count_itemsets_in
from ruletide.runners.parts import WHOLE_TABLE, Part
from ruletide.runners.runner import Flow, Message, Runner


def put_histories(
    runner: Runner, chunks: Flow[UnitChunk], sizes: Mapping[Unit, UnitSize], incomplete: set[str | None], sink: Sink
) -> list[str]:
    """Returns sentences for the summary."""
    begin_stage("Counting each listed rule in every period", runner.done)
    groups = by_group(sizes)
    records = {group: {unit.period: size.records for unit, size in own.items()} for group, own in groups.items()}
    periods = dict.fromkeys(unit.period for unit in sorted(sizes, key=lambda unit: unit.order))
    complete = [period for period in periods if period not in incomplete]
    historian = _Historian(records, complete[-2:] if len(complete) > 1 else [])

    rules = sink.rows("rules", ["period", "antecedent", "consequent", *sink.tables.by])
    watchlists = rules.map(historian.list_rules).exchange(min(len(groups), runner.cores), ordered=True)
    counted = count_itemsets_in(runner, chunks, groups, watchlists.map(historian.merge_lists))
    sink.put(counted.map(historian.tell))
    return []


@dataclass(frozen=True)
class _Historian:
    records: dict[Group, dict[str | None, int]]  # in each period
    latest_two: list[str | None]

    def list_rules(self, rules: Iterator[Message[pa.RecordBatch]]) -> Iterator[Message[Watchlist]]:
        """A watchlist's address and turn are the number of its group."""
        numbers = {group: number for number, group in enumerate(self.records)}
        for _, batch, _ in rules:
            for key, rows in rows_by_key([batch["period"], *batch.columns[3:]]).items():
                unit = Unit(key[0], key[1:])
                status = np.full(len(rows), self._status(unit), np.int8)
                listed = Watchlist.of(batch["antecedent"].take(rows), batch["consequent"].take(rows), status)
                yield Message(numbers[unit.group], listed, numbers[unit.group])

    def _status(self, unit: Unit) -> int:
        # A group that is absent from one of the two periods has no rule that is new or gone.
        if unit.period in self.latest_two and all(period in self.records[unit.group] for period in self.latest_two):
            return 2 - self.latest_two.index(unit.period)
        return 0

    def merge_lists(
        self, watchlists: Iterator[Message[Watchlist]]
    ) -> Iterator[Message[CountRequest[Group, Watchlist]]]:
        groups = list(self.records)
        for number, parts in groupby(watchlists, lambda message: message.address):
            group, watchlist = groups[number], Watchlist.merge([part.content for part in parts])
            _refuse_too_many(len(watchlist) * len(self.records[group]))
            itemsets = Itemsets.of_rules(watchlist.names, watchlist.antecedent, watchlist.consequent)
            yield Message(number, CountRequest(group, itemsets, watchlist))

    def tell(self, counted: Iterator[Message[Counted[Group, Watchlist]]]) -> Iterator[Message[Part]]:
        for _, (group, flat_counts, watchlist), _ in counted:
            periods, records = pa.array([*self.records[group]], pa.string()), np.array([*self.records[group].values()])
            counts = flat_counts.reshape(2, len(watchlist), len(periods))
            tables = {
                "history": watchlist.history_rows(counts, periods, records),
                "trends": watchlist.trend_rows(counts, records),
            }
            for table, slices in tables.items():
                for columns in slices:
                    yield Message(0, Part(Unit(None, group), WHOLE_TABLE, Rows(table, columns)))


def _refuse_too_many(rows: int) -> None:
    most = limits().history_rows_in_a_group
    require(
        rows <= most,
        f"--trends would write {rows:,} rows of history, and the limit is {most:,}. "
        "Lower --top, or choose a longer --period.",
    )
