"""Searching a shard. An itemset belongs to the shard that owns its rarest item, its root.

Every larger itemset lies within the root's records too, so a shard can tell alone what is closed or maximal.
"""

from contextlib import suppress
from functools import partial
from queue import Empty, PriorityQueue
from typing import NamedTuple

import numpy as np

from ruletide.miners.itemsets.foresight import foresee
from ruletide.miners.itemsets.harvest import Harvest
from ruletide.miners.itemsets.layer import Base, Layer, first_layer, in_batches
from ruletide.miners.itemsets.listing import ItemsetList
from ruletide.miners.itemsets.query import ItemsetQuery
from ruletide.miners.itemsets.scouting import scout
from ruletide.miners.itemsets.search import ItemsetSearch, reduced_pieces
from ruletide.miners.shard import Shard
from ruletide.progress import passed
from ruletide.records.lists import Lists


class _Batch(NamedTuple):
    """Common roots come first: they have few candidates and high counts, so the bar rises cheaply."""

    first_root: int
    layer: Layer
    roots: np.ndarray


def search_shard(shard: Shard, query: ItemsetQuery) -> list[ItemsetList]:
    """Threads that share the records share one bar and one queue, so each may find some of the others' itemsets."""
    dictionary, harvest = shard.dictionary, _harvest_for(shard, query)
    base, records = shard.team.once("records for itemsets", partial(_prepare, shard, harvest))
    roots = shard.gathered[base.names]
    layer, reach = Layer(base, records, records.inverted(roots)), dictionary.reach[base.names]
    queue: PriorityQueue[_Batch] = shard.team.once("queue of roots", PriorityQueue)
    for some in in_batches(np.flatnonzero(roots), reach):
        queue.put(_Batch(some[0], layer, some))

    look_ahead = partial(shard.team.once, "foresight of itemsets", partial(foresee, shard, harvest, base, records))
    search = ItemsetSearch(harvest, base, dictionary, None if query.top else look_ahead)
    own_reach = reach[shard.owned[base.names]].sum()
    with suppress(Empty):
        while batch := queue.get_nowait():
            search.search(batch.layer, batch.roots)
            passed(reach[batch.roots].sum() / max(own_reach, 1))
    for root in np.flatnonzero(shard.owned[base.names] & ~roots).tolist():
        pieces = partial(shard.stream, base.names[root])
        search.search_streamed(base, root, partial(reduced_pieces, pieces, base.names, len(dictionary)))
        passed(reach[root] / own_reach)
    search.empty_tray()
    return harvest.hand_over()


def _harvest_for(shard: Shard, query: ItemsetQuery) -> Harvest:
    """A task takes it through all its shards of a split unit, so that each starts from the bar of those before."""
    start = partial(Harvest, query, shard.dictionary)
    return shard.round.carried.setdefault("harvest", start()) if shard.round else shard.team.once("harvest", start)


def _prepare(shard: Shard, harvest: Harvest) -> tuple[Base, Lists]:
    """The first layer, under as high a bar as can be had cheaply."""
    if harvest.query.top and not len(harvest.goal.last):
        scout(shard, harvest)
    return first_layer(shard, harvest.goal.floor)
