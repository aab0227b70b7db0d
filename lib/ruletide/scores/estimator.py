"""What an estimator declares, and one use of it in a run."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ruletide.scores.pair_counts import PairCounts

Parameters = tuple[float, ...]


@dataclass(frozen=True)
class Parameter:
    """A number that an estimator takes, and the values that `evaluate` tries for it."""

    symbol: str
    default: float | None = None
    grid: Sequence[float] = ()
    lowest: float = -math.inf
    highest: float = math.inf


@dataclass(frozen=True)
class Estimator:
    """A way to score rules. Pass your own as `estimator=` to `mine` or `evaluate`.

    >>> wary = Estimator("wary", lambda c, n, k: c / (n + k * n**0.5), [Parameter("k", 1)], monotone=True)

    score: takes arrays of counts c and antecedent counts n, then the parameters. A NaN leaves the rule out.
    fit: chooses the parameters from a period's `PairCounts` when the user gives none.
    monotone: promises that one more record of the antecedent never lowers the score if it holds the consequent,
        and never raises it otherwise. Without this promise every rule has to be kept and scored.
    strict: promises also that the second kind of record always lowers it, which lets ties be cut early.
    splits_records: c is replaced by the evidence that records share out among their consequents.
    """

    name: str
    score: Callable[..., np.ndarray]
    parameters: Sequence[Parameter] = ()
    fit: Callable[[PairCounts], Parameters] | None = None
    monotone: bool = False
    strict: bool = False
    splits_records: bool = False
    summary: str = ""


@dataclass(frozen=True)
class Ranking:
    """An estimator as the user asked for it: `direct`, `direct:5` or `direct:auto`."""

    label: str
    estimator: Estimator
    given: Parameters | None = None
    tunable: bool = True

    @property
    def is_fitted(self) -> bool:
        return self.given is None and self.estimator.fit is not None

    def parameters(self, pair_counts: PairCounts) -> Parameters:
        if self.given is not None:
            return self.given
        if self.estimator.fit:
            return self.estimator.fit(pair_counts)
        return tuple(parameter.default or 0.0 for parameter in self.estimator.parameters)

    def grid(self) -> list[Parameters]:
        """The settings to tune over: none if the user fixed one."""
        if not self.tunable or len(self.estimator.parameters) != 1:
            return []
        return [(float(value),) for value in self.estimator.parameters[0].grid]

    def score(self, count: np.ndarray, antecedent_count: np.ndarray, parameters: Parameters) -> np.ndarray:
        scores = self.estimator.score(count.astype(float), antecedent_count.astype(float), *parameters)
        return np.asarray(scores, dtype=float)

    def columns(self, parameters: Parameters) -> dict[str, str | float | None]:
        """How the tables name this ranking."""
        shown = [*parameters[: len(self.estimator.parameters)], None, None]
        return {
            "estimator": self.estimator.name,
            "parameter": shown[0],
            "second_parameter": shown[1],
            "ranking": self.label,
        }
