"""What `evaluate` does with each unit, in the executors. Only the measurements go to the driver."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ruletide.analysis.holdout import Examiner, HeldOut, hold_out
from ruletide.analysis.truth import Judge, Truth
from ruletide.analysis.walk_forward import Trials
from ruletide.jobs.reports import UnitReport
from ruletide.miners.query import Query
from ruletide.miners.rules import Findings, search
from ruletide.miners.shard import Shard
from ruletide.records.chunk import Chunk
from ruletide.records.dictionary import ItemDictionary, assemble
from ruletide.records.units import Unit, UnitSize
from ruletide.runners.dealing import check_dictionary
from ruletide.runners.plan import Plan
from ruletide.runners.spark.flow import Parcel, grouped, note
from ruletide.scores.order import Cut


class Scorecard(NamedTuple):
    report: UnitReport
    trials: dict[str, Trials]
    held_out: dict[str, HeldOut]


@dataclass(frozen=True)
class RecallWork:
    """Every estimator under every parameter of its grid, on the candidates of one count."""

    query: Query
    truth: Truth

    def search(self, shard: Shard) -> list[Findings]:
        return [self.truth.search(shard, self.query)]

    def finish(self, unit: Unit, dictionary: ItemDictionary, findings: list[Findings]) -> Iterator[Scorecard]:
        judge, report = Judge(self.truth, dictionary, findings[0]), UnitReport.of(unit, dictionary)
        report.add_truth(judge)
        trials = {}
        for ranking in self.query.rankings:
            untuned, grid = ranking.parameters(findings[0].pair_counts), ranking.grid()
            recalls = {parameters: judge.recall(ranking, parameters) for parameters in {untuned, *grid}}
            trials[ranking.label] = Trials(untuned, grid, recalls)
        yield Scorecard(report, trials, {})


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

    def examine(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        held = grouped(parcels)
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
            yield note(Scorecard(report, {}, examiner.examine(deep, search(mined, deep), cut)))
            if successor not in self.following:
                yield note(Scorecard(UnitReport.of(successor, later.dictionary), {}, {}))

    def _whole(self, unit: Unit, chunks: list[Chunk]) -> Shard:
        dictionary, records = assemble(chunks)
        check_dictionary(dictionary, unit, self.sizes[unit])
        return Shard.whole(dictionary, records)
