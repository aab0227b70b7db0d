"""A first bar for closed itemsets, from the commonest items. Among all, each has thousands of rivals; here, few.

What is closed among some items and records is part of one that is closed among all, in as many records or more, and no
two share that one. So the whole has no fewer at any count, and its top reaches the same bar.
"""

import numpy as np

from ruletide.miners.itemsets.harvest import Harvest
from ruletide.miners.itemsets.layer import first_layer
from ruletide.miners.itemsets.search import ItemsetSearch
from ruletide.miners.shard import Shard

# Searched in turn. Set with Online Retail and Reuters in view.
SCOUTED_ITEMS = (24, 96)


def scout(shard: Shard, harvest: Harvest) -> None:
    """Raise the bar of a top."""
    # Among all the items, an itemset may grow past a size that it keeps to here.
    if harvest.query.kind != "closed" or harvest.query.max_size:
        return
    for items in SCOUTED_ITEMS:
        if np.count_nonzero(shard.dictionary.counts >= harvest.goal.floor) > 2 * items:
            harvest.raise_bar(_bar_among(items, shard, harvest))


def _bar_among(items: int, shard: Shard, harvest: Harvest) -> int:
    base, records = first_layer(shard, harvest.goal.floor, items)
    own = Harvest(harvest.query, shard.dictionary)
    own.raise_bar(harvest.goal.bar)
    search = ItemsetSearch(own, base, shard.dictionary)
    search.search_layer(base, records, items)
    search.empty_tray()
    own.hand_over()  # which ranks the last of them
    return own.goal.bar
