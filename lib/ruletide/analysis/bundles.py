"""Bundles: three or more items that are closely linked among themselves. docs/findings.md gives the method."""

from collections.abc import Iterator

import numpy as np

from ruletide.analysis.communities import communities
from ruletide.miners.miner import Rows
from ruletide.records.dictionary import ItemDictionary

FEWEST_ITEMS = 3
# A link's resolution is this share of its two items' strongest links. No one figure suits a grocer and a wholesaler,
# or even staples and spices.
SHARE_OF_THE_STRONGEST = 0.25


def bundle_rows(dictionary: ItemDictionary, item: np.ndarray, other: np.ndarray, excess: np.ndarray) -> Iterator[Rows]:
    """From links, each with its count beyond chance. That also ranks the bundles, and the items of each."""
    items = len(dictionary)
    community = communities(item, other, _weights(dictionary.counts, item, other, excess), items)
    inside = excess * (community.take(item) == community.take(other))
    item_excess = np.bincount(item, inside, items) + np.bincount(other, inside, items)
    sizes = np.bincount(community)
    if len(large := np.flatnonzero(sizes >= FEWEST_ITEMS)):
        mean_excess = np.bincount(community, item_excess)[large] / sizes[large]
        rank = np.zeros(items, np.int64)
        rank[large[np.argsort(-mean_excess, kind="stable")]] = np.arange(1, len(large) + 1)
        members = np.flatnonzero(rank[community])
        members = members[np.lexsort((-item_excess[members], rank[community[members]]))]
        yield Rows("bundles", dictionary.columns(item=members) | {"bundle": rank[community[members]]})


def _weights(counts: np.ndarray, item: np.ndarray, other: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """Each link's strength over its resolution."""
    strength, strongest = excess / np.sqrt(counts.take(item) * counts.take(other).astype(float)), np.zeros(len(counts))
    for side in (item, other):
        np.maximum.at(strongest, side, strength)
    return strength / (SHARE_OF_THE_STRONGEST * np.sqrt(strongest.take(item) * strongest.take(other)))
