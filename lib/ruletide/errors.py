"""The errors that users are meant to read."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class RuletideError(Exception):
    """A run could not be finished. The message names the cause and the fix. Exit status 1."""

    exit_status = 1


class InputError(RuletideError, ValueError):
    """The options or the input are wrong. Exit status 2."""

    exit_status = 2


class TooLargeError(RuletideError):
    """The embedded runner has too little memory for a job."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


def listing(values: Iterable[object], most: int = 5) -> str:
    values = list(values)
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(str, values[:most])) + more


def unknown(kind: str, name: str, known: Iterable[str], where: str = "") -> InputError:
    """The error for a name that does not exist: it offers the nearest one and lists the rest."""
    known = list(known)
    nearest = get_close_matches(name, known, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listed = listing(known, 40)
    return InputError(f"There is no {kind} {name!r}{f' in {where}' if where else ''}.{hint} Choose from: {listed}.")


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that a terminal shows them and obeys none."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda found: ascii(found[0])[1:-1], text)
