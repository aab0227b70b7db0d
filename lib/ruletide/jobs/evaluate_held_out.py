"""`evaluate` with no truth: each unit is mined, and its rules are judged by the unit that follows it in its group."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple, cast

import numpy as np

from ruletide.analysis.draws import HELD_OUT_ONE_IN, Draws, Sample, is_held_out
from ruletide.analysis.holdout import Examiner, Shortlist
from ruletide.jobs.evaluate_tasks import HeldOutCard, ShortlistMiner
from ruletide.jobs.job import counted
from ruletide.jobs.reports import UnitReport
from ruletide.miners.miner import Note
from ruletide.miners.shard import Shard
from ruletide.progress import begin_stage, passed
from ruletide.records.chunk import Chunk, Inventory
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.units import Unit, UnitChunk, UnitSize, by_group
from ruletide.runners.counting import Counted, CountRequest, Itemsets, count_itemsets_in
from ruletide.runners.dealing import merged_inventories, require_same_records
from ruletide.runners.meeting import visit_equal_records
from ruletide.runners.parts import Part
from ruletide.runners.runner import Flow, Message, Notes, Runner
from ruletide.runners.searching import search_units
from ruletide.schema import Columns

# Of the time that the search takes, as measured.
COUNTING, SAMPLING, JUDGING = 0.1, 0.05, 0.2


class _Exam(NamedTuple):
    """The rules of `mined` are judged by `later`, and the results are reported for `unit`."""

    unit: Unit
    mined: Unit
    later: Unit

    @classmethod
    def of_lone(cls, unit: Unit) -> "_Exam":
        """Its two parts are units with a longer key, which no unit of the input can have."""
        return cls(unit, *(Unit(unit.period, (*unit.group, part)) for part in ("(to mine)", "(held out)")))


def judge_by_later_records(
    runner: Runner, chunks: Flow[UnitChunk], sizes: Mapping[Unit, UnitSize], examiner: Examiner
) -> Notes:
    """A `UnitReport` for every unit, and a `HeldOutCard` for all but the last of a group of several."""
    groups = [list(units) for units in by_group(sizes).values()]
    exams = [_Exam(unit, unit, later) for units in groups for unit, later in pairwise(units)]
    reports = _describe(runner, chunks, sizes)
    if lone := {units[0]: sizes[units[0]] for units in groups if len(units) == 1}:
        parts, part_sizes = _hold_out(runner, chunks, lone)
        chunks, sizes = chunks.union(parts) if exams else parts, {**sizes, **part_sizes}
        exams += map(_Exam.of_lone, lone)

    title = f"Trying {counted(len(examiner.query.rankings), 'estimator')}"
    begin_stage(title, lambda: runner.done() / (1 + COUNTING + SAMPLING + JUDGING))
    steps, tasks = _Judging(examiner, exams), min(len(exams), runner.cores)
    mined = {exam.mined: sizes[exam.mined] for exam in exams}
    later = {exam.later: sizes[exam.later] for exam in exams}
    judges = {exam.mined: {exam.later: sizes[exam.later]} for exam in exams}
    requests = search_units(runner, chunks, mined, ShortlistMiner(examiner)).map(steps.ask)
    counts = count_itemsets_in(runner, chunks, judges, requests, tasks, COUNTING)
    samples = visit_equal_records(runner, chunks, later, steps.sample, SAMPLING)
    return counts.union(samples).exchange(tasks, ordered=True).map(steps.judge).union(reports).collect()


def _hold_out(
    runner: Runner, chunks: Flow[UnitChunk], lone: Mapping[Unit, UnitSize]
) -> tuple[Flow[UnitChunk], dict[Unit, UnitSize]]:
    """Each of these units in two parts, and the sizes of the parts."""
    begin_stage(f"Holding out one record in {HELD_OUT_ONE_IN}", runner.done)
    parts, notes = visit_equal_records(runner, chunks, lone, _part_records).keep()
    sizes: defaultdict[Unit, UnitSize] = defaultdict(UnitSize)
    for part, size in notes.of(_PartSize):
        sizes[part].add(size)
    for unit, mined, later in map(_Exam.of_lone, lone):
        require_same_records(sizes[mined].entries + sizes[later].entries == lone[unit].entries, unit)
    return parts, sizes


class _PartSize(NamedTuple):
    part: Unit
    size: UnitSize


def _part_records(unit: Unit, batches: Iterator[Shard]) -> Iterator[Message[UnitChunk] | Note]:
    exam, draws = _Exam.of_lone(unit), Draws()
    for batch in batches:
        is_held = is_held_out(draws.for_next(batch.records, batch.dictionary.names))
        for part, side in ((exam.mined, ~is_held), (exam.later, is_held)):
            chunk = Chunk.pack(batch.records, np.flatnonzero(side), batch.dictionary.names, None, None)
            yield Message(part.address, UnitChunk(part, chunk))
            yield Note(_PartSize(part, UnitSize.of(chunk)))


@dataclass(frozen=True)
class _Judging:
    """An exam's number is the address and the turn of all that its judge needs."""

    examiner: Examiner
    exams: list[_Exam]

    @cached_property
    def _numbers(self) -> dict[Unit, int]:
        return {exam.later: number for number, exam in enumerate(self.exams)}

    def ask(self, shortlists: Iterator[Message[Part]]) -> Iterator[Message[CountRequest[Unit, Shortlist]]]:
        for address, part, _ in shortlists:
            shortlist = Shortlist(**cast(Columns, part.rows.columns))
            itemsets = Itemsets.of_rules(shortlist.names, shortlist.antecedent, shortlist.consequent)
            yield Message(address, CountRequest(part.unit, itemsets, shortlist))

    def sample(self, later: Unit, batches: Iterator[Shard]) -> Iterator[Message[Sample]]:
        draws, number = Draws(), self._numbers[later]
        for batch in batches:
            records, names = batch.records, batch.dictionary.names
            yield Message(number, Sample.of(records, names, draws.for_next(records, names)), number)

    def judge(self, messages: Iterator[Message[Counted[Unit, Shortlist] | Sample]]) -> Iterator[Note]:
        for number, alike in groupby(messages, lambda message: message.turn):
            contents = [message.content for message in alike]
            [(_, counts, shortlist)] = [each for each in contents if isinstance(each, Counted)]
            quiz = Sample.merge([each for each in contents if isinstance(each, Sample)]).hide_one_item()
            yield Note(
                HeldOutCard(self.exams[number].unit, self.examiner.judge(shortlist, counts.reshape(2, -1), quiz))
            )
            passed(JUDGING / len(self.exams))


def _describe(runner: Runner, chunks: Flow[UnitChunk], sizes: Mapping[Unit, UnitSize]) -> Flow[None]:
    """Notes of `UnitReport`, made from the chunks' inventories alone."""
    units, numbers = list(sizes), {unit: number for number, unit in enumerate(sizes)}

    def take_inventories(messages: Iterator[Message[UnitChunk]]) -> Iterator[Message[Inventory]]:
        for unit, alike in groupby(messages, lambda message: message.content.unit):
            if unit in numbers:
                for inventory in merged_inventories(message.content.chunk.inventory for message in alike):
                    yield Message(numbers[unit], inventory, numbers[unit])

    def report(messages: Iterator[Message[Inventory]]) -> Iterator[Note]:
        for number, alike in groupby(messages, lambda message: message.turn):
            dictionary = ItemDictionary.of(merged_inventories(message.content for message in alike))
            yield Note(UnitReport.of(units[number], dictionary))

    return chunks.map(take_inventories).exchange(min(len(units), runner.cores), ordered=True).map(report)
