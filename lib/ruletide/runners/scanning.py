"""A pass over the rows before they are packed, for what only the input as a whole can settle."""

from collections.abc import Iterable, Iterator
from functools import partial, reduce
from typing import Any, NamedTuple, Protocol, TypeVar

import pyarrow as pa

from ruletide.limits import limits
from ruletide.miners.miner import Note
from ruletide.read.source import joined
from ruletide.runners.runner import Flow, Message

Digest = TypeVar("Digest")


class Scanner(Protocol[Digest]):
    """A digest must be of bounded size, and the same however the rows are cut up and ordered."""

    def digest(self, rows: pa.RecordBatch) -> Digest: ...

    def merge(self, one: Digest, other: Digest) -> Digest: ...


class _Found(NamedTuple):
    digest: Any


def scan(rows: Flow[pa.RecordBatch], scanner: Scanner[Digest]) -> Digest | None:
    """The digest of all the rows, if there are any. One task merges those of the others, to spare the driver."""
    notes = rows.map(partial(_digest, scanner)).exchange(1).map(partial(_report, scanner)).collect()
    return next((found.digest for found in notes.of(_Found)), None)


def _digest(scanner: Scanner[Digest], rows: Iterator[Message[pa.RecordBatch]]) -> Iterator[Message[Digest]]:
    batches = joined((message.content for message in rows), limits().bytes_in_a_chunk)
    return (Message(0, digest) for digest in _merged(scanner, map(scanner.digest, batches)))


def _report(scanner: Scanner[Digest], digests: Iterator[Message[Digest]]) -> Iterator[Note]:
    return (Note(_Found(whole)) for whole in _merged(scanner, (message.content for message in digests)))


def _merged(scanner: Scanner[Digest], digests: Iterator[Digest]) -> Iterable[Digest]:
    """One digest, or none."""
    return [reduce(scanner.merge, digests, first) for first in digests]
