"""What a rating is attached to."""

from collections.abc import Iterable
from typing import NamedTuple


class Rule(NamedTuple):
    """A rule apart from any period, group, estimator or rank."""

    antecedent: tuple[str, ...]
    consequent: tuple[str, ...]

    @classmethod
    def of(cls, antecedent: str | Iterable[str], consequent: str | Iterable[str]) -> "Rule":
        """Each side is one item, or several in any order."""
        return cls(_side(antecedent), _side(consequent))


def _side(items: str | Iterable[str]) -> tuple[str, ...]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        return (str(items),)
    return tuple(sorted({str(item) for item in items}))
