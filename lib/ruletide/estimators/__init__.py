"""From counts to scores."""

from ruletide.estimators.builtin import BUILT_IN, parse_rankings
from ruletide.estimators.census import Census
from ruletide.estimators.estimator import Estimator, Parameter, Parameters, Ranking

__all__ = ["BUILT_IN", "Census", "Estimator", "Parameter", "Parameters", "Ranking", "parse_rankings"]
