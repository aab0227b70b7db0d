"""What `itemsets` does with each unit, in its tasks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ruletide.jobs.reports import Found, UnitReport
from ruletide.jobs.rows import item_rows
from ruletide.miners.itemsets.miner import ItemsetMiner, Listed
from ruletide.miners.miner import Note, Rows
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.units import Unit


@dataclass(frozen=True)
class ReportingMiner(ItemsetMiner):
    """Adds what every result says of a unit."""

    def finish(self, unit: Unit, dictionary: ItemDictionary, state: Any) -> Iterator[Rows | Note]:
        report = UnitReport.of(unit, dictionary)
        for part in super().finish(unit, dictionary, state):
            if isinstance(part, Note) and isinstance(part.content, Listed):
                report.listed = part.content.itemsets
            else:
                yield part
        yield Rows("items", item_rows(dictionary))
        yield Note(report)
        yield Note(Found(unit, {"items", *["itemsets"] * bool(report.listed)}))
