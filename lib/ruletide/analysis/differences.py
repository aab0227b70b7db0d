"""Whether two shares differ, where they were picked from among very many. docs/trends.md gives the method."""

import numpy as np

from ruletide.analysis.shares import Shares
from ruletide.jit import inner_kernel
from ruletide.scores.fisher import fisher_p

# However many true differences there are, they carry no weaker one along.
LARGEST_P_VALUE = 0.001
# Below this chi-square, the exact test is far from that p-value, and is skipped.
LEAST_CHI_SQUARE = 4


def p_values(one: Shares, other: Shares) -> np.ndarray:
    """Twice the smaller tail of Fisher's exact test. Infinite where it is above LARGEST_P_VALUE."""
    tables = np.array(np.broadcast_arrays(*one, *other), np.int64)
    found = np.full(tables.shape[1], np.inf)
    _fill_p_values(tables, found)
    return found


@inner_kernel
def _fill_p_values(tables: np.ndarray, found: np.ndarray) -> None:
    for row in range(len(found)):
        events, trials, other_events, other_trials = tables[0, row], tables[1, row], tables[2, row], tables[3, row]
        all_events, all_trials = events + other_events, trials + other_trials
        lead = float(events) * other_trials - float(other_events) * trials
        spread = float(trials) * other_trials * all_events * (all_trials - all_events)
        if lead * lead * all_trials > LEAST_CHI_SQUARE * spread:
            if lead < 0:
                events, trials = other_events, other_trials
            p_value = 2 * fisher_p(events, trials, all_events, all_trials)
            if p_value <= LARGEST_P_VALUE:
                found[row] = p_value
