"""`mine`: ranked rules for every period whose input or settings have changed."""

import hashlib
from collections import Counter
from dataclasses import replace
from typing import Any
from uuid import uuid4

import pyarrow as pa

from ruletide.analysis.ranks import curve_ranks
from ruletide.analysis.truth import Truth
from ruletide.jobs.changes import Changes, find_changes
from ruletide.jobs.job import Job, Reading, Summary, key_types
from ruletide.jobs.mine_tasks import RuleMiner
from ruletide.jobs.periods import check_truth, incomplete_periods, periods_table, remark, remark_on_chance, thick_enough
from ruletide.jobs.reports import Found, UnitReport
from ruletide.jobs.setup import measures_of, query_of
from ruletide.jobs.sinks import Sink
from ruletide.miners.miner import Miner
from ruletide.progress import begin_stage
from ruletide.records.units import Unit, UnitSize
from ruletide.runners.parts import Tables, period_file
from ruletide.runners.runner import Notes
from ruletide.runners.searching import search_units
from ruletide.scores.estimator import Estimator
from ruletide.scores.measures import EXPECTED
from ruletide.settings import MineSettings
from ruletide.store.ledger import Period, PeriodEntry

DEFAULT_RANKS = [100, 1000, 4000, 12000]


class Mining(Job):
    command = "mine"
    main_table = "rules"
    settings: MineSettings

    def __init__(self, data: Any, settings: MineSettings) -> None:
        super().__init__(data, settings)
        self.measures = measures_of([*settings.measure, *[EXPECTED] * bool(settings.value)], settings.classic)
        self.query = replace(query_of(settings, self.side_files, ["direct"]), writes_expected=EXPECTED in self.measures)
        self.ranks = sorted(set(settings.ranks or DEFAULT_RANKS))
        self.truth = (
            Truth.of(self.side_files.truth, curve_ranks(self.ranks[-1], self.ranks)) if settings.truth else None
        )
        self.layout = replace(self.layout, gives_examples="links" in self.table_names)
        self.tables(self.table_names, dict.fromkeys(self.layout.by, pa.null()), self.measures)

    @property
    def table_names(self) -> list[str]:
        judged, followed = ["metrics", "curves"] * bool(self.truth), ["history", "trends"] * self.settings.trends
        return ["rules", "items", "periods", *judged, *followed]

    @property
    def compares_units(self) -> bool:
        """Then a rule that is newly listed anywhere needs its counts everywhere, so all the input is read."""
        return "history" in self.table_names or "contrasts" in self.table_names

    def miner(self, rule_miner: RuleMiner) -> Miner:
        return rule_miner

    def run(self, sink: Sink) -> tuple[Summary, dict[str, Any]]:
        changes = find_changes(self, self.settings, self._digest(), sink.stored, self.compares_units)
        reading, untouched = changes.input.reading, {*changes.unchanged, *changes.kept}
        self.query = replace(self.query, across=self.across(reading) if reading else None)
        summary = self.summary_of(reading)
        summary.notes += changes.notes
        summary.recomputed, summary.unchanged = changes.recomputed, changes.unchanged
        summary.kept, summary.removed = changes.kept, changes.removed

        tables = self._tables(reading, sink)
        sink.tables = tables
        for period in untouched:
            for table in changes.periods[period].tables:
                sink.keep(table, period_file(period))
        sizes = thick_enough(changes.input.sizes, self.settings.min_records, summary)
        notes = self._mine(reading, {unit: sizes[unit] for unit in sizes if unit.period not in untouched}, sink)
        reports = sorted(notes.of(UnitReport), key=lambda report: report.unit.order)

        days = {period: entry.days for period, entry in changes.periods.items()}
        records = {period: entry.records for period, entry in changes.periods.items()}
        incomplete = incomplete_periods(days, self.settings.period, records)
        stored_rows = sink.stored.read("periods").to_pylist() if sink.stored and untouched else []
        rows = periods_table(tables, reports, incomplete, (row for row in stored_rows if row["period"] in untouched))
        sink.put_table("periods", rows)
        if self.settings.truth:
            check_truth(rows, reports, self.settings.truth, summary)
        if self.compares_units and reading and sizes:
            from ruletide.jobs.histories import put_histories

            summary.notes += put_histories(
                self.runner, reading.intake.chunks, sizes, incomplete, sink, self.query.across
            )

        ledger = changes.ledger(self._entries(changes, notes))
        summary.rules = sum(entry.rules for entry in ledger.periods.values())
        summary.records, summary.periods = sum(rows["records"].to_pylist()), len(rows["period"].unique())
        remark(reports, incomplete, summary)
        remark_on_chance(reports, incomplete, summary)
        if not summary.rules:
            summary.notes.append(self._why_no_rules(sizes))
        return summary, {"rankings": [ranking.label for ranking in self.query.rankings], "ledger": ledger.to_json()}

    def _entries(self, changes: Changes, notes: Notes) -> dict[Period, PeriodEntry]:
        """The ledger's entries for the periods that were mined now."""
        rules: Counter[Period] = Counter()
        for report in notes.of(UnitReport):
            rules[report.unit.period] += report.rules
        written: dict[Period, set[str]] = {period: set() for period in rules}
        for unit, tables in notes.of(Found):
            written[unit.period] |= tables
        return {
            period: replace(changes.periods[period], rules=count, tables=sorted(written[period]))
            for period, count in rules.items()
        }

    def _digest(self) -> str:
        """Changes with anything but the records that could change a period's files."""
        unrelated = {
            "out",
            "engine",
            "to_tables",
            "keep_stored",
            "follow_input",
            "trends",
            "truth",
            "vocabulary",
            "antecedents",
            "consequents",
            "item_table",
        }
        options = self.settings.model_dump(exclude={*unrelated, "estimator"}, exclude_defaults=True)
        # An estimator of the user's own may have been edited since, and nothing would show it.
        estimators = [uuid4() if isinstance(each, Estimator) else each for each in self.settings.estimator]
        # Stored digests start with this 1.
        content = [1, options, estimators, self.side_files.content()]
        if self.item_options:
            content += self.item_options.content(lambda: self.whole_input.intake.tally.sightings)
        return hashlib.sha256(repr(content).encode()).hexdigest()

    def _tables(self, reading: Reading | None, sink: Sink) -> Tables:
        if reading:
            by = key_types(reading.intake.types, self.layout.by)
        else:
            schema = sink.stored.read("periods").schema  # type: ignore[union-attr]
            by = {name: schema.field(name).type for name in self.layout.by}
        return self.tables(self.table_names, by, self.measures)

    def _mine(self, reading: Reading | None, sizes: dict[Unit, UnitSize], sink: Sink) -> Notes:
        if not (sizes and reading):
            return Notes()
        begin_stage(f"Mining {sum(size.records for size in sizes.values()):,} records", self.runner.done)
        miner = self.miner(RuleMiner(self.query, self.measures, self.truth, self.ranks))
        parts = search_units(self.runner, reading.intake.chunks, sizes, miner)
        if not (self.settings.value or self.layout.gives_examples):
            return sink.put(parts)
        from ruletide.jobs.tracing import with_traces

        parts, notes = parts.keep()
        begin_stage("Adding up values" if self.settings.value else "Choosing examples", self.runner.done)
        sink.put(with_traces(self.runner, reading.intake, sizes, parts, sink.tables, self.layout.numbers_rows))
        return notes

    def _why_no_rules(self, sizes: dict[Unit, UnitSize]) -> str:
        if sizes and all(size.pairs == size.entries for size in sizes.values()):
            hint = " If a cell lists several items, check --item-separator." if self.settings.items else ""
            if self.settings.exclude or self.settings.level or self.settings.max_record_size:
                hint = " That is after --exclude, --level and --max-record-size."
            return f"There are no rules, because no record holds two items.{hint}"
        return "There are no rules: none passes the filters, the estimator's threshold and the lists of allowed items."
