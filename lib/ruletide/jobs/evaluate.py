"""`evaluate`: which estimator and parameter to trust."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, median_low
from typing import Any, TypeVar

import pyarrow as pa

from ruletide.analysis.draws import HELD_OUT_ONE_IN
from ruletide.analysis.holdout import Examiner
from ruletide.analysis.ranks import curve_ranks, default_ranks
from ruletide.analysis.truth import Truth
from ruletide.errors import require
from ruletide.jobs.evaluate_held_out import judge_by_later_records
from ruletide.jobs.evaluate_tables import Tabulator
from ruletide.jobs.evaluate_tasks import HeldOutCard, RecallCard, RecallMiner
from ruletide.jobs.job import Job, key_types
from ruletide.jobs.periods import check_truth, incomplete_periods, periods_table, remark, thick_enough
from ruletide.jobs.reports import UnitReport
from ruletide.jobs.setup import query_of
from ruletide.jobs.sinks import Sink
from ruletide.jobs.summary import Summary, counted
from ruletide.progress import begin_stage
from ruletide.records.units import Unit, UnitChunk, UnitSize, by_group
from ruletide.runners.parts import Tables
from ruletide.runners.runner import Flow
from ruletide.runners.searching import search_units
from ruletide.scores.estimators import BUILT_IN
from ruletide.settings import EvaluateSettings

TABLES = ["periods", "tuning", "metrics", "curves", "means", "comparison"]
# Without a truth file: the default ranks for periods with at least so many items.
HELD_OUT_RANKS = [(0, [3, 10, 30]), (30, [10, 30, 100]), (60, [30, 100, 300]), (300, [100, 1000, 5000])]
FOR_A_TARGET = ["least-lift", "surprise", "direct"]  # Most others cannot bound a search for its longer rules.

Card = TypeVar("Card", RecallCard, HeldOutCard)


class Evaluating(Job):
    command = "evaluate"
    main_table = "metrics"
    writes_report = True
    table_names = TABLES
    settings: EvaluateSettings

    def __init__(self, data: Any, settings: EvaluateSettings) -> None:
        super().__init__(data, settings)
        is_for_pairs = settings.max_antecedent in (None, 1)
        require(is_for_pairs or not settings.truth, "--truth lists pairs, so leave out --max-antecedent.")
        every = [name for name, estimator in BUILT_IN.items() if is_for_pairs or not estimator.splits_records]
        every = FOR_A_TARGET if settings.target else [name for name in every if name != "least-lift"]
        self.query = replace(query_of(settings, every), tunes=True)
        self.asked_ranks = [*settings.ranks, *filter(None, [settings.tune_at])]
        self.tables(TABLES, dict.fromkeys(self.layout.by, pa.null()))

    def run(self, sink: Sink) -> tuple[Summary, dict[str, Any]]:
        intake, settings = self.whole_input.intake, self.settings
        self.query = self.narrowed(self.query, self.whole_input)
        summary = self.summary_of(self.whole_input)
        sizes = thick_enough(intake.tally.units, settings.min_records, summary)
        require(sizes, f"No period has {settings.min_records:,} records. Lower --min-records.")
        sink.tables = self.tables(TABLES, key_types(intake.types, self.layout.by))

        measure = self._measure_recall if settings.truth else self._measure_held_out
        reports, tabulator = measure(intake.chunks, sizes, sink.tables)
        reports.sort(key=lambda report: report.unit.order)

        records: Counter[str | None] = Counter()
        for unit, size in intake.tally.units.items():
            records[unit.period] += size.records
        incomplete = incomplete_periods(intake.tally.days, settings.period, records)
        periods = periods_table(sink.tables, reports, incomplete)
        remark(reports, incomplete, summary)
        if settings.truth:
            check_truth(periods, reports, settings.truth, summary)
        summary.records, summary.periods = sum(report.records for report in reports), len(periods["period"].unique())
        summary.notes += self._remarks(max(map(len, by_group(sizes).values())))
        summary.notes += _on_too_few_pairs(reports, tabulator.tune_at) if self.asked_ranks else []

        for name in TABLES:
            sink.put_table(name, periods if name == "periods" else tabulator.table(name))
        rankings = [ranking.label for ranking in self.query.rankings]
        return summary, {"rankings": rankings, "ranks": tabulator.ranks, "tune_at": tabulator.tune_at}

    def _measure_recall(
        self, chunks: Flow[UnitChunk], sizes: dict[Unit, UnitSize], tables: Tables
    ) -> tuple[list[UnitReport], Tabulator]:
        begin_stage(f"Trying {counted(len(self.query.rankings), 'estimator')}", self.runner.done)
        # The default ranks follow the true rules that occur, which are at most those in the file.
        deepest = max([*self.asked_ranks, *(self.settings.ranks or default_ranks(len(self.side_files.truth)))])
        truth = Truth.of(self.side_files.truth, curve_ranks(deepest, self.asked_ranks))
        notes = search_units(self.runner, chunks, sizes, RecallMiner(self.query, truth)).collect()

        true_rules = fmean([report.true_rules for report in notes.of(UnitReport) if report.true_rules] or [0])
        ranks = sorted(set(self.settings.ranks)) or default_ranks(true_rules)
        tabulator = Tabulator(tables, self.query.rankings, truth.ranks[truth.ranks <= ranks[-1]], ranks, self.settings)
        for cards in _in_groups(notes.of(RecallCard)):
            tabulator.add_recall(cards)
        return notes.of(UnitReport), tabulator

    def _measure_held_out(
        self, chunks: Flow[UnitChunk], sizes: dict[Unit, UnitSize], tables: Tables
    ) -> tuple[list[UnitReport], Tabulator]:
        items = fmean(size.most_items for size in sizes.values())
        ranks = sorted(set(self.settings.ranks)) or [ranks for fewest, ranks in HELD_OUT_RANKS if items >= fewest][-1]
        curve = curve_ranks(max([*ranks, *self.asked_ranks]), [*ranks, *self.asked_ranks])
        examiner = Examiner(self.query, curve, self.settings.hit_rate_at)
        notes = judge_by_later_records(self.runner, chunks, sizes, examiner)

        tabulator = Tabulator(tables, self.query.rankings, curve, ranks, self.settings)
        for cards in _in_groups(notes.of(HeldOutCard)):
            tabulator.add_held_out(cards)
        return notes.of(UnitReport), tabulator

    def _remarks(self, periods: int) -> list[str]:
        if periods >= 3:
            return []
        notes = [f"The t-tests need at least 3 periods, and there {'is 1' if periods == 1 else 'are 2'}: no p-values."]
        if periods == 1 and self.settings.truth:
            notes.append("With no earlier period to tune on, each estimator was scored with its default parameter.")
        elif periods == 1:
            notes.append(f"With no next period, rules were judged on one record in {HELD_OUT_ONE_IN}, held out.")
        return notes


def _on_too_few_pairs(reports: list[UnitReport], tune_at: int) -> list[str]:
    """The paper's ranks suit its large newspaper. On fewer articles, every estimator finds all by then."""
    pairs = median_low([report.pairs for report in reports if report.pairs] or [0])
    return [
        f"A typical period has only {counted(pairs, 'pair')} to rank, so rank {tune_at:,} cannot tell estimators "
        "apart. Leave out --ranks and --tune-at, and they are chosen to fit."
    ] * (0 < pairs <= tune_at)


def _in_groups(cards: Sequence[Card]) -> list[list[Card]]:
    return [list(own.values()) for own in by_group({card.unit: card for card in cards}).values()]
