"""What `discover` needs of each kind of finding. All are gathered in one sweep over a unit's pairs."""

from collections.abc import Iterator, Sequence
from typing import Protocol, TypeVar

from ruletide.miners.miner import Rows, State
from ruletide.miners.pairs.sweep import Taker
from ruletide.miners.query import Query
from ruletide.miners.shard import Shard
from ruletide.records.dictionary import ItemDictionary

Gathered = TypeVar("Gathered", covariant=True)


class Gatherer(Taker, Protocol[Gathered]):
    def finish(self) -> Gathered: ...


class Finder(Protocol[State]):
    """As a `Miner`, but it shares the sweep. Of the `query`, only `across` is its concern."""

    def start(self, shard: Shard, query: Query) -> Gatherer[State]: ...

    def merge(self, states: Sequence[State]) -> State: ...

    def rows(self, dictionary: ItemDictionary, query: Query, state: State) -> Iterator[Rows]:
        """Never an empty slice of a table."""
