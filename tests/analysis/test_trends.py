import numpy as np
import pytest
from scipy import stats

from ruletide.analysis.trends import FALSE_DISCOVERY_RATE, TREND_NAMES, classify, discoveries


def trends_of(events, trials):
    events = np.array(events, np.int32)
    return np.array(TREND_NAMES)[classify(events, np.broadcast_to(trials, events.shape).astype(np.int32)).trend]


@pytest.mark.parametrize("planted", [40, 1000])
def test_planted_trends_are_found_with_few_false_ones(planted):
    random = np.random.default_rng(planted)
    slope = np.linspace(0.2, 0.5, 12)
    steady = np.repeat(random.uniform(0.05, 0.9, (10_000, 1)), 12, axis=1)
    chances = np.vstack([np.tile(slope, (planted, 1)), np.tile(slope[::-1], (planted, 1)), steady])
    found = trends_of(random.binomial(200, chances), 200)
    right = (found[:planted] == "rising").sum() + (found[planted : 2 * planted] == "falling").sum()
    assert right >= 0.9 * 2 * planted
    assert right >= 0.95 * np.isin(found, ["rising", "falling"]).sum()
    assert (found[2 * planted :] == "stable").mean() > 0.95


def test_each_kind_of_series():
    assert trends_of([[50, 52, 48, 51, 49, 50]], 100) == ["stable"]
    assert trends_of([[10, 80, 15, 70, 20, 12]], 100) == ["irregular"]
    assert trends_of([[100] * 6], 100) == ["stable"]
    assert trends_of([[50, 52, 48]], 100) == ["insufficient"]
    assert trends_of([[2, 3, 2, 3, 2, 3]], 5) == ["insufficient"]
    assert trends_of([[50, 52, 48, 51, 49, 0, 0, 0]], [100] * 5 + [0] * 3) == ["stable"]


@pytest.mark.parametrize("periods", [5, 12, 30])
def test_p_values_equal_scipys_kendall_test(periods):
    events = np.array([np.random.default_rng(seed).permutation(periods) + 5 for seed in range(20)], np.int32)
    wanted = [stats.kendalltau(np.arange(periods), row, method="exact").pvalue for row in events]
    assert classify(events, np.full_like(events, 100)).p_value == pytest.approx(wanted)


def test_discoveries_equal_scipys():
    p_values = np.random.default_rng(0).random(500) ** 4
    wanted = stats.false_discovery_control(p_values) <= FALSE_DISCOVERY_RATE
    assert list(discoveries(p_values, np.ones(500, bool))) == list(wanted)
