"""The terms of the relevance score, and how much each one counts."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from ruletide.errors import InputError, unknown

VectorPart = Literal["body", "head", "symbolic", "items", "words", "series"]


class Term(NamedTuple):
    """Similarity in one part of the rule vector, times dissimilarity in another."""

    name: str
    default: float
    title: str
    similar: VectorPart
    dissimilar: VectorPart | None = None

    @property
    def needs_history(self) -> bool:
        return "series" in (self.similar, self.dissimilar)


class Dial(NamedTuple):
    """A setting of the score that is no term."""

    name: str
    default: float
    title: str


TERMS = (
    Term("similar", 1.0, "More like this", "items"),
    Term("words", 0.1, "Similar words in item names", "words"),
    Term("omega1", 0.1, "Same antecedent only", "body", "head"),
    Term("omega2", 0.1, "Same trend, other items", "series", "symbolic"),
    Term("omega3", 0.1, "Same items, other trend", "symbolic", "series"),
    Term("omega4", 0.1, "Same consequent only", "head", "body"),
    Term("omega5", 0.1, "Same consequent, other trend", "head", "series"),
    Term("omega6", 0.1, "Same antecedent, other trend", "body", "series"),
)
DIALS = (
    Dial("dislike", 0.5, "Less like the not relevant"),
    Dial("breadth", 0.5, "Nearest rating (0) to all (1)"),
)
SETTINGS: tuple[Term | Dial, ...] = (*TERMS, *DIALS)

Weights = Mapping[str, float]


def choose_weights(changes: Mapping[str, float | str] | None = None) -> Weights:
    """The default weights with these changes."""
    weights = {setting.name: setting.default for setting in SETTINGS}
    for name, given in (changes or {}).items():
        if name not in weights:
            raise unknown("weight", name, weights)
        try:
            weights[name] = float(given)
            in_range = 0 <= weights[name] <= 1
        except (TypeError, ValueError):
            in_range = False
        if not in_range:
            raise InputError(f"The weight {name} must be a number from 0 to 1, as in {name}=0.5, not {given!r}.")
    return weights


def only(name: str) -> Weights:
    """The weights that leave one term on."""
    return choose_weights({term.name: 0 for term in TERMS} | {name: 1})
