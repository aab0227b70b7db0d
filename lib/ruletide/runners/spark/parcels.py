"""Messages and notes as rows of bytes, the form in which they cross the JVM."""

import io
import pickle
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql.pandas.types import from_arrow_schema

from ruletide.miners.miner import Note
from ruletide.read.source import Batches
from ruletide.runners.runner import Message

DRIVER = -1  # the address of notes
_COLUMNS = pa.schema({"address": pa.int64(), "turn": pa.int64(), "content": pa.binary()})
PARCELS = from_arrow_schema(_COLUMNS)
_BATCH_BYTES = 4 << 20
_BYTES_WORTH_NARROWING = 16 << 10


class Parcel(NamedTuple):
    address: int
    turn: int
    content: Any  # bytes, or a buffer of them

    @classmethod
    def of(cls, sent: Message | Note) -> "Parcel":
        address, content, turn = Message(DRIVER, sent.content) if isinstance(sent, Note) else sent
        _NarrowingPickler(pickled := io.BytesIO(), protocol=5).dump(content)
        return cls(address, turn, pickled.getvalue())

    def opened(self) -> Message | Note:
        content = pickle.loads(self.content)
        return Note(content) if self.address == DRIVER else Message(self.address, content, self.turn)


class _NarrowingPickler(pickle.Pickler):
    """Whole numbers travel in as few bytes as they need, since the JVM copies each byte many times."""

    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray and value.dtype.kind in "iu" and value.nbytes >= _BYTES_WORTH_NARROWING:
            least, most = int(value.min()), int(value.max())
            narrow = np.min_scalar_type(most if least >= 0 else min(least, -most - 1))
            if narrow.itemsize < value.itemsize:
                return _widened, (value.astype(narrow), value.dtype, value.flags.writeable)
        return NotImplemented


def _widened(narrow: np.ndarray, dtype: np.dtype, is_writeable: bool) -> np.ndarray:
    values = narrow.astype(dtype)
    values.flags.writeable = is_writeable  # or numba would compile its kernels for both kinds
    return values


def pack(sent: Iterable[Message | Note]) -> Batches:
    parcels, size = [], 0
    for parcel in map(Parcel.of, sent):
        parcels.append(parcel)
        size += len(parcel.content)
        if size >= _BATCH_BYTES:
            yield _as_batch(parcels)
            parcels, size = [], 0
    if parcels:
        yield _as_batch(parcels)


def _as_batch(parcels: list[Parcel]) -> pa.RecordBatch:
    return pa.record_batch(list(map(list, zip(*parcels, strict=True))), schema=_COLUMNS)


def unpack(batches: Batches) -> Iterator[Message | Note]:
    for batch in batches:
        for address, turn, content in zip(*batch.columns, strict=True):
            yield Parcel(address.as_py(), turn.as_py(), content.as_buffer()).opened()
