"""Events in trials. Reading a result uses this too, so it needs no numba."""

from typing import NamedTuple

import numpy as np

# With fewer trials than this in a period, a change could go unseen, or be one record's doing.
FEWEST_TRIALS_A_PERIOD = 20


class Shares(NamedTuple):
    events: np.ndarray
    trials: np.ndarray

    @property
    def values(self) -> np.ndarray:
        """0 where there are no trials."""
        return self.events / np.maximum(self.trials, 1)
