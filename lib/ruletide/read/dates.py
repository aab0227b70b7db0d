"""A column of times, however it is written, as days since 1970."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError
from ruletide.read.arrays import each_distinct, matching
from ruletide.read.names import clean_names, recoded
from ruletide.read.periods import MONTHS_IN, PeriodLength
from ruletide.read.spellings import (
    COUNTED_FORMATS,
    ZONE_HOURS,
    formatted_time,
    minutes_in_utc,
    spelled_day,
    strptime_format,
)
from ruletide.read.text import SKIP_HINT
from ruletide.read.types import on_the_clock

# An example, with its file, under each of "day_first", "month_first" and "either" that the values have shown.
Evidence = dict[str, str]

_SECONDS_A_DAY = 86_400
_EXCEL_ORIGIN = -25_569  # 1899-12-30
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896  # the years 1 and 9999
_DATE_AND_CLOCK = (
    r"(?i)^(?P<date>.*?)(?:[t_]|,?\s+)(?P<clock>(?:[01]?\d|2[0-4]):[0-5]\d)(?::[0-6]\d(?:[.,]\d+)?)?"
    rf"[\s\x{{202f}}]*(?P<half>[ap]\.?m\.?)?\s*(?P<zone>(?:z|utc|gmt|{'|'.join(ZONE_HOURS)})?"
    r"\s*(?:[-+]\d\d?(?::?\d\d)?)?)(?:\[.*\])?(?P<year> \d{4})?$"
)


@dataclass(frozen=True)
class Days:
    days: np.ndarray  # int32; 0 where not valid
    valid: np.ndarray
    evidence: Evidence = field(default_factory=dict)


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
    period: PeriodLength
    time_format: str | None = None
    day_first: bool | None = None
    skip_bad_rows: bool = False
    time_zone: str | None = None

    def __post_init__(self) -> None:
        if self.time_format:
            object.__setattr__(self, "time_format", strptime_format(self.time_format))

    @property
    def _reads_numbers(self) -> bool:
        return not self.time_format or self.time_format in COUNTED_FORMATS

    def days(self, values: pa.Array, file: str) -> Days:
        evidence: Evidence = {}
        # Days are floats on the way, so that NaN can stand for no date.
        if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
            days = self._typed_days(values)
        elif pa.types.is_nested(values.type):
            raise InputError(f"The --time column of {file} holds {values.type}, not dates.")
        elif self._reads_numbers and (pa.types.is_integer(values.type) or pa.types.is_floating(values.type)):
            numbers = _floats(values)
            if pa.types.is_integer(values.type) and (numbers > 1e18).any():
                return self.days(values.cast(pa.string()), file)  # Text keeps every digit of nanoseconds.
            days = self._number_days(numbers)
        else:
            distinct = recoded(values, lambda texts: clean_names(texts, fold_case=False))
            days = self._text_days(distinct.dictionary, file, evidence)
            days = np.append(days, np.nan)[pc.fill_null(distinct.indices, len(days)).to_numpy()]
        valid = (days >= _FIRST_DAY) & (days <= _LAST_DAY)
        if not (self.skip_bad_rows or valid.all()):
            raise self._unreadable(values.slice(int(valid.argmin()), 1).cast(pa.string())[0].as_py(), file)
        return Days(np.where(valid, days, 0).astype(np.int32), valid, evidence)

    def _typed_days(self, values: pa.Array) -> np.ndarray:
        times = on_the_clock(values, self.time_zone) if pa.types.is_timestamp(values.type) else values
        return _floats(times.cast(pa.date32(), safe=False).cast(pa.int32()))

    def _instant_days(self, seconds: np.ndarray) -> np.ndarray:
        whole = pa.array(np.floor(seconds).clip(-1e12, 1e12), from_pandas=True).cast(pa.int64())
        return self._typed_days(whole.cast(pa.timestamp("s", "UTC")))

    def _text_days(self, texts: pa.Array, file: str, evidence: Evidence) -> np.ndarray:
        for iso in () if self.time_format else (pa.timestamp("us"), pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowInvalid):
                texts[:1].cast(iso)  # A cast that fails is slow, since it goes on to the end.
                return self._typed_days(texts.cast(iso))
        days, is_number = np.full(len(texts), np.nan), np.zeros(len(texts), bool)
        if self._reads_numbers:
            is_number = matching(texts, r"^-?\d+(\.\d+)?$")
            # Nanoseconds are cut to milliseconds, or a double would round the end of a day up to the next.
            numbers = _floats(pc.replace_substring_regex(texts.filter(is_number), r"^(\d{13})\d{6}$", r"\1"))
            days[is_number] = self._number_days(numbers)
        if not is_number.all() and self.time_format not in COUNTED_FORMATS:
            days[~is_number] = self._written_days(texts.filter(~is_number), file, evidence)
        return days

    def _written_days(self, texts: pa.Array, file: str, evidence: Evidence) -> np.ndarray:
        """Dates and times of day are read apart, since each has few distinct values."""
        punctuated = pc.replace_substring_regex(texts, r"^(\d{8}T\d\d)(\d\d)(\d\d)", r"\1:\2:\3")
        date, clock, half, zone, year = pc.extract_regex(punctuated, _DATE_AND_CLOCK).flatten()
        dates = pc.coalesce(pc.binary_join_element_wise(date, year, ""), texts)
        days = _each(dates, lambda text: self._day(text, file, evidence))
        zoned = matching(zone, r"\S")
        minutes = _each(pc.binary_join_element_wise(clock, half, zone, " ").filter(zoned), minutes_in_utc)
        days[zoned] = self._instant_days(days[zoned] * _SECONDS_A_DAY + minutes * 60)
        if self.time_format and (missed := np.isnan(days)).any():
            read = np.array([formatted_time(text, self.time_format) for text in texts.filter(missed).to_pylist()])
            days[missed] = np.where(read[:, 1], self._instant_days((read[:, 0] * _SECONDS_A_DAY).round(3)), read[:, 0])
        return days

    def _day(self, text: str, file: str, evidence: Evidence) -> float | None:
        if self.time_format:
            date_format = re.sub(r"(T|,?\s*)%[HI].*", "", self.time_format)
            return formatted_time(text, date_format)[0] if re.search("%[YyG]", date_format) else None
        day_first, month_first = spelled_day(text, MONTHS_IN.get(self.period, 0))
        if day_first != month_first:
            shown = "month_first" if day_first is None else "day_first" if month_first is None else "either"
            evidence.setdefault(shown, f"{text!r} ({file})")
        return day_first if self.day_first or (self.day_first is None and day_first is not None) else month_first

    def _number_days(self, numbers: np.ndarray) -> np.ndarray:
        """Unix times from 1973 to 2286, whose unit shows in their size, and digits such as 20240131[2359[59]]."""
        if self.time_format:
            return self._instant_days(numbers) if self.time_format == "%s" else np.floor(numbers) + _EXCEL_ORIGIN
        seconds = np.full(len(numbers), np.nan)
        for per_second in (1, 1e3, 1e6, 1e9):
            fits = (np.abs(numbers) >= 1e8 * per_second) & (np.abs(numbers) < 1e10 * per_second)
            seconds[fits] = numbers[fits] // per_second
        days = self._instant_days(seconds).copy()
        for lowest, highest, clock in ((1e3, 3e3, 1), (1e7, 3e7, 1), (19e10, 21e10, 1e4), (1e13, 3e13, 1e6)):
            fits = (numbers >= lowest) & (numbers < highest)
            found = _each(pa.array(numbers[fits] // clock), lambda digits: self._day(f"{digits:.0f}", "", {}))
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


def _each(values: pa.Array, read: Callable[[Any], float | None]) -> np.ndarray:
    return np.array(each_distinct(values, read, pa.float64()))


def _floats(values: pa.Array) -> np.ndarray:
    return values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
