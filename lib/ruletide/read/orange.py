"""The header of Orange's .tab: a row of types and one of roles below the titles, or a prefix on each, as in cD#iris."""

import re
from typing import NamedTuple

from ruletide.read.header import Row

_KNOWN_TYPE = re.compile(r"(?i)[dcst]|discrete|continuous|string|text|time|basket")
_NOMINAL = re.compile(r"(?i)d|discrete|s|string|text|\S+( +\S+)+")  # The last lists the values.
_ROLES = re.compile(r"(?i)((class|meta|ignore|weight|[cmiw]|\S+=(\\ |\S)*)\s*)*")
_IGNORED = re.compile(r"(?i)(^|\s)(ignore|i)(\s|$)")
_PREFIX = re.compile(r"([cmiw]?)([CDST]?)(?<=.)#(.+)")


class OrangeHeader(NamedTuple):
    row: Row  # a column that is to be ignored has no title
    nominal: frozenset[int]


def orange_header(head: str) -> OrangeHeader | None:
    lines = head.split("\n", 3)
    titles, *below = ([cell.strip() for cell in line.split("\t")] for line in lines[:3])
    if len(lines) > 3 and _declares(*below):
        types, roles = ([*row, *[""] * len(titles)] for row in below)
        titles = ["" if _IGNORED.search(role) else title for title, role in zip(titles, roles, strict=False)]
        nominal = frozenset(at for at, kind in enumerate(types) if _NOMINAL.fullmatch(kind))
        return OrangeHeader(Row(titles, "\t", 0, len(head) - len(lines[3])), nominal)
    found = [_PREFIX.fullmatch(title) for title in titles]
    if not any(found):
        return None
    titles = [("" if own[1] == "i" else own[3]) if own else title for own, title in zip(found, titles, strict=True)]
    nominal = frozenset(at for at, own in enumerate(found) if own and own[2] in ("D", "S"))
    return OrangeHeader(Row(titles, "\t", 0, len(lines[0]) + 1), nominal)


def _declares(types: list[str], roles: list[str]) -> bool:
    are_types = all(not kind or _KNOWN_TYPE.fullmatch(kind) or _NOMINAL.fullmatch(kind) for kind in types)
    return any(types) and are_types and all(map(_ROLES.fullmatch, roles))
