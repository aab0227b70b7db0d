"""Which of the input's items some names stand for: by an item's name, its label, or its column of attributes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.read.names import clean_names
from ruletide.read.request import column_key
from ruletide.records.inventory import Inventory

Match = tuple[str, str]  # a name that the user gave, and an item


@dataclass(frozen=True)
class Watch:
    listed: pa.Array  # in files, which hold only items
    typed: pa.Array
    fold_case: bool

    def matches(self, inventory: Inventory) -> set[Match]:
        names, labels = inventory.names, inventory.labels
        own = names.filter(pc.or_(pc.is_in(names, self.listed), pc.is_in(names, self.typed))).to_pylist()
        found = set(zip(own, own, strict=True))
        if labels is not None:
            spelled = clean_names(labels["label"], self.fold_case)
            is_typed = pc.is_in(spelled, self.typed)
            found |= set(
                zip(spelled.filter(is_typed).to_pylist(), labels["item"].filter(is_typed).to_pylist(), strict=True)
            )
        prefixes = inventory.prefixes or ()
        for name in self.typed.to_pylist() if prefixes else ():
            for at in (at for at, prefix in enumerate(prefixes) if column_key(prefix[:-1]) == column_key(name)):
                own = names.filter(pc.starts_with(names, prefixes[at]))
                found |= {(name, item) for item in own.filter(attribute_numbers(own, prefixes) == at).to_pylist()}
        return found


def attribute_numbers(names: pa.Array, prefixes: Sequence[str]) -> np.ndarray:
    """The place of each item's column among the `prefixes`, or -1. Both a title and a value may hold a =."""
    place_of = {prefix: at for at, prefix in enumerate(prefixes)}

    def number(name: str) -> int:
        while (end := name.rfind("=")) >= 0 and name[: end + 1] not in place_of:
            name = name[:end]
        return place_of[name[: end + 1]] if end >= 0 else -1

    return np.array(list(map(number, names.to_pylist())), np.int64)
