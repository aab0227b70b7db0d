"""What to read, and how the names that a user types are matched with a table's own."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from ruletide.errors import InputError, unknown

FILE = "_file"  # int32: the row's position in the list of files, or -1 where there are none
LINE = "_line"  # int64: a basket's line number, from 1
ITEMS = "items"  # list<string>: a basket's items
CELLS = "_cells"  # list<string>: a wide row's items

_PANDAS_INDEX = {"unnamed: 0", "index level 0"}


class MissingColumnError(InputError):
    column: str


@dataclass(frozen=True)
class Request:
    columns: tuple[str, ...] = ()
    # What holds the items, if no named column does. "lines" are baskets unless they look like a table.
    layout: Literal["columns", "one-hot", "attributes", "wide", "baskets", "lines"] = "columns"
    ignore: tuple[str, ...] = ()
    has_header: bool = True
    sheet: str | None = None
    list_column: str | None = None  # the one that lists a record's items
    name_columns: tuple[str, ...] = ()  # those that hold items or labels, and have no other use
    item_separator: str | None = None
    where: str | None = None
    time_zone: str | None = None
    encoding: str = "utf-8"
    skip_bad_rows: bool = False

    @property
    def is_baskets(self) -> bool:
        return self.layout in ("baskets", "lines")

    @property
    def takes_all_columns(self) -> bool:
        """Whether each column that no option names is read under its own title."""
        return self.layout in ("one-hot", "attributes")

    def item_positions(self, titles: Sequence[str]) -> list[int]:
        """The columns that hold items though no option names them. The index that pandas or R saves is not one."""
        if not (self.takes_all_columns or self.layout == "wide"):
            return []
        taken = {*map(column_key, self.columns + self.ignore), *_PANDAS_INDEX}
        keys = enumerate(map(column_key, titles))
        return [at for at, key in keys if key not in taken and (key or (at and self.layout == "wide"))]


@lru_cache(1 << 14)  # more than a table of attributes may have
def column_key(name: str) -> str:
    """What two spellings of one column's name have in common."""
    return unicodedata.normalize("NFC", " ".join(name.replace("_", " ").split())).casefold()


def find_columns(names: Iterable[str], titles: Sequence[str], place: str) -> list[int]:
    """The positions of the columns that the user means. An exact spelling wins over a loose one."""
    exact, loose = defaultdict(list), defaultdict(list)
    for at, title in enumerate(titles):
        exact[title].append(at)
        loose[column_key(title)].append(at)
    positions = []
    for name in names:
        found = exact[name] or loose[column_key(name)]
        if not found:
            hint = " If the file has no header, pass --no-header." * name.isdecimal()
            error = MissingColumnError(f"{unknown('column', name, filter(None, titles), place)}{hint}")
            error.column = name
            raise error
        if len(found) > 1:
            raise InputError(f"There are {len(found)} columns named {name!r} in {place}. Rename all but one.")
        positions += found
    return positions
