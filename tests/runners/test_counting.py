from collections import defaultdict

import numpy as np
import pyarrow as pa
import pytest

from ruletide.errors import InputError
from ruletide.miners.miner import Note
from ruletide.records.chunk import Chunk
from ruletide.records.lists import Lists
from ruletide.records.units import Unit, UnitChunk, UnitSize
from ruletide.runners.counting import CountRequest, Itemsets, count_itemsets_in
from ruletide.runners.embedded import EmbeddedRunner
from ruletide.runners.runner import Message
from ruletide.scores.rules import PADDING

NAMES = pa.array(list("abcdef"))
ASKED = Itemsets(pa.array(["f", "absent", "a", "c"]), np.array([[0, PADDING], [0, 2], [1, 2], [PADDING, 3]]))
UNITS = {"first": [Unit("1"), Unit("2")], "not asked": [Unit("3")], "last": [Unit("4")]}
# For each unit and each of its chunks, which records hold which items.
HOLDS = {
    unit: np.random.default_rng(int(unit.period)).random((5, 40, 6)) < 0.5 for own in UNITS.values() for unit in own
}


def counted(cores, lost=0):
    class Runner(EmbeddedRunner):
        pass

    Runner.cores = cores
    runner, chunks, sizes = Runner(), [], defaultdict(UnitSize)
    for unit, parts in HOLDS.items():
        for holds in parts:
            chunk = Chunk.pack(Lists.of(holds.sum(axis=1), holds.nonzero()[1]), np.arange(40), NAMES, None, None)
            chunks.append(Message(unit.address, UnitChunk(unit, chunk)))
            sizes[unit].add(UnitSize.of(chunk))
    units = {key: {unit: sizes[unit] for unit in own} for key, own in UNITS.items()}
    requests = runner.send([Message(0, CountRequest(key, ASKED, key.upper())) for key in ("last", "first")])
    answers = count_itemsets_in(runner, runner.send(chunks[lost:]), units, requests, tasks=2)
    return answers.map(lambda messages: (Note(message.content) for message in messages)).collect()


@pytest.mark.parametrize("cores", [1, 2, 48])
def test_counts_are_summed_over_batches_and_tasks(lower_limits, cores):
    lower_limits(pairs_worth_a_task=1, entries_in_a_task=800)
    answers = counted(cores)
    assert [(answer.key, answer.context) for answer in answers] == [("first", "FIRST"), ("last", "LAST")]
    for answer in answers:
        for unit, counts in zip(UNITS[answer.key], answer.counts.T, strict=True):
            a, _, c, _, _, f = HOLDS[unit].T
            assert list(counts) == [f.sum(), (f & a).sum(), 0, c.sum()]


def test_records_that_have_changed_are_refused():
    with pytest.raises(InputError, match="records of 1 changed"):
        counted(2, lost=1)
