"""`mine --trends`: every listed rule is counted in every period of its group, where the records lie."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count, groupby
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ruletide import limits
from ruletide.counting.catalogue import assemble
from ruletide.engine.flow import Batches, Flow, Parcel, grouped, task_number
from ruletide.engine.parts import WHOLE_TABLE, Tables
from ruletide.engine.plan import Plan, balance, cost
from ruletide.errors import require
from ruletide.history.watchlist import Watchlist
from ruletide.ranking.shard import Shard
from ruletide.records.chunk import Chunk
from ruletide.records.units import Unit, UnitSize, rows_by_key
from ruletide.session import cores

if TYPE_CHECKING:
    from ruletide.runs.sinks import Sink

log = logging.getLogger(__name__)

Group = tuple[str | None, ...]


def put_histories(
    chunks: Flow, sizes: Mapping[Unit, UnitSize], incomplete: set[str | None], tables: Tables, sink: "Sink"
) -> None:
    log.info("Counting each listed rule in every period")
    records: defaultdict[Group, dict[str | None, int]] = defaultdict(dict)
    costs: defaultdict[Group, float] = defaultdict(float)
    units = sorted(sizes, key=lambda unit: unit.order)
    for unit in units:
        records[unit.group][unit.period] = sizes[unit].records
        costs[unit.group] += cost(sizes[unit])
    complete = [period for period in dict.fromkeys(unit.period for unit in units) if period not in incomplete]
    machines = cores(sink.session())
    plan = balance(costs, sum(size.entries for size in sizes.values()), machines, most_shares=machines)
    historian = _Historian(dict(records), complete[-2:] if len(complete) > 1 else [], plan, tables)

    rules = sink.frame("rules").select("period", "antecedent", "consequent", *(f"`{name}`" for name in tables.by))
    watchlists = Flow(
        rules.toDF("period", "antecedent", "consequent", *(f"by{at}" for at in range(len(tables.by)))),
        historian.list_rules,
    )
    watchlists = watchlists.shuffle(plan.tasks).then(historian.merge_lists)
    counts = watchlists.union(chunks.then(historian.spread)).shuffle(plan.tasks, ordered=True).then(historian.count)
    sink.put(counts.shuffle(1, ordered=True).then(historian.tell))


def _in_shards(chunks: Iterator[Chunk]) -> Iterator[Shard]:
    held: list[Chunk] = []
    for chunk in chunks:
        held.append(chunk)
        if 4 * sum(len(each.records.values) for each in held) > limits.ENTRIES_IN_A_TASK:
            yield Shard.whole(*assemble(held))
    if held:
        yield Shard.whole(*assemble(held))


@dataclass(frozen=True)
class _Historian:
    records: dict[Group, dict[str | None, int]]
    latest_two: list[str | None]
    plan: Plan[Group]
    tables: Tables

    def list_rules(self, batches: Batches) -> Iterator[Parcel]:
        for batch in batches:
            for (period, *group), rows in rows_by_key([batch["period"], *batch.columns[3:]]).items():
                periods = self.records[tuple(group)]
                # A group that is absent from one of the two periods has no rule that is new or gone.
                is_compared = period in self.latest_two and all(each in periods for each in self.latest_two)
                status = np.full(len(rows), 2 - self.latest_two.index(period) if is_compared else 0, np.int8)
                listed = Watchlist.of(batch["antecedent"].take(rows), batch["consequent"].take(rows), status)
                yield Parcel(self.plan.tasks_of[tuple(group)][0], (tuple(group), listed))

    def merge_lists(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        for (_, group), parts in grouped(parcels).items():
            watchlist = Watchlist.merge(parts)
            rows = len(watchlist) * len(self.records[group])
            require(
                rows <= limits.HISTORY_ROWS_IN_A_GROUP,
                f"--trends would write {rows:,} rows of history, and the limit is {limits.HISTORY_ROWS_IN_A_GROUP:,}. "
                "Lower --top, or choose a longer --period.",
            )
            yield from (Parcel(task, (group, watchlist)) for task in self.plan.tasks_of[group])

    def spread(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        for number, (_, (unit, chunk), _) in zip(count(task_number()), parcels):
            if unit.period in self.records.get(unit.group, ()):
                tasks = self.plan.tasks_of[unit.group]
                yield Parcel(tasks[number % len(tasks)], (unit, chunk), turn=1 + unit.address)

    def count(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        """The watchlists come first, and then the chunks, a unit at a time."""
        watchlists: dict[Group, Watchlist] = {}
        turns = {group: 2 * number for number, group in enumerate(self.records)}
        for key, alike in groupby(parcels, lambda parcel: parcel.content[0]):
            if not isinstance(key, Unit):
                task, (_, watchlists[key]), _ = next(alike)
                if task == self.plan.tasks_of[key][0]:
                    yield Parcel(0, (key, watchlists[key]), turns[key])
            elif key.group in watchlists:
                shards = _in_shards(parcel.content[1] for parcel in alike)
                counts = sum(map(watchlists[key.group].count_in, shards))
                yield Parcel(0, (key.group, (key.period, counts)), turns[key.group] + 1)

    def tell(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        for group, alike in groupby((parcel.content for parcel in parcels), lambda content: content[0]):
            _, watchlist = next(alike)
            places = {period: place for place, period in enumerate(self.records[group])}
            counts = np.zeros((2, len(watchlist), len(places)), np.int32)
            for _, (period, partial) in alike:  # noqa: B031  the rest, after the watchlist
                counts[:, :, places[period]] += partial
            records = np.array(list(self.records[group].values()))
            tables = {
                "history": watchlist.history_rows(counts, pa.array(list(places), pa.string()), records),
                "trends": watchlist.trend_rows(counts, records),
            }
            for table, slices in tables.items():
                for columns in slices:
                    yield Parcel(0, self.tables.part(table, Unit(None, group), columns, WHOLE_TABLE))
