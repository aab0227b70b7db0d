"""Going through each record of some units once, in bounded memory: which task gets which share, and in what order."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count, cycle, islice
from typing import Generic, NamedTuple

from ruletide.limits import limits
from ruletide.miners.shard import Shard
from ruletide.progress import passed
from ruletide.records.dictionary import assemble
from ruletide.records.units import Unit, UnitChunk, UnitSize
from ruletide.runners.dealing import MOST_PIECES, deal_records, in_batches_of, pieces_for
from ruletide.runners.plan import balance, cost
from ruletide.runners.runner import Key, Message


class Stop(NamedTuple):
    task: int
    turn: int


@dataclass(frozen=True)
class Itinerary(Generic[Key]):
    """Map `spread` over the chunks, and exchange them in order among `tasks`. Each turn is then one share of a unit."""

    # In each task that has some of a key's units, the turn just before them, for whatever has to come first.
    openings: dict[Key, list[Stop]]
    shares: dict[Unit, list[Stop]]
    tasks: int
    pieces: dict[Unit, int]
    progress_of_an_entry: float

    @classmethod
    def of(
        cls, units: Mapping[Key, Mapping[Unit, UnitSize]], cores: int, copies_meet: bool, progress: float = 1
    ) -> "Itinerary[Key]":
        """If `copies_meet`, equal records are in one share. All the batches add `progress` to the runner's sum."""
        costs = {key: sum(map(cost, sizes.values())) for key, sizes in units.items()}
        entries = sum(size.entries for sizes in units.values() for size in sizes.values())
        plan = balance(costs, entries, cores, most_shares=cores)
        openings, shares, pieces, turns = {}, {}, {}, count()
        for key, sizes in units.items():
            own, in_turns, opening = plan.tasks_of[key], cycle(plan.tasks_of[key]), next(turns)
            openings[key] = [Stop(task, opening) for task in own]
            for unit, size in sizes.items():
                hands = min(len(own), math.ceil(2 * len(own) * cost(size) / costs[key]))
                if copies_meet:
                    # Every chunk is then cut into all the shares, and a task remembers its share's records.
                    hands = max(min(hands, MOST_PIECES), math.ceil(2 * size.entries / limits().entries_in_a_task))
                pieces[unit] = hands if copies_meet else pieces_for(size, hands)
                shares[unit] = [Stop(task, next(turns)) for task in islice(in_turns, hands)]
        return cls(openings, shares, plan.tasks, pieces, progress / max(entries, 1))

    def spread(self, chunks: Iterator[Message[UnitChunk]]) -> Iterator[Message[UnitChunk]]:
        for _, (unit, chunk), _ in chunks:
            if stops := self.shares.get(unit):
                for share, piece in deal_records(chunk, len(stops), self.pieces[unit]):
                    yield Message(stops[share].task, UnitChunk(unit, piece), stops[share].turn)

    def batches(self, share: Iterable[Message[UnitChunk]]) -> Iterator[Shard]:
        for chunks in in_batches_of(limits().entries_in_a_task // 4, (message.content.chunk for message in share)):
            yield (batch := Shard.whole(*assemble(chunks)))
            passed(len(batch.records.values) * self.progress_of_an_entry)
