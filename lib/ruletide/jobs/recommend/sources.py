"""What `recommend` draws on: the companions or rules of one period of a result, and its items."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import require, unknown
from ruletide.jobs.sinks import MemorySink
from ruletide.jobs.summary import counted
from ruletide.limits import limits
from ruletide.location import Location
from ruletide.records.units import ONLY_PERIOD
from ruletide.runners.choosing import Engine
from ruletide.settings import RecommendSettings
from ruletide.store.choosing import newest_first, rankings_named
from ruletide.store.folder import ResultFolder
from ruletide.store.ledger import Ledger

COMPANIONS = "companions"
# A result of `mine` in which a smaller share of the items has a rule recommends poorly.
ENOUGH_COVERED = 0.9


class Offers(NamedTuple):
    """Both tables start with the group columns."""

    rules: pa.Table  # antecedent, consequent and score, best first
    items: pa.Table  # item, label and count. One that must not fill a list has no count
    notes: list[str]


class RuleSource(Protocol):
    settings: dict[str, Any]  # those that it was mined with, as far as they are known
    ranking: str | None
    settled: dict[str, Any]  # as `Settled.to_json` gave it

    def read(self) -> Offers: ...


# Takes a table, its columns and a condition.
_Reader = Callable[[str, list[str], pc.Expression], pa.Table]


class ResultSource:
    """A result of `discover` or `mine`, stored or not. Companions count as its first ranking."""

    def __init__(
        self,
        read: _Reader,
        mined: dict[str, Any],
        settled: dict[str, Any],
        rankings: list[str],
        asked: RecommendSettings,
    ) -> None:
        self.settings, self.settled, self._read, self._rankings = mined, settled, read, rankings
        self._period = choose_period(read("periods", ["period", "complete"], pc.scalar(True)).to_pylist(), asked.period)
        self.ranking: str | None = rankings[0]
        if asked.estimator is not None:
            self.ranking = rankings_named(asked.estimator, rankings, mined["estimator"], "the result")[0]

    @classmethod
    def in_folder(cls, address: str | os.PathLike[str], asked: RecommendSettings) -> "ResultSource":
        Engine(asked.engine, None, asked.uses_catalog).reach(os.fspath(address))
        folder = ResultFolder(Location.of(address))
        require(
            folder.has("rules"),
            f"{folder.location} has no rules. Name a folder that `ruletide discover` or `ruletide mine` wrote.",
        )
        rankings = [COMPANIONS] * folder.has(COMPANIONS) + folder.manifest["rankings"]
        settled = Ledger.from_json(folder.manifest.get("ledger")).settled
        return cls(folder.read, folder.manifest["settings"], settled, rankings, asked)

    @classmethod
    def in_memory(cls, job: Any, sink: MemorySink, asked: RecommendSettings) -> "ResultSource":
        def read(table: str, columns: list[str], where: pc.Expression) -> pa.Table:
            return sink.to_arrow(table, where).select(columns)

        rankings = [COMPANIONS] * (COMPANIONS in sink.tables.schemas) + [each.label for each in job.query.rankings]
        return cls(read, dict(job.settings) | {"by": list(job.layout.by)}, job.settled.to_json(), rankings, asked)

    def read(self) -> Offers:
        by, period = self.settings["by"], pc.field("period")
        in_period = period.is_null() if self._period is None else period == self._period
        items = self._read("items", [*by, "item", "label", "count"], in_period)
        if self.ranking == COMPANIONS:
            rules = companions_as_rules(self._read(COMPANIONS, [*by, "item", "other", "score"], in_period))
            notes = [used(len(rules), self._period, COMPANIONS)]
            return Offers(rules.sort_by([("score", "descending")]), items, notes)
        columns = [*by, "antecedent", "consequent", "score", "rank"]
        rules = self._read("rules", columns, in_period & (pc.field("ranking") == self.ranking))
        if self.settings.get("consequents") or self.settings.get("target"):  # then no other item may be offered
            is_allowed = pc.is_in(items["item"], pc.list_flatten(rules["consequent"]).unique())
            items = items.drop_columns("count").append_column("count", pc.if_else(is_allowed, items["count"], None))
        notes = [used(len(rules), self._period, self.ranking), *self._advice(rules, items)]
        return Offers(rules.sort_by("rank").drop_columns("rank"), items, notes)

    def _advice(self, rules: pa.Table, items: pa.Table) -> list[str]:
        if COMPANIONS in self._rankings:
            return ["Its companions recommend better than its rules. To use them, leave out --estimator."]
        covered, known = len(pc.list_flatten(rules["antecedent"]).unique()), len(items["item"].unique())
        if covered >= ENOUGH_COVERED * known or any(map(self.settings.get, ("antecedents", "consequents", "target"))):
            return []
        return [
            f"Only {covered:,} of the {counted(known, 'item')} lead to a rule, which makes for poor recommendations. "
            "Recommend from a result of `ruletide discover`, which lists each item's companions."
        ]


def choose_period(periods: list[dict[str, Any]], asked: str | None) -> str | None:
    """Given rows as in periods/."""
    labels = list(dict.fromkeys(row["period"] for row in periods))
    require(labels, "The result has no periods, and so no rules to recommend from.")
    if asked is not None and asked not in labels:
        raise unknown("period", asked, map(str, labels))
    return newest_first(periods)[0] if asked is None else asked


def used(rules: int, period: object, ranking: str | None) -> str:
    when = "" if period == ONLY_PERIOD else f" of period {'(null)' if period is None else period}"
    if ranking == COMPANIONS:
        return f"Used {counted(rules, 'companion')}{when}."
    return f"Used {counted(rules, 'rule')}{when}{f' under {ranking}' if ranking else ''}."


def companions_as_rules(rows: pa.Table) -> pa.Table:
    starts = np.arange(len(rows) + 1, dtype=np.int32)
    for name, side in {"item": "antecedent", "other": "consequent"}.items():
        rows = rows.append_column(side, pa.ListArray.from_arrays(starts, rows[name].combine_chunks()))
    return rows.drop_columns(["item", "other"])


def refuse_too_many(rules: int) -> None:
    require(
        rules <= limits().rules_to_recommend_from,
        f"There are {rules:,} rules to recommend from, and the limit is {limits().rules_to_recommend_from:,}. "
        "Take fewer groups at a time with --where, mine with a --top-per-antecedent, "
        "or pass ruletide.recommend a filtered DataFrame of the rules.",
    )
