"""`recommend`: the next items for each record, from the rules of one period and ranking."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.analysis.recommender import Recommender
from ruletide.errors import require, unknown
from ruletide.jobs.job import Job, Summary, addresses_in, key_types, listing
from ruletide.jobs.recommend_tasks import Matcher
from ruletide.jobs.sinks import MemorySink, Sink
from ruletide.limits import limits
from ruletide.location import Location
from ruletide.progress import begin_stage
from ruletide.read.files import BASKET_EXTENSIONS, split_name
from ruletide.records.units import rows_by_key
from ruletide.runners.choosing import Engine
from ruletide.runners.parts import Tables
from ruletide.schema import WHOLE
from ruletide.settings import LAYOUTS, RecommendSettings
from ruletide.store.choosing import newest_first, rankings_named
from ruletide.store.folder import ResultFolder

RULE_COLUMNS = ["rank", "antecedent", "consequent", "score"]


@dataclass(frozen=True)
class RuleSource:
    """A result of `mine`, stored or not. `read` takes a period and a ranking, and gives their rules."""

    settings: dict[str, Any]
    rankings: list[str]
    periods: list[dict[str, Any]]
    read: Callable[[str | None, str], pa.Table]

    @classmethod
    def in_folder(cls, address: str | os.PathLike[str], settings: RecommendSettings) -> "RuleSource":
        Engine(settings.engine, None, settings.uses_catalog).reach(os.fspath(address))
        folder = ResultFolder(Location.of(address))
        require(folder.has("rules"), f"{folder.location} has no rules. Name a folder that `ruletide mine` wrote.")

        def read(period: str | None, ranking: str) -> pa.Table:
            return folder.read("rules", [*folder.by, *RULE_COLUMNS], _chosen(period, ranking))

        return cls(folder.manifest["settings"], folder.manifest["rankings"], folder.read("periods").to_pylist(), read)

    @classmethod
    def in_memory(cls, job: Any, sink: MemorySink) -> "RuleSource":
        def read(period: str | None, ranking: str) -> pa.Table:
            return sink.to_arrow("rules", _chosen(period, ranking)).select([*job.layout.by, *RULE_COLUMNS])

        rankings = [ranking.label for ranking in job.query.rankings]
        return cls(dict(job.settings), rankings, sink.to_arrow("periods").to_pylist(), read)

    def choose(self, period: str | None, estimator: str | None) -> tuple[str | None, str]:
        labels = list(dict.fromkeys(row["period"] for row in self.periods))
        require(labels, "The result has no periods, and so no rules to recommend from.")
        if period is None:
            period = newest_first(self.periods)[0]
        elif period not in labels:
            raise unknown("period", period, map(str, labels))
        if estimator is None:
            return period, self.rankings[0]
        return period, rankings_named(estimator, self.rankings, self.settings["estimator"], "the result")[0]


def _chosen(period: str | None, ranking: str) -> pc.Expression:
    in_period = pc.field("period").is_null() if period is None else pc.field("period") == period
    return in_period & (pc.field("ranking") == ranking)


class Recommending(Job):
    command = "recommend"
    main_table = "recommendations"
    settings: RecommendSettings

    def __init__(self, source: RuleSource, data: Any, settings: RecommendSettings) -> None:
        super().__init__(data, _inherit(settings, source.settings, _are_basket_files(data)), keeps_ids=True)
        self.period, self.ranking = source.choose(settings.period, settings.estimator)
        self.source = source
        mined_by = source.settings["by"]
        require(
            len(self.layout.by) == len(set(mined_by)),
            f"The rules were mined --by {listing(mined_by) or 'nothing'}, so name as many --by columns here.",
        )

    def run(self, sink: Sink) -> tuple[Summary, dict[str, Any]]:
        reading = self.whole_input
        rules = self.source.read(self.period, self.ranking)
        require(
            len(rules) <= limits().rules_to_recommend_from,
            f"There are {len(rules):,} rules to recommend from, and the limit is {limits().rules_to_recommend_from:,}. "
            "Mine with --top-per-antecedent 20.",
        )
        ids = key_types(reading.intake.types, self.layout.record) or {"record": WHOLE}
        by = key_types(reading.intake.types, self.layout.by)
        tables = Tables(self.tables(["recommendations"], by | ids).schemas, by)
        sink.tables = tables
        recommenders = _recommenders(rules, self.settings.combine == "blend")
        begin_stage(f"Matching records with {len(rules):,} rules", self.runner.done)
        records = sum(size.records for size in reading.intake.tally.units.values())
        numbering = None if self.layout.record or self.layout.is_baskets else reading.intake.row_numbering
        matcher = Matcher(recommenders, ids, self.settings.top, records, numbering)
        counts: Counter[str] = sum(sink.put(reading.intake.chunks.map(matcher.match)).of(Counter), Counter())

        summary = self.summary_of(reading)
        summary.records = records
        summary.rules, summary.recommendations = len(rules), counts["recommendations"]
        summary.notes.append(f"Used the {len(rules):,} rules of {self.period} under {self.ranking}.")
        if unmatched := summary.records - counts["records"]:
            summary.notes.append(
                f"No rule has anything to offer {unmatched:,} of the records. "
                "Mining with --estimator shared --top-per-antecedent 20 gives every item its rules."
            )
        return summary, {"rankings": [self.ranking]}


def _are_basket_files(data: Any) -> bool:
    addresses = [] if data is None else addresses_in(data)
    return bool(addresses) and all(split_name(address)[1] in BASKET_EXTENSIONS for address in addresses)


def _inherit(settings: RecommendSettings, mined: dict[str, Any], are_baskets: bool) -> RecommendSettings:
    """Records are read as they were for mining, unless the options say otherwise."""
    inherited = ["by", "fold_case"]
    is_table = any(mined.get(name) for name in LAYOUTS if name != "baskets")
    if not any(getattr(settings, name) for name in LAYOUTS) and not (are_baskets and is_table):
        inherited += [*LAYOUTS, "item_separator", "record", "ignore", "no_header"]
    if settings.text or "text" in inherited:
        inherited += ["vocabulary"]
    defaults = {name: mined[name] for name in inherited if mined.get(name)}
    if defaults.get("text") and "vocabulary" not in defaults:
        require(settings.vocabulary, "The rules were mined from text. Give --text and --vocabulary.")
    return RecommendSettings.load(defaults | settings.model_dump(exclude_unset=True))


def _recommenders(rules: pa.Table, blends: bool) -> dict[tuple, Recommender]:
    by = rules.column_names[: -len(RULE_COLUMNS)]
    rules = rules.sort_by("rank")
    if not by:
        return {(): Recommender.of(rules, blends)} if len(rules) else {}
    groups = rows_by_key([rules[name] for name in by])
    return {group: Recommender.of(rules.take(rows), blends) for group, rows in groups.items()}
