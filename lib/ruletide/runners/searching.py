"""Searching every unit: a small one in one task, a large one in several, and each period finished in one place."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import chain, groupby
from typing import Generic, cast
from weakref import WeakValueDictionary

from ruletide.miners.miner import CohortMiner, Miner, Note, Reviewer, State
from ruletide.miners.shard import Shard, deal
from ruletide.progress import portion
from ruletide.records.chunk import Chunk
from ruletide.records.dictionary import ItemDictionary, assemble
from ruletide.records.units import Unit, UnitChunk, UnitSize
from ruletide.runners.dealing import check_dictionary
from ruletide.runners.parts import Part, period_file
from ruletide.runners.plan import Plan, cohorts_of, cost, plan_search
from ruletide.runners.rounds import search_in_rounds
from ruletide.runners.runner import Flow, Message, Runner, grouped
from ruletide.runners.splitting import split
from ruletide.runners.states import ShardState, merged


def search_units(runner: Runner, chunks: Flow[UnitChunk], sizes: Mapping[Unit, UnitSize], miner: Miner) -> Flow[Part]:
    """What `miner` makes of the units in `sizes`. The parts of one period come together, in one task.

    A split unit that needs a review is searched right away. All else waits for the flow to run.
    """
    # From here on, a cohort goes by its first unit.
    cohorts = {own[0]: own for own in _in_cohorts(runner, sizes, miner)}
    sizes = {first: UnitSize.total(sizes[unit] for unit in own) for first, own in cohorts.items()}
    units = list(cohorts)
    periods = {period: number for number, period in enumerate(dict.fromkeys(unit.period for unit in units))}
    destinations = {unit: (periods[unit.period], number << 24) for number, unit in enumerate(units)}
    whole = {unit: size for unit, size in sizes.items() if size.entries <= runner.entries_in_a_task}
    plan = plan_search(whole, runner.cores, miner.needs.effort)
    searcher = _Searcher(miner, plan, cohorts, destinations, sizes, sum(map(cost, sizes.values())))

    flows: list[Flow] = []
    for unit in (unit for unit in units if unit not in whole):
        search = partial(split, runner, chunks, unit, sizes[unit], miner.needs, searcher.search)
        if miner.needs.review:
            reviewed = search_in_rounds(runner, chunks, unit, sizes[unit], cast(Reviewer, miner), search)
            flows.append(reviewed.map(searcher.pass_on))
        else:
            flows.append(search())
    if whole:
        tasks_of = {unit: tasks for first, tasks in plan.tasks_of.items() for unit in cohorts[first]}
        flows.append(gather(chunks, tasks_of, plan.tasks).map(searcher.search_planned))
    tasks_of_period = {(unit.period, task) for unit, tasks in plan.tasks_of.items() for task in tasks}
    if len(whole) == len(units) and len(tasks_of_period) == len(periods):
        return flows[0]
    finishers = min(len(periods), max(runner.cores, plan.tasks))
    return reduce(lambda left, right: left.union(right), flows).exchange(finishers, ordered=True).map(searcher.finish)


def _in_cohorts(runner: Runner, sizes: Mapping[Unit, UnitSize], miner: Miner) -> list[list[Unit]]:
    in_order = {unit: sizes[unit] for unit in sorted(sizes, key=lambda unit: unit.order)}
    return cohorts_of(in_order, runner.entries_in_a_task) if miner.needs.cohorts else [[unit] for unit in in_order]


def gather(chunks: Flow[UnitChunk], tasks_of: Mapping[Unit, list[int]], tasks: int) -> Flow[UnitChunk]:
    """Bring each unit's chunks to its tasks."""
    routes: dict[int, set[int]] = {}
    for unit, own in tasks_of.items():
        routes.setdefault(unit.address, set()).update(own)
    return chunks.route({address: sorted(own) for address, own in routes.items()}).exchange(tasks)


class _Assembly:
    """Tasks in one process that search the same unit at once share one copy of its records."""

    def __init__(self) -> None:
        self._held: WeakValueDictionary[Unit, Shard] = WeakValueDictionary()
        self._locks: defaultdict[Unit, threading.Lock] = defaultdict(threading.Lock)

    def __reduce__(self) -> tuple:
        return _Assembly, ()

    def whole(self, unit: Unit, chunks: list[list[Chunk]]) -> Shard:
        with self._locks[unit]:
            self._held[unit] = whole = self._held.get(unit) or Shard.whole(*assemble(*chunks))
        return whole


@dataclass(frozen=True)
class _Searcher(Generic[State]):
    miner: Miner[State]
    plan: Plan[Unit]
    cohorts: dict[Unit, list[Unit]]
    # For each unit, the task that finishes its period, and its turn there.
    destinations: dict[Unit, tuple[int, int]]
    sizes: Mapping[Unit, UnitSize]
    total_cost: int
    assembly: _Assembly = field(default_factory=_Assembly)

    def search_planned(self, chunks: Iterator[Message[UnitChunk]]) -> Iterator[Message[Part | ShardState] | Note]:
        first_of = {unit: first for first in self.plan.tasks_of for unit in self.cohorts[first]}
        tasks_of = {unit: self.plan.tasks_of[first] for unit, first in first_of.items()}
        held = grouped(each for each in chunks if each.address in tasks_of.get(each.content.unit, ()))
        firsts = {(task, first_of[unit]) for task, unit in held}
        for task, unit in sorted(firsts, key=lambda key: self.destinations[key[1]][1]):
            whole = self.assembly.whole(unit, [held.pop((task, member), []) for member in self.cohorts[unit]])
            tasks = tasks_of[unit]
            number, dictionary = tasks.index(task), whole.dictionary
            owned = whole.owned if len(tasks) == 1 else deal(dictionary, len(tasks)) == number
            found = self.search(unit, number, len(tasks), Shard(dictionary, whole.records, owned, team=whole.team))
            del whole
            yield from self._finished(unit, dictionary, found.content.state) if len(tasks) == 1 else [found]

    def search(self, unit: Unit, number: int, shards: int, shard: Shard) -> Message[ShardState[State]]:
        check_dictionary(shard.dictionary, unit, self.sizes[unit])
        with portion(cost(self.sizes[unit]) / shards / self.total_cost):
            state = self.miner.search(shard)
        return self._addressed(ShardState(unit, None if number else shard.dictionary, state))

    def pass_on(self, reviewed: Iterator[Message[ShardState[State]]]) -> Iterator[Message[ShardState[State]]]:
        return (self._addressed(message.content) for message in reviewed)

    def _addressed(self, found: ShardState[State]) -> Message[ShardState[State]]:
        task, turn = self.destinations[found.unit]
        return Message(task, found, turn)

    def finish(self, messages: Iterator[Message[Part | ShardState[State]]]) -> Iterator[Message[Part] | Note]:
        for (address, turn), alike in groupby(messages, lambda message: (message.address, message.turn)):
            contents = (message.content for message in alike)
            if isinstance(first := next(contents), Part):
                yield Message(address, first, turn)
            else:
                states = cast(Iterator[ShardState[State]], chain([first], contents))
                yield from self._finished(*merged(self.miner, states))

    def _finished(self, unit: Unit, dictionary: ItemDictionary, state: State) -> Iterator[Message[Part] | Note]:
        (task, turn), file = self.destinations[unit], period_file(unit.period)
        if len(cohort := self.cohorts[unit]) > 1:
            outcomes = cast(CohortMiner, self.miner).finish_each(cohort, dictionary, state)
        else:
            outcomes = self.miner.finish(unit, dictionary, state)
        for number, outcome in enumerate(outcomes):
            yield outcome if isinstance(outcome, Note) else Message(task, Part(unit, file, outcome), turn + number)
