"""Rules as vectors: TF-IDF of body and head, and the shape of the time series."""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np
import pyarrow as pa
from scipy import sparse

from ruletide.explore.feedback.tfidf import Occurrences, Vocabulary, Weighted
from ruletide.explore.feedback.weights import VectorPart

# Centring a constant series leaves rounding noise, which must not be scaled up into a shape.
FLAT = 1e-12


@dataclass(frozen=True)
class Vectors:
    """One row a rule. Each part has length 1 or is all zeros, so a dot product is the cosine."""

    body: sparse.csc_array
    head: sparse.csc_array
    symbolic: sparse.csc_array
    items: sparse.csc_array  # Body and head on the same axes: a → b equals b → a.
    words: sparse.csc_array
    series: np.ndarray
    has_series: np.ndarray

    def __len__(self) -> int:
        return len(self.series)

    def take(self, rows: np.ndarray) -> "Vectors":
        return Vectors(*(getattr(self, part.name)[rows] for part in fields(self)))

    def similarity(self, rules: "Vectors", part: VectorPart) -> np.ndarray:
        """From 0 to 1: a row for each of these vectors, and a column for each of `rules`."""
        if part == "series":
            # Not `@`: its threads spin on after so small a product, and take the core that the browser needs.
            similarity = (1 + np.einsum("ip,jp->ij", self.series, rules.series)) / 2
        else:
            # By rows on both sides, or SciPy would convert the long list for every product.
            similarity = (getattr(self, part).tocsr() @ getattr(rules, part).T).toarray()
        return similarity.clip(0, 1, out=similarity)


def series_shape(confidence: np.ndarray, support: np.ndarray) -> np.ndarray:
    """Both series side by side, each scaled alike: support is far smaller, and would otherwise not count."""
    return _unit(np.hstack([_unit(_centred(confidence)), _unit(_centred(support))])).astype(np.float32)


def _centred(series: np.ndarray) -> np.ndarray:
    known = ~np.isnan(series)
    mean = np.nansum(series, axis=1, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
    return np.where(known, series - mean, 0)


def _unit(rows: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(length > FLAT, length, np.inf)


class RuleSpace:
    """The axes and idf weights that one list of rules gives. Any rule can be placed on them.

    The series have a row a rule and a column a period, with NaN for a gap.
    """

    def __init__(
        self, rules: pa.Table, confidence: np.ndarray, support: np.ndarray, label: Callable[[str], str] = str
    ) -> None:
        self._label = label
        items = Occurrences.of(rules["antecedent"], rules["consequent"])
        words = items.words(label)
        self._items, self._words = Vocabulary(items, len(rules)), Vocabulary(words, len(rules))
        self.listed = self._vectors(rules, words, confidence, support)

    def embed(self, rules: pa.Table, confidence: np.ndarray, support: np.ndarray) -> Vectors:
        words = Occurrences.of(rules["antecedent"], rules["consequent"]).words(self._label)
        return self._vectors(rules, words, confidence, support)

    def _vectors(self, rules: pa.Table, words: Occurrences, confidence: np.ndarray, support: np.ndarray) -> Vectors:
        body, head = (
            self._items.weigh(Occurrences.of(rules[side]), len(rules)) for side in ("antecedent", "consequent")
        )
        squared_length = body.squared_length + head.squared_length
        return Vectors(
            body=body.unit(),
            head=head.unit(),
            symbolic=Weighted(sparse.hstack([body.matrix, head.matrix]), squared_length).unit(),
            items=Weighted(body.matrix + head.matrix, squared_length).unit(),
            words=self._words.weigh(words, len(rules)).unit(),
            series=series_shape(confidence, support),
            has_series=(~np.isnan(support)).sum(axis=1) > 1,
        )
