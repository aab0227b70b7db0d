from datetime import date, timedelta

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruletide.errors import InputError
from ruletide.read.dates import PeriodReader, merge_evidence, settle_order
from ruletide.read.periods import period_bounds, period_label

LAST_SECOND = 1_706_745_599  # of 2024-01-31 in UTC
DAY = (date(2024, 1, 31) - date(1970, 1, 1)).days
SPELLINGS = [
    *("2024-01-31", " 2024-01-31 23:59:59.123456789", "2024-02-01T01:00:00+09:00", "2024-01-31T23:00Z", "2024/1/31"),
    *("2024-01-30 19:00:00 -0500", "2024-01-31 23:00:00 UTC", "31.01.2024", "1/31/24 8:26", "1/30/2024 7:00 PM EST"),
    *("31-JAN-24", "January 31st, 2024", "Wed, 31 Jan 2024 10:00:00 GMT", "Wed Jan 31 10:00:00 +0000 2024"),
    *("2024年1月31日", "20240131", "20240131235959", "20240131T235959Z", str(LAST_SECOND), f"{LAST_SECOND}999"),
]


def days(values, period="day", **options):
    return PeriodReader(period, **options).days(pa.array(values), "a.csv")


@pytest.mark.parametrize(
    "value",
    [
        *SPELLINGS,
        *(date(2024, 1, 31), 20240131, LAST_SECOND + 0.5, LAST_SECOND * 10**6, LAST_SECOND * 10**9 + 999_999_999),
        pa.scalar(LAST_SECOND, pa.timestamp("s", "Asia/Tokyo")),
    ],
    ids=str,
)
def test_the_usual_spellings(value):
    assert days([value]).days.tolist() == [DAY]


def test_spellings_may_be_mixed():
    assert set(days(SPELLINGS).days) == {DAY}


@pytest.mark.parametrize("value", [None, "", "soon", "2024-02-30", "13/13/2024", "2024-01", "45322", "0", "1/2/3"])
def test_an_unreadable_date_stops_the_run_or_is_skipped(value):
    with pytest.raises(InputError, match=rf"{value or 'empty'}.* in a\.csv"):
        days(["2024-01-31", value])
    assert days(["2024-01-31", value], skip_bad_rows=True).valid.tolist() == [True, False]


def test_a_bare_month_is_enough_for_months():
    assert days(["2024-01", "Jan 2024"], "month").days.tolist() == [DAY - 30] * 2


def test_the_whole_column_settles_day_against_month():
    either, day_first, month_first = (days([value]) for value in ("01/02/2024", "13/02/2024", "02/13/2024"))
    assert settle_order(merge_evidence([either.evidence, day_first.evidence])) is True
    assert settle_order(merge_evidence([either.evidence, month_first.evidence])) is False
    assert [days(["01/02/2024"], day_first=order).days[0] for order in (True, False)] == [DAY + 1, DAY - 29]
    for parts in ([either], [day_first, month_first]):
        with pytest.raises(InputError, match=r"/2024' \(a\.csv\).*--time-format"):
            settle_order(merge_evidence(part.evidence for part in parts))


@pytest.mark.parametrize(
    ("time_format", "value"),
    [
        ("%d/%m/%Y", "31/01/2024 10:00"),
        ("dd/mm/yyyy", "31/1/2024"),
        ("yy.MM.dd'T'HH:mm:ssXXX", "24.02.01T01:00:00+09:00"),
        ("%d%m%Y%H", "3101202423"),
        ("ddMMyyyy", 31012024.0),
        ("excel", 45322.9),
        ("%s", str(LAST_SECOND)),
    ],
)
def test_time_format(time_format, value):
    assert days([value], time_format=time_format).days.tolist() == [DAY]


@pytest.mark.parametrize("time_format", ["%d/%M/%Y", "%Q", "dd/MM", "iso"])
def test_a_time_format_that_spells_no_date_is_refused(time_format):
    with pytest.raises(InputError, match="--time-format"):
        PeriodReader("day", time_format)


@pytest.mark.parametrize("value", ["01/02/2024 8 PM", "01/02/2024 10.30", "Jan 24", "May", "2024-W05", "Q1 2024"])
def test_a_date_is_never_completed_by_a_guess(value):
    assert not days([value], "year", skip_bad_rows=True).valid[0]


@pytest.mark.parametrize(
    ("value", "time_format", "shift"),
    [
        (pa.scalar(LAST_SECOND, pa.timestamp("s", "UTC")), None, 1),
        ("2024-01-31T15:00:00Z", None, 1),
        ("2024-01-31T14:59:59Z", None, 0),
        ("1/31/2024 7:00 PM EST", None, 1),
        ("31 Jan 2024 23:30 GMT+9", None, 0),
        (LAST_SECOND, None, 1),
        (LAST_SECOND, "%s", 1),
        ("31012024 1500+0000", "%d%m%Y %H%M%z", 1),
        ("2024-01-31 23:59", None, 0),
        ("20240131", None, 0),
    ],
    ids=str,
)
def test_only_instants_follow_the_time_zone(value, time_format, shift):
    assert days([value], time_format=time_format, time_zone="Asia/Tokyo").days.tolist() == [DAY + shift]


LABELS = {
    "day": "2021-01-03",
    "week": "2020-W53",
    "month": "2021-01",
    "quarter": "2021-Q1",
    "half-year": "2021-H1",
    "year": "2021",
}


def test_labels():
    day = (date(2021, 1, 3) - date(1970, 1, 1)) // timedelta(1)
    assert {period: period_label(day, period) for period in LABELS} == LABELS


@given(st.integers(-30_000, 30_000), st.sampled_from(list(LABELS)))
def test_bounds_are_where_the_label_changes(day, period):
    first, last = period_bounds(day, period)
    before, at_first, at_day, at_last, after = (
        period_label(one, period) for one in (first - 1, first, day, last, last + 1)
    )
    assert before < at_first == at_day == at_last < after
