"""Which periods, groups and estimators a result holds, and the rows that a choice among them selects."""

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


class Contents:
    def __init__(self, folder: ResultFolder) -> None:
        self.folder = folder
        self.by = folder.by
        self.items = ItemNames(folder)
        self.rankings: list[str] = folder.manifest.get("rankings", [])

    @cached_property
    def _cells(self) -> list[dict[str, Any]]:
        """A row for each period of each group, in time order."""
        table = self.folder.read("periods")
        names = {name: as_text(table[name]) for name in [*self.by, "period"]}
        return pa.table({**names, "complete": table["complete"]}).to_pylist()

    @cached_property
    def periods(self) -> list[str]:
        """In time order."""
        return list(dict.fromkeys(cell["period"] for cell in self._cells))

    @cached_property
    def incomplete(self) -> set[str]:
        return set(self.periods) - {cell["period"] for cell in self._cells if cell["complete"] is not False}

    @cached_property
    def newest_first(self) -> list[str]:
        """The order for reading: the latest complete period leads, and partial ones come last."""
        periods = self.folder.read("periods", ["period", "complete"]).to_pylist()
        return [MISSING if period is None else period for period in newest_first(periods)]

    def group_values(self, column: str) -> list[str]:
        return sorted({cell[column] for cell in self._cells})

    def select(self, period: object = None, group: object = None, estimator: str | None = None) -> Selection:
        """Check a user's choice against what is there."""
        if period is not None and str(period) not in self.periods:
            raise unknown("period", str(period), self.periods, str(self.folder.location))
        return Selection(None if period is None else str(period), self._group(group), self._rankings(estimator))

    def read_rules(self, where: pc.Expression) -> pa.Table:
        """Newest period first, then by estimator, then by rank, so that every group's best rules lead."""
        rules = self.folder.read("rules", where=where)
        order = {
            "period": pc.index_in(as_text(rules["period"]), pa.array(self.newest_first, pa.string())),
            "ranking": pc.index_in(rules["ranking"], pa.array(self.rankings, pa.string())),
            "rank": rules["rank"],
            "score": pc.negate(rules["score"]),
            **{f"group {column}": rules[column] for column in self.by},
        }
        return rules.take(pc.sort_indices(pa.table(order), [(name, "ascending") for name in order]))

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
