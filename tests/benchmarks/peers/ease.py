"""EASE (Steck 2019): a ridge regression of each item on all the others, solved by one inverse."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import lapack

# The inverse takes time by the cube of the items, so only this many of the commonest are modelled.
MOST_ITEMS = 10_000
BASKETS_AT_ONCE = 2_000


def hit_rate(known: pd.Series, shown: pd.Series, hidden: pd.Series, ridge: float, top: int) -> float:
    """How often the `hidden` item is among the `top` for the basket that is `shown`."""
    counts = known.explode().value_counts().sort_index().sort_values(ascending=False, kind="stable")
    items = counts.index[:MOST_ITEMS]
    weights, asked, wanted = (
        _weights(_as_matrix(known, items), ridge),
        _as_matrix(shown, items),
        items.get_indexer(hidden),
    )
    hits = 0
    for first in range(0, len(wanted), BASKETS_AT_ONCE):
        baskets, own = asked[first : first + BASKETS_AT_ONCE], wanted[first : first + BASKETS_AT_ONCE, None]
        scores = baskets @ weights
        scores[baskets.nonzero()] = -np.inf
        score = np.take_along_axis(scores, own, axis=1)
        # Ties go to the commoner item, so a basket of unknown items gets the bestsellers.
        ahead = (scores > score) | ((scores == score) & (np.arange(len(items)) < own))
        hits += int(((ahead.sum(axis=1) < top) & (own[:, 0] >= 0)).sum())
    return hits / len(wanted)


def _as_matrix(baskets: pd.Series, items: pd.Index) -> sparse.csr_array:
    entries = baskets.reset_index(drop=True).explode()
    columns = items.get_indexer(entries)
    places = entries.index[columns >= 0], columns[columns >= 0]
    return sparse.csr_array((np.ones(len(places[1]), np.float32), places), shape=(len(baskets), len(items)))


def _weights(baskets: sparse.csr_array, ridge: float) -> np.ndarray:
    gram = (baskets.T @ baskets).toarray(order="F")
    gram[np.diag_indices_from(gram)] += ridge
    factor, failed = lapack.spotrf(gram, overwrite_a=True)
    assert not failed
    inverse = lapack.spotri(factor, overwrite_c=True)[0]
    inverse += np.triu(inverse, 1).T
    weights = np.ascontiguousarray(inverse / -np.diag(inverse))
    np.fill_diagonal(weights, 0)
    return weights
