"""What a scan learns of each column."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.read.arrays import as_mask, matching
from ruletide.records.attributes.cells import CODE, DistinctCells, Numerals, Trait, has_point, plain_numbers
from ruletide.records.attributes.histogram import EMPTY, Histogram
from ruletide.records.hashing import hash_numbers, hash_texts
from ruletide.records.totals import rows_of_totals, says_total

# What programs write for no value. The rest may be answers, where they do not stand among numbers.
NO_VALUE = ("?", "NaN", "nan", "NULL", "null", r"\N", "#N/A", "<NA>", "NaT", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!")
NOT_AVAILABLE = ("NA", "N/A", "n/a")
NO_NUMBER = ("-", ".", "~", "na", "Null")
NO_AMOUNT = ("None", "none", "NONE")
_MARKS = pa.array(NO_VALUE + NOT_AVAILABLE + NO_NUMBER + NO_AMOUNT)

FEW = 7
# The number of distinct cells is told by how small their smallest hashes are, to within about 1.5%.
HASHES = 4096


@dataclass(frozen=True)
class ColumnFacts:
    """A filled cell is a number, a mark that may stand for no value, or else a word."""

    rows: int
    hashes: np.ndarray  # the smallest, of numbers and words
    numbers: Histogram = EMPTY
    marks: Counter[str] = field(default_factory=Counter)
    words: int = 0
    first_words: frozenset[str] = frozenset()  # by the alphabet: all of them, or one more than a few
    traits: frozenset[Trait] = frozenset()
    comma_is_decimal: bool = False  # as it was read

    @classmethod
    def of(cls, column: pa.Array, comma_is_decimal: bool = False) -> "ColumnFacts":
        if (numbers := plain_numbers(column, comma_is_decimal)) is None:
            return cls._of_cells(DistinctCells.of(column), comma_is_decimal)
        histogram = Histogram.of(numbers := numbers[~np.isnan(numbers)])
        hashes = _smallest(hash_numbers(numbers if histogram.shift else histogram.lows))
        return cls(len(column), hashes, histogram, traits=frozenset([Trait.POINT] * has_point(column)))

    @classmethod
    def _of_cells(cls, cells: DistinctCells, comma_is_decimal: bool) -> "ColumnFacts":
        counts = cells.counts
        texts, counts = cells.texts.filter(counts > 0), counts[counts > 0]  # A dictionary may hold more than is used.
        numbers, traits = Numerals.of(texts, comma_is_decimal)
        is_number, is_mark = ~np.isnan(numbers), as_mask(pc.is_in(texts, _MARKS))
        words = texts.filter(is_word := ~is_number & ~is_mark)
        holders = {
            Trait.CODE: matching(words, CODE),
            Trait.NO_ABBREVIATION: ~matching(words, "^[A-Z]{2,5}$") | matching(words, "^(YES|MALE|HIGH|LOW)$"),
            Trait.TOTAL: says_total(words),
        }
        return cls(
            len(cells.of_row),
            _smallest(np.append(hash_numbers(numbers[is_number]), hash_texts(words))),
            Histogram.of(numbers[is_number], counts[is_number]),
            Counter(dict(zip(texts.filter(is_mark).to_pylist(), counts[is_mark].tolist(), strict=True))),
            int(counts[is_word].sum()),
            frozenset(words.take(pc.bottom_k_unstable(words, FEW + 1)).to_pylist() if len(words) else ()),
            frozenset(traits | {trait for trait, own in holders.items() if own.any()}),
        )

    def plus(self, other: "ColumnFacts") -> "ColumnFacts":
        return ColumnFacts(
            self.rows + other.rows,
            _smallest(np.append(self.hashes, other.hashes)),
            self.numbers.plus(other.numbers),
            self.marks + other.marks,
            self.words + other.words,
            frozenset(sorted(self.first_words | other.first_words)[: FEW + 1]),
            self.traits | other.traits,
        )

    @property
    def distinct(self) -> float:
        """Of numbers and words."""
        return len(self.hashes) if len(self.hashes) < HASHES else (HASHES - 1) * 2.0**64 / float(self.hashes[-1])


@dataclass(frozen=True)
class ColumnScanner:
    titles: Sequence[str]
    id_columns: Sequence[str] = ()  # which tell the rows of totals
    comma_is_decimal: bool = False

    def digest(self, rows: pa.RecordBatch) -> dict[str, ColumnFacts]:
        if (is_total := rows_of_totals([rows[name] for name in self.id_columns], len(rows))).any():
            rows = rows.filter(~is_total)
        return {title: ColumnFacts.of(rows[title], self.comma_is_decimal) for title in self.titles}

    def merge(self, one: dict[str, ColumnFacts], other: dict[str, ColumnFacts]) -> dict[str, ColumnFacts]:
        return {title: one[title].plus(other[title]) for title in self.titles}


Scan = Callable[[ColumnScanner], dict[str, ColumnFacts] | None]


def facts_of(titles: Sequence[str], id_columns: Sequence[str], scan: Scan) -> dict[str, ColumnFacts]:
    """1,234 and 1.234 are read as in English, unless their column has a decimal comma, or the table has only those."""
    facts = scan(ColumnScanner(titles, id_columns)) or {}
    if not any(Trait.DECIMAL_COMMA in own.traits for own in facts.values()):
        return facts
    in_doubt = [title for title, own in facts.items() if own.traits & {Trait.DOUBTFUL_COMMA, Trait.POINT}]
    again = facts | ((scan(ColumnScanner(in_doubt, id_columns, comma_is_decimal=True)) or {}) if in_doubt else {})
    has_points = any(Trait.DECIMAL_POINT in own.traits for own in again.values())
    chosen = {title: own for title, own in again.items() if not has_points or Trait.DECIMAL_COMMA in own.traits}
    return facts | {title: replace(own, comma_is_decimal=True) for title, own in chosen.items()}


def _smallest(hashes: np.ndarray) -> np.ndarray:
    hashes = np.sort(hashes)
    return np.append(hashes[:1], hashes[1:][hashes[1:] != hashes[:-1]][: HASHES - 1])
