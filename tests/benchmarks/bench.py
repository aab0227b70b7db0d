"""What every benchmark is handed: its data, scratch space, and ways to run each side."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from tests.benchmarks.datasets import Datasets
from tests.benchmarks.ours import as_arguments
from tests.benchmarks.processes import Run, Worker, run_command
from tests.benchmarks.timing import Timing, repeated


@dataclass
class Bench:
    data: Datasets
    scratch: Path
    log: Path
    cap_override: float | None = None
    skipped_peers: Sequence[str] = ()
    _folders: count = field(default_factory=count)

    def cap(self, seconds: float) -> float:
        """The time that a slow peer is allowed."""
        return self.cap_override or seconds

    def peers(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if not any(word.lower() in name.lower() for word in self.skipped_peers)]

    def new_folder(self) -> Path:
        """Never reused: a run into an earlier result would skip the periods that did not change."""
        return self.scratch / f"run-{next(self._folders)}"

    def worker(self, environment: Mapping[str, str] | None = None) -> Worker:
        return Worker(self.log, environment)

    def warm(self, worker: Worker, job: Callable[..., Path], data: Path, **options: Any) -> Timing:
        """Time one of the jobs in `ours`. The answer is its output folder."""
        return repeated(lambda: worker.run(job, data, self.new_folder(), **options))

    def module(self, name: str, *arguments: object, cap: float | None = None) -> Run:
        return run_command([sys.executable, "-m", name, *map(str, arguments)], self.log, cap)

    def command(self, *words: object, **options: Any) -> Run:
        """Run `ruletide WORDS --out NEW_FOLDER` as a new process. The answer is that folder."""
        out = self.new_folder()
        return replace(self.module("ruletide", *words, *as_arguments(out=out, **options)), answer=out)
