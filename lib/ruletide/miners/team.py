"""Work that several tasks with the same records all need. Those that share a process do it only once between them."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

import numpy as np

Product = TypeVar("Product")


class Team:
    """No task waits for one that has not started: it takes over that task's share. `name` tells the jobs apart."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._claims: dict[str, list[tuple[np.ndarray, Future]]] = {}

    def share_out(self, name: str, owned: np.ndarray, work: Callable[[np.ndarray], Product]) -> list[Product]:
        """What `work` gives for masks that together have each item once. The caller starts on its `owned` ones."""
        for wanted in (owned, np.ones_like(owned)):
            if claim := self._claim(name, wanted):
                share, future = claim
                try:
                    future.set_result(work(share))
                except BaseException as error:
                    future.set_exception(error)
                    raise
        return [future.result() for _, future in self._claims[name]]

    def once(self, name: str, work: Callable[[], Product]) -> Product:
        return self.share_out(name, np.ones(1, bool), lambda _: work())[0]

    def _claim(self, name: str, wanted: np.ndarray) -> tuple[np.ndarray, Future] | None:
        with self._lock:
            claims = self._claims.setdefault(name, [])
            for share, _ in claims:
                wanted = wanted & ~share
            if claims and not wanted.any():
                return None
            claims.append((wanted, Future()))
            return claims[-1]
