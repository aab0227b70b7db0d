"""Dropping the pairs that cannot be listed, before any estimator's parameters are known."""

from itertools import pairwise

import numpy as np

from ruletide.jit import inner_kernel, int64, subroutine
from ruletide.limits import limits
from ruletide.miners.pairs.batch import Pairs, run_starts


class Floor:
    """The `top`-th greatest evidence among the pairs so far, which come in the order of `Pairs`.

    In that order a pair that `top` earlier ones match in evidence is outranked by them all, under every monotone
    estimator and every parameter. Where evidence is equal, the pair with the greater `tie` may still come first.
    """

    def __init__(self, top: int) -> None:
        self.top, self.evidence, self.tie = top, -1.0, 0
        self._best_evidence, self._best_ties = np.empty(0, np.int32), np.empty(0, np.int32)

    def is_cleared(self, evidence: np.ndarray, tie: np.ndarray) -> np.ndarray:
        return (evidence > self.evidence) | ((evidence == self.evidence) & (tie > self.tie))

    def admit(self, antecedent: np.ndarray, evidence: np.ndarray, tie: np.ndarray) -> np.ndarray:
        """Which of the next pairs clear the floor. It rises on the way, but only between two antecedents."""
        step, starts = max(self.top // 2, limits().pairs_in_a_batch // 16, 1), run_starts(antecedent)
        # Until it first rises, every pair clears it. In a small unit, one whole step would be most of the pairs.
        early = min(self.top, step) if self.evidence < 0 else step
        bounds = starts[starts.searchsorted([0, *range(early, len(antecedent), step), len(antecedent)])]
        admitted = np.empty(len(antecedent), bool)
        for first, end in pairwise(dict.fromkeys(bounds.tolist())):
            admitted[first:end] = cleared = self.is_cleared(evidence[first:end], tie[first:end])
            self._rise(evidence[first:end][cleared], tie[first:end][cleared])
        return admitted

    def _rise(self, evidence: np.ndarray, ties: np.ndarray) -> None:
        evidence, ties = np.append(self._best_evidence, evidence), np.append(self._best_ties, ties)
        if len(evidence) >= self.top:
            self.evidence = np.partition(evidence, -self.top)[-self.top]
            places_left = self.top - np.count_nonzero(evidence > self.evidence)
            self.tie = np.partition(ties[evidence == self.evidence], -places_left)[-places_left]
            # Those on the floor need not be held: it moves only once `top` pairs are above it.
            above = self.is_cleared(evidence, ties)
            evidence, ties = evidence[above], ties[above]
        self._best_evidence, self._best_ties = evidence, ties


def are_best_of_each(pairs: Pairs, top: int) -> np.ndarray:
    """Which pairs are among their antecedent's `top`."""
    chosen = np.zeros(pairs.size, bool)
    _mark_best(pairs, run_starts(pairs.antecedent), np.empty(min(top, pairs.size), np.int64), chosen)
    return chosen


@inner_kernel
def _mark_best(pairs: Pairs, starts: np.ndarray, heap: np.ndarray, chosen: np.ndarray) -> None:
    """`heap` holds the places of an antecedent's best pairs so far, the worst of them first."""
    for run in range(len(starts) - 1):
        first, end = starts[run], starts[run + 1]
        size = len(heap) if len(heap) < end - first else end - first
        for slot in range(size - 1, -1, -1):
            _sink(pairs, heap, size, slot, first + slot)
        for pair in range(first + size, end):
            if _outranks(pairs, pair, heap[0]):
                _sink(pairs, heap, size, int64(0), pair)
        for slot in range(size):
            chosen[heap[slot]] = True


@subroutine
def _sink(pairs: Pairs, heap: np.ndarray, size: int, slot: int, pair: int) -> None:
    """Put `pair` in the heap at `slot`, or as far below it as it belongs."""
    while 2 * slot + 1 < size:
        child = 2 * slot + 1
        if child + 1 < size and _outranks(pairs, heap[child], heap[child + 1]):
            child += 1
        if _outranks(pairs, heap[child], pair):
            break
        heap[slot], slot = heap[child], child
    heap[slot] = pair


@subroutine
def _outranks(pairs: Pairs, one: int, other: int) -> bool:
    if pairs.evidence[one] != pairs.evidence[other]:
        return pairs.evidence[one] > pairs.evidence[other]
    if pairs.together[one] != pairs.together[other]:
        return pairs.together[one] > pairs.together[other]
    return pairs.consequent[one] < pairs.consequent[other]
