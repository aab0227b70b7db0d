"""A flat array that is cut into segments, so that one call to numpy serves many small things.

Segment i is [starts[i], starts[i + 1]).
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

Thing = TypeVar("Thing")


def segment_starts(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def segment_of(starts: np.ndarray) -> np.ndarray:
    """The segment that each place is in."""
    return np.arange(len(starts) - 1, dtype=np.int32).repeat(np.diff(starts))


def places_within(starts: np.ndarray) -> np.ndarray:
    """Each place, counted from the start of its segment."""
    return np.arange(starts[-1]) - starts[:-1].repeat(np.diff(starts))


def segment_sums(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Of whole numbers, modulo 2**64."""
    running = np.zeros(len(values) + 1, np.uint64)
    np.cumsum(values, out=running[1:], dtype=np.uint64)
    return np.diff(running[starts])


def in_batches(things: Iterable[Thing], weight: Callable[[Thing], float], most: float) -> Iterator[list[Thing]]:
    """The things in their order, in lists that weigh `most` at most, or hold only one."""
    held: list[Thing] = []
    total = 0.0
    for thing in things:
        own = weight(thing)
        if held and total + own > most:
            yield held
            held, total = [], 0
        held.append(thing)
        total += own
        if total >= most:
            yield held
            held, total = [], 0
    if held:
        yield held
