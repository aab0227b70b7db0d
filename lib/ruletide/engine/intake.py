"""Reading the input once, into cached chunks and a tally for the driver."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ruletide.engine.flow import Batches, Flow, Parcel, grouped, note, task_number
from ruletide.inputs.request import Request
from ruletide.inputs.source import Source, open_source
from ruletide.records.chunk import Chunk
from ruletide.records.layout import Layout
from ruletide.records.packing import Packer, Tally
from ruletide.records.units import Unit, UnitSize
from ruletide.session import cores

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

log = logging.getLogger(__name__)

BYTES_WORTH_A_TASK = 2 << 20
# Where a row is one item, a task joins the records of about this much input.
BYTES_IN_A_BUCKET = 32 << 20
ROWS_IN_A_BUCKET = 10_000_000


@dataclass(frozen=True)
class Intake:
    """`chunks` has parcels of (unit, chunk), under the unit's address."""

    chunks: Flow
    tally: Tally
    types: dict[str, pa.DataType]


def take_in(spark: "SparkSession", data: Any, layout: Layout, request: Request) -> Intake:
    """`data` is a list of input files, or a Spark or pandas DataFrame."""
    paths = [file.path for file in data] if isinstance(data, list) else []
    log.info("Reading %s", f"{len(paths):,} file{'s' * (len(paths) != 1)}" if paths else "the DataFrame")
    tasks = cores(spark)
    if paths:
        tasks = min(tasks, 1 + sum(file.size for file in data) // BYTES_WORTH_A_TASK)
    source = open_source(spark, data, replace(request, tasks=tasks))
    is_one_task = bool(paths) and tasks == 1
    buckets = _buckets(source) if layout.item else 1
    frame = source.frame.coalesce(1) if is_one_task else source.frame

    flow = Flow(frame, partial(_pack, source.decode, layout, paths, buckets), is_one_task)
    if layout.item:
        flow = flow.shuffle(max(tasks, buckets)).then(partial(_join_fragments, layout.keeps_ids))
    chunks, tallies = flow.then(_measure).keep()
    total = Tally()
    for tally in tallies:
        total.add(tally)
    return Intake(chunks, total, source.types)


def _buckets(source: Source) -> int:
    if source.size is None:
        return 1 + source.frame.count() // ROWS_IN_A_BUCKET
    return 1 + source.size // BYTES_IN_A_BUCKET


def _pack(decode: Callable, layout: Layout, paths: list[str], buckets: int, batches: Batches) -> Iterator[Parcel]:
    packer = Packer(layout, paths, buckets, first_row_number=(task_number() << 33) + 1)
    for unit, bucket, chunk in packer.pack(decode(batches, packer.tally.dropped)):
        yield Parcel(unit.address + bucket, (unit, chunk))
    yield note(packer.tally)


def _join_fragments(keeps_ids: bool, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
    buckets = grouped(parcels)
    while buckets:
        (_, unit), fragments = buckets.popitem()
        chunk = Chunk.join(fragments)
        yield Parcel(unit.address, (unit, chunk if keeps_ids else replace(chunk, ids=None)))


def _measure(parcels: Iterator[Parcel]) -> Iterator[Parcel]:
    tally = Tally()
    for parcel in parcels:
        unit: Unit = parcel.content[0]
        tally.units[unit].add(UnitSize.of(parcel.content[1]))
        yield parcel
    yield note(tally)
