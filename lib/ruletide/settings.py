"""Every option and its default, once. The command line, Python and job files are all read through these models."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from ruletide.errors import InputError, require, unknown
from ruletide.job_file import read_job_file
from ruletide.option_types import (
    ANY_CASE,
    COMMA_SEPARATED,
    REPEATABLE,
    Limit,
    Name,
    Names,
    Path,
    PeriodOption,
    Positive,
    Table,
    Values,
    column_and_edges,
    flag,
    option,
)

DEFAULT_TOP = 10_000
LAYOUTS = ("items", "item", "text", "one_hot", "wide", "attributes", "baskets")
ITEM_OPTIONS = ("item_table", "level", "across", "value", "exclude", "max_record_size")


class InputSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    out: Path | None = option(None, "DIR", "The result folder: a local path or a URI.")
    engine: Annotated[Literal["auto", "embedded", "spark"], ANY_CASE] = option(
        "auto", "auto|embedded|spark", "Where the job runs: in this process, or on Spark. auto takes Spark if needed."
    )
    from_table: str | None = option(
        None, "NAME", "Read this table of Spark's catalog, in place of INPUT.", min_length=1
    )
    to_tables: str | None = option(
        None, "PREFIX", "Also save each table in Spark's catalog, as PREFIX and its name.", min_length=1
    )
    items: Name | None = option(None, "COL", "A row is a record; COL is an array, or text to split.")
    item_separator: str | None = option(None, "TEXT", "What parts the items in a text.  [default: ,]", min_length=1)
    record: Names = option([], "COL", "The record's id. With --item, a row is one item of a record. Repeatable.")
    item: Name | None = option(None, "COL", "The item in a row, with --record.")
    text: Name | None = option(None, "COL", "A row is a text; its items are the names found in it.")
    vocabulary: Path | None = option(None, "FILE", "The names to find, with aliases.  [default: those in --truth]")
    words: bool = flag("With --text: the items are its words, less the commonest, and no vocabulary is needed.")
    one_hot: bool = flag("A column per item.")
    wide: bool = flag("A row under a header is a record, and each cell an item. --record names an id column.")
    attributes: bool = flag("A row is a record, and each cell the item column=value. Numbers are cut into ranges.")
    baskets: bool = flag("A line is a record and every cell an item, whatever the file looks like.")
    ignore: Names = option([], "COL", "Leave this column out of --wide, --one-hot or --attributes. Repeatable.")
    no_header: bool = flag("The first row is data. The columns are called 1, 2 and so on.")
    sheet: Name | None = option(None, "NAME", "The sheet to read, where a workbook has several.")
    label: Name | None = option(None, "COL", "A readable name for each item.")
    item_table: Table = option(
        None, "FILE", "A row for each item. --label, --level, --across and --value may name its columns."
    )
    item_key: Name | None = option(
        None, "COL", "Its column of items.  [default: named as --item; with no --item, its first]"
    )
    item_sheet: Name | None = option(None, "NAME", "Its sheet, where its workbook has several.")
    level: Name | None = option(None, "COL", "Mine the categories in this column, in place of the items.")
    exclude: Names = option([], "ITEM", "Leave out the item with this name or label. Repeatable.")
    max_record_size: Positive | None = option(None, "N", "Leave out records with more items.")
    where: str | None = option(None, "SQL", "Use only the rows that meet this condition.")
    by: Names = option([], "COL", "Treat each group, such as a store, apart. Repeatable.")
    time_zone: str | None = option(
        None, "NAME", "The zone in which instants fall on days.  [default: UTC; for a Spark table, its session's]"
    )
    encoding: str = option("utf-8", "NAME", "The encoding of text files.")
    fold_case: bool = flag("Treat items that differ by letter case alone as one.")
    skip_bad_rows: bool = flag("Count and skip malformed rows and unreadable dates, instead of stopping.")

    @property
    def uses_catalog(self) -> bool:
        return bool(self.from_table or self.to_tables)

    @classmethod
    def load(cls, options: Mapping[str, Any]) -> Self:
        """Settings from options by their Python names, over those of the job file that `config` names."""
        given = {name: value for name, value in options.items() if value is not None}
        if config := given.pop("config", None):
            given = {name: value for name, value in read_job_file(config).items() if name != "input"} | given
        try:
            return cls(**given)
        except ValidationError as error:
            raise cls._explain(error.errors()[0]) from None

    @classmethod
    def _explain(cls, error: ErrorDetails) -> InputError:
        if not error["loc"]:
            return InputError(str(error["ctx"]["error"]))
        name, value = str(error["loc"][0]), error["input"]
        if name not in cls.model_fields:
            return unknown("option", name, cls.model_fields)
        if name in ("min_support", "min_confidence", "significance"):
            hint = " For a number of records, use --min-count." if name == "min_support" else ""
            return InputError(f"{spelled(name)} is a share from 0 to 1, such as 0.05, not {value}.{hint}")
        wanted = re.sub("^(Input|String|Value error,) ", "", error["msg"]).split(", unable")[0]
        or_all = ", or all" if "'all'" in str(cls.model_fields[name].annotation) else ""
        return InputError(f"{spelled(name)} {wanted}{or_all}, not {value!r}.")

    @model_validator(mode="before")
    @classmethod
    def _imply(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Words are folded, as are the names that options and side files give for them. A target is an attribute."""
        is_bare = not any(given.get(name) for name in LAYOUTS)
        implied = {"fold_case": True} if given.get("words") else {}
        return given | implied | ({"attributes": True} if is_bare and given.get("target") else {})

    @model_validator(mode="after")
    def _check_layout(self) -> Self:
        layouts = [spelled(name) for name in LAYOUTS if getattr(self, name)]
        require(len(layouts) < 2, f"{' and '.join(layouts)} describe different layouts. Give one of them.")
        require(not self.item or self.record, "--item needs --record, the column that says which rows belong together.")
        has_columns = layouts and not self.baskets
        require(
            has_columns or not self.record,
            "--record needs --item, the column with each row's item, --wide or --attributes.",
        )
        require(
            has_columns or not self.ignore,
            "--ignore needs --wide, --one-hot or --attributes. A basket file has no columns.",
        )
        require(not self.vocabulary or self.text, "--vocabulary needs --text, the column to search.")
        require(
            self.items or not (has_columns and self.item_separator), "--item-separator goes with --items or baskets."
        )
        require(not self.words or self.text, "--words needs --text, the column to take them from.")
        require(
            not (self.words and self.vocabulary), "Give --words for all words, or --vocabulary for its names alone."
        )
        require(
            not self.text or self.words or self.vocabulary or getattr(self, "truth", None),
            "--text needs --words, or the names to look for: give --vocabulary or --truth.",
        )
        return self

    @model_validator(mode="after")
    def _check_items(self) -> Self:
        given = [] if self.item_table else [name for name, value in self if value]
        for name in given:
            require(name not in ("item_key", "item_sheet"), f"{spelled(name)} needs --item-table.")
            if name in ("level", "across"):
                require(self.item, f"{spelled(name)} needs --item-table, or --item, where a row is one item.")
            if name in ("label", "value"):
                require(self.item or self.items, f"{spelled(name)} needs --item or --items, or an --item-table.")
        return self


class AttributeSettings(InputSettings):
    bins: int = option(5, "N", "The ranges to cut a column of numbers into, with --attributes.", ge=2, le=100)
    edges: Names = option([], "COL=N,N", "Cut this column at these numbers, as in age=18,65. Repeatable.")
    discrete: Names = option([], "COL", "Make every value of this column an item, however many there are. Repeatable.")

    @property
    def edges_by_column(self) -> dict[str, list[float]]:
        return dict(map(column_and_edges, self.edges))

    @model_validator(mode="after")
    def _check_attributes(self) -> Self:
        for name in self.model_fields_set.intersection(("bins", "edges", "discrete", "target")):
            is_default = getattr(self, name) == type(self).model_fields[name].default
            require(self.attributes or is_default, f"{spelled(name)} needs --attributes, where a cell is column=value.")
        require(
            len(self.edges_by_column) == len(self.edges), "--edges names a column twice. Give all its edges at once."
        )
        return self


class PeriodSettings(AttributeSettings):
    time: Name | None = option(None, "COL", "The date or time of each row.")
    period: PeriodOption | None = option(None, "UNIT", "day, week, month, quarter, half-year or year, with --time.")
    time_format: str | None = option(None, "FORMAT", "How dates are spelled, such as %d/%m/%Y.  [default: detected]")
    period_column: Name | None = option(None, "COL", "Ready-made period labels.")
    min_records: Positive = option(1, "N", "Skip periods and groups with fewer records.")

    @model_validator(mode="after")
    def _check_periods(self) -> Self:
        require(not (self.time and self.period_column), "Give --time or --period-column, not both.")
        require(not self.time or self.period, "--time needs --period: day, week, month, quarter, half-year or year.")
        require(self.time or not (self.period or self.time_format), "--period and --time-format need --time.")
        return self


class AcrossSettings(PeriodSettings):
    across: Name | None = option(None, "COL", "Keep only pairs whose sides differ in this column, such as the aisle.")

    @model_validator(mode="after")
    def _check_across(self) -> Self:
        require(not self.across or self.across != self.level, "Two categories of --level always differ. Drop --across.")
        return self


class ValueSettings(AcrossSettings):
    value: Name | None = option(None, "EXPR", "What a row is worth, such as 'Quantity * UnitPrice'.", min_length=1)


class RuleSettings(AcrossSettings):
    estimator: Annotated[list[Any], REPEATABLE] = option(
        [],
        "NAME[:VALUE]",
        "How to score rules. Repeatable.  [default: direct; least-lift with --target; all of them for evaluate]",
    )
    top: Limit | None = option(None, "K|all", f"Rules per period and estimator.  [default: {DEFAULT_TOP}]")
    top_per_antecedent: Positive | None = option(None, "K", "Rules per antecedent. Alone, it lifts the default --top.")
    max_antecedent: Limit | None = option(None, "L|all", "Items on the left of a rule.  [default: 1; 3 with --target]")
    keep_redundant: bool = flag("Also list longer rules that a shorter one scores as high as.")
    target: Name | None = option(None, "COL", "With --attributes, find what leads to this column's values.")
    antecedents: Values = option([], "ITEM|FILE", "An item allowed on the left, or a file of them. Repeatable.")
    consequents: Values = option([], "ITEM|FILE", "An item allowed on the right, or a file of them. Repeatable.")
    min_count: Positive | None = option(None, "N", "The least number of records that hold the whole rule.")
    min_support: float | None = option(None, "SHARE", "The same as a share of all records.", ge=0, le=1)
    min_confidence: float | None = option(None, "SHARE", "The least confidence.", ge=0, le=1)
    min_lift: float | None = option(None, "X", "The least lift.", ge=0, le=1e9)
    significance: float | None = option(
        None, "ALPHA", "Keep rules that beat chance at level ALPHA, corrected for the number tested.", gt=0, lt=1
    )
    truth: Path | None = option(None, "FILE", "True pairs to measure recall by: a header, then antecedent, consequent.")
    ranks: Annotated[list[Positive], COMMA_SEPARATED] = option([], "K,K,...", "The ranks at which to measure.")


class RerunSettings(PeriodSettings):
    keep_stored: bool = flag("Keep stored periods that the input lacks, wholly or in part.")
    follow_input: bool = flag("Remove or shrink such periods. With --keep-stored, keep those that are wholly absent.")
    recut: bool = flag("Choose afresh what the first run chose from the rows, such as the ranges of --attributes.")


class DiscoverSettings(RerunSettings, ValueSettings):
    """It has no options of its own."""


class MineSettings(RerunSettings, RuleSettings, ValueSettings):
    classic: bool = flag("Every rule that reaches a support and a confidence, of any length, ranked by confidence.")
    max_consequent: Limit = option(1, "M|all", "Items on the right of a rule, with --classic.")
    measure: Annotated[list[str], COMMA_SEPARATED] = option(
        [], "NAME|all", "Measures to write beside support, confidence and lift. Repeatable."
    )
    trends: bool = flag("Also write each rule's history and trend.")

    @model_validator(mode="after")
    def _check_mining(self) -> Self:
        require(self.classic or self.max_consequent == 1, "--max-consequent needs --classic.")
        require(
            not self.classic or self.min_count or self.min_support is not None,
            "--classic lists every rule above a threshold: give --min-support or --min-count.",
        )
        require(not self.classic or self.estimator in ([], ["mle"]), "--classic ranks by mle. Leave out --estimator.")
        require(self.truth or not self.ranks, "--ranks needs --truth, the pairs to measure recall by.")
        return self


class ItemsetSettings(RerunSettings):
    kind: Annotated[Literal["frequent", "closed", "maximal"], ANY_CASE] = option(
        "closed",
        "frequent|closed|maximal",
        "All itemsets; those that no larger one equals in count; or the largest that reach the threshold.",
    )
    top: Limit | None = option(None, "K|all", f"Itemsets per period.  [default: {DEFAULT_TOP}; with a threshold, all]")
    min_count: Positive | None = option(None, "N", "The least number of records that hold the itemset.")
    min_support: float | None = option(None, "SHARE", "The same as a share of all records.", ge=0, le=1)
    min_size: Positive | None = option(None, "N", "The fewest items in an itemset.  [default: 2]")
    max_size: Limit | None = option(None, "N|all", "The most items in an itemset.  [default: all]")

    @property
    def has_threshold(self) -> bool:
        return self.min_count is not None or self.min_support is not None

    @model_validator(mode="after")
    def _check_itemsets(self) -> Self:
        require(
            not isinstance(self.max_size, int) or (self.min_size or 1) <= self.max_size,
            f"--min-size {self.min_size} is more than --max-size {self.max_size}.",
        )
        require(
            self.kind != "maximal" or self.has_threshold,
            "Maximal itemsets are the largest that reach a threshold: give --min-support or --min-count. "
            "--kind closed needs none.",
        )
        return self


class EvaluateSettings(RuleSettings):
    tune_at: Positive | None = option(None, "K", "The rank at which parameters are tuned.  [default: the middle one]")
    hit_rate_at: Positive = option(10, "N", "Recommendations per record for the hit rate, without --truth.")


class RecommendSettings(InputSettings):
    top: Positive = option(10, "N", "Items to recommend for each record.")
    period: str | None = option(None, "LABEL", "The period whose rules are used.  [default: the latest complete one]")
    estimator: str | None = option(
        None, "NAME", "Use the rules of this ranking.  [default: a discovery's companions, or else the first]"
    )
    combine: Literal["blend", "best"] = option(
        "blend", "blend|best", "Score an item by all that offer it, or by the best rule or companion alone."
    )
    no_fill: bool = flag("Leave a short list as it is, and add no bestsellers.")


def spelled(name: str) -> str:
    return "--" + name.replace("_", "-")
