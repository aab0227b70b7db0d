"""Whether the embedded runner is outgrowing the machine, or its container."""

import math
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import psutil

# Below this, Spark would need more than the job does.
SMALL_BYTES = 512 << 20


class MemoryWatch:
    """A step may take as much again as the job holds before it can be stopped, so that much must always be free."""

    def __init__(self, most_bytes: float) -> None:
        self._process, self._most_bytes = psutil.Process(), most_bytes
        self._held = self._others = 0

    @cached_property
    def _allowed(self) -> float:
        return allowed_bytes()

    def resume(self) -> None:
        """What the process has gained since the last look is its user's, as in a notebook, and not the job's."""
        self._others = self._process.memory_info().rss - self._held

    def is_short(self) -> bool:
        resident = self._process.memory_info().rss
        self._held = max(0, resident - self._others)
        if self._held < min(SMALL_BYTES, self._most_bytes):
            return False
        return self._held >= min(self._most_bytes, psutil.virtual_memory().available, self._allowed - resident)


def allowed_bytes(root: Path = Path("/")) -> float:
    """The tightest limit of Linux's control groups on this process. psutil knows only the whole machine."""
    least = math.inf
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            mount, name = ("memory", "memory.limit_in_bytes") if "memory" in controllers else ("", "memory.max")
            for folder in (Path(group), *Path(group).parents):
                with suppress(OSError, ValueError):  # "max" is no limit
                    least = min(least, int(Path(f"{root}/sys/fs/cgroup/{mount}{folder}/{name}").read_text()))
    return least
