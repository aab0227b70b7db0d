"""The itemsets of each unit, as a runner mines them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ruletide.limits import limits
from ruletide.miners.itemsets.harvest import refuse_too_large
from ruletide.miners.itemsets.listing import ItemsetList
from ruletide.miners.itemsets.query import ItemsetQuery
from ruletide.miners.itemsets.roots import search_shard
from ruletide.miners.miner import Needs, Note, Rows
from ruletide.miners.shard import Shard
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.units import Unit
from ruletide.schema import Columns, as_lists, repeated

# Even a small unit is shared between tasks, as dense records take long to search. Not so for frequent itemsets: most
# of their time goes on ranking and writing, which one task does, and on Spark a second would have to send it its own.
EFFORT_OF_ITEMSETS = 20
# An itemset of more items than this takes up several of a part's rows.
ITEMS_IN_A_ROW = 16


class Listed(NamedTuple):
    itemsets: int


@dataclass(frozen=True)
class ItemsetMiner:
    query: ItemsetQuery

    @property
    def needs(self) -> Needs:
        return Needs(1 if self.query.kind == "frequent" else EFFORT_OF_ITEMSETS, heavy_records=True)

    def search(self, shard: Shard) -> list[ItemsetList]:
        return search_shard(shard, self.query)

    def merge(self, states: Sequence[list[ItemsetList]]) -> list[ItemsetList]:
        parts = [part for state in states for part in state]
        if self.query.top:
            found = ItemsetList.joined(parts)
            parts = [found.take(found.order(self.query.top))]
        refuse_too_large(self.query, sum(part.bytes for part in parts))
        return parts

    def finish(self, unit: Unit, dictionary: ItemDictionary, state: list[ItemsetList]) -> Iterator[Rows | Note]:
        found = ItemsetList.joined(state)
        order = found.order(self.query.top)
        rows_before = np.cumsum(1 + found.items.lengths[order] // ITEMS_IN_A_ROW)
        bounds = np.searchsorted(
            rows_before, np.arange(0, rows_before.max(initial=0), limits().rows_in_a_part), "right"
        )
        for first, end in pairwise(np.unique([*bounds, len(order)]).tolist()):
            yield Rows("itemsets", partial(_spell_out, dictionary, first, found.take(order[first:end])))
        yield Note(Listed(len(order)))


def _spell_out(dictionary: ItemDictionary, first: int, ranked: ItemsetList) -> Columns:
    offsets, numbers = (own.view(np.int32) for own in ranked.items)
    texts = {"items": dictionary.names, "items_label": dictionary.labels}
    return {
        "rank": np.arange(first + 1, first + 1 + ranked.size),
        **{column: as_lists(offsets, repeated(own, numbers)) for column, own in texts.items() if own is not None},
        "count": ranked.counts,
        "support": ranked.counts / dictionary.records,
    }
