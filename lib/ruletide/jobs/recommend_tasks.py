"""What `recommend` does with each chunk, in its tasks."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.analysis.recommender import Recommender
from ruletide.miners.miner import Note, Rows
from ruletide.progress import passed
from ruletide.records.chunk import Chunk
from ruletide.records.layout import ID_SEPARATOR
from ruletide.records.units import Unit, UnitChunk
from ruletide.runners.intake import RowNumbering
from ruletide.runners.parts import Part
from ruletide.runners.runner import Message, task_number
from ruletide.schema import TEXT, Columns


@dataclass(frozen=True)
class Matcher:
    recommenders: dict[tuple, Recommender]
    ids: dict[str, pa.DataType]
    top: int
    records: int
    row_numbering: RowNumbering | None  # for records with no id

    def match(self, chunks: Iterator[Message[UnitChunk]]) -> Iterator[Message[Part] | Note]:
        file = f"part-{task_number():05}.parquet"
        counts: Counter[str] = Counter()
        for _, (unit, chunk), _ in chunks:
            for columns in self._rows(unit, chunk):
                counts.update(recommendations=len(columns["rank"]), records=int((columns["rank"] == 1).sum()))
                yield Message(0, Part(unit, file, Rows("recommendations", columns)))
            passed(chunk.records.size / self.records)
        yield Note(counts)

    def _rows(self, unit: Unit, chunk: Chunk) -> Iterator[Columns]:
        if not (recommender := self.recommenders.get(unit.group)):
            return
        parts = pc.split_pattern(chunk.ids, ID_SEPARATOR, max_splits=len(self.ids) - 1)
        ids = {name: pc.list_element(parts, at) for at, name in enumerate(self.ids)}
        ids = {
            name: pc.if_else(pc.equal(ids[name], ""), pa.scalar(None, TEXT), ids[name]).cast(kind)
            for name, kind in self.ids.items()
        }
        if self.row_numbering:
            ids = {name: pa.array(self.row_numbering.in_input(own.to_numpy())) for name, own in ids.items()}
        for found in recommender.suggest(chunk.records, chunk.inventory.names, self.top):
            yield {
                **{name: values.take(found.record) for name, values in ids.items()},
                "rank": found.rank,
                "item": recommender.names.take(found.item),
                "score": found.score,
                "antecedent": recommender.antecedents(found.rule),
            }
