"""Learning what the input holds now, from as few of its files as will tell."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field, replace

from ruletide.jobs.job import Job, Reading, key_types
from ruletide.read.filtering import is_volatile
from ruletide.records.packing import Tally
from ruletide.records.units import Unit, UnitSize
from ruletide.store.ledger import FileEntry, Ledger, Period, PeriodEntry


@dataclass(frozen=True)
class InputState:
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


def look_at_input(
    job: Job, stored: Ledger, stale: set[Period], may_skip_files: bool, is_all_or_none: bool
) -> InputState:
    """Read the files that changed, and the others that share a period with them or with a `stale` one."""
    current = {file.path: file for file in job.files}
    unchanged = {
        path: entry for path, entry in stored.files.items() if path in current and current[path].stamp == entry.stamp
    }
    is_read = job.engine.kept is not None
    if not (may_skip_files and unchanged) or is_read or is_volatile(job.settings.where or ""):
        return _look_at_all(job, stored)

    touched = {period for path, entry in stored.files.items() if path not in unchanged for period in entry.periods}
    touched |= stale | set(stored.kept)
    evidence = [entry.date_evidence for entry in unchanged.values()]
    changed = [file for file in job.files if file.path not in unchanged]
    if is_all_or_none and (changed or touched):
        return _look_at_all(job, stored)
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
        return InputState(None, stored.reading, unchanged, touched) if is_settled else _look_at_all(job, stored)
    state = _state_of(job, reading, touched)
    if state.context != stored.reading:
        return _look_at_all(job, stored)
    return replace(state, files=unchanged | state.files)


def entry_from(job: Job, state: InputState, period: Period, paths: list[str]) -> PeriodEntry | None:
    """What a period would hold with these files alone."""
    chosen = set(paths)
    evidence = [entry.date_evidence for entry in state.files.values()]
    reading = job.read([file for file in job.files if file.path in chosen], evidence)
    return _period_entries(reading.intake.tally).get(period)


def _look_at_all(job: Job, stored: Ledger) -> InputState:
    reading = job.whole_input
    return _state_of(job, reading, {*stored.periods, *(unit.period for unit in reading.intake.tally.units)})


def _state_of(job: Job, reading: Reading, reread: set[Period]) -> InputState:
    tally = reading.intake.tally
    files = {
        file.path: FileEntry(file.stamp, sorted(tally.file_periods[number], key=str), tally.date_evidence[number])
        for number, file in enumerate(reading.files)
    }
    context = f"{reading.day_first} {[str(kind) for kind in key_types(reading.intake.types, job.layout.by).values()]}"
    periods = {period: entry for period, entry in _period_entries(tally).items() if period in reread}
    return InputState(reading, context, files, reread, periods)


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
