"""The oracle itself, against answers small enough to work out on paper."""

import pytest

from tests.oracles.brute_force import Metric, metrics, rules


def records(**times: int) -> list[str]:
    """`ab=3` is three records that each hold a and b."""
    return [items for items, count in times.items() for _ in range(count)]


def sides(found: list) -> list[str]:
    return [f"{''.join(rule.antecedent)}>{''.join(rule.consequent)}" for rule in found]


@pytest.mark.parametrize(
    ("estimator", "parameters", "score"),
    [
        ("direct", (5,), 5 / 15),
        ("apriori", (4,), 0.5),
        ("additive", (1,), 6 / 12),
        ("mle", (), 0.5),
        ("beta", (1, 3), 6 / 14),
        ("lower-bound", (0.01,), 0.1940),
        ("shared", (2,), 4.936 / 12),  # w is 3 + 2/2 = 4, and then 3 + 2w/5 three times
    ],
)
def test_scores_of_five_in_ten(estimator, parameters, score):
    (rule,) = rules(records(ab=3, abc=2, a=5), estimator, parameters, antecedents="a", top=1)
    assert rule.score == pytest.approx(score, abs=5e-5)


def test_predictive_weighs_the_bins_of_the_whole_period():
    # a → b is 1 of 2 and b → a is 1 of 1, so the prior has the midpoints 0.505 and 0.995.
    (rule,) = rules(records(ab=1, a=1), "predictive", (), antecedents="b")
    assert rule.score == pytest.approx((0.505**2 + 0.995**2) / (0.505 + 0.995))


def test_apriori_needs_strictly_more_than_its_threshold():
    assert sides(rules(records(ab=2, cd=1), "apriori", (1,))) == ["a>b", "b>a"]


def test_thresholds_are_exact():
    assert sides(rules(records(pq=7, r=93), "mle", (), min_support=0.07)) == ["p>q", "q>p"]


def test_a_filtered_rule_makes_nothing_redundant():
    data = records(ay=70, aby=20, a=10, b=10)
    assert "ab>y" not in sides(rules(data, "direct", (5,), max_antecedent=2))
    assert "ab>y" in sides(rules(data, "direct", (5,), max_antecedent=2, min_confidence=0.95))


def test_the_cut_per_antecedent_comes_before_the_top():
    data = records(ab=5, ac=5, de=1, d=9)
    assert sides(rules(data, "mle", (), antecedents="ad", top=2, top_per_antecedent=1)) == ["a>b", "d>e"]


def test_metrics_count_only_true_pairs_that_occur():
    truth = [("a", "x"), ("b", "y"), ("c", "y")]
    measured = metrics(records(ax=2, ay=1, by=1, bz=9), truth, "mle", (), ranks=[2, 10])
    assert measured == [Metric(2, 1, 2, 0.5, 0.5), Metric(10, 2, 2, 1.0, 2 / 3)]
