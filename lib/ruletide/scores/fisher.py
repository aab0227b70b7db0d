"""How many records two independent sides share: Fisher's exact test, one-sided, and its inverse."""

import math

import numpy as np

from ruletide.jit import kernel, subroutine


@subroutine
def log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


@subroutine
def fisher_p(count: int, antecedent_count: int, consequent_count: int, records: int) -> float:
    """The chance of `count` or more shared records if the two sides were independent."""
    # Sum the tail that leads away from the mean: its terms only shrink.
    upward = count * records > antecedent_count * consequent_count
    both = count if upward else count - 1
    left_only, right_only = antecedent_count - both, consequent_count - both
    neither = records - both - left_only - right_only
    if both < 0 or neither < 0:
        return 1.0
    term = math.exp(
        log_choose(consequent_count, both)
        + log_choose(records - consequent_count, left_only)
        - log_choose(records, antecedent_count)
    )
    if not upward:
        both, neither, left_only, right_only = left_only, right_only, both, neither
    tail, step = 0.0, 0
    while term > tail * 1e-17:
        tail += term
        term *= float(left_only - step) * (right_only - step) / (float(both + step + 1) * (neither + step + 1))
        step += 1
    return min(tail, 1.0) if upward else max(1.0 - tail, 0.0)


@kernel
def each_fisher_p(
    count: np.ndarray, antecedent_count: np.ndarray, consequent_count: np.ndarray, records: np.ndarray
) -> np.ndarray:
    p_values = np.empty(len(count))
    for rule in range(len(count)):
        p_values[rule] = fisher_p(count[rule], antecedent_count[rule], consequent_count[rule], records[rule])
    return p_values


@kernel
def each_quantile(
    level: float, antecedent_count: np.ndarray, consequent_count: np.ndarray, records: np.ndarray
) -> np.ndarray:
    """The least count that chance stays at or under with the probability `level`."""
    quantiles = np.empty(len(records))
    for rule in range(len(records)):
        left, right = antecedent_count[rule], consequent_count[rule]
        low, high = 0, min(left, right)
        while low < high:
            middle = (low + high) // 2
            # The margin keeps a tail of exactly 1 - level from being lost to rounding.
            if fisher_p(middle + 1, left, right, records[rule]) <= (1 - level) * (1 + 1e-9):
                high = middle
            else:
                low = middle + 1
        quantiles[rule] = low
    return quantiles
