"""`evaluate` with no truth: each unit is mined, and its rules are judged by the unit that follows it in its group."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa

from ruletide.analysis.draws import HELD_OUT_ONE_IN, Draws, Sample, is_held_out
from ruletide.analysis.holdout import Examiner, Shortlist
from ruletide.jobs.evaluate_tasks import HeldOutCard, ShortlistMiner
from ruletide.jobs.reports import UnitReport
from ruletide.jobs.summary import counted
from ruletide.miners.miner import Note
from ruletide.miners.shard import Shard
from ruletide.progress import begin_stage, passed
from ruletide.records.chunk import Chunk
from ruletide.records.units import Unit, UnitChunk, UnitSize, by_group
from ruletide.runners.counting import Counted, CountRequest, Itemsets, count_itemsets_in
from ruletide.runners.dealing import require_same_records
from ruletide.runners.itinerary import Itinerary
from ruletide.runners.parts import Part
from ruletide.runners.runner import Flow, Message, Notes, Runner
from ruletide.runners.searching import search_units
from ruletide.schema import Columns

# For the progress line: rough shares of the time that the search takes.
COUNTING, JUDGING = 0.15, 0.2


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
    records = {unit: size.records for unit, size in sizes.items()}
    groups = [list(units) for units in by_group(sizes).values()]
    exams = [_Exam(unit, unit, later) for units in groups for unit, later in pairwise(units)]
    if lone := {units[0]: sizes[units[0]] for units in groups if len(units) == 1}:
        begin_stage(f"Holding out one record in {HELD_OUT_ONE_IN}", runner.done)
        parts, part_sizes = _hold_out(runner, chunks, lone)
        chunks, sizes = chunks.union(parts) if exams else parts, {**sizes, **part_sizes}
        exams += map(_Exam.of_lone, lone)

    title = f"Trying {counted(len(examiner.query.rankings), 'estimator')}"
    begin_stage(title, lambda: runner.done() / (1 + COUNTING + JUDGING))
    mined = {exam.mined: sizes[exam.mined] for exam in exams}
    requests = search_units(runner, chunks, mined, ShortlistMiner(examiner)).map(_ask)
    later = {exam.mined: {exam.later: sizes[exam.later]} for exam in exams}
    tasks = min(len(exams), runner.cores)
    answers = count_itemsets_in(runner, chunks, later, requests, tasks, COUNTING, _Sampler())
    return answers.map(_Judging(examiner, {exam.mined: exam for exam in exams}, records).judge).collect()


class _PartSize(NamedTuple):
    part: Unit
    size: UnitSize


def _hold_out(
    runner: Runner, chunks: Flow[UnitChunk], lone: Mapping[Unit, UnitSize]
) -> tuple[Flow[UnitChunk], dict[Unit, UnitSize]]:
    """Each of these units in two parts, and the sizes of the parts."""
    itinerary = Itinerary.of({unit: {unit: size} for unit, size in lone.items()}, runner.cores, copies_meet=True)

    def part_records(messages: Iterator[Message[UnitChunk]]) -> Iterator[Message[UnitChunk] | Note]:
        for (_, unit), share in groupby(messages, lambda message: (message.turn, message.content.unit)):
            for part, chunk in _in_parts(_Exam.of_lone(unit), itinerary.batches(share)):
                yield Message(part.address, UnitChunk(part, chunk))
                yield Note(_PartSize(part, UnitSize.of(chunk)))

    parts, notes = chunks.map(itinerary.spread).exchange(itinerary.tasks, ordered=True).map(part_records).keep()
    sizes: defaultdict[Unit, UnitSize] = defaultdict(UnitSize)
    for part, size in notes.of(_PartSize):
        sizes[part].add(size)
    for unit, mined, later in map(_Exam.of_lone, lone):
        require_same_records(sizes[mined].entries + sizes[later].entries == lone[unit].entries, unit)
    return parts, sizes


def _in_parts(exam: _Exam, batches: Iterator[Shard]) -> Iterator[UnitChunk]:
    draws = Draws()
    for batch in batches:
        records, names = batch.records, batch.dictionary.names
        is_held = is_held_out(draws.for_next(records, names))
        for part, side in ((exam.mined, ~is_held), (exam.later, is_held)):
            chunk = Chunk.pack(records, np.flatnonzero(side), names, None, None)
            yield UnitChunk(part, chunk.of_attributes(batch.dictionary.prefixes))


class _Glimpse(NamedTuple):
    """Of some later records: all their items, and a sample."""

    names: pa.Array
    sample: Sample


class _Evidence(NamedTuple):
    shortlist: Shortlist
    later: _Glimpse


def _ask(shortlists: Iterator[Message[Part]]) -> Iterator[Message[CountRequest[Unit, _Evidence]]]:
    for address, part, _ in shortlists:
        shortlist = Shortlist(**cast(Columns, part.rows.columns))
        itemsets = Itemsets.of_rules(shortlist.names, shortlist.antecedent, shortlist.consequent)
        nothing_yet = _Glimpse(shortlist.names[:0], Sample.empty())
        yield Message(address, CountRequest(part.unit, itemsets, _Evidence(shortlist, nothing_yet)))


class _Sampler:
    def follow(self) -> Callable[[Shard], _Glimpse]:
        draws = Draws()

        def look(batch: Shard) -> _Glimpse:
            records, names = batch.records, batch.dictionary.names
            return _Glimpse(names, Sample.of(records, names, draws.for_next(records, names)))

        return look

    def add(self, evidence: _Evidence, seen: _Glimpse) -> _Evidence:
        names, sample = evidence.later
        return evidence._replace(later=_Glimpse(_union(names, seen.names), Sample.merge([sample, seen.sample])))


@dataclass(frozen=True)
class _Judging:
    examiner: Examiner
    exams: dict[Unit, _Exam]  # by what is mined
    records: dict[Unit, int]

    def judge(self, answers: Iterator[Message[Counted[Unit, _Evidence]]]) -> Iterator[Note]:
        for _, (mined, counts, (shortlist, later)), _ in answers:
            exam = self.exams[mined]
            results = self.examiner.judge(shortlist, counts.reshape(2, -1), later.sample.hide_one_item())
            yield Note(HeldOutCard(exam.unit, results))
            for unit, names in self._items_to_report(exam, shortlist.names, later.names).items():
                yield Note(UnitReport.of_items(unit, self.records[unit], names.sort()))
            passed(JUDGING / len(self.exams))

    def _items_to_report(self, exam: _Exam, mined: pa.Array, later: pa.Array) -> dict[Unit, pa.Array]:
        if exam.mined != exam.unit:
            return {exam.unit: _union(mined, later)}
        is_last = exam.later not in self.exams
        return {exam.unit: mined, exam.later: later} if is_last else {exam.unit: mined}


def _union(names: pa.Array, others: pa.Array) -> pa.Array:
    return pa.concat_arrays([names, others]).unique()
