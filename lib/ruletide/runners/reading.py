"""Files that tasks open themselves, in splits of about equal work."""

import heapq
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ruletide.limits import limits
from ruletide.progress import passed
from ruletide.read import text
from ruletide.read.source import Batches, Source
from ruletide.read.splits import Split, stitched

OPENING_BYTES = 16 << 10  # opening a file takes about as long as reading this much


class SkippedRows(NamedTuple):
    by_reason: Counter[str]


def split_size(source: Source, tasks: int) -> int:
    total, most = sum(file.size for file in source.files), limits().bytes_in_a_split
    return max(-(-total // max(tasks, -(-total // most))), min(text.BLOCK_CHARACTERS, most))


def plan_reading(source: Source, positions: Sequence[int], tasks: int) -> list[list[Split]]:
    """The splits of each task, in the order of the input."""
    size = split_size(source, tasks)
    splits = [split for position in positions for split in source.splits(position, size)]
    splits = stitched(
        splits, lambda pending: {one.key: source.text(source.files[one.file]).skim(one) for one in pending}
    )
    tasks = max(tasks, -(-sum(split.end - split.start for split in splits) // limits().bytes_in_a_split))
    plan: list[list[Split]] = [[] for _ in range(max(1, min(tasks, len(splits))))]
    loads = [(0, task) for task in range(len(plan))]
    for split in sorted(splits, key=lambda split: split.start - split.end):
        load, task = loads[0]
        plan[task].append(split)
        heapq.heapreplace(loads, (load + split.end - split.start + OPENING_BYTES, task))
    return [sorted(own, key=lambda split: split.key) for own in plan]


def read_splits(source: Source, splits: Sequence[Split], skipped: Counter[str]) -> Batches:
    total = sum(file.size for file in source.files)
    for split in splits:
        yield from source.read(split, skipped)
        passed((split.end - split.start) / total)
