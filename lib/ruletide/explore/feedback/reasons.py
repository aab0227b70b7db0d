"""A relevance score in plain words."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ruletide.explore.feedback.scoring import term_values
from ruletide.explore.feedback.vectors import Vectors
from ruletide.explore.feedback.weights import Term, Weights
from ruletide.store.rule import Rule

SAME = 0.9999
# Series similarities that stand for cosines of 0.5 and −0.5.
ALIKE, OPPOSITE = 0.75, 0.25
NOUNS = {"body": "antecedent", "head": "consequent", "symbolic": "items", "items": "items"}


class Reason(NamedTuple):
    text: str
    example: Rule | None = None  # The rated rule that the text speaks of.


NO_REASON = Reason("")


def why_raised(examples: list[Rule], liked: Vectors, rules: Vectors, weights: Weights) -> Iterator[Reason]:
    """Names the liked rule that each rule matches best, and the largest term of that match."""
    terms, values = zip(*term_values(liked, rules, weights), strict=True)
    by_term = np.stack(values)
    nearest = by_term.sum(axis=0).argmax(axis=0)
    columns = np.arange(len(rules))
    strongest = by_term[:, nearest, columns].argmax(axis=0)
    similarity = {term.similar: liked.similarity(rules, term.similar) for term in terms}
    trend = liked.similarity(rules, "series")
    for column, example, term in zip(columns, nearest, (terms[index] for index in strongest), strict=True):
        text = _likeness(term, similarity[term.similar][example, column]) + _contrast(term, trend[example, column])
        yield Reason(text, examples[example])


def why_sunk(examples: list[Rule], disliked: Vectors, rules: Vectors) -> Iterator[Reason]:
    for example in disliked.similarity(rules, "items").argmax(axis=0):
        yield Reason("shares items with a rule you rated not relevant", examples[example])


def _likeness(term: Term, similarity: float) -> str:
    if term.similar == "series":
        return f"trend {'like' if similarity >= ALIKE else 'only faintly like'} that of a rule you liked"
    if term.similar == "words":
        return "item names share words with a rule you liked"
    noun = NOUNS[term.similar]
    if similarity >= SAME:
        return f"same {noun} as a rule you liked"
    return f"shares {'items' if noun == 'items' else f'part of its {noun}'} with a rule you liked"


def _contrast(term: Term, trend_similarity: float) -> str:
    if term.dissimilar is None:
        return ""
    if term.dissimilar != "series":
        return f", different {NOUNS[term.dissimilar]}"
    if trend_similarity <= OPPOSITE:
        return ", opposite trend"
    return ", different trend" if trend_similarity < ALIKE else ", much the same trend"
