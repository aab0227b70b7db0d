from math import log, sqrt

import numpy as np
import pytest

from ruletide.explore.feedback.scoring import attraction
from ruletide.explore.feedback.tfidf import inverse_frequency
from ruletide.explore.feedback.vectors import RuleSpace, series_shape
from ruletide.explore.feedback.weights import only
from ruletide.explore.keys import rules_as_table
from ruletide.store.rule import Rule

# Of these four rules, a and x are in two each, and so have idf 1 − ln 2 / ln 4 = 1/2. The rest have idf 1.
RULES = [Rule.of(["a", "b"], "x"), Rule.of("a", "y"), Rule.of("c", "x"), Rule.of("d", "z")]
# Centred, the first is (−1, 0, 1) / 10. The others' cosines with it are −1, 1/2 and 1.
SERIES = np.array([[0.1, 0.2, 0.3], [0.9, 0.8, 0.7], [0.4, 0.6, 0.5], [0.0, 0.5, 1.0]])

# The similarities of the second, third and fourth rule with the first, worked out by hand.
BODY = np.array([0.25 / (sqrt(1.25) * 0.5), 0, 0])
HEAD = np.array([0, 1, 0])
SYMBOLIC = np.array([0.25 / sqrt(1.5 * 1.25), 0.25 / sqrt(1.5 * 1.25), 0])
TREND = np.array([0, 0.75, 1])


def space(rules=RULES, series=SERIES, **options):
    return RuleSpace(rules_as_table(rules), series, series / 50, **options)


def first(vectors):
    return vectors.take(np.array([0]))


def test_idf():
    assert inverse_frequency(np.array([1, 10, 100, 1000]), 1000) == pytest.approx([1, 2 / 3, 1 / 3, 0])
    assert inverse_frequency(np.array([3]), 7) == pytest.approx([1 - log(3) / log(7)])


def test_idf_of_a_single_rule_and_of_an_unlisted_item_is_one():
    assert inverse_frequency(np.array([1, 0]), 1).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("part", "expected"), [("body", BODY), ("head", HEAD), ("symbolic", SYMBOLIC), ("series", TREND)]
)
def test_cosines(part, expected):
    vectors = space().listed
    assert first(vectors).similarity(vectors, part)[0] == pytest.approx([1, *expected], abs=1e-6)


@pytest.mark.parametrize(
    ("weight", "expected"),
    [
        ("omega1", BODY * (1 - HEAD)),
        ("omega2", TREND * (1 - SYMBOLIC)),
        ("omega3", SYMBOLIC * (1 - TREND)),
        ("omega4", HEAD * (1 - BODY)),
        ("omega5", HEAD * (1 - TREND)),
        ("omega6", BODY * (1 - TREND)),
    ],
)
def test_each_omega(weight, expected):
    vectors = space().listed
    assert attraction(first(vectors), vectors, only(weight))[0] == pytest.approx([0, *expected], abs=1e-6)


def test_more_like_this_ignores_the_side():
    vectors = space([Rule.of("a", "b"), Rule.of("b", "a"), *RULES[2:]]).listed
    assert first(vectors).similarity(vectors, "items")[0] == pytest.approx([1, 1, 0, 0])
    assert first(vectors).similarity(vectors, "symbolic")[0] == pytest.approx([1, 0, 0, 0])


def test_a_word_counts_once_a_rule_in_any_case():
    labels = {"a": "Red mug", "b": "RED, red cup", "c": "red"}
    rules = [Rule.of("a", "b"), Rule.of("c", "x"), Rule.of("d", "y"), Rule.of("e", "z")]
    vectors = space(rules, label=lambda item: labels.get(item, item)).listed
    assert first(vectors).similarity(vectors, "words")[0] == pytest.approx([1, 0.25 / sqrt(2.25 * 1.25), 0, 0])


def test_an_item_in_every_rule_gives_a_zero_vector_and_cosine_zero():
    vectors = space([Rule.of("a", "x"), Rule.of("a", "y")], SERIES[:2]).listed
    assert vectors.similarity(vectors, "body").tolist() == [[0, 0], [0, 0]]


def test_unlisted_items_lengthen_a_vector_and_match_nothing():
    rules = space()
    outsider = rules.embed(rules_as_table([Rule.of(["d", "new", "newer"], "z")]), SERIES[:1], SERIES[:1])
    assert outsider.similarity(rules.listed, "body")[0] == pytest.approx([0, 0, 0, 1 / sqrt(3)])


def test_a_gap_is_zero_after_centring_and_a_constant_series_has_no_shape():
    shape = series_shape(np.array([[0.2, np.nan, 0.6]]), np.array([[0.1, 0.1, 0.1]]))
    assert shape[0] == pytest.approx([-sqrt(0.5), 0, sqrt(0.5), 0, 0, 0])


@pytest.mark.parametrize("weight", ["omega2", "omega3", "omega5", "omega6"])
@pytest.mark.parametrize("periods", [0, 1])
def test_time_series_terms_are_off_without_a_series(weight, periods):
    vectors = space(series=SERIES[:, :periods]).listed
    assert not attraction(vectors, vectors, only(weight)).any()
