"""What a job needs from the place where it runs: tasks that map messages, exchange them, and report to the driver."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import ClassVar, Generic, NamedTuple, TypeVar

import pyarrow as pa

from ruletide.limits import Limits, limited, limits
from ruletide.location import Location
from ruletide.miners.miner import Note
from ruletide.progress import Listener, listening
from ruletide.read.source import Source

Content = TypeVar("Content", covariant=True)
Other = TypeVar("Other")


class Message(NamedTuple, Generic[Content]):
    """`address` says which task it is for, and `turn` when that task gets it if the exchange is ordered."""

    address: int
    content: Content
    turn: int = 0


class Notes(list[object]):
    """What a flow's tasks had to tell the driver."""

    def of(self, kind: type[Other]) -> list[Other]:
        return [note for note in self if isinstance(note, kind)]


class Flow(ABC, Generic[Content]):
    """Messages in some tasks. Nothing runs before `collect` or `keep`. A step must leave what it is given unchanged."""

    @abstractmethod
    def map(self, step: Callable[[Iterator[Message[Content]]], Iterable[Message[Other] | Note]]) -> "Flow[Other]":
        """Call `step` once in each task. Later steps do not see its notes."""

    @abstractmethod
    def union(self, other: "Flow[Other]") -> "Flow[Content | Other]":
        """The tasks of both."""

    @abstractmethod
    def route(self, routes: Mapping[int, Sequence[int]]) -> "Flow[Content]":
        """Copy each message to all the addresses that `routes` lists for its own. Others may slip through too."""

    @abstractmethod
    def exchange(self, tasks: int, ordered: bool = False) -> "Flow[Content]":
        """Send each message to the task that its address names, modulo `tasks`."""

    @abstractmethod
    def collect(self) -> Notes:
        """Run the flow."""

    @abstractmethod
    def keep(self) -> tuple["Flow[Content]", Notes]:
        """Run the flow. Returns also one that starts from its messages."""


class Runner(ABC):
    name: ClassVar[str]

    def __init__(self) -> None:
        self.limits = limits()

    @property
    @abstractmethod
    def cores(self) -> int: ...

    @property
    @abstractmethod
    def entries_in_a_task(self) -> int:
        """A unit with more is split."""

    @abstractmethod
    def done(self) -> float:
        """The sum of the progress that its tasks have reported."""

    @abstractmethod
    def read(self, source: Source, tasks: int) -> AbstractContextManager[Flow[pa.RecordBatch]]:
        """The rows that meet the source's condition, with notes of `SkippedRows`. Run the flow inside the context."""

    @abstractmethod
    def read_stored(self, files: Sequence[Location], schema: pa.Schema) -> Flow[pa.RecordBatch]:
        """These columns of a result's Parquet files."""

    @abstractmethod
    def send(self, messages: Sequence[Message[Other]]) -> Flow[Other]:
        """One task with these messages from the driver."""


_task_number = ContextVar("task_number", default=0)


def task_number() -> int:
    return _task_number.get()


@contextmanager
def as_task(number: int, own_limits: Limits, listener: Listener) -> Iterator[None]:
    """What a runner wraps each task in."""
    _task_number.set(number)
    with limited(own_limits), listening(listener):
        yield


def apply_step(
    step: Callable[[Iterator[Message]], Iterable[Message | Note]], received: Iterable[Message | Note]
) -> Iterator[Message | Note]:
    """Earlier notes go around the step."""
    notes = []

    def messages() -> Iterator[Message]:
        for each in received:
            if isinstance(each, Note):
                notes.append(each)
            else:
                yield each

    yield from step(messages())
    yield from notes


Key = TypeVar("Key")


def grouped(messages: Iterable[Message[tuple[Key, Other]]]) -> dict[tuple[int, Key], list[Other]]:
    """Messages of (key, value), as the values under each (address, key)."""
    groups: dict[tuple[int, Key], list[Other]] = {}
    for address, (key, value), _ in messages:
        groups.setdefault((address, key), []).append(value)
    return groups
