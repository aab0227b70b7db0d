"""What a scan learns of each column."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.records.attributes.cells import CODE, DistinctCells, Numerals, matching, plain_numbers
from ruletide.records.attributes.histogram import EMPTY, Histogram
from ruletide.records.hashing import hash_numbers, hash_texts

# What programs write for no value. The rest may be answers, where they do not stand among numbers.
NO_VALUE = ("?", "NaN", "nan", "NULL", "null", r"\N", "#N/A", "<NA>", "NaT")
NOT_AVAILABLE = ("NA", "N/A", "n/a")
NO_NUMBER = ("-", ".", "~", "na", "Null")
NO_AMOUNT = ("None", "none", "NONE")
_MARKS = pa.array(NO_VALUE + NOT_AVAILABLE + NO_NUMBER + NO_AMOUNT)

FEW = 7
# The number of distinct cells is told by how small their smallest hashes are, to within about 1.5%.
HASHES = 4096


@dataclass(frozen=True)
class ColumnFacts:
    """A filled cell is a number, a doubtful one such as 1,234, a mark that may stand for no value, or else a word."""

    rows: int
    hashes: np.ndarray  # the smallest, of numbers and words
    numbers: Histogram = EMPTY
    doubtful: Histogram = EMPTY
    marks: Counter[str] = field(default_factory=Counter)
    words: int = 0
    first_words: frozenset[str] = frozenset()  # by the alphabet: all of them, or one more than a few
    traits: frozenset[str] = frozenset()  # of any one cell

    @classmethod
    def of(cls, column: pa.Array) -> "ColumnFacts":
        if (numbers := plain_numbers(column)) is None:
            return cls._of_cells(DistinctCells.of(column))
        histogram = Histogram.of(numbers := numbers[~np.isnan(numbers)])
        return cls(len(column), _smallest(hash_numbers(numbers if histogram.shift else histogram.lows)), histogram)

    @classmethod
    def _of_cells(cls, cells: DistinctCells) -> "ColumnFacts":
        counts = cells.counts
        texts, counts = cells.texts.filter(counts > 0), counts[counts > 0]  # A dictionary may hold more than is used.
        numbers, is_doubtful, has_decimal_comma, has_unit = Numerals.of(texts)
        is_number, is_mark = ~np.isnan(numbers), pc.is_in(texts, _MARKS).to_numpy(zero_copy_only=False)
        is_sure, is_word = is_number & ~is_doubtful, ~is_number & ~is_mark
        words = texts.filter(is_word)
        traits = {
            "decimal comma": has_decimal_comma,
            "unit": has_unit,
            "code": matching(words, CODE),
            "no abbreviation": ~matching(words, "^[A-Z]{2,5}$") | matching(words, "^(YES|MALE|HIGH|LOW)$"),
        }
        return cls(
            len(cells.of_row),
            _smallest(np.append(hash_numbers(numbers[is_number]), hash_texts(words))),
            Histogram.of(numbers[is_sure], counts[is_sure]),
            Histogram.of(numbers[is_doubtful], counts[is_doubtful]),
            Counter(dict(zip(texts.filter(is_mark).to_pylist(), counts[is_mark].tolist(), strict=True))),
            int(counts[is_word].sum()),
            frozenset(words.take(pc.bottom_k_unstable(words, FEW + 1)).to_pylist() if len(words) else ()),
            frozenset(trait for trait, holders in traits.items() if holders.any()),
        )

    def plus(self, other: "ColumnFacts") -> "ColumnFacts":
        return ColumnFacts(
            self.rows + other.rows,
            _smallest(np.append(self.hashes, other.hashes)),
            self.numbers.plus(other.numbers),
            self.doubtful.plus(other.doubtful),
            self.marks + other.marks,
            self.words + other.words,
            frozenset(sorted(self.first_words | other.first_words)[: FEW + 1]),
            self.traits | other.traits,
        )

    @property
    def distinct(self) -> float:
        """Of numbers and words."""
        return len(self.hashes) if len(self.hashes) < HASHES else (HASHES - 1) * 2.0**64 / float(self.hashes[-1])

    @property
    def all_numbers(self) -> Histogram:
        return self.numbers.plus(self.doubtful.thousandths() if "decimal comma" in self.traits else self.doubtful)


@dataclass(frozen=True)
class ColumnScanner:
    titles: Sequence[str]

    def digest(self, rows: pa.RecordBatch) -> dict[str, ColumnFacts]:
        return {title: ColumnFacts.of(rows[title]) for title in self.titles}

    def merge(self, one: dict[str, ColumnFacts], other: dict[str, ColumnFacts]) -> dict[str, ColumnFacts]:
        return {title: one[title].plus(other[title]) for title in self.titles}


def _smallest(hashes: np.ndarray) -> np.ndarray:
    hashes = np.sort(hashes)
    return np.append(hashes[:1], hashes[1:][hashes[1:] != hashes[:-1]][: HASHES - 1])
