"""What `mine` does with each unit, in its tasks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ruletide.analysis.truth import Judge, Truth
from ruletide.jobs.reports import Found, UnitReport
from ruletide.jobs.rows import item_rows, rule_rows
from ruletide.miners.counting import ItemsetCounts
from ruletide.miners.miner import CountFirst, Needs, Note, Rows, SearchAgain
from ruletide.miners.query import Query
from ruletide.miners.rules import Findings, review, search
from ruletide.miners.shard import Shard
from ruletide.progress import portion
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.units import Unit


class RuleFindings(NamedTuple):
    listed: Findings
    judged: Findings | None  # the pairs that a truth file can judge


@dataclass(frozen=True)
class RuleMiner:
    query: Query
    measures: list[str]
    truth: Truth | None
    ranks: list[int]

    @property
    def needs(self) -> Needs:
        return self.query.needs

    def search(self, shard: Shard) -> RuleFindings:
        with portion(0.8 if self.truth else 1):
            listed = search(shard, self.query)
        return RuleFindings(listed, self.truth.search(shard, self.query) if self.truth else None)

    def merge(self, states: Sequence[RuleFindings]) -> RuleFindings:
        judged = [state.judged for state in states if state.judged]
        listed = Findings.merge([state.listed for state in states]).thinned()
        return RuleFindings(listed, Findings.merge(judged).thinned() if judged else None)

    def review(
        self, dictionary: ItemDictionary, state: RuleFindings, counted: ItemsetCounts | None
    ) -> RuleFindings | CountFirst | SearchAgain:
        outcome = review(self.query, dictionary, state.listed, counted)
        return state._replace(listed=outcome) if isinstance(outcome, Findings) else outcome

    def finish(self, unit: Unit, dictionary: ItemDictionary, state: RuleFindings) -> Iterator[Rows | Note]:
        report = UnitReport.of(unit, dictionary)
        judge = Judge(self.truth, dictionary, state.judged) if self.truth and state.judged else None
        if judge:
            report.add_truth(judge)
        for ranking, parameters, rules, scores in state.listed.listed(self.query):
            report.add_ranking(ranking, parameters, rules)
            for columns in rule_rows(dictionary, ranking, parameters, rules, scores, self.measures):
                yield Rows("rules", columns)
            if judge:
                recall, names = judge.recall(ranking, parameters), ranking.columns(parameters)
                yield Rows("metrics", names | recall.columns(self.ranks))
                yield Rows("curves", names | recall.columns(judge.ranks))
        yield Rows("items", item_rows(dictionary))
        yield Note(report)
        yield Note(Found(unit, {"items", *["rules"] * bool(report.listed), *["metrics", "curves"] * bool(judge)}))
