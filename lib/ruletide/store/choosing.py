"""Which period and ranking of a result are meant, by one rule for `show`, `recommend` and the summary."""

from collections.abc import Sequence
from typing import Any

from ruletide.errors import unknown


def newest_first(periods: list[dict[str, Any]]) -> list[str | None]:
    """Given the rows of periods/, which are in time order. Complete ones lead, and that with no label is last."""
    complete = {row["period"] for row in periods if row["complete"] is not False}
    labels = reversed(dict.fromkeys(row["period"] for row in periods))
    return sorted(labels, key=lambda label: (label is None, label not in complete))


def rankings_named(name: str, rankings: Sequence[str], as_mined: Sequence[object], where: str) -> tuple[str, ...]:
    """The ranking with this label, or else every ranking of this estimator. `as_mined` is the --estimator list."""
    if name not in rankings and name in as_mined:
        name = name.partition(":")[0]  # That estimator's only use is labelled without its value.
    # A ranking is labelled NAME or NAME:VALUE, where NAME is its estimator.
    matching = tuple(ranking for ranking in rankings if name in (ranking, ranking.partition(":")[0]))
    if not matching:
        raise unknown("estimator", name, rankings, where)
    return (name,) if name in matching else matching
