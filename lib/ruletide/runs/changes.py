"""What a run into a stored result has to read and mine again."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

from ruletide.engine.parts import period_file
from ruletide.errors import require
from ruletide.records.packing import Tally
from ruletide.records.units import Unit, UnitSize, natural_order
from ruletide.runs.job import Job, Reading, key_types, listing
from ruletide.settings import MineSettings
from ruletide.store.folder import ResultFolder
from ruletide.store.ledger import FileEntry, Ledger, Period, PeriodEntry

# A condition that calls one of these can select other rows of an unchanged file.
_VOLATILE = re.compile(r"current_|curdate|now\s*\(|localtimestamp|unix_timestamp|rand|uuid|shuffle", re.IGNORECASE)


@dataclass(frozen=True)
class Survey:
    """The input as it is now. `periods` has those among `reread` that still have records."""

    reading: Reading | None
    context: str
    files: dict[str, FileEntry]
    reread: set[Period]
    periods: dict[Period, PeriodEntry] = field(default_factory=dict)

    @property
    def sizes(self) -> dict[Unit, UnitSize]:
        """The units that were read whole."""
        units = self.reading.intake.tally.units if self.reading else {}
        return {unit: size for unit, size in units.items() if unit.period in self.periods}


@dataclass(frozen=True)
class Changes:
    """`periods` has every period that the result will hold; each is recomputed, unchanged or kept."""

    digest: str
    survey: Survey
    periods: dict[Period, PeriodEntry]
    recomputed: list[Period]
    unchanged: list[Period]
    kept: list[Period]
    removed: list[Period]

    def ledger(self, mined: dict[Period, PeriodEntry]) -> Ledger:
        return Ledger(self.digest, self.survey.context, self.survey.files, self.periods | mined, self.kept)


def find_changes(job: Job, settings: MineSettings, digest: str, folder: ResultFolder | None) -> Changes:
    stored = Ledger.from_json(folder.manifest["ledger"] if folder else None)
    damaged = _with_files_missing(stored, folder) if folder else set()
    # With --trends, a rule that is newly listed anywhere needs its counts in every period.
    survey = _survey(job, stored, damaged, may_skip_files=stored.settings == digest and not settings.trends)
    is_same = (stored.settings, stored.reading) == (digest, survey.context)
    kept = _periods_to_keep(settings, stored, survey, is_same)

    def is_unchanged(period: Period) -> bool:
        is_sound = is_same and period in stored.periods and period not in damaged
        return is_sound and stored.periods[period].fingerprint == survey.periods[period].fingerprint

    fresh = {period: entry for period, entry in survey.periods.items() if period not in kept}
    recomputed = {period: entry for period, entry in fresh.items() if not is_unchanged(period)}
    removed = survey.reread.intersection(stored.periods).difference(fresh, kept)
    periods = {period: entry for period, entry in stored.periods.items() if period not in removed} | recomputed
    periods |= {period: replace(periods[period], days=entry.days) for period, entry in fresh.items()}
    unchanged = periods.keys() - recomputed.keys() - set(kept)
    return Changes(
        digest, survey, periods, *(sorted(each, key=natural_order) for each in (recomputed, unchanged, kept, removed))
    )


def _with_files_missing(stored: Ledger, folder: ResultFolder) -> set[Period]:
    names = {table: set((folder.location / table).names()) for table in folder.manifest["tables"]}
    return {
        period
        for period, entry in stored.periods.items()
        if any(period_file(period) not in names.get(table, ()) for table in entry.tables)
    }


def _periods_to_keep(settings: MineSettings, stored: Ledger, survey: Survey, is_same: bool) -> list[Period]:
    lost = stored.lost(survey.periods, survey.reread)
    if not lost or settings.follow_input:
        return []
    if not settings.keep_stored:
        raise stored.loss_error(lost, survey.periods)
    require(
        not settings.trends,
        f"--trends needs the records of every period, and the input lacks those of {listing(lost)}. "
        "Give the whole input, or leave out --trends or --keep-stored.",
    )
    require(
        is_same,
        f"--keep-stored cannot keep {listing(lost)}: they were mined with other settings. "
        "Use the same settings, give the whole input, or choose another --out.",
    )
    return lost


def _survey(job: Job, stored: Ledger, damaged: set[Period], may_skip_files: bool) -> Survey:
    """Read the files that changed, and the others that share a period with them or with a `damaged` one."""
    current = {file.path: file for file in job.files}
    unchanged = {
        path: entry for path, entry in stored.files.items() if path in current and current[path].stamp == entry.stamp
    }
    is_read = "whole_input" in vars(job)
    if not (may_skip_files and unchanged) or is_read or _VOLATILE.search(job.settings.where or ""):
        return _survey_all(job, stored)

    touched = {period for path, entry in stored.files.items() if path not in unchanged for period in entry.periods}
    touched |= damaged | set(stored.kept)
    evidence = [entry.date_evidence for entry in unchanged.values()]
    changed = [file for file in job.files if file.path not in unchanged]
    reading = job.read(changed, evidence) if changed else None
    if reading:
        touched |= {unit.period for unit in reading.intake.tally.units}
    needed = [
        file for file in job.files if file.path not in unchanged or touched.intersection(unchanged[file.path].periods)
    ]
    if len(needed) > len(changed):
        reading = job.read(needed, evidence)
    if not reading:
        # With a file gone, what settled the order of day and month may be gone too.
        is_settled = len(unchanged) == len(stored.files) or not any(evidence)
        return Survey(None, stored.reading, unchanged, touched) if is_settled else _survey_all(job, stored)
    survey = _survey_of(job, reading, touched)
    if survey.context != stored.reading:
        return _survey_all(job, stored)
    return replace(survey, files=unchanged | survey.files)


def _survey_all(job: Job, stored: Ledger) -> Survey:
    reading = job.whole_input
    return _survey_of(job, reading, {*stored.periods, *(unit.period for unit in reading.intake.tally.units)})


def _survey_of(job: Job, reading: Reading, reread: set[Period]) -> Survey:
    tally = reading.intake.tally
    files = {
        file.path: FileEntry(file.stamp, sorted(tally.file_periods[number], key=str), tally.date_evidence[number])
        for number, file in enumerate(reading.files)
    }
    context = f"{reading.day_first} {[str(kind) for kind in key_types(reading.intake.types, job.layout.by).values()]}"
    periods = {period: entry for period, entry in _period_entries(tally).items() if period in reread}
    return Survey(reading, context, files, reread, periods)


def _period_entries(tally: Tally) -> dict[Period, PeriodEntry]:
    units: defaultdict[Period, dict[Unit, UnitSize]] = defaultdict(dict)
    for unit in sorted(tally.units, key=lambda unit: unit.order):
        units[unit.period][unit] = tally.units[unit]
    entries = {}
    for period, sizes in units.items():
        content = repr([(unit.group, size.records, size.fingerprint) for unit, size in sizes.items()])
        days = [min(tally.days[period]), max(tally.days[period])] if tally.days[period] else []
        records = sum(size.records for size in sizes.values())
        entries[period] = PeriodEntry(records, hashlib.sha256(content.encode()).hexdigest()[:32], days)
    return entries
