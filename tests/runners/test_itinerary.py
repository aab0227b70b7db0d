from collections import defaultdict
from contextvars import copy_context

import numpy as np
import pyarrow as pa

from ruletide.limits import limits
from ruletide.records.chunk import Chunk
from ruletide.records.hashing import hash_records
from ruletide.records.lists import Lists
from ruletide.records.units import Unit, UnitChunk, UnitSize
from ruletide.runners.itinerary import Itinerary
from ruletide.runners.runner import Message, as_task


def test_copies_meet_in_one_share_whichever_task_held_them(lower_limits):
    lower_limits(entries_in_a_task=100)
    holds, unit = np.random.default_rng(0).random((500, 8)) < 0.5, Unit("all")
    records = Lists.of(holds.sum(axis=1), holds.nonzero()[1])
    chunk = Chunk.pack(records, np.arange(500), pa.array(list("abcdefgh")), None, None)
    itinerary = Itinerary.of({unit: {unit: UnitSize.of(chunk)}}, cores=2, copies_meet=True)
    turns = defaultdict(set)

    def deal(task):
        with as_task(task, limits(), lambda gain: None):
            for _, (_, piece), turn in itinerary.spread(iter([Message(0, UnitChunk(unit, chunk))])):
                for record in hash_records(piece.records, piece.inventory.names).tolist():
                    turns[record].add(turn)

    for task in range(3):
        copy_context().run(deal, task)
    assert {len(own) for own in turns.values()} == {1}
    assert len(set().union(*turns.values())) > 30
