"""The header of Orange's .tab: a row of types and one of roles below the titles, or a prefix on each, as in cD#iris."""

import re
from dataclasses import replace
from itertools import islice

from ruletide.read.header import Row, rows_of

# Several words list a column's values.
_NOMINAL = re.compile(r"d|discrete|s|string|text|\S+( +\S+)+", re.IGNORECASE)
_TYPE = re.compile(f"|c|continuous|t|time|{_NOMINAL.pattern}", re.IGNORECASE)
_ROLES = re.compile(r"(?i)((class|meta|ignore|weight|[cmiw]|[^\s=]+=(\\ |\S)*+)(\s+|$))*")
_IGNORED = re.compile(r"(?i)(^|\s)(ignore|i)(\s|$)")
_PREFIX = re.compile(r"([cmiw]?)([CDST]?)(?<=.)#(.+)")


def orange_header(head: str, first: Row) -> tuple[Row, frozenset[int]]:
    """The whole header, with no title for a column that is to be ignored; and the columns that hold categories."""
    if declared := _declarations(head, first):
        types, roles = declared
        ignored = {at for at, role in enumerate(roles.cells) if _IGNORED.search(role)}
        titles = ["" if at in ignored else title for at, title in enumerate(first.cells)]
        nominal = frozenset(at for at, kind in enumerate(types.cells) if _NOMINAL.fullmatch(kind))
        return replace(first, cells=titles, end=roles.end), nominal
    found = list(map(_PREFIX.fullmatch, first.cells))
    titles = [
        ("" if own[1] == "i" else own[3]) if own else title for own, title in zip(found, first.cells, strict=True)
    ]
    return replace(first, cells=titles), frozenset(at for at, own in enumerate(found) if own and own[2] in ("D", "S"))


def _declarations(head: str, first: Row) -> tuple[Row, Row] | None:
    """The rows of types and of roles. The second is often empty."""
    below = list(islice(rows_of(head, first.separator, first.end), 2))
    if len(below) < 2 or not all(map(_TYPE.fullmatch, below[0].cells)):
        return None
    types, after = below
    if all(map(_ROLES.fullmatch, after.cells)):
        return types, after
    has_no_roles = not head[types.end :].partition("\n")[0].strip(f" {first.separator}")
    return (types, replace(types, cells=[])) if has_no_roles else None
