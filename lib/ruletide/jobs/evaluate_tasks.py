"""What `evaluate` does with each unit, in its tasks. Only the measurements go to the driver."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ruletide.analysis.holdout import Examiner, HeldOut
from ruletide.analysis.truth import Judge, Truth
from ruletide.analysis.walk_forward import Trials
from ruletide.jobs.reports import UnitReport
from ruletide.miners.counting import ItemsetCounts
from ruletide.miners.miner import CountFirst, Needs, Note, Rows, SearchAgain
from ruletide.miners.query import Query
from ruletide.miners.rules import Candidates, review, search
from ruletide.miners.shard import Shard
from ruletide.progress import reached
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.units import Unit


class RecallCard(NamedTuple):
    unit: Unit
    trials: dict[str, Trials]


class HeldOutCard(NamedTuple):
    unit: Unit
    results: dict[str, HeldOut]


@dataclass(frozen=True)
class RecallMiner:
    """Every estimator under every parameter of its grid, on the candidates of one count."""

    query: Query
    truth: Truth

    @property
    def needs(self) -> Needs:
        return replace(self.query, max_antecedent=1).needs  # a truth file judges only pairs

    def search(self, shard: Shard) -> Candidates:
        return self.truth.search(shard, self.query)

    def merge(self, states: Sequence[Candidates]) -> Candidates:
        return Candidates.merge(states).thinned()

    def finish(self, unit: Unit, dictionary: ItemDictionary, candidates: Candidates) -> Iterator[Note]:
        judge, report = Judge(self.truth, dictionary, candidates), UnitReport.of(unit, dictionary)
        report.add_truth(judge)
        trials = {}
        for ranking in self.query.rankings:
            untuned, grid, recalls = ranking.parameters(candidates.pair_counts), ranking.grid(), {}
            for parameters in {untuned, *grid}:
                recalls[parameters] = judge.recall(ranking, parameters)
                reached()
            trials[ranking.label] = Trials(untuned, grid, recalls)
        yield Note(report)
        yield Note(RecallCard(unit, trials))


@dataclass(frozen=True)
class ShortlistMiner:
    """The same, with no truth. A unit's one row holds the fields of its `Shortlist`, for other records to judge."""

    examiner: Examiner

    @property
    def needs(self) -> Needs:
        return self.examiner.query.needs

    def search(self, shard: Shard) -> Candidates:
        return search(shard, self.examiner.deep_query)

    def merge(self, states: Sequence[Candidates]) -> Candidates:
        return Candidates.merge(states).thinned()

    def review(
        self, dictionary: ItemDictionary, candidates: Candidates, counted: ItemsetCounts | None
    ) -> Candidates | CountFirst | SearchAgain:
        return review(self.examiner.deep_query, dictionary, candidates, counted)

    def finish(self, unit: Unit, dictionary: ItemDictionary, candidates: Candidates) -> Iterator[Rows]:
        yield Rows("shortlists", self.examiner.shortlist(dictionary.names, candidates)._asdict())
