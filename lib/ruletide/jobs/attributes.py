"""`--attributes`: settling how each column is read, and telling the user."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import pyarrow as pa

from ruletide.errors import InputError, listing, require
from ruletide.jobs.settled import Settled
from ruletide.limits import limits
from ruletide.read.columns import InputColumns
from ruletide.read.request import column_key, find_columns
from ruletide.records.attributes.attribute import Attribute, Attributes
from ruletide.records.attributes.cells import Trait
from ruletide.records.attributes.choosing import ColumnOptions, choose
from ruletide.records.attributes.facts import ColumnFacts, Scan, facts_of
from ruletide.records.attributes.ranges import numeral
from ruletide.settings import AttributeSettings, InputSettings, ItemsetSettings

TOPIC = "attributes"
COLUMNS_NAMED = 6


class AttributeOptions:
    def __init__(self, settings: InputSettings, settled: Settled) -> None:
        self._mines, self._settled = isinstance(settings, AttributeSettings), settled
        self._settings = settings if isinstance(settings, AttributeSettings) else AttributeSettings(attributes=True)
        self._record = settings.record
        self._target: str | None = getattr(settings, "target", None)
        # A complete listing has every item. In a ranking, one that is in every row would crowd out the rest.
        self._lists_all = getattr(settings, "classic", False) or isinstance(settings, ItemsetSettings)
        named = self._settings.model_dump(include={"bins", "edges", "discrete", "where", "sheet", "no_header"})
        self._options = named | {"lists_all": self._lists_all}
        self._keys: set[str] | None = None  # of the columns that were read, if any were

    @property
    def chosen(self) -> dict[str, Attribute]:
        made = self._settled.recall(TOPIC, self._options) or {}
        return {key: Attribute(**fields) for key, fields in made.items()}

    def settle(self, columns: InputColumns, titles: Sequence[str], scan: Scan) -> Attributes:
        """Columns that are settled stay as they are. One that has been empty so far is settled when it is filled."""
        self._keys = set(map(column_key, titles))
        if (chosen := self.chosen) and not self._mines:  # No rule knows any other column.
            known = [one.title for one in chosen.values() if one.gives_items]
            cause = f"The input has none of the columns that were mined: {listing(known, COLUMNS_NAMED)}."
            require(self._keys.intersection(map(column_key, known)), cause)
            return Attributes(chosen)
        options = self._column_options(columns, titles)
        new = [title for title in titles if column_key(title) not in chosen]
        nested = [title for title in new if pa.types.is_nested(columns.requested[title])]
        single = [title for title in new if title not in nested]
        facts = self._facts(single, titles[0], options[titles[0]], scan) if single else {}
        found = [choose(title, own, options[title]) for title, own in facts.items()]
        found += [Attribute(title, "nested") for title in nested]
        chosen |= {column_key(one.title): one for one in found if one}
        if facts or not single:
            self._check(list(chosen.values()))
            self._settled.settle(TOPIC, self._options, {key: asdict(one) for key, one in chosen.items()})
        return Attributes(chosen)

    def _facts(self, titles: list[str], first: str, options: ColumnOptions, scan: Scan) -> dict[str, ColumnFacts]:
        """Without the rows of totals. With no --record the `first` column tells them, unless it holds categories."""
        if ids := self._record or [first] * Attributes(self.chosen).names_rows(first):
            return facts_of(titles, ids, scan)
        facts = facts_of(titles, [], scan)
        own = first in facts and Trait.TOTAL in facts[first].traits and choose(first, facts[first], options)
        return facts_of(titles, [first], scan) | {first: facts[first]} if own and own.names_rows else facts

    def _column_options(self, columns: InputColumns, titles: Sequence[str]) -> dict[str, ColumnOptions]:
        settings = self._settings
        require(titles, "--attributes found no columns: every column is named by another option.")
        most = limits().columns_of_attributes
        require(
            len(titles) <= most,
            f"The input has {len(titles):,} columns, and the limit for --attributes is {most:,}. "
            "Save fewer, or read columns of 0 and 1 with --one-hot.",
        )

        def title_of(name: str, option: str) -> str:
            [at] = find_columns([name], everyone := list(columns.available), "the input")
            own = [title for title in titles if column_key(title) == column_key(everyone[at])]
            require(own, f"{option} {name} names a column that another option takes, so it gives no items.")
            return own[0]

        if self._target:
            title_of(self._target, "--target")
        edges = {title_of(name, "--edges"): own for name, own in settings.edges_by_column.items()}
        discrete = {title_of(name, "--discrete") for name in settings.discrete}
        is_kept, first = self._lists_all or not self._mines, next(iter(columns.available))
        return {
            title: ColumnOptions(
                settings.bins,
                edges.get(title),
                is_discrete=title in discrete,
                is_nominal=column_key(title) in columns.nominal,
                keeps_constant=is_kept or title in discrete,
                is_first=title == first,
            )
            for title in titles
        }

    def _check(self, chosen: list[Attribute]) -> None:
        cut = [one.title for one in chosen if one.kind == "ranges"]
        cause = f"These rules do not say where {listing(cut)} was cut into ranges."
        require(self._mines or not cut, f"{cause} Recommend from a result of --attributes, or from its folder.")
        usable = {column_key(one.title) for one in chosen if one.gives_items and one.constant is None}
        if not usable:
            raise InputError(" ".join(["No column gives items.", *_left_out(chosen)]))
        if self._target and column_key(self._target) not in usable:
            own = [one for one in chosen if column_key(one.title) == column_key(self._target)]
            raise InputError(
                " ".join([f"No rule can end in {self._target}.", *(list(_left_out(own)) or ["It is empty."])])
            )

    def notes(self) -> list[str]:
        ignored = set(map(column_key, self._settings.ignore))
        chosen = [one for key, one in self.chosen.items() if key in (self._keys or [key]) and key not in ignored]
        notes = list(_left_out(chosen))
        if cut := [f"{one.title} at {_starts(one)}" for one in chosen if one.kind == "ranges"]:
            more = f"; and {len(cut) - COLUMNS_NAMED:,} more" * (len(cut) > COLUMNS_NAMED)
            again = " These are the stored ranges: --recut cuts afresh." * self._settled.is_recalled(TOPIC)
            notes.append(f"Cut into ranges: {'; '.join(cut[:COLUMNS_NAMED])}{more}.{again}")
        in_doubt = (one for one in chosen if one.has_doubtful_commas and one.kind != "words")
        if commas := [one.title for one in in_doubt if not one.comma_is_decimal]:
            notes.append(f"A comma as in 1,234 was taken to part thousands in {listing(commas, COLUMNS_NAMED)}.")
        if gapped := [one for one in chosen if one.blanks_met]:
            marks = " and ".join(map(repr, sorted({mark for one in gapped for mark in one.blanks_met})))
            notes.append(f"Taken as empty: {marks}, in {listing((one.title for one in gapped), COLUMNS_NAMED)}.")
        return notes


def _left_out(chosen: list[Attribute]) -> Iterator[str]:
    reasons = {
        "different in nearly every row": [one.title for one in chosen if one.kind == "unique"],
        "the same in every row": [f"{one.title}={one.constant}" for one in chosen if one.constant is not None],
    }
    for reason, names in reasons.items():
        if names:
            yield f"Left out, as {reason}: {listing(names, 20)}. To keep a column, pass --discrete."
    if nested := [one.title for one in chosen if one.kind == "nested"]:
        yield f"Left out, as a cell holds several values: {listing(nested, 20)}."


def _starts(attribute: Attribute) -> str:
    return ", ".join(map(numeral, sorted([*attribute.edges, *attribute.points])))
