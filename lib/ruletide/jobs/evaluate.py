"""`evaluate`: which estimator and parameter to trust."""

from collections import defaultdict
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np
import pyarrow as pa

from ruletide.analysis.holdout import HELD_OUT_ONE_IN
from ruletide.analysis.ranks import curve_ranks, default_ranks
from ruletide.analysis.truth import Truth
from ruletide.errors import require
from ruletide.jobs.evaluate_tables import Tabulator
from ruletide.jobs.evaluate_tasks import HoldoutWork, RecallMiner, Scorecard
from ruletide.jobs.job import Job, Summary, key_types
from ruletide.jobs.periods import check_truth, incomplete_periods, periods_table, remark, thick_enough
from ruletide.jobs.setup import query_of
from ruletide.jobs.sinks import Sink
from ruletide.progress import begin_stage
from ruletide.records.units import Unit, UnitChunk, UnitSize
from ruletide.runners.plan import balance, cost, refuse_to_hold
from ruletide.runners.runner import Flow
from ruletide.runners.searching import gather, search_units
from ruletide.scores.estimators import BUILT_IN
from ruletide.settings import EvaluateSettings

TABLES = ["periods", "tuning", "metrics", "curves", "means", "comparison"]
# Without a truth file: the default ranks for periods with at least so many items.
HELD_OUT_RANKS = [(0, [3, 10, 30]), (30, [10, 30, 100]), (60, [30, 100, 300]), (300, [100, 1000, 5000])]


class Evaluating(Job):
    command = "evaluate"
    main_table = "metrics"
    settings: EvaluateSettings

    def __init__(self, data: Any, settings: EvaluateSettings) -> None:
        super().__init__(data, settings)
        is_for_pairs = settings.max_antecedent in (None, 1)
        require(is_for_pairs or not settings.truth, "--truth lists pairs, so leave out --max-antecedent.")
        every = [name for name, estimator in BUILT_IN.items() if is_for_pairs or not estimator.splits_records]
        self.query = query_of(settings, self.side_files, every)
        self.tables(TABLES, dict.fromkeys(self.layout.by, pa.null()))

    def run(self, sink: Sink) -> tuple[Summary, dict[str, Any]]:
        intake, settings = self.whole_input.intake, self.settings
        summary = self.summary_of(self.whole_input)
        sizes = thick_enough(intake.tally.units, settings.min_records, summary)
        require(sizes, f"No period has {settings.min_records:,} records. Lower --min-records.")
        tables = self.tables(TABLES, key_types(intake.types, self.layout.by))
        sink.tables = tables
        begin_stage(f"Trying {len(self.query.rankings)} estimators", self.runner.done)
        measure = self._measure_recall if settings.truth else self._measure_held_out
        cards, curve, ranks = measure(intake.chunks, sizes)
        cards.sort(key=lambda card: card.report.unit.order)

        reports = [card.report for card in cards]
        incomplete = incomplete_periods(intake.tally.days, settings.period)
        periods = periods_table(tables, reports, incomplete)
        sink.put_table("periods", periods)
        remark(reports, incomplete, summary)
        if settings.truth:
            check_truth(periods, reports, settings.truth, summary)
        summary.records, summary.periods = sum(report.records for report in reports), len(periods["period"].unique())

        tune_at = settings.tune_at or ranks[len(ranks) // 2]
        tabulator = Tabulator(tables, self.query.rankings, curve, ranks, tune_at, settings.hit_rate_at)
        groups = defaultdict(list)
        for card in cards:
            groups[card.report.unit.group].append(card)
        for own in groups.values():
            (tabulator.add_recall if settings.truth else tabulator.add_held_out)(own)
        for name in TABLES[1:]:
            sink.put_table(
                name, pa.concat_tables([tables.schemas[name].empty_table(), *tabulator.rows[name]]).combine_chunks()
            )
        summary.notes += self._remarks(max(map(len, groups.values())))
        details = {"ranks": ranks, "tune_at": tune_at}
        return summary, {"rankings": [ranking.label for ranking in self.query.rankings], **details}

    def _asked_ranks(self) -> list[int]:
        return [*self.settings.ranks, *filter(None, [self.settings.tune_at])]

    def _measure_recall(
        self, chunks: Flow[UnitChunk], sizes: dict[Unit, UnitSize]
    ) -> tuple[list[Scorecard], np.ndarray, list[int]]:
        # The default ranks follow the true rules that occur, which are at most those in the file.
        deepest = max(
            [*self._asked_ranks(), *(() if self.settings.ranks else default_ranks(len(self.side_files.truth)))]
        )
        truth = Truth.of(self.side_files.truth, curve_ranks(deepest, self._asked_ranks()))
        cards = search_units(self.runner, chunks, sizes, RecallMiner(self.query, truth)).collect().of(Scorecard)
        true_rules = fmean([card.report.true_rules for card in cards if card.report.true_rules] or [0])
        ranks = sorted(set(self.settings.ranks)) or default_ranks(true_rules)
        return cards, truth.ranks[truth.ranks <= ranks[-1]], ranks

    def _measure_held_out(
        self, chunks: Flow[UnitChunk], sizes: dict[Unit, UnitSize]
    ) -> tuple[list[Scorecard], np.ndarray, list[int]]:
        refuse_to_hold(sizes, "evaluation without --truth")
        groups = defaultdict(list)
        for unit in sorted(sizes, key=lambda unit: unit.order):
            groups[unit.group].append(unit)
        following = dict(pair for units in groups.values() for pair in pairwise(units if units[1:] else units * 2))
        costs = {unit: len(self.query.rankings) * cost(sizes[unit]) for unit in following}
        plan = balance(costs, 2 * sum(size.entries for size in sizes.values()), self.runner.cores)
        needed_by: defaultdict[Unit, list[int]] = defaultdict(list)
        for unit, successor in following.items():
            needed_by[unit] += plan.tasks_of[unit]
            needed_by[successor] += plan.tasks_of[unit]

        items = fmean(size.most_items for size in sizes.values())
        ranks = sorted(set(self.settings.ranks)) or [ranks for fewest, ranks in HELD_OUT_RANKS if items >= fewest][-1]
        curve = curve_ranks(max([*ranks, *self._asked_ranks()]), [*ranks, *self._asked_ranks()])
        work = HoldoutWork(self.query, curve, self.settings.hit_rate_at, following, plan, sizes)
        return gather(chunks, needed_by, plan.tasks).map(work.examine).collect().of(Scorecard), curve, ranks

    def _remarks(self, periods: int) -> list[str]:
        if periods >= 3:
            return []
        notes = [f"The t-tests need at least 3 periods, and there {'is 1' if periods == 1 else 'are 2'}: no p-values."]
        if periods == 1 and self.settings.truth:
            notes.append("With no earlier period to tune on, each estimator was scored with its default parameter.")
        elif periods == 1:
            notes.append(f"With no next period, rules were judged on one record in {HELD_OUT_ONE_IN}, held out.")
        return notes
