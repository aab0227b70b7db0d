"""How many times each side runs, and what is kept of the runs."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from tests.benchmarks.processes import OverTimeError, Run, UnfinishedError

REPEATS = 3
REPEATS_OF_SHORT_RUNS = 15
# A run this long varies little, and is not repeated.
LONG_RUN_SECONDS = 25
# Peers are many and slow, so only their quick runs are repeated.
LONG_PEER_RUN_SECONDS = 8


@dataclass
class Timing:
    name: str
    runs: list[Run] = field(default_factory=list)
    # Why there are no runs and, if the time cap ended it, the time that it would have exceeded.
    failure: str = ""
    at_least_seconds: float | None = None

    @property
    def seconds(self) -> float:
        return median(run.seconds for run in self.runs)

    @property
    def peak_bytes(self) -> int:
        return max(run.memory.tree for run in self.runs)

    @property
    def answer(self) -> Any:
        return self.runs[-1].answer


def repeated(run: Callable[[], Run], warm_up: Callable[[], object] | None = None, name: str = "ruletide") -> Timing:
    """A warm-up (by default the same work), then the runs whose median counts."""
    (warm_up or run)()
    return Timing(name, _with_repeats(run(), run, LONG_RUN_SECONDS))


def alternated(runs: Mapping[str, Callable[[], Run]], repeats: int = REPEATS_OF_SHORT_RUNS) -> list[Timing]:
    """By default many, for short runs. They take turns, so that a slow moment of the machine falls on all sides."""
    _warm_up, *rounds = [[run() for run in runs.values()] for _ in range(1 + repeats)]
    return [Timing(name, list(own)) for name, own in zip(runs, zip(*rounds, strict=True), strict=True)]


def peer(name: str, run: Callable[[float | None], Run], warm_up: Callable[[], object], cap: float) -> Timing:
    """A small warm-up, then the work under a time cap. That the peer fails, or reaches the cap, is a result."""
    # Outside the `try`: a peer that cannot do the small job is broken, not beaten.
    warm_up()
    try:
        return Timing(name, _with_repeats(run(cap), lambda: run(None), LONG_PEER_RUN_SECONDS))
    except OverTimeError as error:
        return Timing(name, failure=str(error), at_least_seconds=cap)
    except UnfinishedError as error:
        return Timing(name, failure=f"failed: {error}")


def race(names: Iterable[str], measure: Callable[[str, float], Timing], cap: float) -> list[Timing]:
    """Time each peer, and give them fastest first. Only the best counts, so the rest are ended at its time."""
    timings = []
    for name in names:
        timings.append(measure(name, cap))
        if timings[-1].runs:
            cap = min(cap, timings[-1].seconds)
    return sorted(timings, key=lambda timing: (0, timing.seconds) if timing.runs else (1, not timing.at_least_seconds))


def _with_repeats(first: Run, run: Callable[[], Run], long_seconds: float) -> list[Run]:
    return [first] if first.seconds >= long_seconds else [first, *(run() for _ in range(REPEATS - 1))]
