"""How far a task has come. Its runner listens, and may stop the task whenever it reports.

A piece of work knows only its own parts. It calls `reached` as it goes, and gives each part a `portion` of itself.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

log = logging.getLogger(__name__)

Listener = Callable[[float], None]
# An earlier guess at the time left would be mostly noise.
FORESIGHT_SECONDS = 2


class Stage:
    """A part of a job as the driver sees it. `done` gives a runner's sum of progress, which a stage raises by 1."""

    def __init__(self, title: str, done: Callable[[], float] = float) -> None:
        self.title, self._done = title, done
        self._before, self._started = done(), time.monotonic()
        self._share, self._end = 0.0, 0.0

    def share(self) -> float:
        return self._done() - self._before

    def __str__(self) -> str:
        share, now = self.share(), time.monotonic()
        if share > self._share:  # Spark tells of progress only as tasks end, so between those the guess stands.
            self._share, self._end = share, self._started + (now - self._started) / share
        if not 0 < share < 0.995 or now - self._started < FORESIGHT_SECONDS:
            return self.title
        left = max(self._end - now, 1)
        return (
            f"{self.title}: {share:.0%}, about " + (f"{left:.0f} s" if left < 90 else f"{left / 60:.0f} min") + " left"
        )


def begin_stage(title: str, done: Callable[[], float]) -> None:
    log.info(title, extra={"stage": Stage(title, done)})


@dataclass
class _Portion:
    listener: Listener
    size: float  # as a share of all that the listener follows
    done: float = 0  # as a share of itself


_current: ContextVar[_Portion | None] = ContextVar("portion", default=None)


def reached(share: float = 0) -> None:
    """This share of the current portion is done. With no share, it only gives the runner a chance to stop the task."""
    if current := _current.get():
        gain = max(0, min(share, 1) - current.done)
        current.done += gain
        current.listener(gain * current.size)


def passed(share: float) -> None:
    """This much more of the current portion is done."""
    if current := _current.get():
        reached(current.done + share)


@contextmanager
def portion(share: float) -> Iterator[None]:
    """The block is this share of the work around it."""
    if not (outer := _current.get()):
        yield
        return
    share = min(share, 1 - outer.done)
    with _entered(_Portion(outer.listener, outer.size * share)):
        yield
        reached(1)
    outer.done += share


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """`listener` is told of each gain, as a share of the whole."""
    with _entered(_Portion(listener, 1)):
        yield


@contextmanager
def _entered(inner: _Portion) -> Iterator[None]:
    outer = _current.get()
    _current.set(inner)
    try:
        yield
    finally:
        _current.set(outer)
