"""Searching every unit: a small one in one task, a large one in several, and each period finished in one place."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from itertools import groupby
from typing import NamedTuple, Protocol

from ruletide.limits import limits
from ruletide.miners.query import Query
from ruletide.miners.rules import Findings
from ruletide.miners.shard import Shard, deal
from ruletide.records.dictionary import ItemDictionary, assemble
from ruletide.records.units import Unit, UnitSize
from ruletide.runners.dealing import check_dictionary
from ruletide.runners.parts import Part
from ruletide.runners.plan import MOST_COPIES, Plan, plan_search, refuse_to_hold
from ruletide.runners.spark.flow import Flow, Parcel, grouped, note
from ruletide.runners.splitting import split


class Work(Protocol):
    """What to do with each unit."""

    @property
    def query(self) -> Query: ...

    def search(self, shard: Shard) -> list[Findings]: ...

    def finish(self, unit: Unit, dictionary: ItemDictionary, findings: list[Findings]) -> Iterator[Part | object]:
        """Parts of tables; anything else is a note for the driver."""


class _Share(NamedTuple):
    """One shard's findings. Only the first shard's carry the dictionary."""

    unit: Unit
    dictionary: ItemDictionary | None
    findings: list[Findings]


def _merged(found: list[list[Findings]]) -> list[Findings]:
    merged = [Findings.merge(parts) for parts in zip(*found, strict=True)]
    found.clear()
    return merged


@dataclass(frozen=True)
class _Searcher:
    work: Work
    # For each unit, the task that finishes its period, and its turn there.
    destinations: dict[Unit, tuple[int, int]]
    sizes: dict[Unit, UnitSize]

    def search_planned(self, plan: Plan[Unit], parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        held = grouped(parcel for parcel in parcels if parcel.address in plan.tasks_of.get(parcel.content[0], ()))
        for task, unit in sorted(held, key=lambda key: self.destinations[key[1]][1]):
            dictionary, records = assemble(held.pop((task, unit)))
            tasks = plan.tasks_of[unit]
            if len(tasks) == 1:
                check_dictionary(dictionary, unit, self.sizes[unit])
                yield from self._finished(unit, dictionary, self.work.search(Shard.whole(dictionary, records)))
            else:
                number = tasks.index(task)
                yield self.search_share(
                    unit, number, Shard(dictionary, records, deal(dictionary, len(tasks)) == number)
                )

    def search_share(self, unit: Unit, number: int, shard: Shard) -> Parcel:
        check_dictionary(shard.dictionary, unit, self.sizes[unit])
        task, turn = self.destinations[unit]
        return Parcel(task, _Share(unit, None if number else shard.dictionary, self.work.search(shard)), turn)

    def finish_shares(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        for _, alike in groupby(parcels, lambda parcel: parcel.turn):
            dictionary = None
            found: list[list[Findings]] = []
            for parcel in alike:
                if isinstance(parcel.content, Part):
                    yield parcel
                    continue
                unit, own_dictionary, findings = parcel.content
                dictionary = dictionary if own_dictionary is None else own_dictionary
                found.append(findings)
                if len(found) > MOST_COPIES:
                    found = [[each.thinned() for each in _merged(found)]]
            if dictionary is not None:
                yield from self._finished(unit, dictionary, _merged(found))

    def _finished(self, unit: Unit, dictionary: ItemDictionary, findings: list[Findings]) -> Iterator[Parcel]:
        task, turn = self.destinations[unit]
        for number, outcome in enumerate(self.work.finish(unit, dictionary, findings)):
            yield Parcel(task, outcome, turn + number) if isinstance(outcome, Part) else note(outcome)


def search_units(chunks: Flow, sizes: Mapping[Unit, UnitSize], work: Work, cores: int) -> Flow:
    """What `work` makes of the units in `sizes`. The parts of one period come together, in one task."""
    units = sorted(sizes, key=lambda unit: unit.order)
    periods = {period: number for number, period in enumerate(dict.fromkeys(unit.period for unit in units))}
    destinations = {unit: (periods[unit.period], number << 24) for number, unit in enumerate(units)}
    searcher = _Searcher(work, destinations, dict(sizes))
    if work.query.needs_whole_periods:
        refuse_to_hold(sizes, "longer rules and the shared estimator")
        whole = dict(sizes)
    else:
        whole = {unit: size for unit, size in sizes.items() if size.entries <= limits().entries_in_a_task}

    flows = [split(chunks, unit, sizes[unit], searcher.search_share, cores) for unit in units if unit not in whole]
    plan = plan_search(whole, cores, work.query.is_for_pairs)
    if whole:
        routed = gather(chunks, plan.tasks_of, plan.tasks).then(partial(searcher.search_planned, plan))
        tasks_of_period = {(unit.period, task) for unit, tasks in plan.tasks_of.items() for task in tasks}
        if not flows and len(tasks_of_period) == len(periods):
            return routed
        flows.append(routed)
    finishers = min(len(periods), max(cores, plan.tasks))
    return reduce(Flow.union, flows).shuffle(finishers, ordered=True).then(searcher.finish_shares)


def gather(chunks: Flow, tasks_of: Mapping[Unit, list[int]], tasks: int) -> Flow:
    """Bring each unit's chunks to its tasks."""
    routes: dict[int, list[int]] = {}
    for unit, own in tasks_of.items():
        routes.setdefault(unit.address, []).extend(own)
    return chunks.route(routes).shuffle(tasks)
