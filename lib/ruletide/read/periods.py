"""Calendar periods, over days counted from 1970-01-01."""

from datetime import date
from typing import Literal

PeriodLength = Literal["day", "week", "month", "quarter", "half-year", "year"]

MONTHS_IN = {"month": 1, "quarter": 3, "half-year": 6, "year": 12}
_EPOCH = date(1970, 1, 1).toordinal()


def day_number(when: date) -> int:
    return when.toordinal() - _EPOCH


def period_label(day: int, period: PeriodLength) -> str:
    when = date.fromordinal(int(day) + _EPOCH)
    if period == "day":
        return when.isoformat()
    if period == "week":
        year, week, _ = when.isocalendar()
        return f"{year:04}-W{week:02}"
    part = (when.month - 1) // MONTHS_IN[period] + 1
    within_year = {"month": f"-{part:02}", "quarter": f"-Q{part}", "half-year": f"-H{part}", "year": ""}[period]
    return f"{when.year:04}{within_year}"


def period_bounds(day: int, period: PeriodLength) -> tuple[int, int]:
    """The first and the last day of the period that holds `day`."""
    day = int(day)
    when = date.fromordinal(day + _EPOCH)
    if period == "day":
        return day, day
    if period == "week":
        return day - when.weekday(), day - when.weekday() + 6
    months = MONTHS_IN[period]
    first = (when.month - 1) // months * months + 1
    following = first + months
    last = day_number(date(when.year, 12, 31)) if following > 12 else day_number(date(when.year, following, 1)) - 1
    return day_number(date(when.year, first, 1)), last
