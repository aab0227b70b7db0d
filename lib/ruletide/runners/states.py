"""What the shards of a unit found, on its way to the task that merges it."""

from collections.abc import Iterable
from typing import Generic, NamedTuple

from ruletide.miners.miner import Miner, State
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.units import Unit
from ruletide.runners.plan import MOST_COPIES


class ShardState(NamedTuple, Generic[State]):
    """Only the first shard's carries the dictionary."""

    unit: Unit
    dictionary: ItemDictionary | None
    state: State


def merged(miner: Miner[State], shards: Iterable[ShardState[State]]) -> tuple[Unit, ItemDictionary, State]:
    """All of one unit's shards as one. They are merged a few at a time, so that few are held."""
    states = []
    for shard in shards:
        states.append(shard.state)
        if shard.dictionary is not None:
            unit, dictionary = shard.unit, shard.dictionary
        if len(states) > MOST_COPIES:
            states = [miner.merge(states)]
    return unit, dictionary, miner.merge(states)
