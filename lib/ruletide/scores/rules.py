"""Rules as columns of numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ruletide.errors import InputError
from ruletide.limits import limits
from ruletide.schema import ITEMS

PADDING = -1
# A size foreseen from a sample must pass its limit by this factor for the search to be refused.
FORESIGHT_MARGIN = 1.25


@dataclass(frozen=True)
class Rules:
    """Each side is a row of rising item numbers, padded at the end, so rows sort as their lists of names do."""

    antecedent: np.ndarray
    consequent: np.ndarray
    count: np.ndarray
    antecedent_count: np.ndarray
    consequent_count: np.ndarray
    evidence: np.ndarray  # what estimators take as c: the count, unless they split records
    records: int  # in the period
    expected: np.ndarray | None = None  # only where it is needed, and NaN until it is worked out

    @classmethod
    def ideal(cls, count: np.ndarray, antecedent_count: np.ndarray, records: int) -> "Rules":
        """Rules of no items that chance would never give: none with these counts scores higher."""
        nothing = np.empty((len(count), 0), np.int32)
        return cls(nothing, nothing, count, antecedent_count, count, count, records, np.zeros(len(count)))

    def __len__(self) -> int:
        return len(self.count)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Rules":
        if not isinstance(chosen, slice) and chosen.dtype == bool:
            chosen = np.flatnonzero(chosen)
        columns = {
            # `take` copies rows several times quicker than indexing does.
            name: column[chosen] if isinstance(chosen, slice) else column.take(chosen, axis=0)
            for name, column in vars(self).items()
            if isinstance(column, np.ndarray)
        }
        return replace(self, **columns)  # type: ignore[arg-type]

    @property
    def width(self) -> int:
        """The items that each row has room for."""
        return self.antecedent.shape[1] + self.consequent.shape[1]

    @classmethod
    def concatenate(cls, parts: Sequence["Rules"]) -> "Rules":
        if len(parts) == 1:
            return parts[0]
        refuse_too_many(sum(map(len, parts)), max(part.width for part in parts))
        antecedents, consequents, *counts, _, _ = zip(*(vars(part).values() for part in parts), strict=True)
        count, antecedent_count, consequent_count, evidence = map(np.concatenate, counts)
        expected = None
        if any(part.expected is not None for part in parts):
            known = (np.full(len(part), np.nan) if part.expected is None else part.expected for part in parts)
            expected = np.concatenate(list(known))
        sides = stack(antecedents), stack(consequents)
        return cls(*sides, count, antecedent_count, consequent_count, evidence, parts[0].records, expected)


def most_rules(width: int) -> int:
    """How many rules a period may have. Each takes four bytes for an item, and for each of its four counts."""
    return limits().bytes_of_rules // (4 * (width + 4))


def refuse_too_many(rules: float, width: int) -> None:
    if rules > most_rules(width):
        raise InputError(
            f"One period has more than {most_rules(width):,} rules of up to {width} items to rank, which is the limit. "
            "Ask for fewer with a higher --min-support or --min-count, a lower --max-antecedent, or a small --top."
        )


def pair_keys(antecedent: np.ndarray, consequent: np.ndarray) -> np.ndarray:
    return antecedent.astype(np.int64) << 32 | consequent


def stack(sides: Sequence[np.ndarray]) -> np.ndarray:
    """The rows of all `sides`, padded to one width."""
    rows = np.full((sum(map(len, sides)), max(side.shape[1] for side in sides)), PADDING, np.int32)
    filled = 0
    for side in sides:
        rows[filled : filled + len(side), : side.shape[1]] = side
        filled += len(side)
    return rows


def tidy(side: np.ndarray) -> np.ndarray:
    """Rows in rising order with the padding last, and no column of padding alone."""
    ordered = np.sort(np.ascontiguousarray(side, np.int32).view(np.uint32), axis=1).view(np.int32)
    return ordered[:, : max(1, int((ordered != PADDING).any(axis=0).sum()))]


def as_names(side: np.ndarray, names: pa.Array) -> pa.ListArray:
    present = side != PADDING
    offsets = np.zeros(len(side) + 1, np.int32)
    np.cumsum(present.sum(axis=1), out=offsets[1:])
    return pa.ListArray.from_arrays(offsets, names.take(side[present]), type=ITEMS)


def as_rows(lengths: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Padded rows from the lengths of some lists and their flattened item numbers."""
    rows = np.full((len(lengths), lengths.max(initial=1)), PADDING, np.int32)
    rows[np.arange(rows.shape[1]) < lengths[:, None]] = numbers
    return rows


def sort_keys(*columns: np.ndarray) -> list[np.ndarray]:
    """Keys for np.lexsort that order by the columns, first to last. Each key packs as many as fit in 63 bits."""
    keys: list[np.ndarray] = []
    room = 0
    for column in columns:
        lowest = int(column.min(initial=0))
        bits = (int(column.max(initial=0)) - lowest).bit_length()
        shifted = column.astype(np.int64) - lowest
        if keys and bits <= room:
            keys[-1], room = keys[-1] << bits | shifted, room - bits
        else:
            keys.append(shifted)
            room = 63 - bits
    return keys[::-1]


def row_numbers(rows: np.ndarray) -> np.ndarray:
    """The same number for equal rows, rising in the rows' order from 0."""
    keys = sort_keys(*rows.T)
    order = sort_order(keys)
    differs = np.zeros(len(rows), bool)
    for key in keys:
        differs[1:] |= np.diff(key[order]) != 0
    numbers = np.empty(len(rows), np.int64)
    numbers[order] = differs.cumsum()
    return numbers


def sort_order(keys: list[np.ndarray]) -> np.ndarray:
    """Equal rows may come in any order, which lets a single key take numpy's much faster unstable sort."""
    return keys[0].argsort() if len(keys) == 1 else np.lexsort(keys)


def earlier_equals(numbers: np.ndarray) -> np.ndarray:
    """How many times each number has come before."""
    order = sort_order(sort_keys(numbers, np.arange(len(numbers))))
    sizes = np.bincount(numbers)
    earlier = np.empty(len(numbers), np.int64)
    earlier[order] = np.arange(len(numbers)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return earlier
