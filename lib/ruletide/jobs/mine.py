"""`mine`: the ranked rules of each period."""

from dataclasses import replace
from typing import Any
from uuid import uuid4

import pyarrow as pa

from ruletide.analysis.ranks import curve_ranks
from ruletide.analysis.truth import Truth
from ruletide.jobs.by_period import Mined, PeriodJob
from ruletide.jobs.comparisons.update import compare_units
from ruletide.jobs.job import Reading
from ruletide.jobs.mine_tasks import RuleMiner
from ruletide.jobs.periods import check_truth, remark_on_chance
from ruletide.jobs.setup import measures_of, query_of
from ruletide.jobs.sinks import Sink
from ruletide.jobs.summary import Summary
from ruletide.miners.miner import Miner
from ruletide.progress import begin_stage
from ruletide.records.units import Unit, UnitSize
from ruletide.runners.runner import Notes
from ruletide.runners.searching import search_units
from ruletide.scores.estimator import Estimator
from ruletide.scores.measures import EXPECTED
from ruletide.settings import MineSettings

DEFAULT_RANKS = [100, 1000, 4000, 12000]


class Mining(PeriodJob):
    command = "mine"
    main_table = "rules"
    settings: MineSettings
    measures: list[str]

    def __init__(self, data: Any, settings: MineSettings) -> None:
        super().__init__(data, settings)
        self.measures = measures_of([*settings.measure, *[EXPECTED] * bool(settings.value)], settings.classic)
        # By confidence, the target's commonest value would take the whole list.
        query = query_of(settings, ["least-lift" if settings.target else "direct"])
        self.query = replace(query, writes_expected=EXPECTED in self.measures)
        self.ranks = sorted(set(settings.ranks or DEFAULT_RANKS))
        self.truth = (
            Truth.of(self.side_files.truth, curve_ranks(self.ranks[-1], self.ranks)) if settings.truth else None
        )
        self.layout = replace(self.layout, gives_examples="links" in self.table_names)
        self.tables(self.table_names, dict.fromkeys(self.layout.by, pa.null()), self.measures)

    @property
    def table_names(self) -> list[str]:
        judged, followed = ["metrics", "curves"] * bool(self.truth), ["history", "trends"] * self.settings.trends
        sorted_into = ["categories"] * bool(self.item_options and self.item_options.has_categories)
        return ["rules", "items", "periods", *sorted_into, *judged, *followed]

    def miner(self, rule_miner: RuleMiner) -> Miner:
        return rule_miner

    def scoring(self) -> list[Any]:
        """An estimator of the user's own may have been edited since, and nothing would show it."""
        return [uuid4() if isinstance(each, Estimator) else each for each in self.settings.estimator]

    def search(self, reading: Reading, sizes: dict[Unit, UnitSize], sink: Sink) -> Notes:
        query = self.narrowed(self.query, reading)
        is_traced = self.settings.value or self.layout.gives_examples
        miner = self.miner(RuleMiner(query, self.measures, self.truth, self.ranks, () if is_traced else self.layout.by))
        parts = search_units(self.runner, reading.intake.chunks, sizes, miner)
        if not is_traced:
            return sink.put(parts)
        from ruletide.jobs.examples_and_values import with_traces

        parts, notes = parts.keep()
        begin_stage("Adding up values" if self.settings.value else "Choosing examples", self.runner.done)
        sink.put(with_traces(self.runner, reading.intake, sizes, parts, sink.tables, self.layout.numbers_rows))
        return notes

    def conclude(self, mined: Mined, summary: Summary, sink: Sink) -> dict[str, Any]:
        if self.item_options and self.item_options.has_categories:
            sink.put_table("categories", self.item_options.categories(lambda: self.whole_input.intake.tally.sightings))
        if self.settings.truth:
            check_truth(mined.periods, mined.reports, self.settings.truth, summary)
        if self.compared_tables:
            compare_units(self, mined, summary, sink)
        summary.rules = mined.listed
        remark_on_chance(mined.reports, mined.incomplete, summary, self.settings.attributes)
        is_default = not (self.settings.estimator or self.settings.classic or self.settings.consequents)
        if (target := self.settings.target) and summary.rules and is_default:
            summary.notes.append(
                f"The rules that most raise a value of {target} above its usual share come first, so rare values lead. "
                f"For one value alone, add --consequents {target}=VALUE."
            )
        if not summary.rules:
            summary.notes.append(self._why_no_rules(mined.sizes))
        return {"rankings": [ranking.label for ranking in self.query.rankings]}

    def _why_no_rules(self, sizes: dict[Unit, UnitSize]) -> str:
        if cause := self.why_no_pairs(sizes):
            return f"There are no rules, {cause}"
        return "There are no rules: none passes the filters, the estimator's threshold and the lists of allowed items."
