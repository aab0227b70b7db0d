from datetime import date

import pytest

from ruletide.jobs.periods import incomplete_periods
from ruletide.read.periods import day_number


@pytest.mark.parametrize(
    ("sizes", "strays"),
    [
        ([4000, 5000, 4500, 6000, 86], [4]),
        ([1, 3, 2, 1, 900, 1000, 4], [0, 1, 2, 3, 6]),
        ([1000, 5, 1000], []),  # a quiet period between others is covered
        ([10, 40, 150, 600, 2500, 3000], []),  # growth
        ([100, 100, 100, 5000, 5000, 100, 100, 100], []),  # a season
        ([1000, 50], []),
    ],
)
def test_a_stray_period_is_far_smaller_than_the_others(sizes, strays):
    records = {f"w{place + 7}": size for place, size in enumerate(sizes)}
    assert incomplete_periods({label: [] for label in records}, None, records) == {f"w{at + 7}" for at in strays}


def test_a_stray_period_does_not_hide_that_the_last_true_one_is_cut_short():
    spans = {"2024-01": (1, 1, 31), "2024-02": (2, 1, 29), "2024-03": (3, 1, 12), "2024-12": (12, 1, 31)}
    days = {label: [day_number(date(2024, month, day)) for day in ends] for label, (month, *ends) in spans.items()}
    assert incomplete_periods(days, "month", dict(zip(days, [900, 900, 400, 2], strict=True))) == {"2024-03", "2024-12"}
