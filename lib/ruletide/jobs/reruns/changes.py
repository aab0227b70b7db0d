"""What a run into a stored result has to read and mine again."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ruletide.errors import listing, require
from ruletide.jobs.job import Job
from ruletide.jobs.reruns.input_state import InputState, entry_from, look_at_input
from ruletide.jobs.reruns.keep_stored import Difference, Holding, by_period, partial_periods
from ruletide.jobs.stored_units import stored_units
from ruletide.read.source import READER_VERSION
from ruletide.records.units import natural_order
from ruletide.runners.parts import EMPTY_TABLE, WHOLE_TABLE, period_file
from ruletide.settings import RerunSettings
from ruletide.store.folder import ResultFolder
from ruletide.store.ledger import Ledger, Period, PeriodEntry, Stamps, files_by_period


@dataclass(frozen=True)
class Changes:
    """`periods` has every period that the result will hold; each is recomputed, unchanged or kept."""

    digest: str
    input: InputState
    periods: dict[Period, PeriodEntry]
    recomputed: list[Period]
    unchanged: list[Period]
    kept: list[Period]
    removed: list[Period]
    kept_files: dict[Period, Stamps]
    notes: list[str]

    def ledger(self, mined: dict[Period, PeriodEntry], settled: dict[str, Any]) -> Ledger:
        state, periods = self.input, self.periods | mined
        return Ledger(
            self.digest, state.context, state.files, periods, self.kept, self.kept_files, READER_VERSION, settled
        )


def find_changes(
    job: Job, settings: RerunSettings, digest: str, folder: ResultFolder | None, compared: list[str]
) -> Changes:
    """The `compared` tables rest on the records of every period."""
    stored = Ledger.from_json(folder.manifest["ledger"] if folder else None)
    stale = _with_files_missing(stored, folder) | stored.outdated() if folder else set()
    if job.settled.offer({} if settings.recut else stored.settled):
        job.engine.kept = None
    may_skip_files = (stored.settings, stored.reader) == (digest, READER_VERSION) and not settings.recut
    if compared and folder:
        may_skip_files &= _has_comparisons(folder, compared)
    # Contrasts are of the commonest items and the lengths of their records, so old files cannot be sifted.
    state = look_at_input(job, stored, stale, may_skip_files, is_all_or_none="contrasts" in compared)
    is_same = (stored.settings, stored.reading) == (digest, state.context) and job.settled.upholds(stored.settled)
    kept, notes = _periods_to_keep(job, settings, stored, state, folder) if folder else ([], [])
    _check_keeping(kept, job.command, bool(compared), is_same)
    notes += _remark_on_outdated(stored.outdated().intersection(kept), settings)

    def is_unchanged(period: Period) -> bool:
        is_sound = is_same and period in stored.periods and period not in stale
        return is_sound and stored.periods[period].fingerprint == state.periods[period].fingerprint

    fresh = {period: entry for period, entry in state.periods.items() if period not in kept}
    recomputed = {period: entry for period, entry in fresh.items() if not is_unchanged(period)}
    removed = state.reread.intersection(stored.periods).difference(fresh, kept)
    periods = {period: entry for period, entry in stored.periods.items() if period not in removed} | recomputed
    periods |= {period: replace(periods[period], days=entry.days) for period, entry in fresh.items()}
    unchanged = periods.keys() - recomputed.keys() - set(kept)
    sources = stored.sources()
    return Changes(
        digest,
        state,
        periods,
        recomputed=sorted(recomputed, key=natural_order),
        unchanged=sorted(unchanged, key=natural_order),
        kept=sorted(kept, key=natural_order),
        removed=sorted(removed, key=natural_order),
        kept_files={period: sources.get(period, {}) for period in kept if not stored.has_forgotten_files(period)},
        notes=notes,
    )


def _remark_on_outdated(kept: set[Period], settings: RerunSettings) -> list[str]:
    periods = listing(sorted(kept, key=natural_order))
    by_fisher = ", and passed Fisher's test in place of today's" * bool(getattr(settings, "significance", None))
    return [f"The rules of {periods} are an earlier release's: they have no `expected`{by_fisher}."] if kept else []


def _has_comparisons(folder: ResultFolder, tables: list[str]) -> bool:
    """Releases that left no aids may have compared by another method."""
    return "aids" in folder.manifest and all(whole_table_files(folder, table) for table in tables)


def whole_table_files(folder: ResultFolder, table: str) -> set[str]:
    """The one file of a table that is not split by period, if it is there."""
    return {WHOLE_TABLE, EMPTY_TABLE}.intersection((folder.location / table).names()) if folder.has(table) else set()


def _with_files_missing(stored: Ledger, folder: ResultFolder) -> set[Period]:
    names = {table: set((folder.location / table).names()) for table in folder.manifest["tables"]}
    return {
        period
        for period, entry in stored.periods.items()
        if any(period_file(period) not in names.get(table, ()) for table in entry.tables)
    }


def _periods_to_keep(
    job: Job, settings: RerunSettings, stored: Ledger, state: InputState, folder: ResultFolder
) -> tuple[list[Period], list[str]]:
    if not settings.keep_stored:
        if not settings.follow_input and (lost := stored.lost(state.periods, state.reread)):
            raise stored.loss_error(lost, state.periods)
        return [], []
    absent = [period for period in stored.periods if period in state.reread and period not in state.periods]
    in_part, notes = partial_periods([] if settings.follow_input else _differences(job, stored, state, folder))
    return absent + in_part, notes


def _check_keeping(kept: list[Period], command: str, needs_all: bool, is_same: bool) -> None:
    periods = listing(sorted(kept, key=natural_order))
    require(
        not (kept and needs_all),
        f"{'--trends' if command == 'mine' else command} needs the records of every period, and the input lacks "
        f"those of {periods}. Give the whole input, or leave out {'--trends or ' * (command == 'mine')}--keep-stored.",
    )
    require(
        is_same or not kept,
        f"--keep-stored cannot keep {periods}: they were mined with other settings. Use the same settings, "
        "give the whole input, choose another --out, or match the input with --follow-input alone.",
    )


def _differences(job: Job, stored: Ledger, state: InputState, folder: ResultFolder) -> list[Difference]:
    """The periods that both the result and the input have, with other records."""
    names_are_evidence = any(not file.in_table for file in job.files)
    old_files, new_files = stored.sources(), files_by_period(state.files if names_are_evidence else {})
    least = job.settings.min_records  # type: ignore[attr-defined]
    # periods/ has no row for a group under --min-records.
    new_groups = by_period({unit: size.records for unit, size in state.sizes.items() if size.records >= least})
    old_groups = by_period(stored_units(folder)) if folder.by == list(job.layout.by) else new_groups
    return [
        Difference(
            period,
            Holding(entry, old_groups[period], old_files.get(period, {})),
            Holding(state.periods[period], new_groups[period], new_files[period]),
            stored.has_forgotten_files(period),
        ).with_moves_followed(partial(entry_from, job, state, period))
        for period, entry in stored.periods.items()
        if period in state.periods and not entry.has_records_of(state.periods[period])
    ]
