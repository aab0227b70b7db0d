"""The units that are compared, and their records. A re-run sifts the files of those that it has not read."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import pyarrow.compute as pc

from ruletide.jobs.comparisons.sifting import Sifter, Wanted, can_sift
from ruletide.jobs.stored_units import rows_by_unit, stored_units
from ruletide.records.units import Group, Unit, UnitChunk, UnitSize, by_group
from ruletide.runners.runner import Flow, Message
from ruletide.store.folder import ResultFolder
from ruletide.store.ledger import Ledger, Period

if TYPE_CHECKING:
    from ruletide.jobs.job import Job


@dataclass(frozen=True)
class ComparedUnits:
    """`chunks` and `sizes` are of those that were read. Their counts in `folder` stand for the `unchanged` periods."""

    job: "Job"
    chunks: Flow[UnitChunk]
    sizes: dict[Unit, UnitSize]
    folder: ResultFolder | None
    unchanged: set[Period]

    @cached_property
    def stored(self) -> dict[Unit, int]:
        """With the records of each. Empty if none is of use."""
        return stored_units(self.folder) if self.folder and self.unchanged else {}

    @cached_property
    def unread(self) -> set[Unit]:
        periods = self.unchanged - {unit.period for unit in self.sizes}
        return {unit for unit in self.stored if unit.period in periods}

    @cached_property
    def records(self) -> dict[Unit, int]:
        """Of every unit, in order."""
        units = sorted([*self.sizes, *self.unread], key=lambda unit: unit.order)
        return {unit: self.sizes[unit].records if unit in self.sizes else self.stored[unit] for unit in units}

    @cached_property
    def groups(self) -> dict[Group, dict[Unit, int]]:
        """A group's number, which is the address and the turn of its messages, is its place here."""
        return by_group(self.records)

    def entries_in(self, periods: Sequence[Period]) -> dict[Unit, int]:
        entries = {unit: size.entries for unit, size in self.sizes.items() if unit.period in periods}
        if self.folder and (unread := {unit.period for unit in self.unread}.intersection(periods)):
            keys = ["period", *self.folder.by]
            items = self.folder.read("items", [*keys, "count"], pc.field("period").isin(unread))
            sums = items.group_by(keys).aggregate([("count", "sum")])
            counts = sums["count_sum"].to_pylist()
            entries |= {unit: counts[row] for unit, (row,) in rows_by_unit(sums, self.folder.by).items()}
        return entries

    def with_unread(self, wanted: Wanted) -> tuple[Flow[UnitChunk], dict[Unit, UnitSize]]:
        """Chunks and sizes for all the units. Those of an unread one are only enough to count what is `wanted`.

        A file may hold records of several periods, so each reading gives only its own units.
        """
        chunks = self.chunks.map(partial(_only, set(self.sizes)))
        sizes = self.sizes | {unit: UnitSize() for unit in self.unread}
        if not (self.folder and wanted):
            return chunks, sizes
        job, ledger = self.job, Ledger.from_json(self.folder.manifest["ledger"])
        periods = {unit.period for unit in self.unread}
        paths = {path for path, entry in ledger.files.items() if periods.intersection(entry.periods)}
        intake = job.read(
            [file for file in job.files if file.path in paths],
            [entry.date_evidence for entry in ledger.files.values()],
            Sifter(job.layout, wanted).sift if can_sift(job.layout) else iter,
        ).intake
        sizes |= {unit: size for unit, size in intake.tally.units.items() if unit in self.unread}
        return chunks.union(intake.chunks.map(partial(_only, self.unread))), sizes


def _only(units: Container[Unit], chunks: Iterator[Message[UnitChunk]]) -> Iterator[Message[UnitChunk]]:
    return (message for message in chunks if message.content.unit in units)
