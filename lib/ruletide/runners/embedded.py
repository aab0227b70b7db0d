"""Tasks as threads of this process, over kernels that release the GIL. Messages are passed, never copied."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from ruletide.errors import TooLargeError
from ruletide.location import Location
from ruletide.miners.miner import Note
from ruletide.progress import reached
from ruletide.read.source import Source
from ruletide.runners.memory import MemoryWatch
from ruletide.runners.reading import SkippedRows, plan_reading, read_splits
from ruletide.runners.runner import Content, Flow, Message, Notes, Other, Runner, apply_step, as_task

_Task = Callable[[], Iterable[Message | Note]]

WATCH_SECONDS = 0.05
# After Ctrl-C, a thread that is deep in a kernel is left to stop by itself.
STOPPING_SECONDS = 1


class _StoppedError(Exception):
    """Ends a task whose work is no longer wanted."""


class EmbeddedRunner(Runner):
    name = "embedded"

    def __init__(self) -> None:
        super().__init__()
        self._memory = MemoryWatch(self.limits.bytes_in_threads)
        self._done, self._counting = 0.0, threading.Lock()

    @property
    def cores(self) -> int:
        return pa.cpu_count()  # OMP_NUM_THREADS overrides it

    @property
    def entries_in_a_task(self) -> int:
        return self.limits.entries_in_a_thread

    def done(self) -> float:
        return self._done

    @contextmanager
    def read(self, source: Source, tasks: int) -> Iterator[Flow[pa.RecordBatch]]:
        def rows(splits: list) -> Iterator[Message | Note]:
            skipped: Counter[str] = Counter()
            yield from (Message(0, batch) for batch in source.filtered(read_splits(source, splits, skipped), skipped))
            yield Note(SkippedRows(skipped))

        plan = plan_reading(source, [at for at, file in enumerate(source.files) if file.size], tasks)
        yield _ThreadFlow(self, lambda _: [partial(rows, splits) for splits in plan])

    def read_stored(self, files: Sequence[Location], schema: pa.Schema) -> Flow[pa.RecordBatch]:
        from pyarrow import parquet

        def rows(file: Location) -> Iterator[Message]:
            with parquet.ParquetFile(file.path, filesystem=file.filesystem) as stored:
                yield from (Message(0, batch) for batch in stored.iter_batches(columns=schema.names, use_threads=False))

        return _ThreadFlow(self, lambda _: [partial(rows, file) for file in files])

    def send(self, messages: Sequence[Message[Other]]) -> Flow[Other]:
        return _ThreadFlow(self, lambda _: [messages.__iter__])

    def run(self, tasks: Sequence[_Task], notes: Notes) -> list[list[Message]]:
        """Each task's messages. This thread only watches, so that it is free to hear Ctrl-C."""
        stop, pool = threading.Event(), ThreadPoolExecutor(self.cores, "ruletide")
        running: list[Future] = []
        self._memory.resume()
        try:
            running.extend(pool.submit(self._run_task, number, task, stop) for number, task in enumerate(tasks))
            self._watch(running)
        except KeyboardInterrupt:
            stop.set()
            wait(running, STOPPING_SECONDS)
            raise
        except BaseException:
            stop.set()
            wait(running)  # they may be writing files, or holding memory that Spark will need
            raise
        finally:
            pool.shutdown(wait=False)
        outputs = [future.result() for future in running]
        notes.extend(each.content for output in outputs for each in output if isinstance(each, Note))
        return [[each for each in output if not isinstance(each, Note)] for output in outputs]

    def _watch(self, running: Iterable[Future]) -> None:
        while running:
            ended, running = wait(running, WATCH_SECONDS, FIRST_EXCEPTION)
            if self._memory.is_short() or any(isinstance(future.exception(), MemoryError) for future in ended):
                raise TooLargeError("The table needs more memory than is free. Write it to a folder with `write`.")
            for future in ended:
                future.result()

    def _run_task(self, number: int, task: _Task, stop: threading.Event) -> list[Message | Note]:
        def listen(gain: float) -> None:
            if stop.is_set():
                raise _StoppedError
            if gain:
                with self._counting:
                    self._done += gain

        with as_task(number, self.limits, listen):
            return list(_stoppable(task()))


def _stoppable(messages: Iterable[Message | Note]) -> Iterator[Message | Note]:
    reached()
    for message in messages:
        yield message
        reached()


@dataclass(frozen=True)
class _ThreadFlow(Flow[Content]):
    """`prepare` runs the stages before the last exchange, adds their notes, and gives the tasks after it."""

    runner: EmbeddedRunner
    prepare: Callable[[Notes], list[_Task]]

    def map(self, step: Callable[[Iterator[Message[Content]]], Iterable[Message[Other] | Note]]) -> Flow[Other]:
        def mapped(task: _Task) -> _Task:
            return lambda: apply_step(step, _stoppable(task()))

        return _ThreadFlow(self.runner, lambda notes: list(map(mapped, self.prepare(notes))))

    def union(self, other: Any) -> Flow[Any]:
        return _ThreadFlow(self.runner, lambda notes: self.prepare(notes) + other.prepare(notes))

    def route(self, routes: Mapping[int, Sequence[int]]) -> Flow[Content]:
        def copies(messages: Iterator[Message[Content]]) -> Iterator[Message[Content]]:
            return (each._replace(address=target) for each in messages for target in routes.get(each.address, ()))

        return self.map(copies)

    def exchange(self, tasks: int, ordered: bool = False) -> Flow[Content]:
        def prepare(notes: Notes) -> list[_Task]:
            inboxes: list[list[Message]] = [[] for _ in range(tasks)]
            for output in self._run(notes):
                for message in output:
                    inboxes[message.address % tasks].append(message)
            inboxes = [sorted(inbox, key=lambda message: message.turn) if ordered else inbox for inbox in inboxes]
            return [partial(_drained, deque(inbox)) for inbox in inboxes]

        return _ThreadFlow(self.runner, prepare)

    def collect(self) -> Notes:
        return self.keep()[1]

    def keep(self) -> tuple[Flow[Content], Notes]:
        outputs = self._run(notes := Notes())
        return _ThreadFlow(self.runner, lambda _: [output.__iter__ for output in outputs]), notes

    def _run(self, notes: Notes) -> list[list[Message]]:
        return self.runner.run(self.prepare(notes), notes)


def _drained(inbox: deque[Message]) -> Iterator[Message]:
    """A message that has been dealt with takes no more memory."""
    while inbox:
        yield inbox.popleft()
