"""What the search relies on, checked for every built-in estimator."""

import numpy as np
import pytest

from ruletide.errors import InputError
from ruletide.scores.estimators import BUILT_IN, parse_rankings
from ruletide.scores.fitting import JUDGED_RANKS, _judged_order
from ruletide.scores.pair_counts import PairCounts
from ruletide.scores.rules import Rules

COUNT, ANTECEDENT_COUNT = np.array([(c, n) for n in (*range(1, 40), 300, 5000) for c in range(1, n + 1)]).T


def pair_counts_of(random, a, b, antecedent_count=60, pairs=200_000):
    """Pairs whose confidences are drawn from Beta(a, b), each seen in one record and tried in the others."""
    count = 1 + random.binomial(antecedent_count - 1, random.beta(a, b, pairs))
    return PairCounts.merge([PairCounts(count, np.full(pairs, antecedent_count), np.ones(pairs))])


@pytest.mark.parametrize("name", [name for name, estimator in BUILT_IN.items() if estimator.monotone])
def test_hits_never_lower_a_score_and_misses_never_raise_it(name):
    [ranking] = parse_rankings([name])
    for parameters in [ranking.parameters(pair_counts_of(np.random.default_rng(0), 1, 4)), *ranking.grid()]:
        score, after_hit, after_miss = (
            ranking.score(Rules.ideal(COUNT + hit, ANTECEDENT_COUNT + more, 10**4), parameters)
            for hit, more in ((0, 0), (1, 1), (0, 1))
        )
        listed = ~np.isnan(score)
        assert (after_hit[listed] >= score[listed]).all()
        assert (np.less if ranking.estimator.strict else np.less_equal)(after_miss[listed], score[listed]).all()


def test_lower_bounds_equal_the_published_ones():
    scores = BUILT_IN["lower-bound"].score(np.array([1, 2, 5]), np.array([1, 2, 10]), 0.01)
    assert scores == pytest.approx([0.1000, 0.2154, 0.1940], abs=5e-5)


def test_the_fitted_beta_recovers_a_planted_prior():
    assert BUILT_IN["beta"].fit(pair_counts_of(np.random.default_rng(1), 0.5, 6)) == pytest.approx((0.5, 6), rel=0.05)


def test_lambda_is_higher_where_rare_items_coincide_by_chance():
    sound = [(30, 100, 3000), (31, 101, 900), (30, 101, 2100)]
    lucky, reliable = [(1, 1, 90_000), (1, 2, 400_000), (2, 2, 3000), (2, 3, 9000)], [(2, 2, 3000), (3, 3, 3000)]
    chosen = [BUILT_IN["direct"].fit(PairCounts(*np.array(sound + rare).T))[0] for rare in (lucky, reliable)]
    assert chosen[0] >= 6 > chosen[1] >= 1


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ("dirct", "Did you mean 'direct'"),
        ("direct:-1", "λ must be from 0"),
        ("beta:1", "beta:a,b"),
        ("mle:2", "Write mle"),
    ],
)
def test_a_wrong_request_names_the_fix(request_, message):
    with pytest.raises(InputError, match=message):
        parse_rankings([request_])


def test_labels_tell_two_uses_of_one_estimator_apart():
    assert [each.label for each in parse_rankings(["direct:1", "mle", "direct:9", "mle"])] == [
        "direct:1",
        "mle",
        "direct:9",
    ]


def test_sorting_only_the_top_leaves_the_judged_ranks_as_they_are():
    random = np.random.default_rng(0)
    scores, places = random.integers(3000, size=(4, 20_000)) / 3000, random.choice([0.01, 0.5], 20_000)
    order = _judged_order(scores, places)
    for own, whole in zip(order, np.argsort(-scores, axis=1, kind="stable"), strict=True):
        judged = places[whole].cumsum().searchsorted(JUDGED_RANKS.max()) + 1
        assert np.array_equal(own[:judged], whole[:judged])
    assert order.shape[1] < 10_000
