"""Counting given itemsets in units of any size. The itemsets go to the records, and the counts are summed.

A task holds one request and one batch of records at a time. Records are dealt by their content, and the totals are
checked against the units' sizes, so a lost executor changes no count.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count, cycle, groupby, islice
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from ruletide.limits import limits
from ruletide.miners.shard import Shard
from ruletide.progress import passed
from ruletide.records.chunk import Chunk
from ruletide.records.dictionary import assemble
from ruletide.records.units import Unit, UnitChunk, UnitSize
from ruletide.runners.dealing import deal_records, in_batches, require_same_records
from ruletide.runners.plan import balance, cost
from ruletide.runners.runner import Flow, Key, Message, Runner
from ruletide.scores.rules import PADDING, stack

Context = TypeVar("Context")


class Itemsets(NamedTuple):
    """Padded rows of numbers into `names`. They mean the same in every unit, whatever items it has."""

    names: pa.Array
    rows: np.ndarray

    @classmethod
    def of_rules(cls, names: pa.Array, antecedent: np.ndarray, consequent: np.ndarray) -> "Itemsets":
        """All the rules, and then all their antecedents."""
        return cls(names, stack([np.hstack([antecedent, consequent]), antecedent]))

    def count_in(self, chunks: list[Chunk]) -> np.ndarray:
        dictionary, records = assemble(chunks)
        numbers = np.append(dictionary.numbers(self.names), PADDING).astype(np.int32)
        return Shard(dictionary, records, dictionary.among(self.names)).count(numbers[self.rows])


class CountRequest(NamedTuple, Generic[Key, Context]):
    """`key` stands for the units to count in. `context` comes back with the counts."""

    key: Key
    itemsets: Itemsets
    context: Context


class Counted(NamedTuple, Generic[Key, Context]):
    """`counts` has a row for each itemset, and a column for each of the key's units."""

    key: Key
    counts: np.ndarray
    context: Context


def count_itemsets_in(
    runner: Runner,
    chunks: Flow[UnitChunk],
    units: Mapping[Key, Mapping[Unit, UnitSize]],
    requests: Flow[CountRequest[Key, Context]],
    tasks: int = 1,
    progress: float = 1,
) -> Flow[Counted[Key, Context]]:
    """The answers, in `tasks` tasks. The address and the turn of each is its key's place in `units`.

    A key has one request at most, and a unit belongs to one key. The counting adds `progress` to the runner's sum.
    """
    counter = _Counter.planned(units, runner.cores, progress)
    dealt = requests.map(counter.hand_out).union(chunks.map(counter.spread))
    partial_counts = dealt.exchange(counter.tasks, ordered=True).map(counter.count)
    return partial_counts.exchange(tasks, ordered=True).map(counter.add_up)


class _Opening(NamedTuple):
    """What the task that sums a request's counts needs before the first of them."""

    key: Any
    itemsets: int
    context: Any


class _PartialCounts(NamedTuple):
    unit: Unit
    entries: int
    counts: np.ndarray


class _Route(NamedTuple):
    """The tasks that get a request, or share a unit's records, and when they get it."""

    tasks: list[int]
    turn: int


@dataclass(frozen=True)
class _Counter(Generic[Key]):
    entries: dict[Key, dict[Unit, int]]
    request_routes: dict[Key, _Route]
    unit_routes: dict[Unit, _Route]
    tasks: int
    progress_of_an_entry: float

    @classmethod
    def planned(cls, units: Mapping[Key, Mapping[Unit, UnitSize]], cores: int, progress: float) -> "_Counter[Key]":
        """A key's tasks take its units in turns, and a unit that is a large share of the work goes to several."""
        entries = {key: {unit: size.entries for unit, size in sizes.items()} for key, sizes in units.items()}
        costs = {key: sum(map(cost, sizes.values())) for key, sizes in units.items()}
        all_entries = sum(sum(own.values()) for own in entries.values())
        plan = balance(costs, all_entries, cores, most_shares=cores)
        request_routes, unit_routes, turns = {}, {}, count()
        for key, sizes in units.items():
            own, in_turns = plan.tasks_of[key], cycle(plan.tasks_of[key])
            request_routes[key] = _Route(own, next(turns))
            for unit, size in sizes.items():
                hands = min(len(own), math.ceil(2 * len(own) * cost(size) / costs[key]))
                unit_routes[unit] = _Route(list(islice(in_turns, hands)), next(turns))
        return cls(entries, request_routes, unit_routes, plan.tasks, progress / max(all_entries, 1))

    def hand_out(
        self, requests: Iterator[Message[CountRequest[Key, Any]]]
    ) -> Iterator[Message[CountRequest[Key, Any]]]:
        for _, request, _ in requests:
            (first, *others), turn = self.request_routes[request.key]
            yield Message(first, request, turn)
            yield from (Message(task, request._replace(context=None), turn) for task in others)

    def spread(self, chunks: Iterator[Message[UnitChunk]]) -> Iterator[Message[UnitChunk]]:
        for _, (unit, chunk), _ in chunks:
            if route := self.unit_routes.get(unit):
                for hand, piece in deal_records(chunk, len(route.tasks)):
                    yield Message(route.tasks[hand], UnitChunk(unit, piece), route.turn)

    def count(self, messages: Iterator[Message[Any]]) -> Iterator[Message[_Opening | _PartialCounts]]:
        """Each request is followed by the chunks of its units, a unit at a time."""
        places = {key: place for place, key in enumerate(self.entries)}
        unit_at = {route.turn: unit for unit, route in self.unit_routes.items()}
        request = None
        for turn, alike in groupby(messages, lambda message: message.turn):
            if turn not in unit_at:
                task, request, _ = next(alike)
                if task == self.request_routes[request.key].tasks[0]:
                    opening = _Opening(request.key, len(request.itemsets.rows), request.context)
                    yield Message(places[request.key], opening, turn)
            elif request and unit_at[turn] in self.entries[request.key]:
                chunks = (message.content.chunk for message in alike)
                for partial in self._count_in_batches(request.itemsets, unit_at[turn], chunks):
                    yield Message(places[request.key], partial, turn)

    def _count_in_batches(self, itemsets: Itemsets, unit: Unit, chunks: Iterable[Chunk]) -> Iterator[_PartialCounts]:
        for batch in in_batches(chunks, limits().entries_in_a_task // 4):
            entries = sum(len(chunk.records.values) for chunk in batch)
            yield _PartialCounts(unit, entries, itemsets.count_in(batch))
            passed(entries * self.progress_of_an_entry)

    def add_up(self, messages: Iterator[Message[Any]]) -> Iterator[Message[Counted[Key, Any]]]:
        for place, alike in groupby(messages, lambda message: message.address):
            contents = (message.content for message in alike)
            yield Message(place, self._sum(next(contents), contents), place)

    def _sum(self, opening: _Opening, partials: Iterator[_PartialCounts]) -> Counted[Key, Any]:
        unseen = dict(self.entries[opening.key])
        columns = {unit: column for column, unit in enumerate(unseen)}
        counts = np.zeros((opening.itemsets, len(columns)), np.int32)
        for partial in partials:
            counts[:, columns[partial.unit]] += partial.counts
            unseen[partial.unit] -= partial.entries
        for unit, entries in unseen.items():
            require_same_records(entries == 0, unit)
        return Counted(opening.key, counts, opening.context)
