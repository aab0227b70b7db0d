"""The units that a re-run has not read. A newly listed rule needs its counts there, so it takes an excerpt of them."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import pyarrow.compute as pc

from ruletide.jobs.comparisons.excerpt import Excerpt, Wanted, can_cut
from ruletide.records.units import Unit, UnitChunk, UnitSize, rows_by_key
from ruletide.runners.runner import Flow, Message
from ruletide.store.folder import ResultFolder
from ruletide.store.ledger import Ledger, Period

if TYPE_CHECKING:
    from ruletide.jobs.job import Job


@dataclass(frozen=True)
class Unread:
    job: "Job"
    stored: ResultFolder
    records: dict[Unit, int]

    def entries_in(self, periods: Sequence[Period]) -> dict[Unit, int]:
        if not (periods := [unit.period for unit in self.records if unit.period in periods]):
            return {}
        keys = ["period", *self.stored.by]
        items = self.stored.read("items", [*keys, "count"], pc.field("period").isin(set(periods)))
        sums = items.group_by(keys).aggregate([("count", "sum")])
        entries, units = sums["count_sum"].to_pylist(), rows_by_key([sums[name] for name in keys])
        return {Unit(key[0], key[1:]): entries[row] for key, (row,) in units.items()}

    def read(self, wanted: Wanted, others: Flow[UnitChunk]) -> tuple[Flow[UnitChunk], dict[Unit, UnitSize]]:
        """The `others` with enough of these units' records to count what is wanted, and the sizes of what was added.

        A file may hold records of several periods, so each reading gives only its own units.
        """
        sizes, units = {unit: UnitSize() for unit in self.records}, set(self.records)
        others = others.map(partial(_only, units, False))
        if not wanted:
            return others, sizes
        ledger, periods = Ledger.from_json(self.stored.manifest["ledger"]), {unit.period for unit in units}
        paths = {path for path, entry in ledger.files.items() if periods.intersection(entry.periods)}
        intake = self.job.read(
            [file for file in self.job.files if file.path in paths],
            [entry.date_evidence for entry in ledger.files.values()],
            Excerpt(self.job.layout, wanted).cut if can_cut(self.job.layout) else iter,
        ).intake
        sizes |= {unit: size for unit, size in intake.tally.units.items() if unit in units}
        return others.union(intake.chunks.map(partial(_only, units, True))), sizes


def _only(units: Container[Unit], among: bool, chunks: Iterator[Message[UnitChunk]]) -> Iterator[Message[UnitChunk]]:
    return (message for message in chunks if (message.content.unit in units) == among)
