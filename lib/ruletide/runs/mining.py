"""`mine`: ranked rules for every period whose input or settings have changed."""

import hashlib
import logging
from collections import Counter
from dataclasses import replace
from typing import Any
from uuid import uuid4

import pyarrow as pa

from ruletide import __version__
from ruletide.engine.parts import Tables, period_file
from ruletide.engine.searching import search_units
from ruletide.errors import InputError
from ruletide.estimators import Estimator
from ruletide.evaluation.ranks import curve_ranks
from ruletide.evaluation.truth import Truth
from ruletide.records.units import Unit, UnitSize, natural_order
from ruletide.runs.changes import Survey, survey_input
from ruletide.runs.job import Job, Summary, key_types, listing, summary_of
from ruletide.runs.mining_work import MiningWork
from ruletide.runs.periods import check_truth, incomplete_periods, periods_table, remark, thick_enough
from ruletide.runs.reports import UnitReport
from ruletide.runs.setup import measures_of, query_of
from ruletide.runs.sinks import Sink
from ruletide.session import cores
from ruletide.settings import MineSettings, require
from ruletide.store.ledger import Ledger, Period

log = logging.getLogger(__name__)

DEFAULT_RANKS = [100, 1000, 4000, 12000]
PER_PERIOD = ("rules", "items", "metrics", "curves")


class Mining(Job):
    command = "mine"
    settings: MineSettings

    def __init__(self, data: Any, settings: MineSettings) -> None:
        super().__init__(data, settings)
        self.query = query_of(settings, self.side_files, ["direct"])
        self.measures = measures_of(settings.measure)
        self.ranks = sorted(set(settings.ranks or DEFAULT_RANKS))
        self.truth = (
            Truth.of(self.side_files.truth, curve_ranks(self.ranks[-1], self.ranks)) if settings.truth else None
        )
        self.table_names = ["rules", "items", "periods"]
        self.table_names += ["metrics", "curves"] * bool(settings.truth) + ["history", "trends"] * settings.trends
        self.tables(self.table_names, dict.fromkeys(self.layout.by, pa.null()), self.measures)

    def run(self, sink: Sink) -> tuple[Summary, dict[str, Any]]:
        stored = Ledger.from_json(sink.stored and sink.stored.manifest["ledger"])
        digest = self._digest()
        files = self._stored_files(sink)
        damaged = {
            period
            for period, entry in stored.periods.items()
            if not set(entry.tables) <= files.get(period_file(period), set())
        }
        is_same = stored.settings == digest
        # A rule that is newly listed anywhere needs its counts in every period.
        survey = survey_input(self, stored, damaged, may_skip_files=is_same and not self.settings.trends)
        is_same &= survey.context == stored.reading

        summary = summary_of(survey.reading) if survey.reading else Summary()
        summary.kept = self._periods_to_keep(stored, survey, is_same)
        current = {period: entry for period, entry in stored.periods.items() if period not in survey.reread}
        current |= survey.periods | {period: stored.periods[period] for period in summary.kept}
        periods = sorted(current, key=natural_order)
        for period in (period for period in periods if period not in summary.kept):
            before = stored.periods.get(period)
            is_unchanged = is_same and before and before.fingerprint == current[period].fingerprint
            (summary.unchanged if is_unchanged and period not in damaged else summary.recomputed).append(period)
        summary.removed = [period for period in stored.periods if period not in current]

        tables = self._tables(survey, sink)
        sink.schemas = tables.schemas
        untouched = {*summary.unchanged, *summary.kept}
        for period in untouched:
            for table in files.get(period_file(period), ()):
                sink.keep(table, period_file(period))
        sizes = survey.reading.intake.tally.units if survey.reading else {}
        sizes = {unit: size for unit, size in sizes.items() if unit.period in survey.periods}
        sizes = thick_enough(sizes, self.settings.min_records, summary)
        changed = {unit: size for unit, size in sizes.items() if unit.period not in untouched}
        reports = self._mine(survey, changed, tables, sink)

        incomplete = incomplete_periods({period: entry.days for period, entry in current.items()}, self.settings.period)
        stored_rows = sink.stored.read("periods").to_pylist() if sink.stored and untouched else []
        rows = periods_table(tables, reports, incomplete, (row for row in stored_rows if row["period"] in untouched))
        sink.put_table("periods", rows)
        if self.settings.truth:
            check_truth(rows, reports, self.settings.truth, summary)
        if self.settings.trends and survey.reading and sizes:
            from ruletide.runs.histories import put_histories

            put_histories(survey.reading.intake.chunks, sizes, incomplete, tables, sink)

        rules: Counter[Period] = Counter({period: stored.periods[period].rules for period in untouched})
        for report in reports:
            rules[report.unit.period] += report.rules
        summary.rules, summary.records = rules.total(), sum(rows["records"].to_pylist())
        summary.periods = len(rows["period"].unique())
        remark(reports, incomplete, summary)
        if not summary.rules:
            summary.notes.append(self._why_no_rules(sizes))
        mined = set(rows["period"].to_pylist())
        entries = {
            period: replace(current[period], rules=rules[period], tables=self._files_of(rules[period], period in mined))
            for period in periods
        }
        ledger = Ledger(digest, survey.context, survey.files, entries, summary.kept)
        return summary, {"rankings": [ranking.label for ranking in self.query.rankings], "ledger": ledger.to_json()}

    def _digest(self) -> str:
        """Changes with anything but the records that could change a period's files."""
        unrelated = {
            "out",
            "keep_stored",
            "follow_input",
            "trends",
            "truth",
            "vocabulary",
            "antecedents",
            "consequents",
        }
        options = self.settings.model_dump(exclude={*unrelated, "estimator"})
        # An estimator of the user's own may have been edited since, and nothing would show it.
        estimators = [uuid4() if isinstance(each, Estimator) else each for each in self.settings.estimator]
        return hashlib.sha256(repr([__version__, options, estimators, self.side_files.content()]).encode()).hexdigest()

    def _stored_files(self, sink: Sink) -> dict[str, set[str]]:
        """For each file name, the tables that have such a file."""
        tables: dict[str, set[str]] = {}
        for table in PER_PERIOD if sink.stored else ():
            for name in (sink.stored.location / table).names():  # type: ignore[union-attr]
                tables.setdefault(name, set()).add(table)
        return tables

    def _files_of(self, rules: int, is_mined: bool) -> list[str]:
        return [name for name in PER_PERIOD if is_mined and name in self.table_names and (rules or name != "rules")]

    def _periods_to_keep(self, stored: Ledger, survey: Survey, is_same: bool) -> list[Period]:
        lost = stored.lost(survey.periods, survey.reread)
        if not lost or self.settings.follow_input:
            return []
        if not self.settings.keep_stored:
            raise stored.loss_error(lost, survey.periods)
        require(
            not self.settings.trends,
            f"--trends needs the records of every period, and the input lacks those of {listing(lost)}. "
            "Give the whole input, or leave out --trends or --keep-stored.",
        )
        if not is_same:
            raise InputError(
                f"--keep-stored cannot keep {listing(lost)}: they were mined with other settings or another version. "
                "Use the same settings, give the whole input, or choose another --out."
            )
        return lost

    def _tables(self, survey: Survey, sink: Sink) -> Tables:
        if survey.reading:
            by = key_types(survey.reading.intake.types, self.layout.by)
        else:
            schema = sink.stored.read("periods").schema  # type: ignore[union-attr]
            by = {name: schema.field(name).type for name in self.layout.by}
        return self.tables(self.table_names, by, self.measures)

    def _mine(self, survey: Survey, sizes: dict[Unit, UnitSize], tables: Tables, sink: Sink) -> list[UnitReport]:
        if not (sizes and survey.reading):
            return []
        log.info("Mining %s records", f"{sum(size.records for size in sizes.values()):,}")
        work = MiningWork(self.query, tables, self.measures, self.truth, self.ranks)
        reports = sink.put(search_units(survey.reading.intake.chunks, sizes, work, cores(self.spark)))
        return sorted(reports, key=lambda report: report.unit.order)

    def _why_no_rules(self, sizes: dict[Unit, UnitSize]) -> str:
        if sizes and all(size.pairs == size.entries for size in sizes.values()):
            hint = " If a cell lists several items, check --item-separator." if self.settings.items else ""
            return f"There are no rules, because no record holds two items.{hint}"
        return "There are no rules: none passes the filters, the estimator's threshold and the lists of allowed items."
