"""What `show` can be asked, and which of that makes sense for each table."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from ruletide.errors import InputError, require, unknown
from ruletide.schema import TABLES, item_columns
from ruletide.store.folder import ResultFolder

RANK, RELEVANCE = "rank", "relevance"
# Each measure is a product of counts over another. `records` comes from periods/ where a table lacks it.
RATIOS: dict[str, list[tuple[list[str], list[str]]]] = {
    "min_count": [(["count"], [])],
    "min_support": [(["count"], ["records"])],
    "min_confidence": [(["count"], ["antecedent_count"])],
    "min_lift": [
        (["count", "records"], ["antecedent_count", "consequent_count"]),
        (["count", "records"], ["item_count", "other_count"]),
    ],
}
# Tables whose rows lead from one item to another under other names than a rule's.
_SEARCHED = {
    "companions": {"item": ["item"], "antecedent": ["item"], "consequent": ["other"]},
    "recommendations": {"consequent": ["item"]},
}
SEARCHES = ("item", "antecedent", "consequent")
CATEGORY = "category"


@dataclass(frozen=True, kw_only=True)
class RowChoice:
    period: object = None
    group: object = None
    estimator: str | None = None
    item: object = None
    antecedent: object = None
    consequent: object = None
    category: object = None
    min_count: int | str | None = None
    min_support: float | str | None = None
    min_confidence: float | str | None = None
    min_lift: float | str | None = None
    sort: str = RANK
    reverse: bool = False
    limit: int | None = None
    weights: Mapping[str, float | str] | None = None
    unrated: bool = False

    @property
    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: value for field, value in values if value not in (field.default, (), [], {})}

    def check(self, folder: ResultFolder, table: str) -> None:
        if folder.manifest["tables"] and not folder.has(table):
            raise unknown("table", table, folder.manifest["tables"], str(folder.location))
        folder.dataset(table)  # It explains a first run that did not finish.
        require(
            self.limit is None or self.limit >= 0,
            f"The limit must be 0 or more, not {self.limit}. Leave it out to get every row.",
        )
        for option in [*self.given, *[RELEVANCE] * (self.sort == RELEVANCE)]:
            if not _applies(option, table):
                raise _refusal(option, table, folder)
        require(
            self.sort == RELEVANCE or not (self.weights or self.unrated),
            "--weight and --unrated apply to the order by relevance. Add --sort relevance.",
        )


def searched_columns(option: str, table: str) -> list[str]:
    option = "item" if option == CATEGORY else option
    usual = [name for name in item_columns(table) if option in ("item", name)]
    return _SEARCHED.get(table, {}).get(option, usual)


def ratio_of(option: str, table: str) -> tuple[list[str], list[str]] | None:
    at_hand = {*TABLES[table], "records"}
    return next(((over, under) for over, under in RATIOS[option] if at_hand >= {*over, *under}), None)


def _applies(option: str, table: str) -> bool:
    if option in (*SEARCHES, CATEGORY):
        return bool(searched_columns(option, table))
    if option in RATIOS:
        return bool(ratio_of(option, table))
    if option in (RELEVANCE, "weights", "unrated"):
        return table == "rules"
    needed = {"period": {"period"}, "estimator": {"ranking", "estimator"}}.get(option)
    return not needed or bool(needed & TABLES[table].keys())


def _refusal(option: str, table: str, folder: ResultFolder) -> InputError:
    spelled = {RELEVANCE: "sort relevance", "weights": "weight"}.get(option, option.replace("_", "-"))
    others = [name for name in folder.manifest["tables"] if _applies(option, name)]
    fix = f"Leave it out, or choose with --table one of: {', '.join(others)}." if others else "Leave it out."
    if option in SEARCHES and _applies("item", table):
        fix = "Its items stand in no direction: use --item."
    return InputError(f"--{spelled} does not apply to the table {table}. {fix}")
