"""What `mine` does with each unit, in its tasks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import pyarrow as pa

from ruletide.analysis.truth import Judge, Truth
from ruletide.jobs.reports import Found, UnitReport, add_listing
from ruletide.jobs.rows import item_rows, rule_rows
from ruletide.miners.counting import ItemsetCounts
from ruletide.miners.miner import CountFirst, Needs, Note, Rows, SearchAgain
from ruletide.miners.query import Query
from ruletide.miners.rules import Candidates, review, search
from ruletide.miners.shard import Shard
from ruletide.progress import portion
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.units import Unit
from ruletide.schema import TEXT


class RuleCandidates(NamedTuple):
    listed: Candidates
    judged: Candidates | None  # the pairs that a truth file can judge


@dataclass(frozen=True)
class RuleMiner:
    query: Query
    measures: list[str]
    truth: Truth | None
    ranks: list[int]
    cohorts_by: tuple[str, ...] = ()  # the group columns, if a part may hold the rows of several units

    @property
    def needs(self) -> Needs:
        return replace(self.query.needs, cohorts=bool(self.cohorts_by) and self.query.suits_cohorts and not self.truth)

    def search(self, shard: Shard) -> RuleCandidates:
        with portion(0.8 if self.truth else 1):
            listed = search(shard, self.query)
        return RuleCandidates(listed, self.truth.search(shard, self.query) if self.truth else None)

    def merge(self, states: Sequence[RuleCandidates]) -> RuleCandidates:
        judged = [state.judged for state in states if state.judged]
        listed = Candidates.merge([state.listed for state in states]).thinned()
        return RuleCandidates(listed, Candidates.merge(judged).thinned() if judged else None)

    def review(
        self, dictionary: ItemDictionary, state: RuleCandidates, counted: ItemsetCounts | None
    ) -> RuleCandidates | CountFirst | SearchAgain:
        outcome = review(self.query, dictionary, state.listed, counted)
        return state._replace(listed=outcome) if isinstance(outcome, Candidates) else outcome

    def finish(self, unit: Unit, dictionary: ItemDictionary, state: RuleCandidates) -> Iterator[Rows | Note]:
        return self.finish_each([unit], dictionary, state)

    def finish_each(
        self, units: Sequence[Unit], dictionary: ItemDictionary, state: RuleCandidates
    ) -> Iterator[Rows | Note]:
        reports = UnitReport.of_each(units, dictionary)
        by = enumerate(self.cohorts_by if len(units) > 1 else ())
        groups = {name: pa.array([unit.group[place] for unit in units], TEXT) for place, name in by}
        judge = Judge(self.truth, dictionary, state.judged) if self.truth and state.judged else None
        if judge:
            reports[0].add_truth(judge)
        for listing in state.listed.listed(self.query, dictionary):
            add_listing(reports, listing)
            for columns in rule_rows(dictionary, listing, self.measures, groups):
                yield Rows("rules", columns)
            if judge:
                ranking, [parameters] = listing.ranking, listing.parameters
                recall, names = judge.recall(ranking, parameters), ranking.columns(parameters)
                yield Rows("metrics", names | recall.columns(self.ranks))
                yield Rows("curves", names | recall.columns(judge.ranks))
        yield Rows("items", item_rows(dictionary, groups))
        yield from map(Note, reports)
        has_rules = any(report.listed for report in reports)
        yield Note(Found(units[0], {"items", *["rules"] * has_rules, *["metrics", "curves"] * bool(judge)}))
