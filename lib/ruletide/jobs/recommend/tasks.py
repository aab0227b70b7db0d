"""What `recommend` does with each chunk, in its tasks."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.analysis.recommender import Recommender, Suggestions
from ruletide.miners.miner import Note, Rows
from ruletide.progress import passed
from ruletide.records.chunk import Chunk
from ruletide.records.layout import ID_SEPARATOR
from ruletide.records.units import UnitChunk
from ruletide.runners.intake import RowNumbering
from ruletide.runners.parts import Part
from ruletide.runners.runner import Message, task_number
from ruletide.schema import TEXT, Columns
from ruletide.scores.rules import as_names

BESTSELLER = "bestseller"


class Shelf(NamedTuple):
    """What one group's records are offered."""

    recommender: Recommender
    labels: pa.Array | None  # of its names


@dataclass(frozen=True)
class Matcher:
    shelves: dict[tuple, Shelf]
    source: str  # of a row that is no bestseller
    ids: dict[str, pa.DataType]
    top: int
    records: int
    row_numbering: RowNumbering | None  # for records with no id

    def match(self, chunks: Iterator[Message[UnitChunk]]) -> Iterator[Message[Part] | Note]:
        """The note counts the `rows`, the `bestsellers` among them, and the records that were `matched` by a rule."""
        file = f"part-{task_number():05}.parquet"
        counts: Counter[str] = Counter()
        for _, (unit, chunk), _ in chunks:
            ids, (recommender, labels) = self._ids(chunk), self.shelves[unit.group]
            for found in recommender.suggest(chunk.records, chunk.inventory.names, self.top):
                is_filler = recommender.are_bestsellers(found.rule)
                matched = np.count_nonzero((found.rank == 1) & ~is_filler)
                counts.update(rows=len(is_filler), bestsellers=int(is_filler.sum()), matched=int(matched))
                columns: Columns = {name: values.take(found.record) for name, values in ids.items()}
                columns["offered_as"] = pa.array([self.source, BESTSELLER]).take(is_filler.view(np.uint8))
                yield Message(
                    0, Part(unit, file, Rows("recommendations", columns | _named(found, recommender, labels)))
                )
            passed(chunk.records.size / self.records)
        yield Note(counts)

    def _ids(self, chunk: Chunk) -> dict[str, pa.Array]:
        parts = pc.split_pattern(chunk.ids, ID_SEPARATOR, max_splits=len(self.ids) - 1)
        ids = {name: pc.list_element(parts, at) for at, name in enumerate(self.ids)}
        ids = {
            name: pc.if_else(pc.equal(ids[name], ""), pa.scalar(None, TEXT), ids[name]).cast(kind)
            for name, kind in self.ids.items()
        }
        if self.row_numbering:
            ids = {name: pa.array(self.row_numbering.in_input(own.to_numpy())) for name, own in ids.items()}
        return ids


def _named(found: Suggestions, recommender: Recommender, labels: pa.Array | None) -> Columns:
    columns: Columns = {"rank": found.rank, "score": found.score}
    antecedents = recommender.antecedents(found.rule)
    for suffix, names in {"": recommender.names, "_label": labels}.items():
        if names is not None:
            columns |= {f"item{suffix}": names.take(found.item), f"antecedent{suffix}": as_names(antecedents, names)}
    return columns
