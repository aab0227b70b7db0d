"""Rules as columns of numbers."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ruletide.errors import InputError
from ruletide.limits import limits
from ruletide.records.sorting import row_numbers
from ruletide.schema import as_lists, repeated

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
    ordered = np.array(side, np.int32, order="C")
    ordered.view(np.uint32).sort(axis=1)
    width = bisect_left(range(side.shape[1]), True, lo=1, key=lambda column: (ordered[:, column] == PADDING).all())
    return np.ascontiguousarray(ordered[:, :width])


def as_names(side: np.ndarray, names: pa.Array, is_coded: bool = False) -> pa.ListArray:
    """Only `build_table` takes coded ones."""
    present = side != PADDING
    offsets = np.zeros(len(side) + 1, np.int32)
    # `sum` is slow along short rows.
    np.cumsum(np.einsum("ij->i", present, dtype=np.int32), out=offsets[1:])
    numbers = side.ravel().compress(present.ravel())
    return as_lists(offsets, repeated(names, numbers) if is_coded else names.take(numbers))


def as_rows(lengths: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Padded rows from the lengths of some lists and their flattened item numbers."""
    rows = np.full((len(lengths), lengths.max(initial=1)), PADDING, np.int32)
    rows[np.arange(rows.shape[1]) < lengths[:, None]] = numbers
    return rows


def places_among(rows: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Where each of the padded rows stands among the `known` ones, or -1."""
    numbers = row_numbers(stack([known, rows]))
    places = np.full(len(numbers), -1)
    places[numbers[: len(known)]] = np.arange(len(known))
    return places.take(numbers[len(known) :])
