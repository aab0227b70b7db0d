"""What `mine`, `discover` and `itemsets` share: mining only the periods whose input or settings have changed."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa

from ruletide.jobs.job import Job, Reading, key_types
from ruletide.jobs.periods import incomplete_periods, periods_table, remark, thick_enough
from ruletide.jobs.reports import Found, UnitReport
from ruletide.jobs.reruns.changes import Changes, find_changes
from ruletide.jobs.sinks import Sink
from ruletide.jobs.summary import Summary
from ruletide.progress import begin_stage
from ruletide.records.units import Unit, UnitSize
from ruletide.runners.parts import Tables, period_file
from ruletide.runners.runner import Notes
from ruletide.settings import RerunSettings
from ruletide.store.folder import ResultFolder
from ruletide.store.ledger import Period, PeriodEntry

# Options that change no period's files, or whose content is in the digest in place of their value.
_NOT_DIGESTED = {
    "out",
    "engine",
    "to_tables",
    "keep_stored",
    "follow_input",
    "recut",
    "trends",
    "estimator",
    "truth",
    "vocabulary",
    "antecedents",
    "consequents",
    "item_table",
}


class Mined(NamedTuple):
    """A run's state once every period is up to date."""

    reading: Reading | None
    sizes: dict[Unit, UnitSize]  # of the units that were read
    reports: list[UnitReport]  # of those that were mined
    periods: pa.Table
    incomplete: set[Period]
    listed: int  # rules or itemsets, in all the periods


class PeriodJob(Job):
    settings: RerunSettings
    measures: Sequence[str] = ()

    @property
    def table_names(self) -> list[str]:
        raise NotImplementedError

    @property
    def compared_tables(self) -> list[str]:
        """For these, a rule that is newly listed anywhere needs its counts everywhere."""
        return [name for name in self.table_names if name in ("history", "trends", "contrasts")]

    def search(self, reading: Reading, sizes: dict[Unit, UnitSize], sink: Sink) -> Notes:
        """Mine these units into `sink`. Each leaves a `UnitReport` and a `Found`."""
        raise NotImplementedError

    def conclude(self, mined: Mined, summary: Summary, sink: Sink) -> dict[str, Any]:
        """Add what needs all the periods. Returns what else the manifest should hold."""
        raise NotImplementedError

    def scoring(self) -> list[Any]:
        """The estimators, for the digest."""
        return []

    def run(self, sink: Sink) -> tuple[Summary, dict[str, Any]]:
        changes = find_changes(self, self.settings, self._digest(), sink.stored, self.compared_tables)
        reading, untouched = changes.input.reading, {*changes.unchanged, *changes.kept}
        summary = self.summary_of(reading)
        summary.notes += changes.notes
        summary.recomputed, summary.unchanged = changes.recomputed, changes.unchanged
        summary.kept, summary.removed = changes.kept, changes.removed

        sink.tables = self._tables(reading, sink)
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
        kept_rows = (row for row in stored_rows if row["period"] in untouched)
        sink.put_table("periods", rows := periods_table(sink.tables, reports, incomplete, kept_rows))
        summary.records, summary.periods = sum(rows["records"].to_pylist()), len(rows["period"].unique())
        remark(reports, incomplete, summary)

        ledger = changes.ledger(self._entries(changes, notes), self.settled.to_json())
        listed = sum(entry.rules for entry in ledger.periods.values())
        details = self.conclude(Mined(reading, sizes, reports, rows, incomplete, listed), summary, sink)
        if sink.stored and not (reading or changes.removed):
            summary.notes = _with_stored_notes(self.summary_of(None).notes, sink.stored)
        return summary, details | {"ledger": ledger.to_json()}

    def why_no_pairs(self, sizes: dict[Unit, UnitSize]) -> str | None:
        """For a result with nothing in it, where no record holds two items."""
        if not sizes or any(size.pairs != size.entries for size in sizes.values()):
            return None
        hint = " If a cell lists several items, check --item-separator." if self.settings.items else ""
        if self.settings.exclude or self.settings.level or self.settings.max_record_size:
            hint = " That is after --exclude, --level and --max-record-size."
        return f"because no record holds two items.{hint}"

    def _mine(self, reading: Reading | None, sizes: dict[Unit, UnitSize], sink: Sink) -> Notes:
        if not (sizes and reading):
            return Notes()
        begin_stage(f"Mining {sum(size.records for size in sizes.values()):,} records", self.runner.done)
        return self.search(reading, sizes, sink)

    def _entries(self, changes: Changes, notes: Notes) -> dict[Period, PeriodEntry]:
        """The ledger's entries for the periods that were mined now."""
        listed: Counter[Period] = Counter()
        for report in notes.of(UnitReport):
            listed[report.unit.period] += report.listed
        written: dict[Period, set[str]] = {period: set() for period in listed}
        for unit, tables in notes.of(Found):
            written[unit.period] |= tables
        return {
            period: replace(changes.periods[period], rules=count, tables=sorted(written[period]))
            for period, count in listed.items()
        }

    def _digest(self) -> str:
        """Changes with anything but the records that could change a period's files."""
        options = self.settings.model_dump(exclude=_NOT_DIGESTED, exclude_defaults=True)
        # Stored digests start with this 1.
        content = [1, options, self.scoring(), self.side_files.content()]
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


def _with_stored_notes(notes: list[str], stored: ResultFolder) -> list[str]:
    """The tables are as they were, so what was said of them holds. One of `notes` may say it again, and more."""
    earlier = stored.manifest["summary"]["notes"]
    return [*notes, *(old for old in earlier if not any(note.startswith(old) for note in notes))]
