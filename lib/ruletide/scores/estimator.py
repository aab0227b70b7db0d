"""What an estimator declares, and one use of it in a run."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ruletide.scores.pair_counts import PairCounts

if TYPE_CHECKING:  # --help lists the estimators, and should not wait for Arrow
    from ruletide.scores.rules import Rules

Parameters = tuple[float, ...]

ON_REQUEST = ("consequent_count", "records", "expected")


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
        As keyword-only arguments, it may also ask for `consequent_count`, `records` and `expected`.
    fit: chooses the parameters from a period's `PairCounts` when the user gives none.
    monotone: promises that one more record of the antecedent never lowers the score if it holds the consequent,
        and never raises it otherwise. Without a promise every rule has to be scored.
    strict: promises also that the second kind of record always lowers it, which lets ties be cut early.
    splits_records: c is replaced by the evidence that records share out among their consequents.
    monotone_in_expected: promises that the score never falls as c rises, never rises as `expected` does, and does not
        depend on n or `consequent_count`.
    """

    name: str
    score: Callable[..., np.ndarray]
    parameters: Sequence[Parameter] = ()
    fit: Callable[[PairCounts], Parameters] | None = None
    monotone: bool = False
    strict: bool = False
    splits_records: bool = False
    summary: str = ""
    monotone_in_expected: bool = False

    @cached_property
    def sees(self) -> tuple[str, ...]:
        """What `score` asks for besides c and n."""
        try:
            taken = inspect.signature(self.score).parameters
        except ValueError:  # some of numpy's functions have no signature
            return ()
        asked = (taken[name] for name in ON_REQUEST if name in taken)
        return tuple(each.name for each in asked if each.kind is each.KEYWORD_ONLY and each.default is each.empty)

    @property
    def sees_only_counts(self) -> bool:
        """Whether rules of one period with the same c and n have the same score."""
        return set(self.sees) <= {"records"}

    @property
    def follows_counts(self) -> bool:
        """Whether more c and less n can only raise the score."""
        return self.monotone and self.sees_only_counts

    @property
    def bounds_a_search(self) -> bool:
        return self.follows_counts or self.monotone_in_expected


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

    def score(self, rules: "Rules", parameters: Parameters) -> np.ndarray:
        asked = {name: np.asarray(getattr(rules, name), float)[()] for name in self.estimator.sees}
        counts = rules.evidence.astype(float), rules.antecedent_count.astype(float)
        return np.asarray(self.estimator.score(*counts, *parameters, **asked), dtype=float)

    def columns(self, parameters: Parameters) -> dict[str, str | float | None]:
        """How the tables name this ranking."""
        shown = [*parameters[: len(self.estimator.parameters)], None, None]
        return {
            "estimator": self.estimator.name,
            "parameter": shown[0],
            "second_parameter": shown[1],
            "ranking": self.label,
        }
