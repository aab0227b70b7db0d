"""One date at a time: the ways in which people write a day and a time."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Any

from ruletide.errors import InputError
from ruletide.read.periods import day_number

ZONE_HOURS = {
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "CET": 1,
    "CEST": 2,
    "JST": 9,
}
COUNTED_FORMATS = ("%s", "excel")
_JAVA_FIELDS = {
    "yy|YY": "%y",
    "y+|Y+|u+": "%Y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM?": "%m",
    "DDD": "%j",
    "dd?|DD?": "%d",
    "EEEE": "%A",
    "E+": "%a",
    "HH?": "%H",
    "hh?": "%I",
    "a": "%p",
    "mm?": "%M",
    "ss?": "%S",
    "S+": "%f",
    "z": "%Z",
    "X+|Z+": "%z",
}
_NO_FIELD = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\(.\)$|[-,./年月日년월일]", re.IGNORECASE)


def _full_year(year: int, century_specified: bool = False) -> int:
    """As strptime reads two digits. dateutil would go by today's date."""
    return year if century_specified or year > 99 else year + (2000 if year < 69 else 1900)


@cache
def _parser() -> Any:
    from dateutil import parser  # Most dates are typed, or Arrow reads them.

    spelling: Any = parser.parserinfo()
    spelling.convertyear = _full_year
    return parser.parser(spelling)


@lru_cache(1 << 16)
def spelled_day(text: str, months_in_period: int) -> tuple[int | None, int | None]:
    """A date without its time, read with the day first and with the month first. Mostly the two are one.

    A bare month or year is a date only where the period is at least that long.
    """
    text = " ".join(_NO_FIELD.sub(" ", unicodedata.normalize("NFKC", text)).split())
    if found := re.fullmatch(r"(\d\d?) (\d\d?) (\d\d|\d{4})", text):
        year = found[3] if len(found[3]) == 4 else _full_year(int(found[3]))
        return spelled_day(f"{year} {found[2]} {found[1]}", 0)[0], spelled_day(f"{year} {found[1]} {found[2]}", 0)[0]
    with suppress(ValueError, OverflowError):
        # What the text leaves out shows as a difference between two defaults.
        defaults = (datetime(2000, 1, 1), datetime(2004, 3, 3, 3))
        one, other = (_parser().parse(text, default=default, ignoretz=True) for default in defaults)
        months = 12 if one.month != other.month else int(one.day != other.day)
        is_date = (
            one.year == other.year and one.hour != other.hour and re.search(r"(?i)[a-z]{3}|\b(\d{4}){1,2}\b", text)
        )
        if is_date and months <= months_in_period:
            return day_number(one), day_number(one)
    return None, None


@lru_cache(1 << 16)
def minutes_in_utc(clock: str) -> int | None:
    """For a time with a zone, such as 7:00 PM EST, the minutes from midnight in UTC on its date."""
    # dateutil would take GMT+9 for nine hours behind, as POSIX does, and it knows neither +530 nor 24:00.
    plain = re.sub(r"[A-Z]{3,4}\s*(?=[-+])", "", clock.upper().replace(".", ""))
    plain = re.sub(r"(?<=[-+])(?=\d{3}$)|^24", "0", plain)
    zones = {name: 3600 * hours for name, hours in (ZONE_HOURS | {"UTC": 0, "GMT": 0}).items()}
    with suppress(ValueError):
        midnight = datetime(1970, 1, 2 if clock.startswith("24") else 1)
        return int(_parser().parse(plain, default=midnight, tzinfos=zones).timestamp()) // 60
    return None


def strptime_format(time_format: str) -> str:
    """A --time-format in either style, as strptime takes it."""

    def translate(field: re.Match[str]) -> str:
        known = (code for letters, code in _JAVA_FIELDS.items() if re.fullmatch(letters, field[0]))
        return field[1] if field[1] is not None else next(known, field[0])

    if time_format in COUNTED_FORMATS:
        return time_format
    pattern = time_format
    if "%" not in pattern:
        if not re.search("[HhM]", pattern):  # dd/mm/yyyy has no minutes in it
            pattern = pattern.replace("m", "M")
        pattern = re.sub(r"'([^']*)'|([A-Za-z])\2*", translate, pattern)
    pattern = pattern.replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S").replace("%-", "%").replace("%e", "%d")
    example = datetime(2001, 2, 3, tzinfo=UTC)
    with suppress(ValueError, re.error):
        is_sound = (
            re.search("%[YyGcx]", pattern)
            and datetime.strptime(example.strftime(pattern), pattern).year == example.year
        )
        if is_sound and ("%M" not in pattern or re.search("%[HI]", pattern)):
            return pattern
    raise InputError(f"--time-format {time_format!r} does not spell a date. Write it like %d/%m/%Y or dd/MM/yyyy.")


@lru_cache(1 << 16)
def formatted_time(text: str, pattern: str) -> tuple[float, bool]:
    """Days since 1970, or NaN, and whether the text names a zone."""
    with suppress(ValueError, OverflowError):
        when = datetime.strptime(text, pattern)
        return (when.timestamp() / 86_400, True) if when.tzinfo else (day_number(when), False)
    return float("nan"), False
