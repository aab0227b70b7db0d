"""What a runner needs to know of a kind of mining."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from ruletide.miners.counting import ItemsetCounts
from ruletide.miners.shard import Shard
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.units import Unit
from ruletide.schema import Columns

State = TypeVar("State")


@dataclass(frozen=True)
class Needs:
    effort: int = 1  # how many times the work of counting every pair
    heavy_records: bool = False  # it calls `Shard.stream`, so the pair counts of heavy items are not enough
    review: bool = False  # it is a `Reviewer`
    cohorts: bool = False  # it is a `CohortMiner`


class Rows(NamedTuple):
    """Rows of a result table. Given as a function, they are spelled out only where they are written."""

    table: str
    columns: Columns | Callable[[], Columns]


class Note(NamedTuple):
    """Something small for the driver."""

    content: object


class Miner(Protocol[State]):
    """A unit is searched in one shard or in many. Their states must merge to what one search of it all would find."""

    @property
    def needs(self) -> Needs: ...

    def search(self, shard: Shard) -> State: ...

    def merge(self, states: Sequence[State]) -> State: ...

    def finish(self, unit: Unit, dictionary: ItemDictionary, state: State) -> Iterator[Rows | Note]: ...


class CohortMiner(Miner[State], Protocol):
    """A miner that can search a cohort: small units of one period, in one shard, with no item number in common."""

    def finish_each(self, units: Sequence[Unit], dictionary: ItemDictionary, state: State) -> Iterator[Rows | Note]:
        """The rows come in the order of `units`, and have their group columns."""


class CountFirst(NamedTuple):
    """Asks for the counts of these padded rows of item numbers, over all of a unit's records."""

    itemsets: np.ndarray
    classes: int = 1  # as in `Shard.profile`


class SearchAgain(NamedTuple):
    """Asks for every shard to be searched anew, with this as its `Round`'s hint. It passes through the driver."""

    hint: object


class Reviewer(Miner[State], Protocol):
    """A miner whose shards of a split unit may give only a draft, for lack of the other shards' records."""

    def review(
        self, dictionary: ItemDictionary, state: State, counted: ItemsetCounts | None
    ) -> State | CountFirst | SearchAgain:
        """The final state for the merged one, or what is needed first. `counted` answers a `CountFirst`."""
