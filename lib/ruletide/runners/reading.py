"""Files that tasks open themselves, in splits of about equal work."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate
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
    """The splits of each task. Tasks follow the order of the input, so that rows can be numbered."""
    size = split_size(source, tasks)
    splits = [split for position in positions for split in source.splits(position, size)]
    splits = stitched(
        splits, lambda pending: {one.key: source.text(source.files[one.file]).skim(one) for one in pending}
    )
    # In whole rounds, so that no core idles in the last.
    tasks *= max(1, -(-sum(split.end - split.start for split in splits) // (tasks * limits().bytes_in_a_split)))
    work = [split.end - split.start + OPENING_BYTES for split in splits]
    total, plan = sum(work), defaultdict(list)
    for split, own, end in zip(splits, work, accumulate(work), strict=True):
        plan[(end - own // 2) * tasks // total].append(split)
    return list(plan.values()) or [[]]


def read_splits(source: Source, splits: Sequence[Split], skipped: Counter[str]) -> Batches:
    total = sum(file.size for file in source.files)
    for split in splits:
        yield from source.read(split, skipped)
        passed((split.end - split.start) / total)
