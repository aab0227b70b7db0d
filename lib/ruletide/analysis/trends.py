"""Classing series of proportions as rising, falling, stable or irregular. docs/trends.md gives the method."""

from typing import NamedTuple

import numpy as np

from ruletide.analysis.false_discoveries import are_discoveries
from ruletide.analysis.shares import FEWEST_TRIALS_A_PERIOD
from ruletide.jit import inner_kernel

FALSE_DISCOVERY_RATE = 0.025
# No order of four periods is rare enough to be significant.
FEWEST_PERIODS = 5
# With fewer than this on average, the chi-square test cannot be trusted.
FEWEST_EVENTS_A_PERIOD = 2
LONGEST_EXACT_SERIES = 60
TREND_NAMES = ["rising", "falling", "irregular", "stable", "insufficient"]


class Statistics(NamedTuple):
    """For each series, over the periods in which it has a value."""

    periods: np.ndarray
    events: np.ndarray
    trials: np.ndarray
    chi_square: np.ndarray
    change: np.ndarray


class Trends(NamedTuple):
    trend: np.ndarray  # places in TREND_NAMES
    p_value: np.ndarray
    change: np.ndarray


def classify(events: np.ndarray, trials: np.ndarray) -> Trends:
    """Each row is a series of events in trials, by period. A period with no trials is a gap.

    One row of `trials` serves every series.
    """
    of = _statistics(events, trials)
    is_testable = (of.periods >= FEWEST_PERIODS) & (of.events >= FEWEST_EVENTS_A_PERIOD * of.periods)
    if not is_testable.any():
        return Trends(np.full(len(events), 4), np.full(len(events), np.nan), of.change)
    from scipy.special import chdtrc  # slow to import

    varies = discoveries(chdtrc(np.maximum(of.periods - 1, 1), of.chi_square), is_testable)
    # Chi-square ignores the order of the periods, so choosing by it does not bias the test of their order.
    kendall_sum = np.zeros(len(events), np.int64)
    _fill_kendall_sums(events, trials, np.flatnonzero(is_testable), np.empty(events.shape[1]), kendall_sum)
    p_value = np.where(is_testable, mann_kendall_p(kendall_sum, of.periods), np.nan)
    moves = discoveries(p_value, varies)
    is_watched = is_testable & (of.trials >= FEWEST_TRIALS_A_PERIOD * of.periods)
    trend = np.select([moves & (kendall_sum > 0), moves, varies, is_watched], [0, 1, 2, 3], 4)
    return Trends(trend, p_value, of.change)


def discoveries(p_values: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's procedure, among the `tested`."""
    return are_discoveries(np.where(tested, p_values, np.inf), 1 / max(tested.sum(), 1), FALSE_DISCOVERY_RATE)


def mann_kendall_p(kendall_sum: np.ndarray, periods: np.ndarray) -> np.ndarray:
    """Two-sided, from the distribution without ties, which errs on the safe side when there are some."""
    from scipy.special import ndtr

    size = periods.astype(float)
    deviation = np.sqrt(np.maximum(size * (size - 1) * (2 * size + 5) / 18, 1))
    p_values = 2 * ndtr(-np.maximum(np.abs(kendall_sum) - 1, 0) / deviation)
    inversions = np.ones(1)  # the chance of each number of them, in a random order of `length` values
    for length in range(2, min(periods.max(initial=0), LONGEST_EXACT_SERIES) + 1):
        inversions = np.convolve(inversions, np.full(length, 1 / length))
        alike = periods == length
        p_values[alike] = 2 * inversions.cumsum()[(len(inversions) - 1 - np.abs(kendall_sum[alike])) // 2]
    return np.minimum(p_values, 1)


def _statistics(events: np.ndarray, trials: np.ndarray) -> Statistics:
    series, length = events.shape
    periods, all_events, all_trials = np.zeros((3, series), np.int64)
    of = Statistics(periods, all_events, all_trials, np.zeros(series), np.full(series, np.nan))
    _fill_statistics(events, trials, np.empty(length, np.int64), np.empty(length), of)
    return of


@inner_kernel
def _fill_statistics(
    events: np.ndarray, trials: np.ndarray, times: np.ndarray, shares: np.ndarray, of: Statistics
) -> None:
    """`times` and `shares` are room for the periods in which one series has a value."""
    periods, all_events, all_trials, chi_square, change = of
    for row in range(len(events)):
        size, mean_time, own_trials = 0, 0.0, trials[row % len(trials)]
        for time in range(events.shape[1]):
            if own_trials[time]:
                times[size], shares[size] = time, events[row, time] / own_trials[time]
                all_events[row] += events[row, time]
                all_trials[row] += own_trials[time]
                mean_time += time * float(own_trials[time])
                size += 1
        periods[row] = size
        if size < 2:
            continue
        pooled, mean_time = all_events[row] / all_trials[row], mean_time / all_trials[row]
        covariance = spread = 0.0
        for place in range(size):
            weight, gap = own_trials[times[place]], shares[place] - pooled
            chi_square[row] += weight * gap**2 / (pooled * (1 - pooled)) if gap else 0
            covariance += weight * gap * (times[place] - mean_time)
            spread += weight * (times[place] - mean_time) ** 2
        slope = covariance / spread
        first, last = pooled + slope * (times[0] - mean_time), pooled + slope * (times[size - 1] - mean_time)
        change[row] = min(max(last, 0), 1) - min(max(first, 0), 1)


@inner_kernel
def _fill_kendall_sums(
    events: np.ndarray, trials: np.ndarray, rows: np.ndarray, shares: np.ndarray, sums: np.ndarray
) -> None:
    """Only for the `rows` that are tested, as the time grows with the square of the periods."""
    for row in rows:
        size, total, own_trials = 0, 0, trials[row % len(trials)]
        for time in range(events.shape[1]):
            if own_trials[time]:
                shares[size] = share = events[row, time] / own_trials[time]
                for earlier in range(size):
                    total += int(share > shares[earlier]) - int(share < shares[earlier])
                size += 1
        sums[row] = total
