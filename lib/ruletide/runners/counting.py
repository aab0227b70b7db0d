"""Counting given itemsets in units of any size. The itemsets go to the records, and the counts are summed.

A task holds one request and one batch of records at a time. Records are dealt by their content, and the totals are
checked against the units' sizes, so a lost executor changes no count.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import pyarrow as pa

from ruletide.miners.shard import Shard
from ruletide.records.units import Unit, UnitChunk, UnitSize
from ruletide.runners.dealing import require_same_records
from ruletide.runners.itinerary import Itinerary
from ruletide.runners.runner import Flow, Key, Message, Runner
from ruletide.scores.rules import PADDING, stack

Context = TypeVar("Context")
Seen = TypeVar("Seen")


class Itemsets(NamedTuple):
    """Padded rows of numbers into `names`. They mean the same in every unit, whatever items it has."""

    names: pa.Array
    rows: np.ndarray
    classes: int = 1  # each row is counted in this many classes of lengths, one after the other

    @classmethod
    def of_rules(cls, names: pa.Array, antecedent: np.ndarray, consequent: np.ndarray) -> "Itemsets":
        """All the rules, and then all their antecedents."""
        return cls(names, stack([np.hstack([antecedent, consequent]), antecedent]))

    def count_in(self, batch: Shard) -> np.ndarray:
        numbers = np.append(batch.dictionary.numbers(self.names), PADDING).astype(np.int32)
        shard = Shard(batch.dictionary, batch.records, batch.dictionary.among(self.names))
        return shard.profile(numbers[self.rows], classes=self.classes).ravel()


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


class Onlooker(Protocol[Context, Seen]):
    """Learns something else from the records while they are counted, which saves moving them twice."""

    def follow(self) -> Callable[[Shard], Seen]:
        """A function to call on each batch of one share of a unit. All the copies of a record are in one share."""

    def add(self, context: Context, seen: Seen) -> Context: ...


def count_itemsets_in(
    runner: Runner,
    chunks: Flow[UnitChunk],
    units: Mapping[Key, Mapping[Unit, UnitSize]],
    requests: Flow[CountRequest[Key, Context]],
    tasks: int = 1,
    progress: float = 1,
    onlooker: Onlooker[Context, Any] | None = None,
) -> Flow[Counted[Key, Context]]:
    """The answers, in `tasks` tasks. The address and the turn of each is its key's place in `units`.

    A key has one request at most, and a unit belongs to one key. The counting adds `progress` to the runner's sum.
    """
    itinerary = Itinerary.of(units, runner.cores, onlooker is not None, progress)
    entries = {key: {unit: size.entries for unit, size in sizes.items()} for key, sizes in units.items()}
    counter = _Counter(itinerary, entries, onlooker)
    dealt = requests.map(counter.hand_out).union(chunks.map(itinerary.spread))
    partial_counts = dealt.exchange(itinerary.tasks, ordered=True).map(counter.count)
    return partial_counts.exchange(tasks, ordered=True).map(counter.add_up)


class _Opening(NamedTuple):
    """What the task that sums a request's counts needs before the first of them."""

    key: Any
    itemsets: int
    context: Any


class _BatchCounts(NamedTuple):
    unit: Unit
    entries: int
    counts: np.ndarray
    seen: Any  # by the onlooker


@dataclass(frozen=True)
class _Counter(Generic[Key]):
    itinerary: Itinerary[Key]
    entries: dict[Key, dict[Unit, int]]
    onlooker: Onlooker | None

    def hand_out(self, requests: Iterator[Message[CountRequest]]) -> Iterator[Message[CountRequest]]:
        for _, request, _ in requests:
            for number, (task, turn) in enumerate(self.itinerary.openings[request.key]):
                yield Message(task, request._replace(context=None) if number else request, turn)

    def count(self, messages: Iterator[Message[Any]]) -> Iterator[Message[_Opening | _BatchCounts]]:
        """Each request is followed by the task's shares of its units."""
        places = {key: place for place, key in enumerate(self.entries)}
        request = None
        for (turn, unit), alike in groupby(messages, _turn_and_unit):
            if unit is None:
                task, request, _ = next(alike)
                if task == self.itinerary.openings[request.key][0].task:
                    opening = _Opening(
                        request.key, len(request.itemsets.rows) * request.itemsets.classes, request.context
                    )
                    yield Message(places[request.key], opening, turn)
            elif request and unit in self.entries[request.key]:
                for counts in self._count_share(request.itemsets, unit, self.itinerary.batches(alike)):
                    yield Message(places[request.key], counts, turn)

    def _count_share(self, itemsets: Itemsets, unit: Unit, batches: Iterator[Shard]) -> Iterator[_BatchCounts]:
        look = self.onlooker.follow() if self.onlooker else None
        for batch in batches:
            yield _BatchCounts(unit, len(batch.records.values), itemsets.count_in(batch), look and look(batch))

    def add_up(self, messages: Iterator[Message[Any]]) -> Iterator[Message[Counted[Key, Any]]]:
        for place, alike in groupby(messages, lambda message: message.address):
            contents = (message.content for message in alike)
            yield Message(place, self._sum(next(contents), contents), place)

    def _sum(self, opening: _Opening, batches: Iterator[_BatchCounts]) -> Counted[Key, Any]:
        uncounted, context = dict(self.entries[opening.key]), opening.context
        columns = {unit: column for column, unit in enumerate(uncounted)}
        counts = np.zeros((opening.itemsets, len(columns)), np.int32)
        for batch in batches:
            counts[:, columns[batch.unit]] += batch.counts
            uncounted[batch.unit] -= batch.entries
            context = self.onlooker.add(context, batch.seen) if self.onlooker else context
        for unit, entries in uncounted.items():
            require_same_records(entries == 0, unit)
        return Counted(opening.key, counts, context)


def _turn_and_unit(message: Message[CountRequest | UnitChunk]) -> tuple[int, Unit | None]:
    return message.turn, message.content.unit if isinstance(message.content, UnitChunk) else None
