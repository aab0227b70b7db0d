"""What to read, and how the names that a user types are matched with a table's own."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ruletide.errors import InputError, unknown

FILE = "_file"  # int32: the row's position in the list of files, or -1 for a DataFrame
LINE = "_line"  # int64: a basket's line number, from 1
ITEMS = "items"  # list<string>: a basket's items


@dataclass(frozen=True)
class Request:
    columns: tuple[str, ...] = ()
    every_column: bool = False
    baskets: bool = False
    item_separator: str | None = None
    where: str | None = None
    encoding: str = "utf-8"
    skip_bad_rows: bool = False
    tasks: int = 1


def column_key(name: str) -> str:
    """What two spellings of one column's name have in common."""
    return unicodedata.normalize("NFC", " ".join(name.replace("_", " ").split())).casefold()


def find_columns(names: Iterable[str], header: Sequence[str], place: str) -> list[int]:
    """The positions of the columns that the user means. An exact spelling wins over a loose one."""
    exact, loose = defaultdict(list), defaultdict(list)
    for at, title in enumerate(header):
        exact[title].append(at)
        loose[column_key(title)].append(at)
    positions = []
    for name in names:
        found = exact[name] or loose[column_key(name)]
        if not found:
            raise unknown("column", name, filter(None, header), place)
        if len(found) > 1:
            raise InputError(f"There are {len(found)} columns named {name!r} in {place}. Rename all but one.")
        positions += found
    return positions


def other_columns(header: Sequence[str], named: Sequence[str]) -> list[str]:
    """The columns that --one-hot adds to the named ones. The index that pandas saves is not one."""
    taken = {column_key(name) for name in named} | {"", "unnamed: 0", "index level 0"}
    return [title for title in header if column_key(title) not in taken]
