"""What a run into a stored result has to read and mine again."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

from ruletide.records.packing import Tally
from ruletide.records.units import Unit, UnitSize
from ruletide.runs.job import Job, Reading, key_types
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


def survey_input(job: Job, stored: Ledger, damaged: set[Period], may_skip_files: bool) -> Survey:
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
