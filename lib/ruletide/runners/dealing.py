"""Dealing records to tasks so that a lost executor changes no count.

Spark replaces lost output by running its task again, and mixes the new output with what other tasks have read of the
old. The task gets the same records, but in another order, and so in other chunks. Where a record goes may therefore
depend on its items and on the task that holds it, and on nothing else.
"""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from ruletide.errors import InputError
from ruletide.records.chunk import Chunk
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.hashing import hash_records
from ruletide.records.inventory import Inventory
from ruletide.records.segments import in_batches
from ruletide.records.units import Unit, UnitSize
from ruletide.runners.runner import task_number

# Each piece of a chunk repeats names. With more hands than this, each task deals to a few of its own.
MOST_PIECES = 8
INVENTORIES_AT_ONCE = 4


def pieces_for(size: UnitSize, hands: int) -> int:
    """Into how many pieces to cut each chunk. Cutting is costly, and needless where many tasks hold the unit."""
    return min(math.ceil(hands / size.tasks), MOST_PIECES)


def deal_records(chunk: Chunk, hands: int, pieces: int) -> Iterator[tuple[int, Chunk]]:
    """The chunk in pieces, each with its hand, a number below `hands`.

    With as many pieces as hands, equal records get the same hand in every task.
    """
    if pieces == 1:
        yield task_number() % hands, chunk
        return
    names = chunk.inventory.names
    # The lowest bits choose the records that `evaluate` holds out, which would then all get one hand.
    hashes = hash_records(chunk.records, names) >> np.uint64(8)
    piece_of = (hashes % np.uint64(pieces)).astype(np.min_scalar_type(pieces))
    for piece in range(pieces):
        if len(chosen := np.flatnonzero(piece_of == piece)):
            yield (task_number() * pieces + piece) % hands, chunk.part(chosen)


def in_batches_of(entries: int, chunks: Iterable[Chunk]) -> Iterator[list[Chunk]]:
    return in_batches(chunks, lambda chunk: chunk.entries, entries)


def merged_inventories(inventories: Iterator[Inventory]) -> list[Inventory]:
    """Their sum, if there are any. Only a few are held at a time."""
    held: list[Inventory] = []
    for inventory in inventories:
        held.append(inventory)
        if len(held) == INVENTORIES_AT_ONCE:
            held = [Inventory.merge(held)]
    return [Inventory.merge(held)] if held else []


def check_dictionary(dictionary: ItemDictionary, unit: Unit, size: UnitSize) -> None:
    """`size` is what the unit had when it was first read."""
    totals = dictionary.records, dictionary.counts.sum(), dictionary.reach.sum()
    require_same_records(totals == (size.records, size.entries, size.pairs), unit)


def require_same_records(is_same: bool, unit: Unit) -> None:
    """Spark cannot repeat every plan: a sample of shuffled rows, for one, comes out differently each time."""
    if not is_same:
        raise InputError(
            f"The records of {unit} changed when Spark computed the input again, as it does after losing an executor, "
            "so the counts would be wrong. Save the input to a table or to files, and mine those."
        )
