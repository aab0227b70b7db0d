"""`--keep-stored`: which stored periods stay as they are, because the input holds only a part of them.

Records are not stored, so a period cannot be added to. One that the input both falls short of and adds to is refused:
mining it would lose the old records, and keeping it would ignore the new.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from os.path import basename

from ruletide.errors import InputError, listing
from ruletide.records.units import Unit
from ruletide.store.ledger import Period, PeriodEntry, Stamps


@dataclass(frozen=True)
class Holding:
    """What one period holds, as it is stored or as the input has it."""

    entry: PeriodEntry
    groups: dict[Unit, int]  # the records of each
    files: Stamps  # empty where names tell nothing, as for a DataFrame


@dataclass(frozen=True)
class Difference:
    period: Period
    stored: Holding
    fresh: Holding
    # An early ledger forgot the absent files of a period that it kept.
    has_forgotten_files: bool = False

    @property
    def missing_files(self) -> list[str]:
        return _absent(self.stored.files, self.fresh.files) if self.fresh.files else []

    @property
    def new_files(self) -> list[str]:
        return _absent(self.fresh.files, self.stored.files) if self.stored.files else []

    @property
    def rewritten_files(self) -> list[str]:
        return [path for path, stamp in self.fresh.files.items() if self.stored.files.get(path, stamp) != stamp]

    @property
    def may_be_rewritten(self) -> bool:
        return bool(self.rewritten_files) or not (self.fresh.files and self.stored.files)

    def lacks(self) -> str | None:
        """What is stored, and absent from the input."""
        if self.missing_files:
            return listing(self.missing_files, 10)
        if self.has_forgotten_files and not self.stored.entry.days:
            return "the files that it was mined from"
        return _beyond(self.stored, self.fresh, "stored", "in the input")

    def brings(self) -> str | None:
        """What the input has, or may have, that is not stored."""
        if self.new_files:
            return listing(self.new_files)
        if more := _beyond(self.fresh, self.stored, "in the input", "stored"):
            return more
        if not self.stored.entry.days and self.may_be_rewritten:
            return "records that may be new, with no dates to tell by"
        # A moving window shrinks one file or drops whole ones. Where both happen, a file was corrected.
        resized = [
            path for path in self.rewritten_files if _size(self.fresh.files[path]) != _size(self.stored.files[path])
        ]
        return f"changes to {listing(resized)}" if resized and self.missing_files else None

    def with_moves_followed(self, read_alone: Callable[[list[str]], PeriodEntry | None]) -> "Difference":
        """Files under new names stand in for the missing ones, if they give the stored records exactly."""
        missing, spare = self.missing_files, self.new_files
        if not missing or len(spare) < len(missing):
            return self
        for path in missing:
            alike = [other for other in spare if _size(self.fresh.files[other]) == _size(self.stored.files[path])]
            if not alike:
                return self
            spare.remove(max(alike, key=lambda other: self._likeness(path, other)))
        files = {path: stamp for path, stamp in self.fresh.files.items() if path not in spare}
        entry = read_alone(list(files))
        is_proven = entry and entry.has_records_of(self.stored.entry)
        return replace(self, stored=replace(self.stored, files=files)) if is_proven else self

    def _likeness(self, old: str, new: str) -> tuple[int, bool]:
        parts = (set(stamp.split("-")) for stamp in (self.stored.files[old], self.fresh.files[new]))
        return len(set.intersection(*parts)), basename(old) == basename(new)


def partial_periods(differences: list[Difference]) -> tuple[list[Period], list[str]]:
    """The periods that the input falls short of, and sentences for the summary. It must add nothing to them."""
    partial = [each for each in differences if each.lacks()]
    if conflicts := [each for each in partial if each.brings()]:
        raise _conflict_error(conflicts)
    unproven = [each.period for each in partial if each.may_be_rewritten]
    note = (
        f"Keeping {listing(unproven)} as stored: the input has fewer records of the same days, and they are not used. "
        "If some are new or corrected, give the whole period, or add --follow-input."
    )
    return [each.period for each in partial], [note] if unproven else []


def _conflict_error(conflicts: list[Difference]) -> InputError:
    first, others = conflicts[0], [each.period for each in conflicts[1:]]
    return InputError(
        f"--keep-stored cannot add to the stored period {first.period}, because a period is mined whole. "
        f"The input has {first.brings()}, but lacks {first.lacks()}. "
        + (f"The same goes for {listing(others)}. " if others else "")
        + "Nothing was changed. Give the period's old records together with the new. Or, if the input has all that "
        "the period should hold, add --follow-input: only periods that are wholly absent are then kept."
    )


def by_period(records: dict[Unit, int]) -> defaultdict[Period, dict[Unit, int]]:
    periods: defaultdict[Period, dict[Unit, int]] = defaultdict(dict)
    for unit, count in records.items():
        periods[unit.period][unit] = count
    return periods


def _beyond(one: Holding, other: Holding, here: str, there: str) -> str | None:
    """The days or records that `one` has and `other` cannot have."""
    if one.entry.days and other.entry.days:
        (first, last), (other_first, other_last) = one.entry.days, other.entry.days
        spans = [(first, min(last, other_first - 1)), (max(first, other_last + 1), last)]
        if days := [_spelled(start, end) for start, end in spans if start <= end]:
            return f"the records of {' and '.join(days)}"
    counts = [("records", one.entry.records, other.entry.records)]
    counts += [(f"records of {unit}", count, other.groups.get(unit, 0)) for unit, count in one.groups.items()]
    return next((f"some {what} ({own:,} {here}, {its:,} {there})" for what, own, its in counts if own > its), None)


def _spelled(first: int, last: int) -> str:
    return " to ".join(str(date(1970, 1, 1) + timedelta(day)) for day in dict.fromkeys([first, last]))


def _absent(files: Stamps, others: Stamps) -> list[str]:
    """A file keeps its name and its stamp when its folder is moved."""
    moved = {(basename(path), stamp) for path, stamp in others.items() if path not in files}
    return [path for path, stamp in files.items() if path not in others and (basename(path), stamp) not in moved]


def _size(stamp: str) -> str:
    return stamp.partition("-")[0]
