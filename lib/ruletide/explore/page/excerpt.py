"""Which rows of a long table go into the mailed file, and a sentence that says so."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.explore.contents import Contents, Selection
from ruletide.explore.keys import as_text
from ruletide.explore.page.tables import page_table, stored_first

# Rather than go below this many places in each list, the oldest periods are left out.
FEWEST_PLACES = 5


class MailedRows(NamedTuple):
    rows: pa.Table
    omission: str = ""


class _Places(NamedTuple):
    """How many rows a table has at each place of each period's lists. Age 0 is the period that is read first."""

    age: np.ndarray
    place: np.ndarray
    size: np.ndarray

    def deepest(self, among: np.ndarray, room: int) -> int:
        """The last place down to which these periods' rows fit."""
        return _fitting(self.place[among], self.size[among], room) - 1


def excerpt_of(contents: Contents, name: str, room: int) -> MailedRows:
    """At most `room` rows. Every group and estimator gets the same places, and the latest period half of the room."""
    files = contents.folder.dataset(name)
    total = files.count_rows()
    if total <= room:
        return MailedRows(page_table(contents, name, Selection()))
    if "period" not in files.schema.names:
        return MailedRows(stored_first(contents, name, room), f"the first {room:,} of {total:,} rows")

    column = next((column for column in ("rank", "bundle") if column in files.schema.names), None)
    place = pc.field(column) if column else pc.scalar(1)
    latest_depth, depth, periods = _depths(_places(contents, name, place), room)
    latest, *older = contents.newest_first[:periods]
    in_older = as_text(pc.field("period")).isin(pa.array(older, pa.string()))
    where = (Selection(latest).where & (place <= latest_depth)) | (in_older & (place <= depth))
    rows = page_table(contents, name, Selection(), where)[:room]

    told = [f"{len(rows):,} of {total:,} rows"]
    if column and len(contents.periods) == 1:
        told.append(f"down to {column} {latest_depth:,}")
    elif column:
        told.append(f"down to {column} {latest_depth:,} in {latest}" + f" and {depth:,} in other periods" * bool(older))
    if periods < len(contents.periods):
        told.append(f"from the latest {periods:,} of {len(contents.periods):,} periods")
    return MailedRows(rows, ", ".join(told))


def _places(contents: Contents, name: str, place: pc.Expression) -> _Places:
    keys = contents.folder.dataset(name).to_table(columns={"period": pc.field("period"), "place": place})
    found = keys.group_by(keys.column_names).aggregate([([], "count_all")])
    age = pc.index_in(as_text(found["period"]), pa.array(contents.newest_first))
    return _Places(age.to_numpy(), found["place"].to_numpy(), found["count_all"].to_numpy())


def _depths(places: _Places, room: int) -> tuple[int, int, int]:
    """The last place kept in the latest period, the last in the others, and how many periods are kept."""
    latest = places.age == 0
    latest_depth = max(1, places.deepest(latest, max(room // 2, room - places.size[~latest].sum())))
    room = max(0, room - places.size[latest & (places.place <= latest_depth)].sum())
    leading = ~latest & (places.place <= FEWEST_PLACES)
    periods = max(1, _fitting(places.age[leading], places.size[leading], room))
    return latest_depth, places.deepest(~latest & (places.age < periods), room), periods


def _fitting(steps: np.ndarray, sizes: np.ndarray, room: int) -> int:
    """How many steps, from step 0 on, have their sizes fit together."""
    return int(np.searchsorted(np.bincount(steps, sizes).cumsum(), room, side="right"))
