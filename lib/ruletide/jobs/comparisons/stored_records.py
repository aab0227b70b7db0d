"""--store-records: packed records in the result folder, so that a new rule is counted without the old files."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow as pa

from ruletide.errors import require
from ruletide.jobs.sinks import Sink
from ruletide.limits import limits
from ruletide.location import Location
from ruletide.miners.miner import Note, Rows
from ruletide.records.chunk import Chunk
from ruletide.records.lists import Lists
from ruletide.records.packing import Tally
from ruletide.records.units import Unit, UnitChunk, UnitSize
from ruletide.runners.parts import Part, period_file
from ruletide.runners.runner import Flow, Message, Runner
from ruletide.schema import ITEMS, Columns
from ruletide.store.aids import AIDS, RECORDS
from ruletide.store.ledger import Period


def with_stored_records(
    runner: Runner, chunks: Flow[UnitChunk], sizes: Mapping[Unit, UnitSize], unchanged: set[Period], sink: Sink
) -> tuple[Flow[UnitChunk], dict[Unit, UnitSize]]:
    """Store the units in `sizes`, which were read. Returns their chunks and sizes with those of all the others."""
    periods, read = {period_file(period): period for period in unchanged}, {unit.period for unit in sizes}
    kept: dict[Period, list[Location]] = {}
    for name, file in sink.stored.aid_files(RECORDS).items() if sink.stored else ():
        if (ending := name.partition("-")[2]) in periods:
            kept.setdefault(periods[ending], []).append(file)
            sink.keep(RECORDS, name)

    filer = _Filer(set(sizes), {period: number for number, period in enumerate(read - kept.keys())})
    chunks = chunks.map(filer.whole_units)
    if filer.numbers:
        tasks = min(len(filer.numbers), runner.cores)
        sink.put(chunks.map(filer.address).exchange(tasks, ordered=True).map(filer.parts))
    if not (unread := [file for period, files in kept.items() if period not in read for file in files]):
        return chunks, dict(sizes)
    stored, notes = runner.read_stored(unread, AIDS[RECORDS]).map(_unpack).keep()
    total = Tally()
    for tally in notes.of(Tally):
        total.add(tally)
    return chunks.union(stored), {**total.units, **sizes}


@dataclass(frozen=True)
class _Filer:
    units: set[Unit]
    numbers: dict[Period, int]  # of the periods to store

    def whole_units(self, chunks: Iterator[Message[UnitChunk]]) -> Iterator[Message[UnitChunk]]:
        """A file that was read for one period may hold some records of another."""
        return (message for message in chunks if message.content.unit in self.units)

    def address(self, chunks: Iterator[Message[UnitChunk]]) -> Iterator[Message[UnitChunk]]:
        for _, content, _ in chunks:
            if (number := self.numbers.get(content.unit.period)) is not None:
                yield Message(number, content, number)

    def parts(self, chunks: Iterator[Message[UnitChunk]]) -> Iterator[Message[Part]]:
        """A large period takes several files, as each is written and read whole."""
        for period, own in groupby((message.content for message in chunks), lambda content: content.unit.period):
            size = 0
            for unit, chunk in own:
                file = f"{size // limits().bytes_in_a_chunk}-{period_file(period)}"
                yield Message(0, Part(unit, file, Rows(RECORDS, _packed(unit, chunk))))
                size += chunk.records.values.nbytes + chunk.inventory.names.nbytes


def _packed(unit: Unit, chunk: Chunk) -> Columns:
    names, (starts, values) = chunk.inventory.names, chunk.records
    return {
        "unit": json.dumps(unit),
        "names": pa.ListArray.from_arrays([0, len(names)], names, type=ITEMS),
        "starts": starts.astype("<u4").tobytes(),
        "values": values.astype(_type_of_numbers(names)).tobytes(),
    }


def _unpack(batches: Iterator[Message[pa.RecordBatch]]) -> Iterator[Message[UnitChunk] | Note]:
    tally = Tally()
    for _, batch, _ in batches:
        for key, items, start_bytes, value_bytes in zip(*batch.columns, strict=True):
            (period, group), names = json.loads(key.as_py()), items.values
            unit, values = Unit(period, tuple(group)), np.frombuffer(value_bytes.as_buffer(), _type_of_numbers(names))
            records = Lists(np.frombuffer(start_bytes.as_buffer(), "<u4").astype(np.uint32), values.astype(np.uint32))
            require(
                _is_sound(records, len(names)),
                f"The stored records of {unit} are damaged. Delete {RECORDS} from --out, and run again.",
            )
            chunk = Chunk.pack(records, np.arange(records.size), names, None, None)
            tally.units[unit].add(UnitSize.of(chunk))
            yield Message(unit.address, UnitChunk(unit, chunk))
    yield Note(tally)


def _type_of_numbers(names: pa.Array) -> np.dtype:
    return np.min_scalar_type(len(names)).newbyteorder("<")


def _is_sound(records: Lists, names: int) -> bool:
    """Kernels check no index."""
    starts, values = records
    return bool(starts[-1] == len(values) and (starts[:-1] <= starts[1:]).all() and (values < names).all())
