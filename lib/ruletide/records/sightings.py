"""What the options on items met in the rows, for the driver to check and to tell."""

from collections import Counter
from dataclasses import dataclass, field

from ruletide.records.units import Unit

OUTSIZE = "records over --max-record-size"


@dataclass
class Sightings:
    """Those of tasks add up."""

    excluded: set[str] = field(default_factory=set)  # the values of --exclude that matched
    lacking: set[str] = field(default_factory=set)  # items that the item table lacks
    joined: int = 0  # mentions of items that it has
    levels: set[str] = field(default_factory=set)
    sides: set[tuple[str, str | None]] = field(default_factory=set)  # what is mined, with its category in --across
    sides_hash: Counter[Unit] = field(default_factory=Counter)  # of the same, where the input gives the categories
    watched: set[tuple[str, str]] = field(default_factory=set)  # as `Watch.matches` gives them
    negative: int = 0
    unvalued: int = 0

    def add(self, other: "Sightings") -> None:
        for name, own in vars(self).items():
            if isinstance(own, int):
                setattr(self, name, own + getattr(other, name))
            else:
                own.update(getattr(other, name))
