"""What a runner needs to know of a kind of mining."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from ruletide.miners.shard import Shard
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.units import Unit
from ruletide.schema import Columns

State = TypeVar("State")


@dataclass(frozen=True)
class Needs:
    effort: int = 1  # how many times the work of counting every pair
    whole_units: bool = False
    heavy_records: bool = False  # it calls `Shard.stream`, so the pair counts of heavy items are not enough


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
