"""Reading the input once, into cached chunks and a tally for the driver."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import TYPE_CHECKING

import pyarrow as pa

from ruletide.read.files import InputFile
from ruletide.read.request import Request
from ruletide.read.source import Source
from ruletide.records.chunk import Chunk
from ruletide.records.layout import Layout
from ruletide.records.one_hot import refuse_numbers
from ruletide.records.packing import Packer, Tally
from ruletide.records.units import Unit, UnitSize
from ruletide.runners.spark.feeds import Feed, file_feeds
from ruletide.runners.spark.flow import Batches, Flow, Parcel, grouped, note, task_number
from ruletide.runners.spark.judging import filtered
from ruletide.runners.spark.session import cores
from ruletide.runners.spark.tables import table_feed

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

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


def take_in(spark: "SparkSession", source: Source, layout: Layout) -> Intake:
    """Read a source of files."""
    size = sum(file.size for file in source.files)
    tasks = min(cores(spark), 1 + size // BYTES_WORTH_A_TASK)
    with file_feeds(spark, source, tasks) as feeds:
        return _take(source, feeds, layout, tasks, 1 + size // BYTES_IN_A_BUCKET, tasks == len(feeds) == 1)


def take_in_table(table: "DataFrame", files: Sequence[InputFile], request: Request, layout: Layout) -> Intake:
    source, feed = table_feed(table, files, request)
    buckets = 1 + feed.frame.count() // ROWS_IN_A_BUCKET if layout.item else 1
    return _take(source, [feed], layout, cores(table.sparkSession), buckets, is_one_task=False)


def _take(source: Source, feeds: list[Feed], layout: Layout, tasks: int, buckets: int, is_one_task: bool) -> Intake:
    buckets = buckets if layout.item else 1
    flows = []
    for frame, decode in (filtered(feed, source) for feed in feeds):
        pack = partial(_pack, decode, layout, source.paths, buckets)
        flows.append(Flow(frame.coalesce(1) if is_one_task else frame, pack, is_one_task))
    flow = reduce(Flow.union, flows)
    if layout.item:
        flow = flow.shuffle(max(tasks, buckets)).then(partial(_join_fragments, layout.keeps_ids))
    chunks, tallies = flow.then(_measure).keep()
    total = Tally()
    for tally in tallies:
        total.add(tally)
    refuse_numbers(total.marks, total.rows)
    return Intake(chunks, total, source.columns.requested)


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
