"""Refusing early a listing that is far past a limit, by searching a sample of its branches."""

import numpy as np

from ruletide.limits import limits
from ruletide.miners.itemsets.harvest import Harvest, refuse_too_large, refuse_too_long
from ruletide.miners.itemsets.layer import Base, Layer, in_batches
from ruletide.miners.itemsets.listing import bytes_of
from ruletide.miners.itemsets.search import ItemsetSearch
from ruletide.miners.itemsets.tray import COMPARISONS, STEPS_LEFT
from ruletide.miners.shard import Shard
from ruletide.progress import reached
from ruletide.records.lists import Lists

# A size that is foreseen must pass its limit by this factor.
MARGIN = 1.5
STEPS_BETWEEN_ESTIMATES = 100_000
# Of the limit on comparisons. Layers are not sampled, and a search of many should not be done twice.
SHARE_OF_WORK_FOR_A_SAMPLE = 1 / 128


def foresee(shard: Shard, harvest: Harvest, base: Base, records: Lists) -> None:
    """Looks at all the roots whose records are at hand, as the itemsets of all shards end in one listing."""
    at_hand = shard.gathered if shard.round else np.ones_like(shard.owned)
    roots = at_hand[base.names]
    layer = Layer(base, records, records.inverted(roots))
    search = _SampledSearch(harvest, base, shard, own_share=shard.gathered.sum() / max(at_hand.sum(), 1))
    search.look_through(layer, in_batches(np.flatnonzero(roots), shard.dictionary.reach[base.names]))


class _SampledSearch(ItemsetSearch):
    """`own_share` of the work falls to this task."""

    samples = 500

    def __init__(self, harvest: Harvest, first: Base, shard: Shard, own_share: float) -> None:
        self._own_share = own_share
        super().__init__(harvest, first, shard.dictionary)

    def look_through(self, layer: Layer, batches: list[np.ndarray]) -> None:
        for roots in batches:
            if self._tray.totals[COMPARISONS] < SHARE_OF_WORK_FOR_A_SAMPLE * limits().comparisons_for_itemsets:
                self.search(layer, roots)
                self._report()

    def _report(self) -> None:
        rows, values, comparisons = self._tray.foreseen / MARGIN
        refuse_too_large(self._harvest.query, bytes_of(rows, values))
        refuse_too_long(self._harvest.query, self._own_share * max(comparisons, self._tray.totals[COMPARISONS]))
        self._tray.totals[STEPS_LEFT] = STEPS_BETWEEN_ESTIMATES
        reached()
