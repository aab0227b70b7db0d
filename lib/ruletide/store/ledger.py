"""What a result was mined from, so that the next run can tell which periods have changed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from ruletide.errors import InputError, listing

# Raise this when a release changes what is computed, so that stored periods are mined again if the input has them.
METHOD_VERSION = 2

Period = str | None
Stamps = dict[str, str]  # by the files' paths


@dataclass(frozen=True)
class FileEntry:
    stamp: str
    periods: list[Period]
    date_evidence: dict[str, str]


@dataclass(frozen=True)
class PeriodEntry:
    records: int
    fingerprint: str
    days: list[int]  # the first and the last with a record, if there are dates
    rules: int = 0
    tables: list[str] = field(default_factory=list)  # those that have a file for it
    method: int = METHOD_VERSION

    def has_records_of(self, other: "PeriodEntry") -> bool:
        """The fingerprint leaves out the dates, so like baskets of another day would pass on it alone."""
        return (self.fingerprint, self.days) == (other.fingerprint, other.days)


@dataclass(frozen=True)
class Ledger:
    settings: str = ""  # a digest of all that shapes the result, side files included
    reading: str = ""  # what the input as a whole settled: the order of day and month, the types of the groups
    files: dict[str, FileEntry] = field(default_factory=dict)
    periods: dict[Period, PeriodEntry] = field(default_factory=dict)
    # Periods that are stored as they once were, and not as the files now have them.
    kept: list[Period] = field(default_factory=list)
    # The files that those were mined from. Early ledgers lack this.
    kept_files: dict[Period, Stamps] = field(default_factory=dict)
    reader: int = 1  # the version of the rules by which the files were read
    settled: dict[str, Any] = field(default_factory=dict)  # by a scan of the rows, as the ranges of numbers are

    def to_json(self) -> dict[str, Any]:
        periods = [[period, asdict(entry)] for period, entry in self.periods.items()]
        return asdict(self) | {"periods": periods, "kept_files": list(self.kept_files.items())}

    @classmethod
    def from_json(cls, stored: dict[str, Any] | None) -> "Ledger":
        if not stored:
            return cls()
        files = {path: FileEntry(**entry) for path, entry in stored["files"].items()}
        periods = {period: PeriodEntry(**{"method": 1} | entry) for period, entry in stored["periods"]}
        kept_files = dict(stored.get("kept_files", []))
        later = {name: stored[name] for name in ("reader", "settled") if name in stored}
        return cls(stored["settings"], stored["reading"], files, periods, stored["kept"], kept_files, **later)

    def sources(self) -> dict[Period, Stamps]:
        """The files that each period was mined from."""
        return files_by_period(self.files) | self.kept_files

    def outdated(self) -> set[Period]:
        return {period for period, entry in self.periods.items() if entry.method != METHOD_VERSION}

    def has_forgotten_files(self, period: Period) -> bool:
        return period in self.kept and period not in self.kept_files

    def lost(self, fresh: dict[Period, PeriodEntry], reread: Iterable[Period]) -> list[Period]:
        """The stored periods among `reread` that are gone from the input, or have lost over half their records."""
        reread = set(reread)
        return [
            period
            for period, entry in self.periods.items()
            if period in reread and (period not in fresh or 2 * fresh[period].records < entry.records)
        ]

    def loss_error(self, lost: list[Period], fresh: dict[Period, PeriodEntry]) -> InputError:
        def described(period: Period) -> str:
            now = f"{fresh[period].records:,}" if period in fresh else "none"
            return f"{period} ({self.periods[period].records:,} records stored, {now} in the input)"

        return InputError(
            f"The input has lost all or most of a stored period: {listing(map(described, lost), 3)}. "
            "Nothing was changed. Add --keep-stored to keep what is stored, as when you feed only new files, "
            "or --follow-input to match the input."
        )


def files_by_period(files: dict[str, FileEntry]) -> defaultdict[Period, Stamps]:
    periods: defaultdict[Period, Stamps] = defaultdict(dict)
    for path, entry in files.items():
        for period in entry.periods:
            periods[period][path] = entry.stamp
    return periods
