"""Bringing equal records together, for work that has to tell the copies of a record apart."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Generic

from ruletide.limits import limits
from ruletide.miners.miner import Note
from ruletide.miners.shard import Shard
from ruletide.progress import passed
from ruletide.records.chunk import Chunk
from ruletide.records.dictionary import assemble
from ruletide.records.units import Unit, UnitChunk, UnitSize
from ruletide.runners.dealing import deal_records, in_batches
from ruletide.runners.plan import balance, cost
from ruletide.runners.runner import Flow, Message, Other, Runner

_Visit = Callable[[Unit, Iterator[Shard]], Iterable[Message[Other] | Note]]


def visit_equal_records(
    runner: Runner, chunks: Flow[UnitChunk], sizes: Mapping[Unit, UnitSize], visit: _Visit[Other], progress: float = 1
) -> Flow[Other]:
    """Call `visit` on each share of each unit, in batches. All the copies of a record are in one share.

    The visits add `progress` to the runner's sum.
    """
    shares = {unit: max(1, math.ceil(2 * size.entries / limits().entries_in_a_task)) for unit, size in sizes.items()}
    costs = {(unit, share): cost(sizes[unit]) / shares[unit] for unit in sizes for share in range(shares[unit])}
    entries = sum(size.entries for size in sizes.values())
    plan = balance(costs, entries, runner.cores)
    routes = {key: (task, turn) for turn, (key, (task,)) in enumerate(plan.tasks_of.items())}
    meeting = _Meeting(shares, routes, visit, progress / max(entries, 1))
    return chunks.map(meeting.spread).exchange(plan.tasks, ordered=True).map(meeting.meet)


@dataclass(frozen=True)
class _Meeting(Generic[Other]):
    shares: dict[Unit, int]
    routes: dict[tuple[Unit, int], tuple[int, int]]  # for each share of a unit, its task and its turn
    visit: _Visit[Other]
    progress_of_an_entry: float

    def spread(self, chunks: Iterator[Message[UnitChunk]]) -> Iterator[Message[UnitChunk]]:
        for _, (unit, chunk), _ in chunks:
            if shares := self.shares.get(unit):
                for share, piece in deal_records(chunk, shares, most_pieces=shares):
                    task, turn = self.routes[unit, share]
                    yield Message(task, UnitChunk(unit, piece), turn)

    def meet(self, pieces: Iterator[Message[UnitChunk]]) -> Iterator[Message[Other] | Note]:
        for (unit, _), alike in groupby(pieces, lambda message: (message.content.unit, message.turn)):
            yield from self.visit(unit, self._batches(message.content.chunk for message in alike))

    def _batches(self, chunks: Iterator[Chunk]) -> Iterator[Shard]:
        for own in in_batches(chunks, limits().entries_in_a_task // 8):
            yield (batch := Shard.whole(*assemble(own)))
            passed(len(batch.records.values) * self.progress_of_an_entry)
