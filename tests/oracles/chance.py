"""The chance model record by record and item by item, by Newton's method: for small inputs only."""

import math
from collections import Counter
from fractions import Fraction
from functools import cache, lru_cache

import numpy as np
from scipy.special import expit

SURE = 1 - 1e-9


def class_of(length: int) -> int:
    """The shortest length of its class."""
    shortest = min(length, 9)
    while shortest > 8 and (following := math.ceil(shortest * Fraction(112, 100))) <= length:
        shortest = following
    return shortest


class Model:
    def __init__(self, records: list[frozenset[str]]) -> None:
        self.records = [record for record in records if record]
        counts = Counter(item for record in self.records for item in record)
        self.column = {item: at for at, item in enumerate(counts)}
        classes = np.array([class_of(len(record)) for record in self.records])
        lengths = np.array([len(record) for record in self.records])
        self.lengths = np.array([lengths[classes == own].mean() for own in classes])
        self.holds = _fitted(self.lengths, np.array([*counts.values()]))
        self.expected = cache(self._expected)

    def _expected(self, antecedent: tuple[str, ...], consequent: tuple[str, ...]) -> float:
        total = 0.0
        for record, length, holds in zip(self.records, self.lengths, self.holds, strict=True):
            if record.issuperset(antecedent):
                left, right = (holds[[self.column[item] for item in side]] for side in (antecedent, consequent))
                left, right, places = left[left < SURE], right[right < SURE], length - (holds >= SURE).sum()
                free = places - len(left) - np.arange(len(right))
                total += np.prod(right * free / (places - left.sum())) if (free > 0).all() else 0
        return total


@lru_cache(maxsize=1)
def model_of(*records: frozenset[str]) -> Model:
    """A test asks for the same one many times over."""
    return Model(list(records))


def _fitted(lengths: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Where the margins force a cell, its log-odds grow by about one with each step."""
    rows, logs = len(lengths), np.zeros(len(lengths) + len(counts))
    for _ in range(60):
        holds = expit(logs[:rows, None] + logs[rows:])
        spread, lack = holds * (1 - holds), np.append(lengths - holds.sum(axis=1), counts - holds.sum(axis=0))
        if np.abs(lack).max(initial=0) < 1e-12:
            break
        slopes = np.block([[np.diag(spread.sum(axis=1)), spread], [spread.T, np.diag(spread.sum(axis=0))]])
        step = np.linalg.solve(slopes + 1e-14 * np.eye(len(logs)), lack)
        logs += step / max(1, np.abs(step[:rows, None] + step[rows:]).max(where=spread > 1e-6, initial=0) / 2)
    return holds
