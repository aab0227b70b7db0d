"""Running work in other processes, so that it can be weighed, and ended at a time or memory cap."""

import multiprocessing
import os
import subprocess
import time
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Self

import psutil

SAMPLE_SECONDS = 0.1
USABLE_MEMORY_SHARE = 0.85


class UnfinishedError(Exception):
    """The work failed, or passed the memory cap."""


class OverTimeError(UnfinishedError):
    """The work was ended at the time cap."""


@dataclass
class Memory:
    """Peak resident bytes, sampled."""

    tree: int = 0
    largest_python_worker: int = 0
    _seen: set[int] = field(default_factory=set, repr=False)

    def sample(self, root: psutil.Process) -> None:
        family = _family(root)
        total = 0
        # For an instant a process that the JVM launches shows the JVM's memory as its own: count only the settled.
        for process in (process for process in family if process.pid in self._seen):
            with suppress(psutil.Error):
                resident = process.memory_info().rss
                total += resident
                if resident > self.largest_python_worker and _is_python_worker(process):
                    self.largest_python_worker = resident
        self.tree = max(self.tree, total)
        self._seen = {process.pid for process in family}


@dataclass
class Run:
    seconds: float
    memory: Memory
    answer: Any = None


def run_command(arguments: list[str], log: Path, cap: float | None = None) -> Run:
    """Time and weigh a whole command, from launch to exit."""
    started, command = time.perf_counter(), _launch(arguments, log)
    process = psutil.Process(command.pid)
    with ThreadPoolExecutor(1) as pool:
        # Waiting with a timeout polls, and would notice the exit up to 50 ms late.
        ended = pool.submit(_exit_time, command)
        memory = _watch(process, lambda seconds: bool(wait([ended], seconds).done), cap)
    return Run(ended.result() - started, memory)


def time_command(arguments: list[str], log: Path, environment: Mapping[str, str] | None = None) -> Run:
    """For a short command, which sampling its memory would slow."""
    started = time.perf_counter()
    return Run(_exit_time(_launch(arguments, log, environment)) - started, Memory())


def _launch(arguments: list[str], log: Path, environment: Mapping[str, str] | None = None) -> subprocess.Popen:
    with log.open("a") as output:
        variables = {**os.environ, **(environment or {})}
        return subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=variables)


def _exit_time(command: subprocess.Popen) -> float:
    if status := command.wait():
        raise UnfinishedError(f"exit status {status}")
    return time.perf_counter()


class Worker:
    """A Python process that stays warm between calls, with any Spark session that they start."""

    def __init__(self, log: Path, environment: Mapping[str, str] | None = None) -> None:
        self._arguments = (log, dict(environment or {}))
        self._process: psutil.Process | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(self, function: Callable[..., Any], *arguments: Any, cap: float | None = None, **options: Any) -> Run:
        """Time one call there. After a failure, the next call gets a new process."""
        process = self._process or self._start()
        self._pipe.send((function, arguments, options))
        try:
            memory = _watch(process, self._pipe.poll, cap)
            seconds, answer = self._pipe.recv()
        except (EOFError, ConnectionError):
            self.close()
            raise UnfinishedError("its process died") from None
        except UnfinishedError:
            self.close()
            raise
        if isinstance(answer, UnfinishedError):
            self.close()
            raise answer
        return Run(seconds, memory, answer)

    def close(self) -> None:
        if self._process:
            _end(self._process)
        self._process = None

    def _start(self) -> psutil.Process:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        child = context.Process(target=_serve, args=(far_end, *self._arguments))
        child.start()
        far_end.close()
        self._process = psutil.Process(child.pid)
        return self._process


def _serve(pipe: Connection, log: Path, environment: dict[str, str]) -> None:
    os.environ.update(environment)
    with log.open("a") as output:
        for standard_stream in (1, 2):
            os.dup2(output.fileno(), standard_stream)
    while True:
        function, arguments, options = pipe.recv()
        started = time.perf_counter()
        try:
            answer = function(*arguments, **options)
        except Exception as error:
            report = traceback.format_exc()
            print(report, flush=True)
            answer = UnfinishedError("out of memory" if "OutOfMemoryError" in report else type(error).__name__)
        pipe.send((time.perf_counter() - started, answer))


def _watch(root: psutil.Process, finishes_within: Callable[[float], bool], cap: float | None) -> Memory:
    memory, started = Memory(), time.perf_counter()
    memory_cap = USABLE_MEMORY_SHARE * psutil.virtual_memory().total
    try:
        memory.sample(root)
        while not finishes_within(SAMPLE_SECONDS):
            memory.sample(root)
            if memory.tree > memory_cap:
                raise UnfinishedError(f"over {memory_cap / 1e9:.0f} GB")
            if cap is not None and time.perf_counter() - started > cap:
                raise OverTimeError(f"over {cap:.3g} s")
        memory.sample(root)
    except BaseException:
        _end(root)
        raise
    return memory


def _family(root: psutil.Process) -> list[psutil.Process]:
    try:
        return [root, *root.children(recursive=True)]
    except psutil.Error:
        return []


def _is_python_worker(process: psutil.Process) -> bool:
    return process.name().startswith("python") and any(parent.name() == "java" for parent in process.parents())


def _end(root: psutil.Process) -> None:
    for process in _family(root):
        with suppress(psutil.Error):
            process.kill()
