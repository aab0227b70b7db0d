"""From what the tasks measured to the tables of `evaluate`."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from ruletide.analysis import statistics
from ruletide.analysis.walk_forward import walk_forward
from ruletide.jobs.evaluate_tasks import HeldOutCard, RecallCard
from ruletide.records.units import Unit
from ruletide.runners.parts import Tables
from ruletide.schema import Columns
from ruletide.scores.estimator import Ranking
from ruletide.settings import EvaluateSettings


@dataclass
class Tabulator:
    """Turns one group's cards at a time into rows of the tables."""

    tables: Tables
    rankings: list[Ranking]
    curve: np.ndarray
    ranks: list[int]
    settings: EvaluateSettings
    rows: defaultdict[str, list[pa.Table]] = field(default_factory=lambda: defaultdict(list))

    @property
    def tune_at(self) -> int:
        return self.settings.tune_at or self.ranks[len(self.ranks) // 2]

    def table(self, name: str) -> pa.Table:
        return pa.concat_tables([self.tables.schemas[name].empty_table(), *self.rows[name]]).combine_chunks()

    def _add(self, table: str, unit: Unit, columns: Columns) -> None:
        self.rows[table].append(self.tables.rows(table, unit, columns))

    def add_recall(self, cards: list[RecallCard]) -> None:
        scores: dict[str, list[np.ndarray]] = {}
        for ranking in self.rankings:
            periods = [card.trials[ranking.label] for card in cards]
            for card, trials in zip(cards, periods, strict=True):
                best = trials.best(self.tune_at)
                self._add("tuning", card.unit, ranking.columns(best) | trials.recalls[best].columns([self.tune_at]))
            scores[ranking.label] = []
            for place, parameters in walk_forward(periods, self.tune_at):
                recall, unit = periods[place].recalls[parameters], cards[place].unit
                self._add("metrics", unit, ranking.columns(parameters) | recall.columns(self.ranks))
                self._add("curves", unit, ranking.columns(parameters) | recall.columns(self.curve))
                scores[ranking.label].append(recall.columns(self.ranks)["recall"])
        self._compare(cards[0].unit, "recall", self.ranks, scores)

    def add_held_out(self, cards: list[HeldOutCard]) -> None:
        confidences, hit_rates = defaultdict(list), defaultdict(list)
        at_ranks, at_tuning = np.searchsorted(self.curve, self.ranks), np.searchsorted(self.curve, self.tune_at)
        for card in cards:
            for ranking in self.rankings:
                result, unit = card.results[ranking.label], card.unit
                tried = {parameters: means[at_tuning] for parameters, means in result.confidence.items()}
                best = max(
                    tried, key=lambda parameters: (np.nan_to_num(tried[parameters]), parameters == result.untuned)
                )
                self._add("tuning", unit, ranking.columns(best) | {"held_out_confidence": np.array([tried[best]])})
                names, means = ranking.columns(result.untuned), result.confidence[result.untuned]
                measured = {
                    "rank": self.curve[at_ranks],
                    "held_out_confidence": means[at_ranks],
                    "hit_rate": result.hit_rate,
                }
                self._add("metrics", unit, names | measured)
                self._add("curves", unit, names | {"rank": self.curve, "held_out_confidence": means})
                confidences[ranking.label].append(means[at_ranks])
                hit_rates[ranking.label].append(np.array([result.hit_rate], float))
        self._compare(cards[0].unit, "held_out_confidence", self.ranks, confidences)
        self._compare(cards[0].unit, "hit_rate", [self.settings.hit_rate_at], hit_rates, tests=False)

    def _compare(
        self, unit: Unit, measure: str, ranks: list[int], scores: dict[str, list[np.ndarray]], tests: bool = True
    ) -> None:
        for place, rank in enumerate(ranks):
            at_rank = {
                label: [None if np.isnan(values[place]) else float(values[place]) for values in periods]
                for label, periods in scores.items()
            }
            found = {"means": statistics.means(at_rank), "comparison": statistics.comparisons(at_rank) if tests else ()}
            for table, rows in found.items():
                keys = self.tables.keys(unit) | {"rank": rank, "measure": measure}
                self.rows[table].append(pa.Table.from_pylist([keys | row for row in rows], self.tables.schemas[table]))
