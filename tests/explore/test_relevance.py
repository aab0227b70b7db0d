import numpy as np
import pytest

from ruletide.errors import InputError
from ruletide.explore import open_result
from ruletide.explore.contents import Selection
from ruletide.explore.feedback import ranker
from ruletide.explore.feedback.weights import choose_weights, only
from ruletide.explore.rule_list import RuleList
from ruletide.store.rule import Rule
from tests.explore.folders import SHOP, mined_tables, random_rules, write_grouped, write_shop, write_tables

UP = np.array([1, 12, 2, 30, 41, 33, 50, 62, 55, 70, 88, 5])
DOWN = 95 - UP
DOWN[-1], UP[-1] = 2, 2  # Planted rules come last in the estimator's order.
LIKED = (["i0", "i1"], ["i2"])
# Each weight's kind of rule, and the reason that it should be given.
PLANTED = {
    "omega1": ((["i0", "i1"], ["p1"]), UP, "same antecedent as a rule you liked, different consequent"),
    "omega2": ((["p2"], ["p3"]), UP, "trend like that of a rule you liked, different items"),
    "omega3": ((["i0", "i1", "i3"], ["i2"]), DOWN, "shares items with a rule you liked, opposite trend"),
    "omega4": ((["p4"], ["i2"]), UP, "same consequent as a rule you liked, different antecedent"),
    "omega5": ((["p5"], ["i2"]), DOWN, "same consequent as a rule you liked, opposite trend"),
    "omega6": ((["i0", "i1"], ["p6"]), DOWN, "same antecedent as a rule you liked, opposite trend"),
}


def names(rules):
    return [f"{' '.join(row.antecedent)} > {' '.join(row.consequent)}" for row in rules.itertuples()]


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    rules, counts = random_rules(10_000, 3_000, 12, seed=3)
    # A rule with the liked consequent and another antecedent is itself of the ω4 kind, so most get other ones.
    rules = [(body, ["other"] if head == ["i2"] and index % 20 else head) for index, (body, head) in enumerate(rules)]
    rules = [*rules[:9_993], LIKED, *(rule for rule, _, _ in PLANTED.values())]
    counts = [*counts[:9_993], UP, *(series for _, series, _ in PLANTED.values())]
    result = open_result(write_tables(tmp_path_factory.mktemp("planted"), mined_tables(rules, counts)))
    result.rate(*LIKED)
    return result


@pytest.fixture
def shop(tmp_path):
    return open_result(write_shop(tmp_path))


@pytest.mark.parametrize("weight", PLANTED)
def test_a_planted_rule_reaches_the_top_ten_of_ten_thousand_after_one_rating(planted, weight):
    (body, head), _, reason = PLANTED[weight]
    top = planted.rules(period="2024-12", sort="relevance", weights=only(weight), limit=10)
    found = top.iloc[names(top).index(f"{' '.join(body)} > {head[0]}")]
    assert found["rank"] > 9_990
    assert found.reason == reason


def test_without_ratings_the_order_is_the_estimators(shop):
    assert names(shop.rules(sort="relevance")) == list(SHOP)


def test_liked_neighbours_rise_and_disliked_ones_sink(shop):
    shop.rate("tea", "jam")
    shop.rate("wine", "cheese", relevant=False)
    rules = shop.rules(sort="relevance")
    assert set(names(rules)[:3]) == {"tea > jam", "jam > tea", "tea > scone"}
    assert names(rules)[-2:] == ["cheese > wine", "wine > cheese"]
    assert rules.reason.iloc[-2] == "shares items with a rule you rated not relevant"
    assert names(shop.rules(sort="relevance", unrated=True, item="tea")) == ["jam > tea", "tea > scone"]


def test_a_rating_still_counts_after_a_new_run_drops_its_rule(shop, tmp_path):
    shop.rate("tea", "jam")
    write_shop(tmp_path, {rule: counts for rule, counts in SHOP.items() if rule != "tea > jam"})
    again = open_result(tmp_path)
    assert names(again.rules(sort="relevance", limit=2)) == ["jam > tea", "tea > scone"]
    again.rate("tea", "jam", None)
    assert again.ratings().empty


def test_a_rule_liked_in_another_period_brings_its_history(tmp_path):
    result = open_result(write_shop(tmp_path, SHOP | {"ice > cone": [90, 60, 30, 0]}))
    result.rate("ice", "cone")
    top = result.rules(period="2024-04", sort="relevance", weights=only("omega2"), limit=1)
    assert names(top) == ["tea > scone"]
    assert top.relevance[0] == pytest.approx(1)


def test_each_group_has_its_own_history(tmp_path):
    shops = {"north": SHOP, "south": SHOP | {"tea > scone": [5, 10, 15, 20]}}
    result = open_result(write_grouped(tmp_path, "shop", shops))
    result.rate("tea", "jam")
    rules = result.rules(sort="relevance", weights=only("omega6"), item="scone")
    assert dict(zip(rules.shop, rules.relevance, strict=True)) == pytest.approx({"north": 1, "south": 0}, abs=1e-5)


def test_rules_that_were_not_followed_share_one_empty_history(tmp_path):
    """A row each would be 16 GB for a year of daily periods."""
    tables = mined_tables(*random_rules(500, 200, 6, seed=0))
    followed = tables["history"].take(np.flatnonzero(np.arange(3000) % 500 < 3))
    listed = RuleList(open_result(write_tables(tmp_path, tables | {"history": followed})).contents, Selection())
    assert (len(listed.vectors), len(listed.vectors.shapes), listed.vectors.has_series.sum()) == (500, 4, 3)
    counts = listed.histories_of(tables["history"][1:5]).together
    assert counts[:2].tolist() == followed["count"].to_numpy().reshape(6, 3).T[1:].tolist()
    assert np.isnan(counts[2:]).all()


def test_rating_one_by_one_ends_where_starting_afresh_does(planted):
    def listed():
        return RuleList(planted.contents, Selection("2024-12"))

    running, ratings = listed(), {}
    rules = running.rules(np.arange(30))
    for step in np.random.default_rng(0).integers(0, 90, 60):
        ratings.pop(rules[step % 30], None)
        ratings |= {rules[step % 30]: bool(step // 30)} if step < 60 else {}
        relevance = running.rank(ratings, choose_weights()).relevance
    assert relevance == pytest.approx(listed().rank(ratings, choose_weights()).relevance, abs=1e-5)


def test_the_oldest_ratings_fade(shop, monkeypatch):
    monkeypatch.setattr(ranker, "REMEMBERED", 1)
    ratings = {Rule.of("tea", "jam"): True, Rule.of("soap", "towel"): True}
    relevance = RuleList(shop.contents, Selection()).rank(ratings, only("similar")).relevance
    assert [rule for rule, score in zip(SHOP, relevance, strict=True) if score] == ["soap > towel"]


@pytest.mark.parametrize("weights", [{"omega7": 1}, {"similar": -1}, {"similar": "nan"}, {"breadth": "wide"}])
def test_wrong_weights_are_named(shop, weights):
    with pytest.raises(InputError, match=next(iter(weights))):
        shop.rules(sort="relevance", weights=weights)
