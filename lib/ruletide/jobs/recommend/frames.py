"""Recommending from a Spark or pandas DataFrame of rules or companions, such as one that the user has filtered."""

from collections.abc import Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError, listing, require
from ruletide.jobs.recommend.sources import (
    COMPANIONS,
    Offers,
    choose_period,
    companions_as_rules,
    refuse_too_many,
    used,
)
from ruletide.jobs.summary import counted
from ruletide.option_types import is_frame
from ruletide.read.names import as_text, clean_names
from ruletide.records.lists import Lists
from ruletide.records.units import ONLY_PERIOD, natural_order
from ruletide.schema import SIDES, TABLES, TEXT, WHOLE, table_schema
from ruletide.scores.measures import EXPECTED, MEASURES
from ruletide.settings import RecommendSettings
from ruletide.store.choosing import rankings_named

if TYPE_CHECKING:
    from ruletide.runners.spark.rows import SparkRows

_JOINT = "\x1f"
_INDEXES = ("index", "level_0")  # which pandas' reset_index puts first


class _Section(NamedTuple):
    """Of a frame: one period, ranking and group."""

    keys: dict[str, Any]
    rows: int


def _period_among(periods: list, asked: RecommendSettings) -> Any:
    period_of = {None if period is None else str(period): period for period in periods}
    rows = [{"period": label, "complete": None} for label in sorted(period_of, key=natural_order)]
    return period_of[choose_period(rows, asked.period)]


def _ranking_among(found: list, asked: RecommendSettings) -> str:
    rankings: Sequence[str] = sorted(set(map(str, found)))
    if asked.estimator is not None:
        rankings = rankings_named(asked.estimator, rankings, [], "the DataFrame")
    require(len(rankings) == 1, f"The rules are ranked by {listing(rankings)}. Choose one with estimator=.")
    return rankings[0]


_CHOOSERS = {"period": _period_among, "ranking": _ranking_among}


def _leading(columns: list[str]) -> list[str]:
    """The group columns, which come before `period` in a result's tables."""
    own = {*table_schema("rules", {}, [*MEASURES, EXPECTED], labelled=True, valued=True).names, *TABLES[COMPANIONS]}
    first = takewhile(lambda name: name not in own, columns)
    return [name for name in first if name not in _INDEXES] if "period" in columns else []


class FrameSource:
    def __init__(self, frame: Any, asked: RecommendSettings) -> None:
        self.settled: dict[str, Any] = {}
        require(
            is_frame(frame),
            "The rules must be a result of discover or mine, its folder, or a Spark or pandas DataFrame, "
            f"not {type(frame).__name__}.",
        )
        self._rows = _rows_of(frame)
        self._columns = columns = list(map(str, frame.columns))
        self._are_companions = "other" in columns and not {"antecedent", "item_count", "similarity"} & {*columns}
        self._sides = ("item", "other") if self._are_companions else SIDES
        self._score = "confidence" if "confidence" in columns and "score" not in columns else "score"
        self._check_columns(asked)
        by = asked.by if asked.by and set(asked.by) <= set(columns) else _leading(columns)
        self._chosen, sections = self._choose(by, asked)
        refuse_too_many(sum(section.rows for section in sections))
        self.ranking = COMPANIONS if self._are_companions else self._chosen.get("ranking")
        is_grouped = bool(asked.by) or len(sections) > 1
        self.settings: dict[str, Any] = {"by": by if is_grouped else []}
        self._notes = [
            f"They are all of one {listing(by)}, and served every record. To keep them to their own, give by={by}."
        ] * bool(by and sections and not is_grouped)

    def _check_columns(self, asked: RecommendSettings) -> None:
        columns = self._columns
        missing = [name for name in (*self._sides, self._score) if name not in columns]
        require(
            not missing,
            f"The DataFrame of rules has no column {' or '.join(missing)}. Rules need antecedent, consequent and "
            f"score; companions need item, other and score. Its columns are: {listing(columns, 40)}.",
        )
        for option, column in {"period": "period", "estimator": "ranking"}.items():
            is_usable = getattr(asked, option) is None or column in columns
            require(is_usable, f"The DataFrame of rules has no column {column} for {option}= to choose by.")

    def _choose(self, by: list[str], asked: RecommendSettings) -> tuple[dict[str, Any], list[_Section]]:
        """Its period and ranking, where it has those columns, and their sections."""
        keys = list(dict.fromkeys([*by, *(name for name in _CHOOSERS if name in self._columns)]))
        sections = [_Section(dict(zip(keys, values, strict=True)), rows) for *values, rows in self._rows.count_by(keys)]
        chosen = {}
        for column in filter(keys.__contains__, _CHOOSERS if sections else ()):
            chosen[column] = value = _CHOOSERS[column]([section.keys[column] for section in sections], asked)
            sections = [section for section in sections if section.keys[column] == value]
        return chosen, sections

    def read(self) -> Offers:
        by, labels = self.settings["by"], [f"{side}_label" for side in self._sides]
        optional = [name for name in ("rank", "consequent_count", *labels) if name in self._columns]
        rows = self._rows.collect([*by, *self._sides, self._score, *optional], self._chosen)
        rules = pa.table({**{name: rows[name] for name in by}, "score": _scores(rows, self._score)})
        for side in self._sides:
            rules = rules.append_column(side, _single_items(rows, side) if self._are_companions else _lists(rows, side))
        rules = companions_as_rules(rules) if self._are_companions else rules
        items = [_items(rules, rows, by, side, label) for side, label in zip(SIDES, labels, strict=True)]
        notes = [used(len(rows), self._chosen.get("period", ONLY_PERIOD), self.ranking), *self._notes]
        return Offers(_best_first(rules, rows, by), _each_once(pa.concat_tables(items), by), notes)


class _PandasRows:
    """As `SparkRows`."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame.rename(columns=str)

    def count_by(self, columns: Sequence[str]) -> list[tuple]:
        if not columns:
            return [(len(self._frame),)]
        counts = self.collect(columns, {}).group_by(columns).aggregate([([], "count_all")])
        return list(zip(*counts.select([*columns, "count_all"]).to_pydict().values(), strict=True))

    def collect(self, columns: Sequence[str], chosen: dict[str, Any]) -> pa.Table:
        rows, arrays = self._frame, {}
        for name, value in chosen.items():
            rows = rows[rows[name].isna() if value is None else rows[name] == value]
        for name in columns:
            values = rows[name]
            if values.dtype == object:
                values = [sorted(each) if isinstance(each, set | frozenset) else each for each in values]
            try:
                arrays[name] = pa.array(values, from_pandas=True)
            except pa.ArrowException:
                raise InputError(f"The column {name} of the rules mixes kinds of values. Give it one type.") from None
        return pa.table(arrays)


def _rows_of(frame: Any) -> "_PandasRows | SparkRows":
    if hasattr(type(frame), "iloc"):
        return _PandasRows(frame)
    from ruletide.runners.spark.rows import SparkRows

    return SparkRows(frame)


def _scores(rows: pa.Table, column: str) -> pa.Array:
    kind = rows[column].type
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    require(is_number or not len(rows), f"The column {column} of the rules must hold numbers, not {kind}.")
    scores = rows[column].cast(pa.float64(), safe=False).combine_chunks()
    unusable = len(scores) - pc.is_finite(scores).true_count
    require(not unusable, f"The {column} is empty or infinite for {counted(unusable, 'rule')}. Filter them out.")
    return scores


def _single_items(rows: pa.Table, column: str) -> pa.Array:
    items = clean_names(rows[column], False)
    require(not items.null_count, f"The column {column} of the companions has an empty cell. Filter those rows out.")
    return items


def _is_list(values: pa.Array) -> bool:
    return pa.types.is_list(values.type) or pa.types.is_large_list(values.type)


def _lists(rows: pa.Table, column: str) -> pa.Array:
    if not len(rows):
        return pa.array([], pa.list_(TEXT))
    lists = rows[column].combine_chunks()
    require(
        _is_list(lists),
        f"The column {column} of the rules must hold lists of items, such as ['tea'], not {lists[0].as_py()!r}.",
    )
    lengths, items = lists.value_lengths().fill_null(0).to_numpy(), clean_names(lists.flatten(), False)
    require(lengths.all() and not items.null_count, f"A rule's {column} is empty, or has an empty item. Filter it out.")
    return pa.ListArray.from_arrays(Lists.of(lengths, np.empty(0)).starts.astype(np.int32), items)


def _best_first(rules: pa.Table, rows: pa.Table, by: list[str]) -> pa.Table:
    """By score, which the user may have changed. Names settle ties that ranks do not, as Spark's rows have no order."""
    keys = {f"group {at}": rules[name] for at, name in enumerate(by)}
    keys |= {side: pc.binary_join(rules[side], _JOINT) for side in SIDES}
    repeats = len(rules) - len(pa.table(keys).group_by(list(keys)).aggregate([]))
    require(
        not repeats,
        f"The DataFrame repeats {counted(repeats, 'rule')}, as it would with several periods, rankings or groups. "
        "Keep the columns period and ranking, and name those of the groups with by=. Or filter it to one of each.",
    )
    ranks = {"rank": rows["rank"]} if "rank" in rows.column_names else {}
    order = pa.table({"score": pc.negate(rules["score"]), **ranks, **{side: keys[side] for side in SIDES}})
    return rules.take(pc.sort_indices(order, [(name, "ascending") for name in order.column_names]))


def _items(rules: pa.Table, rows: pa.Table, by: list[str], side: str, label: str) -> pa.Table:
    """Each use of an item on one side. Only a rule's sole consequent has a count, so a filter holds for bestsellers."""
    lists = rules[side].combine_chunks()
    items, rule = lists.flatten(), pc.list_parent_indices(lists)
    labels, counts = pa.nulls(len(items), TEXT), pa.nulls(len(items), WHOLE)
    if label in rows.column_names:
        given = rows[label].combine_chunks()
        given = given.flatten() if _is_list(given) else given
        require(len(given) == len(items), f"The column {label} must have a label for each item. Mend it, or drop it.")
        labels = as_text(given)
    if side == "consequent" and "consequent_count" in rows.column_names and len(rows):
        counts = pc.if_else(pc.equal(lists.value_lengths(), 1), rows["consequent_count"].cast(WHOLE), None).take(rule)
    return pa.table({**{name: rules[name].take(rule) for name in by}, "item": items, "label": labels, "count": counts})


def _each_once(items: pa.Table, by: list[str]) -> pa.Table:
    merged = items.group_by([*by, "item"]).aggregate([("label", "min"), ("count", "max")])
    return merged.select([*by, "item", "label_min", "count_max"]).rename_columns(items.column_names)
