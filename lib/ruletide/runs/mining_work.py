"""What `mine` does with each unit, in the executors."""

from collections.abc import Iterator
from dataclasses import dataclass

from ruletide.counting.catalogue import Catalogue
from ruletide.engine.parts import Part, Tables
from ruletide.evaluation.truth import Judge, Truth
from ruletide.ranking.query import Query
from ruletide.ranking.search import Findings, search
from ruletide.ranking.shard import Shard
from ruletide.ranking.tables import item_rows, rule_rows
from ruletide.records.units import Unit
from ruletide.runs.reports import UnitReport


@dataclass(frozen=True)
class MiningWork:
    query: Query
    tables: Tables
    measures: list[str]
    truth: Truth | None
    ranks: list[int]

    def search(self, shard: Shard) -> list[Findings]:
        return [search(shard, self.query), *([self.truth.search(shard, self.query)] if self.truth else [])]

    def finish(self, unit: Unit, catalogue: Catalogue, findings: list[Findings]) -> Iterator[Part | UnitReport]:
        report = UnitReport.of(unit, catalogue)
        judge = self.truth and Judge(self.truth, catalogue, findings[1])
        if judge:
            report.add_truth(judge)
        for ranking, parameters, rules, scores in findings[0].listed(self.query):
            report.add_ranking(ranking, parameters, len(rules))
            for columns in rule_rows(catalogue, ranking, parameters, rules, scores, self.measures):
                yield self.tables.part("rules", unit, columns)
            if judge:
                recall, names = judge.recall(ranking, parameters), ranking.columns(parameters)
                yield self.tables.part("metrics", unit, names | recall.columns(self.ranks))
                yield self.tables.part("curves", unit, names | recall.columns(judge.ranks))
        yield self.tables.part("items", unit, item_rows(catalogue))
        yield report
