"""From settings to what the engine takes. Everything here runs, and can fail, before Spark starts."""

import codecs
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any
from zoneinfo import available_timezones

import pyarrow as pa

from ruletide.errors import InputError, require
from ruletide.jobs.sides import Sides
from ruletide.miners.query import Query
from ruletide.read.dates import PeriodReader
from ruletide.read.name_finder import NameFinder
from ruletide.read.names import clean_names
from ruletide.read.request import Request
from ruletide.read.side_files import read_truth, read_vocabulary
from ruletide.records.layout import Layout
from ruletide.scores.estimators import parse_rankings
from ruletide.scores.filters import Filters
from ruletide.scores.measures import ALWAYS_WRITTEN, EXPECTED, MEASURES, measure_named
from ruletide.scores.order import Cut
from ruletide.settings import DEFAULT_TOP, InputSettings, PeriodSettings, RuleSettings

ITEMS_BEFORE_A_TARGET = 3


class SideFiles:
    """The truth, the vocabulary and the lists of allowed items, with names cleaned as the input's are."""

    def __init__(self, settings: InputSettings) -> None:
        try:
            codecs.lookup(settings.encoding)
        except LookupError:
            raise InputError(f"There is no --encoding {settings.encoding}. Try utf-8, cp1252 or shift_jis.") from None
        encoding, self._fold_case = settings.encoding, settings.fold_case
        truth = getattr(settings, "truth", None)
        pairs = read_truth(truth, encoding) if truth else []
        self.vocabulary = read_vocabulary(settings.vocabulary, encoding) if settings.vocabulary else {}
        if settings.text and not (self.vocabulary or settings.words):
            self.vocabulary = {name: name for pair in pairs for name in pair}
        sides = [self._clean(side).to_pylist() for side in zip(*pairs, strict=True)]
        self.truth = sorted({pair for pair in zip(*sides, strict=True) if all(pair)})
        self.sides = Sides(settings, self._clean)

    def _clean(self, names: Iterable[str]) -> pa.Array:
        return clean_names(pa.array([self.vocabulary.get(name, name) for name in names], pa.string()), self._fold_case)

    def content(self) -> list:
        return [self.truth, sorted(self.vocabulary.items()), *self.sides.content()]


def layout_of(settings: InputSettings, side_files: SideFiles) -> Layout:
    layout = Layout(
        items=settings.items,
        separator=(settings.item_separator or ",").replace("\\t", "\t"),
        record=tuple(dict.fromkeys(settings.record)),
        item=settings.item,
        text=settings.text,
        finder=NameFinder(side_files.vocabulary, settings.fold_case) if settings.text and not settings.words else None,
        one_hot=settings.one_hot,
        wide=settings.wide,
        has_attributes=settings.attributes,
        watch=side_files.sides.watch(),
        label=settings.label,
        fold_case=settings.fold_case,
        by=tuple(dict.fromkeys(settings.by)),
    )
    if isinstance(settings, PeriodSettings):
        calendar = settings.period and PeriodReader(
            settings.period, settings.time_format, None, settings.skip_bad_rows, _zone(settings)
        )
        layout = replace(layout, time=settings.time, calendar=calendar, period_column=settings.period_column)
    require(
        not (layout.is_baskets and replace(layout, label=None).columns),
        "Say where the items are: --items, --record with --item, --text, --one-hot, --wide or --attributes.",
    )
    return layout


def request_of(settings: InputSettings, layout: Layout) -> Request:
    kinds: dict[Any, bool] = {
        "one-hot": layout.one_hot,
        "wide": layout.wide,
        "attributes": layout.has_attributes,
        "baskets": settings.baskets,
        "lines": layout.is_baskets,
    }
    return Request(
        layout.columns,
        layout=next(filter(kinds.get, kinds), "columns"),
        ignore=tuple(settings.ignore),
        has_header=not settings.no_header,
        sheet=settings.sheet,
        list_column=layout.items,
        name_columns=layout.name_columns,
        time_zone=_zone(settings),
        item_separator=settings.item_separator and layout.separator,
        where=settings.where,
        encoding=settings.encoding,
        skip_bad_rows=settings.skip_bad_rows,
    )


def _zone(settings: InputSettings) -> str | None:
    """As Arrow spells it. An abbreviation is refused, since EST has no summer time and CST means three things."""
    name = settings.time_zone
    if name is None or re.fullmatch(r"[-+][01]\d:[0-5]\d", name):
        return name
    zones = {zone.lower(): zone for zone in sorted(available_timezones()) if "/" in zone or zone in ("UTC", "GMT")}
    if name.lower() not in zones:
        nearest = [zone for key, zone in zones.items() if key.endswith("/" + name.lower().replace(" ", "_"))]
        example = next(iter(nearest + get_close_matches(name, zones.values(), 1)), "Europe/London")
        raise InputError(f"There is no --time-zone {name!r}. Name one such as {example}, or an offset such as +09:00.")
    return zones[name.lower()]


def query_of(settings: RuleSettings, default_estimators: Sequence[str]) -> Query:
    """`Job.narrowed` adds what depends on the input."""
    is_classic = getattr(settings, "classic", False)
    top = settings.top or ("all" if is_classic or settings.top_per_antecedent else DEFAULT_TOP)
    longest = "all" if is_classic else ITEMS_BEFORE_A_TARGET if settings.target and not settings.truth else 1
    query = Query(
        parse_rankings(["mle"] if is_classic else settings.estimator or default_estimators),
        Cut(_unless_all(top), settings.top_per_antecedent),
        Filters(
            settings.min_count or 1,
            settings.min_support or 0,
            settings.min_confidence or 0,
            settings.min_lift or 0,
            settings.significance,
        ),
        max_antecedent=_unless_all(settings.max_antecedent or longest),
        max_consequent=_unless_all(getattr(settings, "max_consequent", 1)),
        keep_redundant=settings.keep_redundant or is_classic,
        has_floor=bool(settings.min_count or settings.min_support),
    )
    for ranking in query.rankings:
        require(
            query.is_for_pairs or not ranking.estimator.splits_records,
            f"The estimator {ranking.estimator.name} is for pair rules. Pass --max-antecedent 1, or choose another.",
        )
    return query


def _unless_all(limit: int | str) -> int | None:
    return None if isinstance(limit, str) else limit


def measures_of(requested: Sequence[str], is_classic: bool = False) -> list[str]:
    """`expected` needs the records, and the classic mode lists so many rules that it would take most of the time."""
    names = {*map(measure_named, requested), *ALWAYS_WRITTEN, *[EXPECTED] * (not is_classic)}
    return [name for name in (*MEASURES, EXPECTED) if names & {name, "all"}]
