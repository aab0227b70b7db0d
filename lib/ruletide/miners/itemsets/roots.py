"""Searching a shard. An itemset belongs to the shard that owns its rarest item, its root.

Every larger itemset lies within the root's records too, so a shard can tell alone what is closed or maximal.
"""

from contextlib import suppress
from functools import partial
from queue import Empty, PriorityQueue
from typing import NamedTuple

import numpy as np

from ruletide.miners.itemsets.harvest import Harvest
from ruletide.miners.itemsets.layer import Base, Layer, reduced
from ruletide.miners.itemsets.listing import ItemsetList
from ruletide.miners.itemsets.query import ItemsetQuery
from ruletide.miners.itemsets.search import ItemsetSearch, reduced_pieces
from ruletide.miners.shard import Shard
from ruletide.progress import passed
from ruletide.records.lists import Lists

BATCHES = 100
LEAST_REACH_OF_A_BATCH = 50_000
# How many of the commonest items are searched beforehand, in turn. Set with Online Retail and Reuters in view.
SCOUTED_ITEMS = (24, 96)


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
    for some in _in_batches(np.flatnonzero(roots), reach):
        queue.put(_Batch(some[0], layer, some))

    search = ItemsetSearch(harvest, base, dictionary)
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
    query, counts = harvest.query, shard.dictionary.counts
    by_count = np.argsort(-counts, kind="stable")
    if query.kind == "closed" and query.top and not query.max_size and not len(harvest.goal.last):
        for items in SCOUTED_ITEMS:
            if np.count_nonzero(counts >= harvest.goal.floor) > 2 * items:
                harvest.raise_bar(_scout(shard, by_count[:items], harvest))
    return _with_only(shard, by_count[: np.count_nonzero(counts >= harvest.goal.floor)])


def _scout(shard: Shard, names: np.ndarray, harvest: Harvest) -> int:
    """A count that the top closed itemsets reach. Under a low bar each has thousands of rivals, but here it has few.

    What is closed among some items and records is part of one that is closed among all, in as many records or more.
    No two share that one, so there are no fewer of them at any count.
    """
    base, records = _with_only(shard, names)
    own = Harvest(harvest.query, shard.dictionary)
    own.raise_bar(harvest.goal.bar)
    search = ItemsetSearch(own, base, shard.dictionary)
    search.search_layer(base, records, len(names))
    search.empty_tray()
    own.hand_over()
    return own.goal.bar


def _with_only(shard: Shard, names: np.ndarray) -> tuple[Base, Lists]:
    base = Base(np.empty(0, np.int64), 0, names, shard.dictionary.counts[names])
    return base, reduced(shard.records, names, len(shard.dictionary))


def _in_batches(roots: np.ndarray, reach: np.ndarray) -> list[np.ndarray]:
    before = np.cumsum(reach[roots])
    step = max(LEAST_REACH_OF_A_BATCH, before.max(initial=0) // BATCHES)
    return np.split(roots, 1 + np.flatnonzero(np.diff(before // step))) if len(roots) else []
