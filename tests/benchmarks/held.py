"""A worker's last list of itemsets. Millions are too many to send, so a digest is made there, off the clock."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ruletide.records.hashing import mix

ROWS_AT_ONCE = 500_000
_held: list[Any] = []


class Digest(NamedTuple):
    itemsets: int
    checksum: int  # of each itemset's items with its count, whatever their order


def hold(call: Callable[[], Any]) -> None:
    _held.append(call())


def release() -> None:
    _held.clear()


def digest() -> Digest:
    return digest_of(_held[-1])


def digest_of(answer: pa.Table | pd.DataFrame | Path | list[tuple]) -> Digest:
    batches = _as_table(answer).to_batches(ROWS_AT_ONCE)
    return Digest(sum(map(len, batches)), sum(map(_checksum, batches)) % 2**64)


def _as_table(answer: pa.Table | pd.DataFrame | Path | list[tuple]) -> pa.Table:
    if isinstance(answer, Path):
        return pq.read_table(answer / "itemsets")
    if isinstance(answer, pd.DataFrame):
        answer = list(zip(map(tuple, answer["items"]), answer["count"], strict=True))
    if isinstance(answer, list):
        items = pa.array([items for items, _ in answer], pa.list_(pa.string()))
        return pa.table({"items": items, "count": [count for _, count in answer]})
    return answer


def _checksum(batch: pa.RecordBatch) -> int:
    items = batch["items"].flatten().dictionary_encode()
    hashes = np.frombuffer(
        b"".join(hashlib.sha256(name.encode()).digest()[:8] for name in items.dictionary.to_pylist()), np.uint64
    )
    starts = batch["items"].offsets.to_numpy()
    sums = np.add.reduceat(hashes[items.indices.to_numpy()], starts[:-1] - starts[0])
    return int(mix(sums + batch["count"].to_numpy().astype(np.uint64)).sum())
