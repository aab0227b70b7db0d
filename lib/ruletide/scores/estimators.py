"""The built-in estimators. A declaration here is all that the commands, tuning and the tests need."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ruletide.errors import InputError, unknown
from ruletide.scores.estimator import Estimator, Parameter, Ranking
from ruletide.scores.fitting import choose_lambda, choose_shared_lambda, confidence_histogram, fit_beta
from ruletide.scores.pair_counts import once_per_cell


def direct(count: np.ndarray, antecedent_count: np.ndarray, damping: float) -> np.ndarray:
    return count / (antecedent_count + damping)


def mle(count: np.ndarray, antecedent_count: np.ndarray) -> np.ndarray:
    return count / antecedent_count


def apriori(count: np.ndarray, antecedent_count: np.ndarray, threshold: float) -> np.ndarray:
    return np.where(count > threshold, mle(count, antecedent_count), np.nan)


def beta(count: np.ndarray, antecedent_count: np.ndarray, hits: float, misses: float) -> np.ndarray:
    return (count + hits) / (antecedent_count + hits + misses)


def additive(count: np.ndarray, antecedent_count: np.ndarray, extra: float) -> np.ndarray:
    return (count + extra) / (antecedent_count + 2 * extra)


def surprise(count: np.ndarray, _antecedent_count: np.ndarray, damping: float, *, expected: np.ndarray) -> np.ndarray:
    return count / (expected + damping)


def least_lift(count: np.ndarray, _antecedent_count: np.ndarray, caution: float, *, expected: np.ndarray) -> np.ndarray:
    """The root of a Poisson count has a standard deviation of a half."""
    return np.maximum(np.sqrt(count) - caution / 2, 0) ** 2 / np.maximum(expected, 1e-12)


@once_per_cell
def lower_bound(count: np.ndarray, antecedent_count: np.ndarray, quantile: float) -> np.ndarray:
    from scipy.special import betaincinv  # slow to import, and most runs never need it

    return betaincinv(count + 1, antecedent_count - count + 1, quantile)


@once_per_cell
def predictive(count: np.ndarray, antecedent_count: np.ndarray, *histogram: float) -> np.ndarray:
    filled = np.flatnonzero(histogram)
    midpoints = (filled + 0.5) / len(histogram)
    scores = np.empty(len(count))
    for start in range(0, len(count), 4096):
        block = slice(start, start + 4096)
        hits, misses = count[block, None], (antecedent_count[block] - count[block])[:, None]
        log_weights = np.log(np.take(histogram, filled)) + hits * np.log(midpoints) + misses * np.log1p(-midpoints)
        weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
        scores[block] = (weights * midpoints).sum(axis=1) / weights.sum(axis=1)
    # Where one bin takes all the weight, scores must tie rather than differ by rounding noise.
    return scores.round(12)


_AMOUNTS = (0.25, 0.5, 1, 1.5, 2, 3, 4, 5, 6, 8, 12, 20, 40, 100)
_LAMBDA = Parameter("λ", grid=_AMOUNTS, lowest=0)
_sound = partial(Estimator, monotone=True, strict=True)

BUILT_IN = {
    estimator.name: estimator
    for estimator in [
        _sound("direct", direct, [_LAMBDA], choose_lambda, summary="c / (n + λ)"),
        _sound("apriori", apriori, [Parameter("θ", 1, (0, 1, 2, 3, 4, 6, 10, 20), 0)], summary="c / n where c > θ"),
        _sound("additive", additive, [Parameter("μ", 1, _AMOUNTS, 0)], summary="(c + μ) / (n + 2μ)"),
        _sound("mle", mle, summary="c / n"),
        _sound(
            "beta",
            beta,
            [Parameter("a", lowest=0), Parameter("b", lowest=0)],
            fit_beta,
            summary="(c + a) / (n + a + b)",
        ),
        _sound(
            "lower-bound",
            lower_bound,
            [Parameter("α", 0.01, (1e-6, 1e-4, 0.001, 0.01, 0.05, 0.2), 1e-12, 0.999)],
            summary="the α quantile of Beta(c + 1, n − c + 1)",
        ),
        _sound(
            "predictive",
            predictive,
            fit=confidence_histogram,
            strict=False,
            summary="the expected confidence under the period's histogram of confidences",
        ),
        _sound("shared", direct, [_LAMBDA], choose_shared_lambda, splits_records=True, summary="w / (n + λ)"),
        Estimator(
            "surprise",
            surprise,
            [Parameter("λ", 2, (0.5, 1, 2, 3, 5, 10, 20), 0.001)],
            monotone_in_expected=True,
            summary="c / (expected + λ), where chance allows for the lengths of records",
        ),
        Estimator(
            "least-lift",
            least_lift,
            [Parameter("z", 3, (1, 2, 3, 4, 6), 0)],
            monotone_in_expected=True,
            summary="(√c − z/2)² / expected: the lift, less z standard deviations",
        ),
    ]
}


def parse_rankings(requests: Sequence[str | Estimator]) -> list[Ranking]:
    """Each distinct request, labelled by its estimator's name unless that name is asked for twice."""
    known = BUILT_IN | {request.name: request for request in requests if isinstance(request, Estimator)}
    texts = dict.fromkeys(request if isinstance(request, str) else request.name for request in requests)
    rankings = [_parse(text, known) for text in texts]
    uses = Counter(ranking.estimator.name for ranking in rankings)
    return [
        ranking if uses[ranking.estimator.name] > 1 else replace(ranking, label=ranking.estimator.name)
        for ranking in rankings
    ]


def _parse(text: str, known: dict[str, Estimator]) -> Ranking:
    name, _, values = text.partition(":")
    estimator = known.get(name) or known.get(name.strip().lower().replace("_", "-"))
    if estimator is None:
        raise unknown("estimator", name, known)
    if values in ("", "auto"):
        return Ranking(text, estimator, tunable=not values)

    symbols = ",".join(parameter.symbol for parameter in estimator.parameters)
    try:
        given = list(zip(estimator.parameters, map(float, values.split(",")), strict=True))
    except ValueError:
        form = f"{estimator.name}:{symbols} with numbers, or just {estimator.name}" if symbols else estimator.name
        raise InputError(f"Cannot read --estimator {text}. Write {form}.") from None
    for parameter, value in given:
        if not (np.isfinite(value) and parameter.lowest <= value <= parameter.highest):
            upper = f"to {parameter.highest:g}" if np.isfinite(parameter.highest) else "up"
            raise InputError(f"In --estimator {text}, {parameter.symbol} must be from {parameter.lowest:g} {upper}.")
    return Ranking(text, estimator, tuple(value for _, value in given), tunable=False)
