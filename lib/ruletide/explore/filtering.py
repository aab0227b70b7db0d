"""Which rows hold the items that were searched for, and reach the least counts and measures."""

from fractions import Fraction
from functools import cached_property, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.explore.choice import CATEGORY, RATIOS, SEARCHES, RowChoice, ratio_of, searched_columns
from ruletide.explore.contents import Contents
from ruletide.explore.keys import joined_key
from ruletide.explore.labels import flattened

# Products of three of these cannot overflow.
_WIDE = pa.decimal256(19, 0)


class RowFilter:
    def __init__(self, contents: Contents, table: str, choice: RowChoice) -> None:
        self._contents, given = contents, choice.given
        finders = dict.fromkeys(SEARCHES, contents.items.search) | {CATEGORY: contents.items.in_category}
        self._searches = [
            (searched_columns(option, table), pa.array(find(str(given[option])), pa.string()))
            for option, find in finders.items()
            if option in given
        ]
        least = _checked({option: given[option] for option in RATIOS if option in given})
        self._ratios = [(*ratio, least[option]) for option in least if (ratio := ratio_of(option, table))]

    def __bool__(self) -> bool:
        return bool(self._searches or self._ratios)

    def kept(self, rows: pa.Table) -> pa.Table:
        return rows.filter(self.passes(rows)) if self else rows

    def passes(self, rows: pa.Table) -> np.ndarray:
        passed = np.ones(len(rows), bool)
        for columns, items in self._searches if len(rows) else ():
            passed &= np.any([_holds(rows[name], items) for name in columns], axis=0)
        for over, under, least in self._ratios if len(rows) else ():
            left, right = self._product(rows, over, least.denominator), self._product(rows, under, least.numerator)
            passed &= pc.greater_equal(left, right).fill_null(False).to_numpy()
        return passed

    def _product(self, rows: pa.Table, names: list[str], factor: int) -> pa.ChunkedArray:
        counts = (self._records(rows) if name == "records" else rows[name] for name in names)
        return reduce(pc.multiply, (each.cast(_WIDE) for each in counts), pa.scalar(factor, _WIDE))

    def _records(self, rows: pa.Table) -> pa.ChunkedArray:
        unit = [*self._contents.by, "period"]
        known = joined_key(self._periods.column, unit).combine_chunks()
        return self._periods["records"].take(pc.index_in(joined_key(rows.column, unit), known))

    @cached_property
    def _periods(self) -> pa.Table:
        return self._contents.folder.read("periods")


def _checked(least: dict[str, object]) -> dict[str, Fraction]:
    """Read as `mine` reads them: 0.07 is 7/100, though its nearest float is a little more."""
    if not least:
        return {}
    from ruletide.settings import RuleSettings  # pydantic is slow to import

    settings = RuleSettings.load(least)
    return {option: Fraction(getattr(settings, option)).limit_denominator(10**9) for option in least}


def _holds(column: pa.ChunkedArray, items: pa.Array) -> np.ndarray:
    found = pc.is_in(flattened(column), items).to_numpy()
    if not pa.types.is_list(column.type):
        return found
    return np.bincount(pc.list_parent_indices(column).to_numpy()[found], minlength=len(column)) > 0
