"""How far a task has come. Its runner listens, and may stop the task whenever it reports.

A piece of work knows only its own parts. It calls `reached` as it goes, and gives each part a `portion` of itself.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

Listener = Callable[[float], None]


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
