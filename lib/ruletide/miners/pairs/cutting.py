"""Dropping the pairs that cannot be listed, before any estimator's parameters are known."""

from typing import NamedTuple

import numpy as np

from ruletide.jit import inlined, inner_kernel, int64, subroutine
from ruletide.miners.pairs.batch import Pairs, run_starts
from ruletide.records.segments import segment_starts
from ruletide.scores.rules import most_rules


class _Heaps(NamedTuple):
    """The best pairs that each heap was offered, the worst first. It fills from its end."""

    starts: np.ndarray
    unfilled: np.ndarray
    evidence: np.ndarray
    ties: np.ndarray

    @classmethod
    def of(cls, sizes: np.ndarray) -> "_Heaps":
        starts = segment_starts(sizes)
        return cls(starts, np.diff(starts), np.zeros(starts[-1]), np.zeros(starts[-1], np.int64))


class Floor:
    """In each unit, the `top`-th greatest evidence among the pairs so far, which come in the order of `Pairs`.

    In that order a pair that `top` earlier ones match in evidence is outranked by them all, under every monotone
    estimator and every parameter. Where evidence is equal, the pair with the greater `tie` may still come first.
    A score may stand in for the evidence. NaN clears no floor.
    """

    def __init__(self, top: int, unit_of: np.ndarray, most_pairs: np.ndarray) -> None:
        """`unit_of` is by item, and `most_pairs` by unit."""
        self._unit_of = unit_of
        self._heaps = _Heaps.of(np.clip(most_pairs.astype(np.int64), 1, min(top, most_rules(width=2) + 1)))
        self._heaps.evidence[self._heaps.starts[:-1]] = -np.inf

    @property
    def evidence(self) -> np.ndarray:
        """By unit."""
        return self._heaps.evidence[self._heaps.starts[:-1]]

    def admit(self, antecedent: np.ndarray, evidence: np.ndarray, tie: np.ndarray, rises: bool = True) -> np.ndarray:
        """Which of the next pairs clear the floor. If it `rises` on the way, that is only between two antecedents."""
        admitted = np.empty(len(antecedent), bool)
        _admit(self._heaps, self._unit_of, np.ascontiguousarray(antecedent), evidence, tie, rises, admitted)
        return admitted


@inner_kernel
def _admit(
    heaps: _Heaps,
    unit_of: np.ndarray,
    antecedent: np.ndarray,
    evidence: np.ndarray,
    ties: np.ndarray,
    rises: bool,
    admitted: np.ndarray,
) -> None:
    unit, floor, tie = 0, 0.0, 0
    for pair in range(len(antecedent)):
        if pair == 0 or antecedent[pair] != antecedent[pair - 1]:
            unit = unit_of[antecedent[pair]]
            floor, tie = heaps.evidence[heaps.starts[unit]], heaps.ties[heaps.starts[unit]]
        admitted[pair] = clears = _outranks(float(evidence[pair]), int64(ties[pair]), floor, tie)
        if clears and rises:
            _offer(heaps, unit, float(evidence[pair]), int64(ties[pair]))


def are_best_of_each(pairs: Pairs, top: int) -> np.ndarray:
    """Which pairs are among their antecedent's `top`."""
    chosen, ties = np.ones(pairs.size, bool), (pairs.together.astype(np.int64) << 32) - pairs.consequent
    _mark_best(_Heaps.of(np.array([min(top, pairs.size)])), run_starts(pairs.antecedent), pairs.evidence, ties, chosen)
    return chosen


@inner_kernel
def _mark_best(heap: _Heaps, starts: np.ndarray, evidence: np.ndarray, ties: np.ndarray, chosen: np.ndarray) -> None:
    for run in range(len(starts) - 1):
        if starts[run + 1] - starts[run] > len(heap.ties):
            heap.unfilled[0] = len(heap.ties)
            for pair in range(starts[run], starts[run + 1]):
                if heap.unfilled[0] or _outranks(float(evidence[pair]), ties[pair], heap.evidence[0], heap.ties[0]):
                    _offer(heap, int64(0), float(evidence[pair]), ties[pair])
            for pair in range(starts[run], starts[run + 1]):
                chosen[pair] = not _outranks(heap.evidence[0], heap.ties[0], float(evidence[pair]), ties[pair])


@inlined
def _offer(heaps: _Heaps, heap: int, evidence: float, tie: int) -> None:
    """The pair takes a free slot, or that of a worse one, and sinks as far as it belongs."""
    own = slice(heaps.starts[heap], heaps.starts[heap + 1])
    held, ties, one = heaps.evidence[own], heaps.ties[own], np.uint64(1)
    if heaps.unfilled[heap]:
        heaps.unfilled[heap] -= 1
    elif not _outranks(evidence, tie, held[0], ties[0]):
        return
    slot, size = np.uint64(heaps.unfilled[heap]), np.uint64(len(held))
    while slot + slot + one < size:
        child = slot + slot + one
        if child + one < size:
            child += np.uint64(_outranks(held[child], ties[child], held[child + one], ties[child + one]))
        if not _outranks(evidence, tie, held[child], ties[child]):
            break
        held[slot], ties[slot], slot = held[child], ties[child], child
    held[slot], ties[slot] = evidence, tie


@subroutine
def _outranks(evidence: float, tie: int, other_evidence: float, other_tie: int) -> bool:
    return (evidence > other_evidence) | ((evidence == other_evidence) & (tie > other_tie))
