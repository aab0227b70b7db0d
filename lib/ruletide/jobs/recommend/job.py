"""`recommend`: the next items for each record, from the companions or the rules of one period."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.analysis.recommender import Recommender
from ruletide.errors import listing, require
from ruletide.jobs.job import Job, key_types
from ruletide.jobs.recommend.inheriting import inherit
from ruletide.jobs.recommend.sources import COMPANIONS, Offers, RuleSource, refuse_too_many
from ruletide.jobs.recommend.tasks import Matcher, Shelf
from ruletide.jobs.sinks import Sink
from ruletide.jobs.summary import Summary, counted
from ruletide.progress import begin_stage
from ruletide.read.names import clean_names
from ruletide.records.units import Unit, UnitSize, rows_by_key
from ruletide.runners.parts import Tables
from ruletide.schema import TEXT, WHOLE
from ruletide.settings import RecommendSettings


class Recommending(Job):
    command = "recommend"
    main_table = "recommendations"
    settings: RecommendSettings

    def __init__(self, source: RuleSource, data: Any, settings: RecommendSettings) -> None:
        super().__init__(data, inherit(settings, source.settings, data), keeps_ids=True)
        self.source, self._mined_by = source, list(source.settings["by"])
        self.settled.offer(source.settled, binds=True)
        require(
            len(self.layout.by) == len(self._mined_by),
            f"The rules were mined --by {listing(self._mined_by) or 'nothing'}, so name as many --by columns here.",
        )

    def run(self, sink: Sink) -> tuple[Summary, dict[str, Any]]:
        reading, offers = self.whole_input, self.source.read()
        offers, sizes = self._without_excluded(offers), reading.intake.tally.units
        ids = key_types(reading.intake.types, self.layout.record) or {"record": WHOLE}
        by = key_types(reading.intake.types, self.layout.by)
        has_labels = pc.any(pc.not_equal(offers.items["item"], offers.items["label"])).as_py()
        schemas = self.tables(["recommendations"], by | ids, labelled=bool(has_labels)).schemas
        sink.tables = Tables(schemas, by)
        shelves, strangers = self._shelves(offers, sizes, "item_label" in schemas["recommendations"].names)

        kind = "companion" if self.source.ranking == COMPANIONS else "rule"
        begin_stage(f"Matching records with {counted(len(offers.rules), kind)}", self.runner.done)
        records = sum(size.records for size in sizes.values())
        numbering = reading.intake.row_numbering if self.layout.numbers_rows else None
        matcher = Matcher(shelves, kind, ids, self.settings.top, records, numbering)
        counts: Counter[str] = sum(sink.put(reading.intake.chunks.map(matcher.match)).of(Counter), Counter())

        summary = self.summary_of(reading)
        summary.records, summary.rules, summary.recommendations = records, len(offers.rules), counts["rows"]
        summary.notes += offers.notes
        if strangers:
            summary.notes.append(f"Nothing is known of {counted(len(strangers), 'group')}: {listing(strangers)}.")
        if unmatched := records - counts["matched"]:
            summary.notes.append(f"No {kind} has anything to offer {unmatched:,} of the {counted(records, 'record')}.")
        if counts["bestsellers"]:
            summary.notes.append(
                f"Bestsellers fill {counts['bestsellers']:,} of the {counted(counts['rows'], 'row')}, "
                "as the column offered_as shows. --no-fill leaves them out."
            )
        return summary, {"rankings": list(filter(None, [self.source.ranking]))}

    @cached_property
    def _prefixes(self) -> tuple[str, ...]:
        return self.layout.attributes.prefixes(self.layout.fold_case) if self.layout.attributes else ()

    def _without_excluded(self, offers: Offers) -> Offers:
        """--exclude takes an item out of the records, which must not make it one that they lack."""
        if not self.settings.exclude:
            return offers
        rules, items, notes = offers
        names = pa.array(list(self.layout.shaping.excluded if self.layout.shaping else ()), TEXT)
        by_name, by_label = (
            pc.is_in(clean_names(items[each], self.settings.fold_case), names) for each in ("item", "label")
        )
        excluded = items["item"].filter(pc.or_(by_name, by_label)).combine_chunks()
        consequents, is_kept = rules["consequent"].combine_chunks(), np.ones(len(rules), bool)
        is_kept[pc.list_parent_indices(consequents).filter(pc.is_in(consequents.flatten(), excluded))] = False
        return Offers(rules.filter(is_kept), items.filter(pc.invert(pc.is_in(items["item"], excluded))), notes)

    def _shelves(
        self, offers: Offers, sizes: Mapping[Unit, UnitSize], labelled: bool
    ) -> tuple[dict[tuple, Shelf], list[str]]:
        """Those of the input's groups; and the groups that the result lacks, which get all the groups' bestsellers."""
        longest = 2 ** max(UnitSize.total(sizes.values()).entries_by_length.nonzero()[0].tolist(), default=0)
        fillers = 0 if self.settings.no_fill else self.settings.top + longest
        rules, items = offers.rules.combine_chunks(), offers.items.combine_chunks()  # or each `take` would
        rules_of, items_of = _rows_of_groups(rules, self._mined_by), _rows_of_groups(items, self._mined_by)
        groups = [unit.group for unit in sorted(sizes, key=lambda unit: unit.order)]
        refuse_too_many(sum(len(rules_of.get(group, ())) for group in groups))
        shelves = {}
        for group in filter(items_of.__contains__, groups):
            own = rules.take(rules_of.get(group, np.empty(0, np.int64)))
            shelves[group] = self._shelf(own, items.take(items_of[group]), fillers, labelled)
        if strangers := [group for group in groups if group not in shelves]:
            pooled = items.group_by("item").aggregate([("label", "min"), ("count", "sum")])
            pooled = pa.table({"item": pooled["item"], "label": pooled["label_min"], "count": pooled["count_sum"]})
            shelves |= dict.fromkeys(strangers, self._shelf(rules[:0], pooled, fillers, labelled))
        return shelves, [" ".join(value or "(null)" for value in group) for group in strangers]

    def _shelf(self, rules: pa.Table, items: pa.Table, fillers: int, labelled: bool) -> Shelf:
        sold = items.filter(items["count"].is_valid()).sort_by([("count", "descending"), ("item", "ascending")])
        counts, head_starts = sold["count"].to_numpy(), None
        if self.source.ranking == COMPANIONS:  # their scores leave out what popularity accounts for
            head_starts = pa.table({"item": sold["item"], "score": counts / max(counts.sum(), 1)})
        # A filled column takes all its values out of the running, so there is no telling how many are needed.
        bestsellers = sold["item"][: None if fillers and self._prefixes else fillers].combine_chunks()
        recommender = Recommender.of(rules, self.settings.combine == "blend", bestsellers, head_starts, self._prefixes)
        if not labelled:
            return Shelf(recommender, None)
        labels = items["label"].take(pc.index_in(recommender.names, items["item"])).combine_chunks()
        return Shelf(recommender, pc.coalesce(labels, recommender.names))


def _rows_of_groups(rows: pa.Table, by: list[str]) -> dict[tuple, np.ndarray]:
    if not by:
        return {(): np.arange(len(rows))}
    return rows_by_key([rows[name] for name in by]) if len(rows) else {}
