from datetime import date

import pytest

from ruletide.errors import InputError
from ruletide.explore import open_result
from tests.explore.folders import RISING, SHOP, shop_tables, write_grouped, write_shop, write_tables


@pytest.fixture
def shop(tmp_path):
    labels = {"tea": "Green tea ", "wine": "Drink", "milk": "Drink"}
    options = {"periods": ["winter", "spring", "summer", "autumn"], "partial": ["autumn"], "labels": labels}
    return open_result(write_shop(tmp_path, rankings=["direct:5", "direct:2", "mle"], **options))


def test_the_latest_complete_period_and_the_first_estimator_lead(shop):
    rules = shop.rules()
    assert len(rules) == len(SHOP) * 4 * 3
    assert list(rules.period.unique()) == ["summer", "spring", "winter", "autumn"]
    assert list(rules.ranking.unique()) == ["direct:5", "direct:2", "mle"]
    assert shop.rules(limit=3)[["period", "ranking", "rank"]].values.tolist() == [
        ["summer", "direct:5", rank] for rank in (1, 2, 3)
    ]


def test_an_estimator_is_chosen_by_name_or_ranking(shop):
    assert set(shop.rules(estimator="direct").ranking) == {"direct:5", "direct:2"}
    assert set(shop.rules(estimator="direct:2").ranking) == {"direct:2"}


def test_an_estimator_is_found_as_it_was_typed_when_mining(tmp_path):
    result = open_result(write_tables(tmp_path, shop_tables(), estimator=["direct:5"]))
    assert set(result.rules(estimator="direct:5").ranking) == {"direct"}
    with pytest.raises(InputError, match="no estimator 'direct:2'"):
        result.rules(estimator="direct:2")


@pytest.mark.parametrize("item", ["tea", "Green tea"])
def test_an_item_is_found_on_either_side_with_its_trend(shop, item):
    rules = shop.rules(period="autumn", estimator="mle", item=item)
    assert rules[["rank", "trend"]].values.tolist() == [[1, "rising"], [6, "falling"], [8, "stable"]]


def test_an_item_does_not_match_a_longer_name(tmp_path):
    result = open_result(write_shop(tmp_path, {"tea > jam": [5], "teapot > steak": [9]}))
    assert result.rules(item="tea", limit=1)["count"].tolist() == [5]


@pytest.mark.parametrize(
    ("values", "group", "count"),
    [
        (["a=b", None], "a=b", 80),
        (["a", None], "(none)", 7),
        (["a", None], {"shop": None}, 7),
        ([3, 0], 0, 7),
        ([3, 0], "shop=3", 80),
        ([True, False], "false", 7),
        ([date(2024, 1, 2), date(2024, 1, 3)], "2024-01-03", 7),
    ],
)
def test_groups_of_every_type(tmp_path, values, group, count):
    shops = dict(zip(values, [{"tea > jam": RISING}, {"tea > jam": [90, 9, 8, 7]}], strict=True))
    rules = open_result(write_grouped(tmp_path, "shop", shops)).rules(group=group, period="2024-04")
    assert rules[["count", "trend"]].values.tolist() == [[count, "rising" if count == 80 else "falling"]]


def test_a_null_period_can_be_read_and_ranked(tmp_path):
    result = open_result(write_shop(tmp_path, {"tea > jam": [5, 6]}, periods=["one", None]))
    assert result.rules(period="(none)", sort="relevance")["count"].tolist() == [6]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"period": "sumer"}, "Did you mean 'summer'"),
        ({"estimator": "beta"}, "Choose from: direct:5, direct:2, mle"),
        ({"item": " "}, "none was given"),
        ({"min_support": 5}, "share from 0 to 1"),
        ({"min_count": 1.5}, "--min-count should be a valid integer"),
        ({"item": "scones"}, "Did you mean 'scone'"),
        ({"group": "north"}, "without --by"),
        ({"sort": "lfit"}, "Did you mean 'lift'.*rank, relevance"),
        ({"limit": -1}, "0 or more"),
        ({"unrated": True}, "--sort relevance"),
    ],
)
def test_wrong_choices_name_the_fix(shop, choice, message):
    with pytest.raises(InputError, match=message):
        shop.rules(**choice)


def test_rating_by_label_and_in_any_order(shop):
    shop.rate("Green tea", "jam")
    shop.rate(["milk", "bread"], ["butter"], relevant=False)
    found = [(list(row.antecedent), list(row.consequent), row.relevant) for row in shop.ratings().itertuples()]
    assert found == [(["tea"], ["jam"], True), (["bread", "milk"], ["butter"], False)]


@pytest.mark.parametrize(("name", "message"), [("Drink", "several items.*milk, wine"), ("green", "no item 'green'")])
def test_rating_takes_no_part_of_a_name_and_no_shared_label(shop, name, message):
    with pytest.raises(InputError, match=message):
        shop.rate(name, "jam")


def test_a_rule_that_is_not_listed_cannot_be_rated(shop):
    with pytest.raises(InputError, match="does not list the rule scone → Green tea"):
        shop.rate("scone", "tea")
    assert shop.ratings().empty


@pytest.mark.parametrize("sort", ["rank", "relevance"])
def test_a_result_without_rules(tmp_path, sort):
    open_result(write_shop(tmp_path)).rate("tea", "jam")
    rules = open_result(write_shop(tmp_path, {}, periods=["all"])).rules(sort=sort)
    assert rules.empty
    assert "confidence" in rules.columns
