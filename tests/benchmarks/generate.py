"""Seeded, generated baskets: Zipf item frequencies, planted topics and log-normal record lengths."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

FIRST_MONTH = np.datetime64("2024-01")
RECORDS_PER_FILE = 125_000
RECORDS_PER_ROW_GROUP = 32_000
REDRAWS = 2


@dataclass(frozen=True)
class Shape:
    """The defaults give about 84 million unordered pairs per million records."""

    records: int = 1_000_000
    periods: int = 4
    items: int = 50_000
    zipf_exponent: float = 1.0
    mean_length: float = 10.0
    length_sigma: float = 0.77
    topics: int = 2_000
    topic_size: int = 25
    topic_share: float = 0.4
    name_length: int = 7
    groups: int = 1
    daily_files: bool = False
    # The share of records that hold one ubiquitous item.
    staple_share: float = 0.0
    # One record in `huge_record_every` holds `huge_record_length` items.
    huge_record_every: int = 0
    huge_record_length: int = 5_000


SHAPES = {
    "standard": Shape(),
    "sparse": Shape(items=200_000, zipf_exponent=0.7, mean_length=4, topics=20_000, topic_size=8),
    "dense": Shape(items=120, zipf_exponent=0.6, mean_length=25, length_sigma=0.2, topics=12, topic_size=20),
    "skewed": Shape(zipf_exponent=1.3, length_sigma=1.1, staple_share=0.6),
    "long-names": Shape(name_length=80),
    "shop": Shape(items=2_000, topics=100),
    "groups": Shape(records=500_000, periods=1, items=5_000, topics=200, groups=5_000),
    "daily": Shape(records=10_000_000, periods=24, daily_files=True),
    "catalogue": Shape(records=400_000, items=70_000, zipf_exponent=0.8, mean_length=5, topics=10_000, topic_size=8),
    "giant": Shape(
        records=20_000_000, periods=1, items=500_000, topics=20_000, staple_share=0.9, huge_record_every=1_000_000
    ),
}


def write_baskets(shape: Shape, seed: int, folder: Path) -> None:
    """Parquet files of id, date, period (the month), store and items. One file at a time is in memory."""
    random = np.random.default_rng(seed)
    # Shuffled, so that an item's name says nothing of its frequency.
    names = pa.array([f"i{number}".ljust(shape.name_length, "x") for number in random.permutation(shape.items)])
    stores = pa.array([f"store{number}" for number in range(shape.groups)])
    topics = random.integers(shape.items, size=(shape.topics, shape.topic_size))
    days = np.arange(FIRST_MONTH, FIRST_MONTH + shape.periods, dtype="datetime64[D]")

    # Record i falls on day floor(i · days / records), so the files are in time order, like a till's.
    if shape.daily_files:
        starts = -(-np.arange(len(days)) * shape.records // len(days))
    else:
        starts = np.arange(0, shape.records, RECORDS_PER_FILE)
    for number, (start, end) in enumerate(zip(starts, [*starts[1:], shape.records], strict=True)):
        ids = np.arange(start, end)
        dates = days[ids * len(days) // shape.records]
        offsets, items = _baskets(random, shape, topics, ids)
        table = pa.table(
            {
                "id": ids,
                "date": dates,
                "period": pa.array(np.datetime_as_string(dates, unit="M"), pa.string()),
                "store": stores.take(random.integers(shape.groups, size=len(ids))),
                "items": pa.ListArray.from_arrays(offsets, names.take(items)),
            }
        )
        name = days[number] if shape.daily_files else f"part-{number:05}"
        pq.write_table(table, folder / f"{name}.parquet", row_group_size=RECORDS_PER_ROW_GROUP)


def _baskets(
    random: np.random.Generator, shape: Shape, topics: np.ndarray, ids: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """List offsets and item numbers. While drawing, an entry is the one integer record · items + item."""
    records = np.arange(len(ids))
    log_mean = np.log(shape.mean_length) - shape.length_sigma**2 / 2
    lengths = random.lognormal(log_mean, shape.length_sigma, len(ids)).round().clip(1, shape.items).astype(np.int64)

    record = records.repeat(lengths)
    topic = _zipf(random, shape.topics, len(ids), exponent=0.7)[record]
    from_topic = topics[topic, random.integers(shape.topic_size, size=len(record))]
    from_catalogue = _zipf(random, shape.items, len(record), shape.zipf_exponent)
    item = np.where(random.random(len(record)) < shape.topic_share, from_topic, from_catalogue)
    entries = _distinct(record * shape.items + item)

    # Repeated draws would shorten the long records, which hold most of the pairs.
    for _ in range(REDRAWS):
        short = records.repeat(lengths - np.bincount(entries // shape.items, minlength=len(ids)))
        entries = _distinct(entries, short * shape.items + _zipf(random, shape.items, len(short), shape.zipf_exponent))

    extras = [records[random.random(len(ids)) < shape.staple_share] * shape.items]
    if shape.huge_record_every:
        extras += [
            huge * shape.items + random.choice(shape.items, shape.huge_record_length, replace=False)
            for huge in records[ids % shape.huge_record_every == 0]
        ]
    entries = _distinct(entries, *extras)
    return np.searchsorted(entries, np.arange(len(ids) + 1) * shape.items), entries % shape.items


def _distinct(*parts: np.ndarray) -> np.ndarray:
    """Sorted and distinct. `np.unique` hashes first, and is many times slower here."""
    entries = np.sort(np.concatenate(parts))
    return entries[np.diff(entries, prepend=-1) > 0]


def _zipf(random: np.random.Generator, choices: int, draws: int, exponent: float) -> np.ndarray:
    """Inverts the continuous law on [1, choices + 1), which needs no table and no search."""
    uniform, power = random.random(draws), 1 - exponent
    ranks = (choices + 1) ** uniform if power == 0 else (1 + uniform * ((choices + 1) ** power - 1)) ** (1 / power)
    return np.minimum(ranks.astype(np.int64), choices) - 1
