"""`mine --trends`: every listed rule is counted in every period of its group, where the records lie."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import cycle, groupby, islice

import numpy as np
import pyarrow as pa

from ruletide.analysis.watchlist import Watchlist
from ruletide.errors import require
from ruletide.jobs.sinks import Sink
from ruletide.limits import limits
from ruletide.miners.miner import Rows
from ruletide.miners.shard import Shard
from ruletide.records.dictionary import assemble
from ruletide.records.units import Unit, UnitChunk, UnitSize, rows_by_key
from ruletide.runners.dealing import deal_records, in_batches, require_same_records
from ruletide.runners.parts import WHOLE_TABLE, Part
from ruletide.runners.plan import Plan, balance, cost
from ruletide.runners.runner import Flow, Message, Runner, grouped

log = logging.getLogger(__name__)

Group = tuple[str | None, ...]


def put_histories(
    runner: Runner, chunks: Flow[UnitChunk], sizes: Mapping[Unit, UnitSize], incomplete: set[str | None], sink: Sink
) -> None:
    log.info("Counting each listed rule in every period")
    records: defaultdict[Group, dict[str | None, int]] = defaultdict(dict)
    costs: defaultdict[Group, float] = defaultdict(float)
    units = sorted(sizes, key=lambda unit: unit.order)
    for unit in units:
        records[unit.group][unit.period] = sizes[unit].records
        costs[unit.group] += cost(sizes[unit])
    complete = [period for period in dict.fromkeys(unit.period for unit in units) if period not in incomplete]
    plan = balance(costs, sum(size.entries for size in sizes.values()), runner.cores, most_shares=runner.cores)
    hands = _hands({unit: cost(sizes[unit]) / costs[unit.group] for unit in units}, plan)
    entries = {unit: size.entries for unit, size in sizes.items()}
    historian = _Historian(dict(records), entries, complete[-2:] if len(complete) > 1 else [], plan, hands)

    watchlists = sink.rows("rules", ["period", "antecedent", "consequent", *sink.tables.by]).map(historian.list_rules)
    watchlists = watchlists.exchange(plan.tasks).map(historian.merge_lists)
    counts = watchlists.union(chunks.map(historian.spread)).exchange(plan.tasks, ordered=True).map(historian.count)
    sink.put(counts.exchange(1, ordered=True).map(historian.tell))


def _hands(shares: Mapping[Unit, float], plan: Plan[Group]) -> dict[Unit, list[int]]:
    """The tasks that count each unit. Its group's tasks take turns, and a large share of the work goes to several."""
    turns = {group: cycle(tasks) for group, tasks in plan.tasks_of.items()}
    hands = {}
    for unit, share in shares.items():
        tasks = len(plan.tasks_of[unit.group])
        hands[unit] = list(islice(turns[unit.group], min(tasks, math.ceil(2 * share * tasks))))
    return hands


@dataclass(frozen=True)
class _Historian:
    records: dict[Group, dict[str | None, int]]
    entries: dict[Unit, int]
    latest_two: list[str | None]
    plan: Plan[Group]
    hands: dict[Unit, list[int]]

    def list_rules(self, rules: Iterator[Message[pa.RecordBatch]]) -> Iterator[Message]:
        for _, batch, _ in rules:
            for (period, *group), rows in rows_by_key([batch["period"], *batch.columns[3:]]).items():
                periods = self.records[tuple(group)]
                # A group that is absent from one of the two periods has no rule that is new or gone.
                is_compared = period in self.latest_two and all(each in periods for each in self.latest_two)
                status = np.full(len(rows), 2 - self.latest_two.index(period) if is_compared else 0, np.int8)
                listed = Watchlist.of(batch["antecedent"].take(rows), batch["consequent"].take(rows), status)
                yield Message(self.plan.tasks_of[tuple(group)][0], (tuple(group), listed))

    def merge_lists(self, messages: Iterator[Message]) -> Iterator[Message]:
        for (_, group), parts in grouped(messages).items():
            watchlist = Watchlist.merge(parts)
            rows = len(watchlist) * len(self.records[group])
            most = limits().history_rows_in_a_group
            require(
                rows <= most,
                f"--trends would write {rows:,} rows of history, and the limit is {most:,}. "
                "Lower --top, or choose a longer --period.",
            )
            yield from (Message(task, (group, watchlist)) for task in self.plan.tasks_of[group])

    def spread(self, messages: Iterator[Message]) -> Iterator[Message]:
        for _, (unit, chunk), _ in messages:
            if tasks := self.hands.get(unit):
                for hand, piece in deal_records(chunk, len(tasks)):
                    yield Message(tasks[hand], (unit, piece), turn=1 + unit.address)

    def count(self, messages: Iterator[Message]) -> Iterator[Message]:
        """The watchlists come first, and then the chunks, a unit at a time."""
        watchlists: dict[Group, Watchlist] = {}
        turns = {group: 2 * number for number, group in enumerate(self.records)}
        for key, alike in groupby(messages, lambda message: message.content[0]):
            if not isinstance(key, Unit):
                task, (_, watchlists[key]), _ = next(alike)
                if task == self.plan.tasks_of[key][0]:
                    yield Message(0, (key, watchlists[key]), turns[key])
            elif key.group in watchlists:
                for chunks in in_batches((message.content[1] for message in alike), limits().entries_in_a_task // 4):
                    shard = Shard.whole(*assemble(chunks))
                    counted = key.period, len(shard.records.values), watchlists[key.group].count_in(shard)
                    yield Message(0, (key.group, counted), turns[key.group] + 1)

    def tell(self, messages: Iterator[Message]) -> Iterator[Message]:
        for group, alike in groupby((message.content for message in messages), lambda content: content[0]):
            _, watchlist = next(alike)
            places = {period: place for place, period in enumerate(self.records[group])}
            counts = np.zeros((2, len(watchlist), len(places)), np.int32)
            entries = dict.fromkeys(places, 0)
            for _, (period, seen, partial) in alike:  # noqa: B031  the rest, after the watchlist
                counts[:, :, places[period]] += partial
                entries[period] += seen
            for period, seen in entries.items():
                require_same_records(seen == self.entries[Unit(period, group)], Unit(period, group))
            records = np.array(list(self.records[group].values()))
            tables = {
                "history": watchlist.history_rows(counts, pa.array(list(places), pa.string()), records),
                "trends": watchlist.trend_rows(counts, records),
            }
            for table, slices in tables.items():
                for columns in slices:
                    yield Message(0, Part(Unit(None, group), WHOLE_TABLE, Rows(table, columns)))
