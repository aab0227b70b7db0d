"""`itemsets`: the frequent, closed or maximal sets of items in each period."""

from typing import Any

import pyarrow as pa

from ruletide.jobs.by_period import Mined, PeriodJob
from ruletide.jobs.itemsets_tasks import ReportingMiner
from ruletide.jobs.job import Reading
from ruletide.jobs.sinks import Sink
from ruletide.jobs.summary import Summary
from ruletide.miners.itemsets.query import ItemsetQuery
from ruletide.records.units import Unit, UnitSize
from ruletide.runners.runner import Notes
from ruletide.runners.searching import search_units
from ruletide.settings import DEFAULT_TOP, ItemsetSettings


class ListingItemsets(PeriodJob):
    command = main_table = "itemsets"
    settings: ItemsetSettings

    def __init__(self, data: Any, settings: ItemsetSettings) -> None:
        super().__init__(data, settings)
        self.query = _query_of(settings)
        self.tables(self.table_names, dict.fromkeys(self.layout.by, pa.null()))  # refuses a clash of names at once

    @property
    def table_names(self) -> list[str]:
        return ["itemsets", "items", "periods"]

    def search(self, reading: Reading, sizes: dict[Unit, UnitSize], sink: Sink) -> Notes:
        return sink.put(search_units(self.runner, reading.intake.chunks, sizes, ReportingMiner(self.query)))

    def conclude(self, mined: Mined, summary: Summary, sink: Sink) -> dict[str, Any]:
        summary.itemsets = mined.listed
        if not mined.listed:
            summary.notes.append(f"There are no itemsets, {self.why_no_pairs(mined.sizes) or self._why_none_pass()}")
        return {}

    def _why_none_pass(self) -> str:
        query = self.query
        remedies = [
            *["a lower --min-support or --min-count"] * self.settings.has_threshold,
            *["a lower --min-size"] * (query.min_size > 1),
            *["a higher --max-size, or --kind frequent"] * bool(query.max_size and query.kind != "frequent"),
        ]
        advice = f" Try {', or '.join(remedies)}." if remedies else ""
        return f"because none is of the kind, size and count asked for.{advice}"


def _query_of(settings: ItemsetSettings) -> ItemsetQuery:
    top = settings.top or ("all" if settings.has_threshold else DEFAULT_TOP)
    return ItemsetQuery(
        settings.kind,
        settings.min_size or (1 if settings.max_size == 1 else 2),
        settings.max_size if isinstance(settings.max_size, int) else None,
        top if isinstance(top, int) else None,
        settings.min_count or 1,
        settings.min_support or 0,
    )
