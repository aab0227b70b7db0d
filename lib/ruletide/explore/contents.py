"""Which periods, groups and estimators a result holds, and the rows that a choice among them selects."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError, unknown
from ruletide.explore.keys import MISSING, as_text
from ruletide.explore.labels import ItemNames
from ruletide.store.choosing import newest_first, rankings_named
from ruletide.store.folder import ResultFolder

EVERYTHING = pc.scalar(True)
# In place of a period's label, unless a period has that label.
LATEST, ALL = "latest", "all"


class Selection(NamedTuple):
    """What is left out is not filtered on."""

    period: str | None = None
    group: tuple[tuple[str, str], ...] = ()
    rankings: tuple[str, ...] = ()

    @property
    def in_group(self) -> pc.Expression:
        where = EVERYTHING
        for column, value in self.group:
            where &= as_text(pc.field(column)) == value
        return where

    @property
    def where(self) -> pc.Expression:
        where = self.in_group
        if self.period is not None:
            # The bare column lets Parquet's statistics skip other periods' files.
            period = pc.field("period")
            where &= (as_text(period) if self.period == MISSING else period) == self.period
        if self.rankings:
            where &= pc.field("ranking").isin(self.rankings)
        return where

    def holds(self, cell: dict[str, Any]) -> bool:
        return self.period in (None, cell["period"]) and all(cell[column] == value for column, value in self.group)


class Contents:
    def __init__(self, folder: ResultFolder) -> None:
        self.folder = folder
        self.by = folder.by
        # Columns whose numbers are names, not amounts.
        self.keys: list[str] = [*self.by, *(folder.manifest["settings"].get("record") or ["record"])]
        self.items = ItemNames(folder)
        self.rankings: list[str] = folder.manifest.get("rankings", [])

    @cached_property
    def _cells(self) -> list[dict[str, Any]]:
        """A row for each period of each group, in time order."""
        table = self.folder.read("periods")
        names = {name: as_text(table[name]) for name in [*self.by, "period"]}
        return pa.table({**names, "complete": table["complete"], "records": table["records"]}).to_pylist()

    @cached_property
    def periods(self) -> list[str]:
        """In time order."""
        return list(dict.fromkeys(cell["period"] for cell in self._cells))

    @cached_property
    def incomplete(self) -> set[str]:
        return set(self.periods) - {cell["period"] for cell in self._cells if cell["complete"] is not False}

    @property
    def complete(self) -> list[str]:
        return [period for period in self.periods if period not in self.incomplete]

    @cached_property
    def newest_first(self) -> list[str]:
        """The order for reading: the latest complete period leads, and partial ones come last."""
        periods = self.folder.read("periods", ["period", "complete"]).to_pylist()
        return [MISSING if period is None else period for period in newest_first(periods)]

    def group_values(self, column: str) -> list[str]:
        table = "periods" if self.folder.has("periods") else "recommendations"
        return sorted(as_text(self.folder.read(table, [column])[column]).unique().to_pylist())

    def select(self, period: object = None, group: object = None, estimator: str | None = None) -> Selection:
        """Check a user's choice against what is there."""
        label = None if period is None else self._period(str(period))
        return Selection(label, self._group(group), self._rankings(estimator))

    def largest(self, selection: Selection) -> Selection:
        """Narrowed to one group in one period: the one with the most records, in the latest period that has any."""
        cells = [cell for cell in self._cells if selection.holds(cell)]
        place = {period: place for place, period in enumerate(self.newest_first)}
        if not cells:
            return selection
        cell = min(cells, key=lambda cell: (place[cell["period"]], -cell["records"]))
        return selection._replace(period=cell["period"], group=tuple((column, cell[column]) for column in self.by))

    def groups(self, selection: Selection) -> list[Selection]:
        """The whole groups within a selection, largest first. A result with no --by is one group."""
        records: Counter[tuple[tuple[str, str], ...]] = Counter()
        for cell in filter(Selection(group=selection.group).holds, self._cells):
            records[tuple((column, cell[column]) for column in self.by)] += cell["records"]
        return [Selection(group=group) for group, _ in records.most_common()]

    def sizes(self, selection: Selection) -> list[int]:
        """The number of records in each of the selected periods of each group."""
        return [cell["records"] for cell in self._cells if selection.holds(cell)]

    def _period(self, period: str) -> str | None:
        if period in self.periods:
            return period
        if period == ALL:
            return None
        if period == LATEST:
            return next(iter(self.newest_first), None)
        raise unknown("period", period, [*self.periods, LATEST], str(self.folder.location))

    def _rankings(self, estimator: str | None) -> tuple[str, ...]:
        if estimator is None:
            return ()
        as_mined = self.folder.manifest["settings"].get("estimator") or []
        return rankings_named(estimator, self.rankings, as_mined, str(self.folder.location))

    def _group(self, group: object) -> tuple[tuple[str, str], ...]:
        """`group` is a value, values in the order of --by, COLUMN=VALUE texts, or a mapping."""
        if group is None or group in ((), [], {}):
            return ()
        if not self.by:
            raise InputError(f"{self.folder.location} has no groups, as it was mined without --by. Leave out --group.")
        if isinstance(group, Mapping):
            chosen = {column: _text(value) for column, value in group.items()}
        else:
            chosen = self._by_column(group if isinstance(group, list | tuple) else [group])
        for column, value in chosen.items():
            if column not in self.by:
                raise unknown("group column", column, self.by)
            if value not in self.group_values(column):
                raise unknown(column, value, self.group_values(column), str(self.folder.location))
        return tuple(chosen.items())

    def _by_column(self, values: Sequence[object]) -> dict[str, str]:
        chosen = {}
        for position, text in enumerate(map(_text, values)):
            column, equals, value = text.partition("=")
            if not (equals and column in self.by) and position < len(self.by):
                column, value = self.by[position], text
            if column in chosen or column not in self.by:
                raise InputError(f"Give --group at most once for each --by column: {', '.join(self.by)}.")
            chosen[column] = value
        return chosen


def _text(value: object) -> str:
    return as_text(pa.array([value]))[0].as_py()
