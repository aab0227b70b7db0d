"""How the cells of each column become items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.read.names import as_text, clean_names
from ruletide.read.request import column_key
from ruletide.records.attributes.cells import DistinctCells, Numerals, plain_numbers
from ruletide.records.attributes.ranges import Ranges


@dataclass(frozen=True)
class Attribute:
    """It is stored with the result, so its fields are those of JSON."""

    title: str
    # Words stay as they are written, and numbers get one spelling. The last two kinds give no items.
    kind: Literal["words", "numbers", "ranges", "unique", "nested"]
    blanks: list[str] = field(default_factory=list)  # spellings of no value
    blanks_met: list[str] = field(default_factory=list)
    constant: str | None = None  # the value that every row had
    comma_is_decimal: bool = False
    has_doubtful_commas: bool = False  # as in 1,234
    edges: list[float] = field(default_factory=list)
    points: list[float] = field(default_factory=list)
    is_whole: bool = False

    @property
    def gives_items(self) -> bool:
        return self.kind not in ("unique", "nested")

    @property
    def names_rows(self) -> bool:
        """Whether it has ids or numbers, so that Total in it cannot be a category."""
        return self.kind in ("unique", "numbers", "ranges")

    @property
    def ranges(self) -> Ranges:
        return Ranges(self.edges, self.points, self.is_whole)

    def values(self, column: pa.Array) -> tuple[pa.Array, np.ndarray]:
        """Some values, and each row's place among them, or -1."""
        if self.kind == "ranges" and (numbers := plain_numbers(column, self.comma_is_decimal)) is not None:
            return pa.array(self.ranges.names()), self.ranges.places(numbers)
        cells = DistinctCells.of(column)
        values = self._values_of(cells.texts)
        values = pc.if_else(pc.is_in(values, pa.array([*self.blanks, self.constant], pa.string())), None, values)
        distinct = values.dictionary_encode()
        return distinct.dictionary, np.append(distinct.indices.fill_null(-1).to_numpy(), np.int32(-1))[cells.of_row]

    def _values_of(self, texts: pa.Array) -> pa.Array:
        """A word among numbers, such as "refused", is a value of its own."""
        if self.kind == "words":
            return texts
        numbers = Numerals.of(texts, self.comma_is_decimal).numbers
        if self.kind == "numbers":
            return pc.coalesce(as_text(pa.array(numbers)), texts)
        places = self.ranges.places(numbers)
        return pc.coalesce(pa.array(self.ranges.names()).take(pa.array(places, mask=places < 0)), texts)


@dataclass(frozen=True)
class Attributes:
    by_key: Mapping[str, Attribute]  # as `column_key` spells its title

    def prefixes(self, fold_case: bool) -> tuple[str, ...]:
        """What the names of each column's items start with."""
        prefixes = [f"{one.title}=" for one in self.by_key.values() if one.gives_items]
        return tuple(clean_names(pa.array(prefixes, pa.string()), fold_case).to_pylist())

    def names_rows(self, title: str) -> bool:
        own = self.by_key.get(column_key(title))
        return bool(own and own.names_rows)

    def mentions(self, rows: pa.RecordBatch, titles: Sequence[str]) -> tuple[np.ndarray, pa.Array]:
        """How many items each row holds in these columns, and those items in turn."""
        known = {title: own for title in titles if (own := self.by_key.get(column_key(title))) and own.gives_items}
        items, names = np.empty((len(known), len(rows)), np.int32), [pa.array([], pa.string())]
        first = 0
        for own_items, (title, attribute) in zip(items, known.items(), strict=True):
            values, places = attribute.values(rows[title])
            own_items[:] = np.where(places < 0, -1, places + np.int32(first))
            names.append(pc.binary_join_element_wise(attribute.title, values, "="))
            first += len(values)
        is_filled = items >= 0
        in_turn = pa.DictionaryArray.from_arrays(items.T[is_filled.T], pa.concat_arrays(names), safe=False)
        return is_filled.sum(axis=0), in_turn
