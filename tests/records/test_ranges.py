import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ruletide.records.attributes import histogram
from ruletide.records.attributes.facts import ColumnFacts
from ruletide.records.attributes.histogram import Histogram
from ruletide.records.attributes.ranges import Ranges

RANDOM = np.random.default_rng(0)
NUMBERS = st.lists(st.floats(-1e12, 1e12) | st.integers(-3, 3).map(float), min_size=2, max_size=60).map(np.array)


def shares(numbers, bins):
    ranges = Ranges.cut(Histogram.of(numbers), bins)
    counts = np.bincount(ranges.places(numbers), minlength=len(ranges.names()))
    return {name: count / len(numbers) for name, count in zip(ranges.names(), counts, strict=True) if count}


def test_edges_are_round():
    assert list(shares(np.arange(1.0, 101), 4)) == ["under 25", "25 to 49", "50 to 74", "75 or more"]
    assert list(shares(np.linspace(0, 1, 999), 2)) == ["under 0.5", "0.5 or more"]


@pytest.mark.parametrize(
    "numbers",
    [
        RANDOM.lognormal(10, 3, 50_000),
        RANDOM.normal(0, 1e-6, 50_000),
        np.append(RANDOM.normal(51.5, 0.05, 50_000), [0, 1e12, -999]),
        RANDOM.integers(1_700_000_000, 1_700_090_000, 50_000).astype(float),
    ],
)
def test_ranges_are_of_about_equal_count(numbers):
    assert list(shares(numbers, 5).values()) == pytest.approx([0.2] * 5, abs=0.04)


def test_a_tie_is_a_range_of_its_own_and_the_rest_share_the_others():
    found = shares(np.append(np.zeros(9000), np.linspace(0.01, 90, 1000)), 4)
    assert list(found) == ["0", ">0 to <30", "30 to <60", "60 or more"]
    assert Ranges([30], [0]).names() == ["under 0", "0", ">0 to <30", "30 or more"]


@given(NUMBERS, st.integers(2, 8))
@settings(max_examples=60)
def test_any_numbers_fill_at_most_so_many_ranges_with_distinct_names(numbers, bins):
    ranges = Ranges.cut(Histogram.of(numbers), bins)
    assert min(2, len(set(numbers))) <= len(set(ranges.places(numbers))) <= bins
    assert len(set(ranges.names())) == len(ranges.names())


@given(NUMBERS, st.integers(0, 60))
@settings(max_examples=60)
def test_a_histogram_is_bounded_and_ignores_how_rows_were_cut(numbers, cut):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(histogram, "MOST_BUCKETS", 8)
        whole, merged = Histogram.of(numbers), Histogram.of(numbers[cut:]).plus(Histogram.of(numbers[:cut]))
    assert len(whole.lows) <= 8
    np.testing.assert_equal(tuple(merged), tuple(whole))


def test_distinct_cells_are_estimated_alike_from_any_parts():
    cells = pa.array([f"word {number}" if number % 2 else str(number) for number in range(30_000)] * 2)
    whole, merged = ColumnFacts.of(cells), ColumnFacts.of(cells[:999]).plus(ColumnFacts.of(cells[999:]))
    assert merged.distinct == whole.distinct == pytest.approx(30_000, rel=0.05)
