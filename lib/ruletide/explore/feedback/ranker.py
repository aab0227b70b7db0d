"""The relevance of every rule in a list, as ratings come and go."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ruletide.explore.feedback.owa import RunningOwa
from ruletide.explore.feedback.reasons import NO_REASON, Reason, why_raised, why_sunk
from ruletide.explore.feedback.scoring import attraction, repulsion
from ruletide.explore.feedback.vectors import Vectors
from ruletide.explore.feedback.weights import Weights
from ruletide.store.rule import Rule

# Each remembered rating costs 4 bytes a listed rule, so the oldest fade once a kind has this many.
REMEMBERED = 500
RATINGS_AT_ONCE, THREADS = 8, 2
REASONS_AT_ONCE = 2000
DECIMALS = 6  # Beyond these, single precision is noise that would break ties.

Embed = Callable[[list[Rule]], Vectors]


class _Examples:
    """The rules given one kind of rating, and their OWA match with each listed rule."""

    def __init__(self, match: Callable[[Vectors], np.ndarray], embed: Embed, width: int, breadth: float) -> None:
        self._match, self._embed, self._breadth = match, embed, breadth
        self._owa = RunningOwa(np.empty((0, width), np.float32))
        self.rules: list[Rule] = []
        self.vectors = embed([])
        self.average = self._owa.average(breadth)

    def become(self, rules: list[Rule]) -> None:
        if rules == self.rules:
            return
        added, removed, before = _missing(rules, self.rules), _missing(self.rules, rules), self.vectors
        self.rules, self.vectors = rules, self._embed(rules)
        if len(added) + len(removed) > RATINGS_AT_ONCE:
            self._start_over()
        else:
            for match in self._match(before.take(removed)) if len(removed) else ():
                self._owa.remove(match)
            for match in self._match(self.vectors.take(added)) if len(added) else ():
                self._owa.add(match)
        self.average = self._owa.average(self._breadth)

    def _start_over(self) -> None:
        matches = np.empty((len(self.rules), len(self.average)), np.float32)

        def fill(batch: np.ndarray) -> None:
            matches[batch] = self._match(self.vectors.take(batch))

        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(fill, _batches(np.arange(len(self.rules)), RATINGS_AT_ONCE)))
        self._owa = RunningOwa(matches)


class Ranker:
    """relevance = OWA of the attraction to liked rules − OWA of the repulsion from disliked ones."""

    def __init__(self, rules: Vectors, embed: Embed, weights: Weights) -> None:
        """`embed` places rated rules, listed or not, in the space of `rules`."""
        self.rules, self.weights = rules, weights
        self._liked = _Examples(lambda rated: attraction(rated, rules, weights), embed, len(rules), weights["breadth"])
        self._disliked = _Examples(
            lambda rated: repulsion(rated, rules, weights), embed, len(rules), weights["breadth"]
        )

    def learn(self, ratings: Mapping[Rule, bool]) -> np.ndarray:
        """Every rule's relevance under these ratings, oldest first. Only the changes since the last call cost time."""
        self._liked.become([rule for rule, relevant in ratings.items() if relevant][-REMEMBERED:])
        self._disliked.become([rule for rule, relevant in ratings.items() if not relevant][-REMEMBERED:])
        return (self._liked.average - self._disliked.average).astype(float).round(DECIMALS)

    def reasons(self, rows: np.ndarray) -> list[Reason]:
        """Why each of these rules has the relevance that `learn` last gave it."""
        return [reason for batch in _batches(rows, REASONS_AT_ONCE) for reason in self._explain(batch)]

    def _explain(self, rows: np.ndarray) -> list[Reason]:
        liked, disliked = self._liked, self._disliked
        balance = liked.average[rows] - disliked.average[rows]
        reasons = dict.fromkeys(rows, NO_REASON)
        if len(raised := rows[balance > 0]):
            found = why_raised(liked.rules, liked.vectors, self.rules.take(raised), self.weights)
            reasons.update(zip(raised, found, strict=True))
        if len(sunk := rows[balance < 0]):
            reasons.update(zip(sunk, why_sunk(disliked.rules, disliked.vectors, self.rules.take(sunk)), strict=True))
        return [reasons[row] for row in rows]


def descending(relevance: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Row numbers by falling relevance, ties in their own order, and the rows marked `last` after all others."""
    # Sorting one integer that holds both score and row is several times faster than a stable argsort.
    score = np.where(last, np.iinfo(np.int32).max, np.rint(-relevance * 10**DECIMALS)).astype(np.int64)
    return np.sort(score << 32 | np.arange(len(score))) & (2**32 - 1)


def _missing(rules: list[Rule], others: list[Rule]) -> np.ndarray:
    """The positions of the rules that are not among the others."""
    known = set(others)
    return np.flatnonzero([rule not in known for rule in rules])


def _batches(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
