"""How well listed rules match rated ones."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from ruletide.explore.feedback.vectors import Vectors
from ruletide.explore.feedback.weights import TERMS, Term, Weights


def term_values(rated: Vectors, rules: Vectors, weights: Weights) -> Iterator[tuple[Term, np.ndarray]]:
    """Each term that is on, weighted, with a row for each rated rule and a column for each listed one."""
    similarity = cache(lambda part: rated.similarity(rules, part))
    for term in TERMS:
        if not weights[term.name] or (term.needs_history and not rated.has_series.any()):
            continue
        value = weights[term.name] * similarity(term.similar)
        if term.dissimilar:
            value *= 1 - similarity(term.dissimilar)
        if term.needs_history:
            value[~rated.has_series] = 0
            value[:, ~rules.has_series] = 0
        yield term, value


def attraction(liked: Vectors, rules: Vectors, weights: Weights) -> np.ndarray:
    """The terms are summed for each liked rule, so that no score joins one rule's body to another's head."""
    total = np.zeros((len(liked), len(rules)), np.float32)
    for _, value in term_values(liked, rules, weights):
        total += value
    return total


def repulsion(disliked: Vectors, rules: Vectors, weights: Weights) -> np.ndarray:
    return weights["dislike"] * disliked.similarity(rules, "items")
