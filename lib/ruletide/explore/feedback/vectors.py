"""Rules as vectors: TF-IDF of body and head, and the shape of the time series."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from ruletide.explore.feedback.tfidf import Occurrences, Vocabulary, Weighted
from ruletide.explore.feedback.weights import VectorPart
from ruletide.schema import SIDES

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
    shapes: np.ndarray  # Of the time series. Rules that have none share a row.
    shape_row: np.ndarray
    has_series: np.ndarray

    def __len__(self) -> int:
        return len(self.shape_row)

    def take(self, rows: np.ndarray) -> "Vectors":
        body, head, symbolic, items, words = (
            part[rows] for part in (self.body, self.head, self.symbolic, self.items, self.words)
        )
        shapes = self.shapes[self.shape_row[rows]]
        return Vectors(body, head, symbolic, items, words, shapes, np.arange(len(shapes)), self.has_series[rows])

    def similarity(self, rules: "Vectors", part: VectorPart) -> np.ndarray:
        """From 0 to 1: a row for each of these vectors, and a column for each of `rules`."""
        if part == "series":
            # Not `@`: its threads spin on after so small a product, and take the core that the browser needs.
            cosine = np.einsum("ip,jp->ij", self.shapes[self.shape_row], rules.shapes)
            similarity = ((1 + cosine) / 2).take(rules.shape_row, axis=1)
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

    The series have a column a period, with NaN for a gap, and a row a rule unless `series_row` gives each rule's.
    """

    def __init__(
        self,
        rules: pa.Table,
        confidence: np.ndarray,
        support: np.ndarray,
        label: Callable[[str], str] = str,
        series_row: np.ndarray | None = None,
    ) -> None:
        self._label = label
        items = Occurrences.of(rules["antecedent"], rules["consequent"])
        words = items.words(label)
        self._items, self._words = Vocabulary(items, len(rules)), Vocabulary(words, len(rules))
        self.listed = self._vectors(rules, words, confidence, support, series_row)

    def embed(self, rules: pa.Table, confidence: np.ndarray, support: np.ndarray) -> Vectors:
        words = Occurrences.of(rules["antecedent"], rules["consequent"]).words(self._label)
        return self._vectors(rules, words, confidence, support)

    def _vectors(
        self,
        rules: pa.Table,
        words: Occurrences,
        confidence: np.ndarray,
        support: np.ndarray,
        series_row: np.ndarray | None = None,
    ) -> Vectors:
        body, head = (self._items.weigh(Occurrences.of(rules[side]), len(rules)) for side in SIDES)
        series_row = np.arange(len(rules)) if series_row is None else series_row
        squared_length = body.squared_length + head.squared_length
        return Vectors(
            body=body.unit(),
            head=head.unit(),
            symbolic=Weighted(sparse.hstack([body.matrix, head.matrix]), squared_length).unit(),
            items=Weighted(body.matrix + head.matrix, squared_length).unit(),
            words=self._words.weigh(words, len(rules)).unit(),
            shapes=series_shape(confidence, support),
            shape_row=series_row,
            has_series=((~np.isnan(support)).sum(axis=1) > 1)[series_row],
        )
