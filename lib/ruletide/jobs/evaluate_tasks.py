"""What `evaluate` does with each unit, in its tasks. Only the measurements go to the driver."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ruletide.analysis.holdout import Examiner, HeldOut, hold_out
from ruletide.analysis.truth import Judge, Truth
from ruletide.analysis.walk_forward import Trials
from ruletide.jobs.reports import UnitReport
from ruletide.miners.miner import Needs, Note
from ruletide.miners.query import Query
from ruletide.miners.rules import Findings, search
from ruletide.miners.shard import Shard
from ruletide.records.chunk import Chunk
from ruletide.records.dictionary import ItemDictionary, assemble
from ruletide.records.units import Unit, UnitChunk, UnitSize
from ruletide.runners.dealing import check_dictionary
from ruletide.runners.plan import Plan
from ruletide.runners.runner import Message, grouped
from ruletide.scores.order import Cut


class Scorecard(NamedTuple):
    report: UnitReport
    trials: dict[str, Trials]
    held_out: dict[str, HeldOut]


@dataclass(frozen=True)
class RecallMiner:
    """Every estimator under every parameter of its grid, on the candidates of one count."""

    query: Query
    truth: Truth

    @property
    def needs(self) -> Needs:
        return self.query.needs

    def search(self, shard: Shard) -> Findings:
        return self.truth.search(shard, self.query)

    def merge(self, states: Sequence[Findings]) -> Findings:
        return Findings.merge(states).thinned()

    def finish(self, unit: Unit, dictionary: ItemDictionary, findings: Findings) -> Iterator[Note]:
        judge, report = Judge(self.truth, dictionary, findings), UnitReport.of(unit, dictionary)
        report.add_truth(judge)
        trials = {}
        for ranking in self.query.rankings:
            untuned, grid = ranking.parameters(findings.pair_counts), ranking.grid()
            recalls = {parameters: judge.recall(ranking, parameters) for parameters in {untuned, *grid}}
            trials[ranking.label] = Trials(untuned, grid, recalls)
        yield Note(Scorecard(report, trials, {}))


@dataclass(frozen=True)
class HoldoutWork:
    """A task mines a unit, and judges the rules by the unit that follows it in its group."""

    query: Query
    ranks: np.ndarray
    hit_rate_at: int
    # A unit that follows itself is alone in its group. The last of several follows nothing, and is only reported.
    following: dict[Unit, Unit]
    plan: Plan[Unit]
    sizes: dict[Unit, UnitSize]

    def examine(self, chunks: Iterator[Message[UnitChunk]]) -> Iterator[Note]:
        held = grouped(chunks)
        for task, unit in sorted(held, key=lambda key: key[1].order):
            if task not in self.plan.tasks_of.get(unit, ()):
                continue
            successor = self.following[unit]
            mined = self._whole(unit, held.pop((task, unit)))
            report = UnitReport.of(unit, mined.dictionary)
            if successor == unit:
                mined, later = hold_out(mined)
            else:
                later = self._whole(successor, list(held[task, successor]))
            cut = self.query.cut
            deep = replace(self.query, cut=Cut(cut.top and max(cut.top, int(self.ranks[-1])), cut.top_per_antecedent))
            examiner = Examiner(mined.dictionary, later, self.ranks, self.hit_rate_at)
            yield Note(Scorecard(report, {}, examiner.examine(deep, search(mined, deep), cut)))
            if successor not in self.following:
                yield Note(Scorecard(UnitReport.of(successor, later.dictionary), {}, {}))

    def _whole(self, unit: Unit, chunks: list[Chunk]) -> Shard:
        dictionary, records = assemble(chunks)
        check_dictionary(dictionary, unit, self.sizes[unit])
        return Shard.whole(dictionary, records)
