"""What `mine` does with each unit, in the executors."""

from collections.abc import Iterator
from dataclasses import dataclass

from ruletide.analysis.truth import Judge, Truth
from ruletide.jobs.reports import UnitReport
from ruletide.jobs.rows import item_rows, rule_rows
from ruletide.miners.query import Query
from ruletide.miners.rules import Findings, search
from ruletide.miners.shard import Shard
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.units import Unit
from ruletide.runners.parts import Part, Tables


@dataclass(frozen=True)
class MiningWork:
    query: Query
    tables: Tables
    measures: list[str]
    truth: Truth | None
    ranks: list[int]

    def search(self, shard: Shard) -> list[Findings]:
        return [search(shard, self.query), *([self.truth.search(shard, self.query)] if self.truth else [])]

    def finish(self, unit: Unit, dictionary: ItemDictionary, findings: list[Findings]) -> Iterator[Part | UnitReport]:
        report = UnitReport.of(unit, dictionary)
        judge = self.truth and Judge(self.truth, dictionary, findings[1])
        if judge:
            report.add_truth(judge)
        for ranking, parameters, rules, scores in findings[0].listed(self.query):
            report.add_ranking(ranking, parameters, len(rules))
            for columns in rule_rows(dictionary, ranking, parameters, rules, scores, self.measures):
                yield self.tables.part("rules", unit, columns)
            if judge:
                recall, names = judge.recall(ranking, parameters), ranking.columns(parameters)
                yield self.tables.part("metrics", unit, names | recall.columns(self.ranks))
                yield self.tables.part("curves", unit, names | recall.columns(judge.ranks))
        yield self.tables.part("items", unit, item_rows(dictionary))
        yield report
