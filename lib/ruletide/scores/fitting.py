"""Choosing parameters from a period's own pairs, with no labels. docs/estimators.md gives the reasoning."""

import numpy as np

from ruletide.scores.estimator import Parameters
from ruletide.scores.pair_counts import PairCounts, distinct_counts

LAMBDAS = np.array([2, 3, 1.5, 4, 1, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256])  # most usual first
JUDGED_RANKS = np.array([500, 1000, 2000])
NOISE = 0.025
BINS = 100


def choose_lambda(pair_counts: PairCounts) -> Parameters:
    """The most usual λ whose top rules predict a left-out record as well as any λ's do, within the noise."""
    count, antecedent_count, places, successes = _left_out_trials(pair_counts)
    if not len(count):
        return (float(LAMBDAS[0]),)
    order = _judged_order(count / (antecedent_count + LAMBDAS[:, None]), places)
    trials = zip(_running_sums(places[order]), _running_sums(successes[order]), strict=True)
    quality = (np.array([np.interp(JUDGED_RANKS, filled, held) for filled, held in trials]) / JUDGED_RANKS).mean(axis=1)
    return (float(LAMBDAS[np.argmax(quality >= quality.max() * (1 - NOISE))]),)


def choose_shared_lambda(pair_counts: PairCounts) -> Parameters:
    """Splitting records already holds back the rules that a few long records make, so half the damping is enough."""
    return (max(1.0, choose_lambda(pair_counts)[0] / 2),)


def _judged_order(scores: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each row of scores the best cells in order, at least as far as the last judged rank."""
    enough, sizeable = 2 * JUDGED_RANKS.max() + 1, scores[:, places >= 0.5]
    if sizeable.shape[1] <= enough:
        return np.argsort(-scores, axis=1, kind="stable")
    is_below = scores < np.partition(sizeable, -enough, axis=1)[:, [-enough]]
    top = np.argsort(is_below, axis=1, kind="stable")[:, : (~is_below).sum(axis=1).max()]
    return np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1), axis=1, kind="stable"), 1)


def _running_sums(rows: np.ndarray) -> np.ndarray:
    return np.concatenate([np.zeros((len(rows), 1)), rows.cumsum(axis=1)], axis=1)


def _left_out_trials(pair_counts: PairCounts) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each strong cell of counts: the places it fills in a ranking, and how many of those a left-out record fits.

    Leaving out one of a pair's n records gives (c − 1, n − 1) and a success c times, and (c, n − 1) otherwise.
    Trials under-count the places of rare antecedents, which seldom have a record to spare, and the real pairs
    over-count them, so the places are the mean of the two.
    """
    count, antecedent_count, pairs = pair_counts.count, pair_counts.antecedent_count, pair_counts.pairs
    # A cell takes half a place or more, so the weakest score that can be judged is no lower than this.
    harshest = count / (antecedent_count + LAMBDAS.max())
    cut = len(count) - 2 * JUDGED_RANKS.max()
    strong = count / antecedent_count >= (np.partition(harshest, cut)[cut] if cut > 0 else 0)
    count, antecedent_count, pairs = count[strong], antecedent_count[strong], pairs[strong]

    hits = pairs * count / antecedent_count
    nothing = np.zeros(len(count))
    cell_count, cell_antecedent_count, cell_of = distinct_counts(
        np.concatenate([count - 1, count, count]),
        np.concatenate([antecedent_count - 1, antecedent_count - 1, antecedent_count]),
    )
    places = np.bincount(cell_of, np.concatenate([hits, pairs - hits, pairs])) / 2
    successes = np.bincount(cell_of, np.concatenate([hits, nothing, nothing]))
    ranked = (cell_count > 0) & (places > 0)
    return cell_count[ranked], cell_antecedent_count[ranked], places[ranked], successes[ranked]


def fit_beta(pair_counts: PairCounts) -> Parameters:
    """The beta prior with the mean and variance of the pairs' true confidences, by the method of moments.

    A pair is listed only because one record holds it, so the moments are taken over its other n − 1 records.
    """
    usable = pair_counts.antecedent_count > 2
    hits, trials, pairs = (
        pair_counts.count[usable] - 1.0,
        pair_counts.antecedent_count[usable] - 1.0,
        pair_counts.pairs[usable],
    )
    if not len(pairs):
        return (1.0, 1.0)
    mean = np.average(hits / trials, weights=pairs)
    variance = np.average(hits * (hits - 1) / (trials * (trials - 1)), weights=pairs) - mean**2
    if not 0 < variance < mean * (1 - mean):
        return (1.0, 1.0)
    strength = mean * (1 - mean) / variance - 1
    return (float(f"{mean * strength:.4g}"), float(f"{(1 - mean) * strength:.4g}"))


def confidence_histogram(pair_counts: PairCounts) -> Parameters:
    bins = np.minimum(BINS * pair_counts.count // pair_counts.antecedent_count, BINS - 1)
    return tuple(np.bincount(bins, pair_counts.pairs, minlength=BINS).tolist())
