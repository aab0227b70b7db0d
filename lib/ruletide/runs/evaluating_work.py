"""What `evaluate` does with each unit, in the executors. Only the measurements go to the driver."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ruletide.counting.catalogue import Catalogue, assemble
from ruletide.engine.dealing import check_catalogue
from ruletide.engine.flow import Parcel, grouped, note
from ruletide.engine.plan import Plan
from ruletide.evaluation.holdout import Examiner, HeldOut, hold_out
from ruletide.evaluation.truth import Judge, Truth
from ruletide.evaluation.walk_forward import Trials
from ruletide.ranking.order import Cut
from ruletide.ranking.query import Query
from ruletide.ranking.search import Findings, search
from ruletide.ranking.shard import Shard
from ruletide.records.chunk import Chunk
from ruletide.records.units import Unit, UnitSize
from ruletide.runs.reports import UnitReport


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

    def finish(self, unit: Unit, catalogue: Catalogue, findings: list[Findings]) -> Iterator[Scorecard]:
        judge, report = Judge(self.truth, catalogue, findings[0]), UnitReport.of(unit, catalogue)
        report.add_truth(judge)
        trials = {}
        for ranking in self.query.rankings:
            untuned, grid = ranking.parameters(findings[0].census), ranking.grid()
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
            report = UnitReport.of(unit, mined.catalogue)
            if successor == unit:
                mined, later = hold_out(mined)
            else:
                later = self._whole(successor, list(held[task, successor]))
            cut = self.query.cut
            deep = replace(self.query, cut=Cut(cut.top and max(cut.top, int(self.ranks[-1])), cut.top_per_antecedent))
            examiner = Examiner(mined.catalogue, later, self.ranks, self.hit_rate_at)
            yield note(Scorecard(report, {}, examiner.examine(deep, search(mined, deep), cut)))
            if successor not in self.following:
                yield note(Scorecard(UnitReport.of(successor, later.catalogue), {}, {}))

    def _whole(self, unit: Unit, chunks: list[Chunk]) -> Shard:
        catalogue, records = assemble(chunks)
        check_catalogue(catalogue, unit, self.sizes[unit])
        return Shard.whole(catalogue, records)
