"""The ranks at which rankings are measured."""

from collections.abc import Iterable

import numpy as np

_ROUND = np.unique(np.outer(10 ** np.arange(8), [10, 12, 15, 20, 25, 30, 35, 40, 50, 60, 70, 80, 90]) // 10)


def curve_ranks(deepest: int, asked: Iterable[int] = ()) -> np.ndarray:
    """Round ranks for drawing a curve down to `deepest`, with those asked for among them."""
    return np.unique([*_ROUND[deepest >= _ROUND], *asked, deepest])


def default_ranks(true_rules: float) -> list[int]:
    """The paper's 1000, 4000 and 12000 for its 3,100 true rules a period, scaled to `true_rules` and rounded."""
    targets = np.array([0.32, 1.28, 3.85]) * max(true_rules, 1)
    return sorted({int(_ROUND[np.abs(np.log(_ROUND / target)).argmin()]) for target in targets})
