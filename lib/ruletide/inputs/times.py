"""A column of times, however it is written, as days since 1970."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError
from ruletide.inputs.periods import MONTHS_IN, Period, period_bounds, period_label
from ruletide.inputs.reading import SKIP_HINT
from ruletide.inputs.spellings import COUNTED_FORMATS, formatted_day, spelled_day, strptime_format
from ruletide.inputs.text import clean_names

__all__ = ["Days", "Evidence", "PeriodReader", "merge_evidence", "period_bounds", "period_label", "settle_order"]

# An example, with its file, under each of "day_first", "month_first" and "either" that the values have shown.
Evidence = dict[str, str]

_SECONDS_A_DAY = 86_400
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896  # the years 1 and 9999
_ZONE_HOURS = {
    "est": -5,
    "edt": -4,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
    "cet": 1,
    "cest": 2,
    "jst": 9,
}
_DATE_AND_CLOCK = (
    r"(?i)^(?P<date>.*?)(?:[t_]|,?\s+)(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)(?::[0-6]\d(?:[.,]\d+)?)?"
    rf"[\s\x{{202f}}]*(?P<half>[ap]\.?m\.?)?\s*(?P<zone>z|utc|gmt|{'|'.join(_ZONE_HOURS)})?"
    r"\s*(?P<offset>[-+]\d\d?(?::?\d\d)?)?(?:\[.*\])?(?P<year> \d{4})?$"
)


@dataclass(frozen=True)
class Days:
    days: np.ndarray  # int32; 0 where not valid
    valid: np.ndarray
    evidence: Evidence = field(default_factory=dict)
    undecided: bool = False  # `days` is a guess until the order of day and month is settled


def merge_evidence(parts: Iterable[Evidence]) -> Evidence:
    return dict(sorted((entry for part in parts for entry in part.items()), reverse=True))


def settle_order(evidence: Evidence) -> bool:
    """Whether the day comes before the month."""
    fix = "Say which with --time-format, such as %d/%m/%Y or %m/%d/%Y."
    if "day_first" in evidence and "month_first" in evidence:
        raise InputError(
            f"The dates disagree: the day is first in {evidence['day_first']} and the month in "
            f"{evidence['month_first']}. Write them all one way, or name the right one with --time-format."
        )
    if evidence.keys() == {"either"}:
        raise InputError(f"No date shows whether the day or the month is first in {evidence['either']}. {fix}")
    return "month_first" not in evidence


@dataclass(frozen=True)
class PeriodReader:
    period: Period
    time_format: str | None = None
    day_first: bool | None = None
    skip_bad_rows: bool = False

    def __post_init__(self) -> None:
        if self.time_format:
            object.__setattr__(self, "time_format", strptime_format(self.time_format))

    @property
    def _reads_numbers(self) -> bool:
        return not self.time_format or self.time_format in COUNTED_FORMATS

    def days(self, values: pa.Array, file: str) -> Days:
        file = file or "the DataFrame"
        if isinstance(values, pa.ChunkedArray):
            values = values.combine_chunks()
        if pa.types.is_dictionary(values.type):
            values = values.dictionary_decode()
        evidence: Evidence = {}
        undecided = False
        # Days are floats on the way, so that NaN can stand for no date.
        if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
            days = _typed_days(values)
        elif pa.types.is_nested(values.type):
            raise InputError(f"The --time column of {file} holds {values.type}, not dates.")
        elif self._reads_numbers and (pa.types.is_integer(values.type) or pa.types.is_floating(values.type)):
            numbers = _floats(values)
            if pa.types.is_integer(values.type) and (numbers > 1e18).any():
                return self.days(values.cast(pa.string()), file)  # Text keeps every digit of nanoseconds.
            days = self._number_days(numbers)
        else:
            distinct = pc.dictionary_encode(clean_names(values, fold_case=False))
            days, undecided = self._text_days(distinct.dictionary, file, evidence)
            days = np.append(days, np.nan)[pc.fill_null(distinct.indices, len(days)).to_numpy()]
        valid = (days >= _FIRST_DAY) & (days <= _LAST_DAY)
        if not (self.skip_bad_rows or valid.all()):
            raise self._unreadable(values.slice(int(valid.argmin()), 1).cast(pa.string())[0].as_py(), file)
        return Days(np.where(valid, days, 0).astype(np.int32), valid, evidence, undecided)

    def _text_days(self, texts: pa.Array, file: str, evidence: Evidence) -> tuple[np.ndarray, bool]:
        if not self.time_format:
            for iso in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
                with suppress(pa.ArrowInvalid):
                    texts[:1].cast(iso)  # A cast that fails is slow, since it goes on to the end.
                    return _typed_days(texts.cast(iso)), False
        days = np.full(len(texts), np.nan)
        is_number = np.zeros(len(texts), bool)
        if self._reads_numbers:
            is_number = _mask(pc.match_substring_regex(texts, r"^-?\d+(\.\d+)?$"))
            # Nanoseconds are cut to milliseconds, or a double would round the end of a day up to the next.
            numbers = _floats(pc.replace_substring_regex(texts.filter(is_number), r"^(\d{13})\d{6}$", r"\1"))
            days[is_number] = self._number_days(numbers)
        if is_number.all() or self.time_format in COUNTED_FORMATS:
            return days, False
        days[~is_number], undecided = self._written_days(texts.filter(~is_number), file, evidence)
        return days, undecided

    def _written_days(self, texts: pa.Array, file: str, evidence: Evidence) -> tuple[np.ndarray, bool]:
        """Python reads each distinct date once; the times of day, which are many, are left to Arrow."""
        dates, shifts = _split_clock(texts)
        distinct = pc.dictionary_encode(dates)
        spelled, positions = distinct.dictionary.to_pylist(), distinct.indices.to_numpy()
        if self.time_format:
            date_format = re.sub(r"(T|,?\s*)%[HI].*", "", self.time_format)
            has_year = re.search("%[YyG]", date_format)
            read = [formatted_day(text, date_format) if has_year else None for text in spelled]
            days = np.array(read, float)[positions] + shifts
            missed = np.flatnonzero(np.isnan(days))
            days[missed] = [formatted_day(text, self.time_format) for text in texts.take(missed).to_pylist()]
            return days, False

        read, undecided = [], False
        for text in spelled:
            (day_first, month_first), order_is_open = spelled_day(text, MONTHS_IN.get(self.period, 0))
            if day_first != month_first:
                shown = "month_first" if day_first is None else "day_first" if month_first is None else "either"
                evidence.setdefault(shown, f"{text!r} ({file})")
            if self.day_first is None:
                read.append(month_first if day_first is None else day_first)
                undecided |= order_is_open and read[-1] is not None
            else:
                read.append(day_first if self.day_first else month_first)
        return np.array(read, float)[positions] + shifts, undecided

    def _number_days(self, numbers: np.ndarray) -> np.ndarray:
        """Unix times from 1973 to 2286, whose unit shows in their size, and digits such as 20240131[2359[59]]."""
        if self.time_format:
            per_day, origin = COUNTED_FORMATS[self.time_format]
            return np.floor(numbers / per_day) + origin
        days = np.full(len(numbers), np.nan)
        size = np.abs(numbers)
        for per_second in _PER_SECOND.values():
            fits = (size >= 1e8 * per_second) & (size < 1e10 * per_second)
            days[fits] = numbers[fits] // (_SECONDS_A_DAY * per_second)
        for lowest, highest, clock in ((1e3, 3e3, 1), (1e7, 3e7, 1), (19e10, 21e10, 1e4), (1e13, 3e13, 1e6)):
            fits = np.flatnonzero((numbers >= lowest) & (numbers < highest))
            digits, positions = np.unique(numbers[fits] // clock, return_inverse=True)
            read = [spelled_day(f"{number:.0f}", MONTHS_IN.get(self.period, 0))[0][0] for number in digits]
            found = np.array(read, float)[positions]
            days[fits] = np.where(np.isnan(found), days[fits], found)
        return days

    def _unreadable(self, value: str | None, file: str) -> InputError:
        if not (value and value.strip()):
            return InputError(f"A date is empty in {file}. Fill it in, {SKIP_HINT}.")
        if self.time_format:
            cause = f"does not fit --time-format {self.time_format}. Mend one or the other"
        elif re.fullmatch(r"\d{5}(\.\d+)?", value):
            cause = "may be a spreadsheet's count of days. If so pass --time-format excel; else mend it"
        else:
            cause = "cannot be read. Mend it, give its spelling with --time-format (such as %d/%m/%Y)"
        return InputError(f"The date {value[:80]!r} in {file} {cause}, {SKIP_HINT}.")


def _typed_days(values: pa.Array) -> np.ndarray:
    """Arrow holds an instant in UTC and a naive time as it was written, so neither needs a time zone."""
    if pa.types.is_date(values.type):
        return _floats(values.cast(pa.date32(), safe=False).cast(pa.int32()))
    ticks = pc.fill_null(values.cast(pa.int64()), 0).to_numpy()
    return np.where(_mask(values.is_valid()), ticks // (_SECONDS_A_DAY * _PER_SECOND[values.type.unit]), np.nan)


def _split_clock(texts: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Each text without its time of day, and the days by which its date in UTC differs."""
    texts = pc.replace_substring_regex(texts, r"^(\d{8}T\d\d)(\d\d)(\d\d)", r"\1:\2:\3")
    parts = pc.extract_regex(texts, _DATE_AND_CLOCK)
    date, hour, minute, half, zone, offset, year = parts.flatten()
    dates = pc.coalesce(pc.binary_join_element_wise(date, year, ""), texts)
    zones = pc.dictionary_encode(pc.fill_null(pc.binary_join_element_wise(zone, offset, " "), " "))
    ahead = np.array([_minutes_ahead(*text.split(" ")) for text in zones.dictionary.to_pylist()], int)
    if not ahead.any():
        return dates, np.zeros(len(texts))
    hours = np.nan_to_num(_floats(hour))
    is_am, is_pm = (_mask(pc.starts_with(half, letter, ignore_case=True)) for letter in "ap")
    hours = np.where(is_am | is_pm, hours % 12 + 12 * is_pm, hours)
    return dates, (hours * 60 + np.nan_to_num(_floats(minute)) - ahead[zones.indices.to_numpy()]) // (24 * 60)


def _minutes_ahead(zone: str, offset: str) -> int:
    if not offset:
        return 60 * _ZONE_HOURS.get(zone.lower(), 0)
    digits = offset[1:].replace(":", "")
    minutes = int(digits) * 60 if len(digits) <= 2 else int(digits[:-2]) * 60 + int(digits[-2:])
    return -minutes if offset[0] == "-" else minutes


def _floats(values: pa.Array) -> np.ndarray:
    return values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _mask(flags: pa.Array) -> np.ndarray:
    return pc.fill_null(flags, False).to_numpy(zero_copy_only=False)
