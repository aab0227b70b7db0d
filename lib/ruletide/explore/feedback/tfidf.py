"""TF-IDF over what rules mention: their items, or the words in the items' names."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ruletide.schema import ITEMS

WORD = re.compile(r"[^\W_]+")


class Occurrences(NamedTuple):
    """Rule number `rules[i]` holds `terms[i]`. No rule holds a term twice."""

    rules: np.ndarray
    terms: pa.Array

    @classmethod
    def of(cls, *sides: pa.ChunkedArray) -> "Occurrences":
        lists = [side.combine_chunks() for side in sides]
        return cls(
            np.concatenate([pc.list_parent_indices(items).to_numpy() for items in lists]),
            pa.concat_arrays([pc.list_flatten(items) for items in lists]),
        )

    def words(self, label: Callable[[str], str]) -> "Occurrences":
        """The words in the labels of these items."""
        items = pc.dictionary_encode(self.terms)
        spelled = pa.array([WORD.findall(label(item).casefold()) for item in items.dictionary.to_pylist()], ITEMS)
        found = spelled.take(items.indices)
        words = pc.dictionary_encode(pc.list_flatten(found))
        pairs = self.rules[pc.list_parent_indices(found).to_numpy()] * len(words.dictionary) + words.indices.to_numpy()
        rules, codes = np.divmod(pc.unique(pairs).to_numpy(), len(words.dictionary))
        return Occurrences(rules, words.dictionary.take(codes))


class Weighted(NamedTuple):
    matrix: sparse.sparray
    squared_length: np.ndarray

    def unit(self) -> sparse.csc_array:
        """Each row at length 1. A row of zeros stays so, and has cosine 0 with everything."""
        scale = 1 / np.sqrt(np.where(self.squared_length > 0, self.squared_length, np.inf))
        return sparse.csc_array(self.matrix.multiply(scale[:, None]), dtype=np.float32)


def inverse_frequency(holding: np.ndarray, rules: int) -> np.ndarray:
    """idf. A term in one rule or in none gets 1, also where that rule is the only one."""
    return 1 - np.log(np.maximum(holding, 1)) / np.log(max(rules, 2))


class Vocabulary:
    """An axis for each term of a list of rules, and one more for all the terms that no listed rule holds."""

    def __init__(self, mentions: Occurrences, rules: int) -> None:
        counts = pc.value_counts(mentions.terms)
        self._terms = counts.field("values")
        self._idf = inverse_frequency(np.append(counts.field("counts").to_numpy(), 0), rules)

    def weigh(self, mentions: Occurrences, rules: int) -> Weighted:
        axes = pc.index_in(mentions.terms, self._terms).fill_null(len(self._terms)).to_numpy()
        weights = self._idf[axes]
        matrix = sparse.coo_array((weights, (mentions.rules, axes)), shape=(rules, len(self._idf)))
        # Taken from the mentions, so that unlisted terms count one by one though they share an axis.
        return Weighted(matrix, np.bincount(mentions.rules, weights**2, minlength=rules))
