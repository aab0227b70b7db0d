"""Which of many tests to believe."""

import numpy as np

FALSE_DISCOVERY_RATE = 0.01


def are_discoveries(
    p_values: np.ndarray, weights: np.ndarray | float, rate: float = FALSE_DISCOVERY_RATE
) -> np.ndarray:
    """By Benjamini and Hochberg's method. The weights of all the tests that could have been made add up to 1.

    Those that have no p-value here, or an infinite one, count as failed.
    """
    scaled = p_values / weights
    rising = np.sort(scaled[np.isfinite(scaled)])
    return scaled <= rising[rising <= rate * np.arange(1, len(rising) + 1)].max(initial=-1)
