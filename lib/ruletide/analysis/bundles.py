"""Bundles: three or more items that are closely linked among themselves. docs/findings.md gives the method."""

from collections.abc import Iterator

import numpy as np

from ruletide.analysis.communities import communities
from ruletide.miners.miner import Rows
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.watching import attribute_numbers

FEWEST_ITEMS = 3
# A link's resolution is this share of its two items' strongest links. No one figure suits a grocer and a wholesaler,
# or even staples and spices.
SHARE_OF_THE_STRONGEST = 0.25


def bundle_rows(dictionary: ItemDictionary, item: np.ndarray, other: np.ndarray, excess: np.ndarray) -> Iterator[Rows]:
    """From links, each with its count beyond chance. That also ranks the bundles, and the items of each."""
    items = len(dictionary)
    # Common items choose first. That finds better communities, and names then only break ties.
    turn = np.argsort(np.argsort(-dictionary.counts, kind="stable"))
    weights = _weights(dictionary.counts, item, other, excess)
    community = communities(turn.take(item), turn.take(other), weights, items).take(turn)
    if dictionary.prefixes:
        community = _without_rivals(
            community, attribute_numbers(dictionary.names, dictionary.prefixes), item, other, excess
        )
    inside = np.flatnonzero(community.take(item) == community.take(other))
    item, other, excess = item.take(inside), other.take(inside), excess.take(inside)
    bundle_of = _ranks(np.bincount(community), community.take(item), excess)[community]
    item_excess = np.bincount(item, excess, items) + np.bincount(other, excess, items)
    if len(members := np.flatnonzero(bundle_of)):
        members = members[np.lexsort((-item_excess[members], bundle_of[members]))]
        yield Rows("bundles", dictionary.columns(item=members) | {"bundle": bundle_of[members]})


def _without_rivals(
    community: np.ndarray, column: np.ndarray, item: np.ndarray, other: np.ndarray, excess: np.ndarray
) -> np.ndarray:
    """No row has two values of one column. The best linked stays, and the others each get a community of their own."""
    items, inside = len(community), excess * (community[item] == community[other])
    order = np.lexsort((-np.bincount(item, inside, items) - np.bincount(other, inside, items), column, community))
    is_rival = (np.diff(community[order]) == 0) & (np.diff(column[order]) == 0) & (column[order][1:] >= 0)
    parted = community.copy()
    parted[order[1:][is_rival]] = community.max() + 1 + np.arange(is_rival.sum())
    return parted


def _ranks(sizes: np.ndarray, community_of_link: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """Of communities; 0 for small ones. By the mean link, as a sum would favour the contents of a few huge records."""
    large, ranks = np.flatnonzero(sizes >= FEWEST_ITEMS), np.zeros(len(sizes), np.int64)
    total, links = (np.bincount(community_of_link, each, len(sizes))[large] for each in (excess, None))
    ranks[large[np.argsort(-total / links, kind="stable")]] = np.arange(1, len(large) + 1)
    return ranks


def _weights(counts: np.ndarray, item: np.ndarray, other: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """Each link's strength over its resolution."""
    strength, strongest = excess / np.sqrt(counts.take(item) * counts.take(other).astype(float)), np.zeros(len(counts))
    for side in (item, other):
        np.maximum.at(strongest, side, strength)
    return strength / (SHARE_OF_THE_STRONGEST * np.sqrt(strongest.take(item) * strongest.take(other)))
