"""One date at a time: the ways in which people write a day."""

import re
import unicodedata
from datetime import UTC, date, datetime
from functools import lru_cache

from ruletide.errors import InputError
from ruletide.inputs.periods import day_number

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: month for month, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, 9)}
_FILLER = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\b(of|at)\b|\(.\)$")
_JAVA_FIELDS = {
    "yyyy": "%Y",
    "uuuu": "%Y",
    "YYYY": "%Y",
    "y": "%Y",
    "yy": "%y",
    "YY": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "DD": "%d",
    "d": "%d",
    "D": "%d",
    "DDD": "%j",
    "EEEE": "%A",
    "EEE": "%a",
    "E": "%a",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "a": "%p",
    "mm": "%M",
    "m": "%M",
    "ss": "%S",
    "s": "%S",
    "z": "%Z",
    **{letter * size: field for letter, field in {"S": "%f", "X": "%z", "Z": "%z"}.items() for size in range(1, 10)},
}
# The formats that count from a fixed day: how many units make a day, and that day's number.
COUNTED_FORMATS = {"%s": (86_400, 0), "excel": (1, day_number(date(1899, 12, 30)))}

# A day read with the day first and with the month first. The two are one unless the spelling leaves the order open.
Readings = tuple[int | None, int | None]


def strptime_format(time_format: str) -> str:
    """A --time-format in either style, as strptime takes it."""

    def translate(field: re.Match[str]) -> str:
        return field[1] if field[1] is not None else _JAVA_FIELDS.get(field[0], field[0])

    if time_format in COUNTED_FORMATS:
        return time_format
    pattern = time_format
    if "%" not in pattern:
        if not re.search("[HhM]", pattern):  # dd/mm/yyyy has no minutes in it
            pattern = pattern.replace("m", "M")
        pattern = re.sub(r"'([^']*)'|([A-Za-z])\2*", translate, pattern)
    pattern = pattern.replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S").replace("%-", "%").replace("%e", "%d")
    try:
        example = datetime(2001, 2, 3, tzinfo=UTC)
        is_sound = datetime.strptime(example.strftime(pattern), pattern).year == example.year
    except (ValueError, re.error):
        is_sound = False
    if not is_sound or ("%M" in pattern and not re.search("%[HI]", pattern)):
        raise InputError(f"--time-format {time_format!r} does not spell a date. Write it like %d/%m/%Y or dd/MM/yyyy.")
    return pattern


@lru_cache(1 << 16)
def formatted_day(text: str, pattern: str) -> int | None:
    try:
        when = datetime.strptime(text, pattern)
        return day_number(when.astimezone(UTC) if when.tzinfo else when)
    except (ValueError, OverflowError):
        return None


@lru_cache(1 << 16)
def spelled_day(text: str, months_in_period: int) -> tuple[Readings, bool]:
    """The readings of a date without its time, and whether it is written like 01/02/2024.

    A bare month or year is a date only where the period is at least that long.
    """
    text = _FILLER.sub(" ", unicodedata.normalize("NFKC", text).lower())
    fields = re.findall(r"[a-z]+|[0-9]+", text)
    if re.search(r"[^-a-z0-9 ,./年月日년월일]", text):
        fields = []
    shape = "".join("M" if field in _MONTHS else _digits(field) for field in fields)
    numbers = [_MONTHS.get(field) or (int(field) if field.isdigit() and len(field) < 9 else 0) for field in fields]
    if shape in ("nnY", "nnn") and len(fields[2]) > 1:
        first, second, year = numbers
        return (_day(year, second, first), _day(year, first, second)), True
    if shape == "8":
        shape, numbers = "Ynn", [numbers[0] // 10_000, numbers[0] // 100 % 100, numbers[0] % 100]
    orders = {"Ynn": "ymd", "YMn": "ymd", "nMY": "dmy", "nMn": "dmy", "MnY": "mdy", "Mnn": "mdy"}
    if months_in_period >= 1:
        orders |= {"Yn": "ym", "YM": "ym", "nY": "my", "MY": "my"}
    if months_in_period >= 12:
        orders["Y"] = "y"
    if shape not in orders:
        return (None, None), False
    parts = dict(zip(orders[shape], numbers, strict=True))
    day = _day(parts["y"], parts.get("m", 1), parts.get("d", 1)) if parts["y"] or "Y" not in shape else None
    return (day, day), False


def _digits(field: str) -> str:
    return {1: "n", 2: "n", 4: "Y", 8: "8"}.get(len(field), "?") if field.isdigit() else "?"


def _day(year: int, month: int, day: int) -> int | None:
    if year < 100:  # as strptime reads two digits
        year += 2000 if year < 69 else 1900
    try:
        return day_number(date(year, month, day))
    except ValueError:
        return None
