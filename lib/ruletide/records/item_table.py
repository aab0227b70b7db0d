"""What --item-table says of each item."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError
from ruletide.read.names import clean_names
from ruletide.read.numbers import NUMBER_HINT, as_amounts


@dataclass(frozen=True)
class ItemTable:
    """One row for each item, in the order of their names. `texts` and `amounts` are its columns that are in use."""

    place: str
    key: str
    items: pa.Array
    texts: dict[str, pa.Array]
    amounts: dict[str, pa.Array]
    repeats: int  # rows whose item has another row
    keyless: int

    @classmethod
    def of(
        cls,
        place: str,
        key: str,
        keys: pa.Array,
        texts: Mapping[str, pa.Array],
        amounts: Mapping[str, pa.Array],
        may_differ: Collection[str],
    ) -> "ItemTable":
        """The rows of one item must agree, but for empty cells and the columns that `may_differ`."""
        items = keys.drop_null().unique().sort()

        def merged(column: str, values: pa.Array) -> pa.Array:
            rows = pa.table({"item": keys, "value": values}).drop_null()
            ends = rows.group_by("item", use_threads=False).aggregate([("value", "min"), ("value", "max")])
            clashes = ends.filter(pc.field("value_min") != pc.field("value_max"))
            if len(clashes) and column not in may_differ:
                item, one, other = (clashes[name][0].as_py() for name in ("item", "value_min", "value_max"))
                raise InputError(
                    f"The item table {place} repeats {key} {item!r}, with both {one!r} and {other!r} as its {column}. "
                    f"Items whose rows disagree: {len(clashes):,}. Keep one row for each, or name the items' column "
                    "with --item-key."
                )
            return ends["value_min"].take(pc.index_in(items, ends["item"].combine_chunks())).combine_chunks()

        def numbers(column: str, values: pa.Array) -> pa.Array:
            parsed, unreadable = as_amounts(values, column)
            if unreadable.true_count:
                item, value = (own.filter(unreadable)[0].as_py() for own in (keys, values))
                raise InputError(
                    f"--value needs a number, but the {column} of {item!r} is {value[:80]!r} in {place}. {NUMBER_HINT}."
                )
            return pc.if_else(pc.is_nan(parsed), None, parsed)

        return cls(
            place,
            key,
            items,
            {column: merged(column, clean_names(values, False)) for column, values in texts.items()},
            {column: merged(column, numbers(column, values)) for column, values in amounts.items()},
            repeats=len(keys) - keys.null_count - len(items),
            keyless=keys.null_count,
        )

    def rows_of(self, names: pa.Array) -> pa.Array:
        """Null for an item that it lacks."""
        return pc.index_in(names, value_set=self.items)

    def tells_apart(self, column: str, within: str) -> bool:
        """Whether some items that are alike in `within` differ in `column`."""
        pairs = pa.table({"within": self.texts[within], "value": self.texts[column]}).drop_null()
        kinds = pairs.group_by("within", use_threads=False).aggregate([("value", "count_distinct")])
        return bool(np.any(kinds["value_count_distinct"].to_numpy() > 1))

    def digest(self) -> str:
        columns = (self.items, *self.texts.values(), *self.amounts.values())
        return hashlib.sha256(
            repr([[*self.texts, *self.amounts], *(own.to_pylist() for own in columns)]).encode()
        ).hexdigest()
