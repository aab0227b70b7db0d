"""Which of many tests to believe."""

import numpy as np

FALSE_DISCOVERY_RATE = 0.01


def are_discoveries(p_values: np.ndarray, tests: int, rate: float = FALSE_DISCOVERY_RATE) -> np.ndarray:
    """By Benjamini and Hochberg's method. Those of the `tests` that have no p-value here count as failed."""
    rising = np.sort(p_values)
    return p_values <= rising[rising * tests <= rate * np.arange(1, len(rising) + 1)].max(initial=-1)
