from collections import Counter

import numpy as np
import pandas as pd
import pytest

import ruletide
from tests.mining import baskets, random_records

SHOP = pd.DataFrame({"items": baskets("ab x6, cd x4, ac x1, z x9, y x8")})


def offers(rules, asked, columns=("item", "offered_as"), **options):
    asked = asked if isinstance(asked, pd.DataFrame) else pd.DataFrame({"items": baskets(asked)})
    rows = ruletide.recommend(rules, asked, **{"items": "items"} | options).to_pandas()
    return [" ".join(map(str, row)) for row in rows[list(columns)].itertuples(index=False)]


def notes(rules, asked, **options):
    asked = pd.DataFrame({"items": baskets(asked)})
    return " ".join(ruletide.recommend(rules, asked, items="items", **options).summary.notes)


@pytest.fixture(scope="module")
def mined():
    return ruletide.mine(SHOP, items="items", engine="embedded")


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_records_companions_add_up(tmp_path, is_stored):
    records = [sorted(set(own)) for own in random_records(np.random.default_rng(0), 300, 60) if own]
    found = ruletide.discover(pd.DataFrame({"items": records}), items="items", out=tmp_path if is_stored else None)
    companions, sales = found.to_pandas("companions"), Counter(item for own in records for item in own)
    rows = ruletide.recommend(found, pd.DataFrame({"items": records[:30]}), top=3, no_fill=True).to_pandas()
    assert set(rows.offered_as) == {"companion"}
    for number, record in enumerate(records[:30], 1):
        offered = companions[companions["item"].isin(record) & ~companions.other.isin(record)]
        scores = offered.groupby("other").score.sum()
        scores += scores.index.map(sales) / sales.total()
        own = rows[rows.record == number]
        assert list(own.score) == pytest.approx(list(scores.nlargest(3)))
        assert list(own.score) == pytest.approx(list(scores[own["item"]]))
        reasons = offered.sort_values("score").groupby("other")["item"].last()
        assert [reason for [reason] in own.antecedent] == list(reasons[own["item"]])


def test_a_discoverys_rules_can_still_be_chosen():
    found = ruletide.discover(SHOP, items="items")
    assert offers(found, "b", top=1) == ["a companion"]
    assert offers(found, "b", top=1, estimator="surprise") == ["a rule"]
    assert "leave out --estimator" in notes(found, "b", estimator="surprise")
    assert offers(found.to_pandas("companions").query("other != 'b'"), "a") == ["c companion"]


def test_bestsellers_fill_a_short_list_and_repeat_nothing(mined):
    assert offers(mined, "bz", top=4) == ["a rule", "y bestseller", "c bestseller", "d bestseller"]
    assert offers(mined, "q", top=2) == ["z bestseller", "y bestseller"]
    assert offers(mined, "zyabc", top=1) + offers(mined, "zyabcd") == ["d rule"]
    assert offers(mined, "bz, q", no_fill=True) == ["a rule"]
    assert offers(mined, "q", ("rank", "score", "antecedent"), top=1) == ["1 nan []"]
    said = notes(mined, "b, q", top=2)
    assert "offer 1 of the 2 records" in said
    assert "fill 3 of the 4 rows" in said
    assert "Only 4 of the 6 items lead to a rule" in said
    assert "ruletide discover" in said


def test_a_long_record_is_filled_from_far_down_the_bestsellers():
    result = ruletide.mine(pd.DataFrame({"items": [[f"{number:03}"] for number in range(200)]}), items="items")
    asked = pd.DataFrame({"items": [[f"{number:03}" for number in range(128)]]})
    assert offers(result, asked, ["item"], top=2) == ["128", "129"]


def test_bestsellers_are_those_of_the_period_and_group():
    rows = pd.DataFrame({"items": baskets("x x5, ab, c x2, d x3, c x2"), "month": [1] * 5 + [2] * 8})
    result = ruletide.mine(rows.assign(store=[1] * 8 + [2] * 5), items="items", by="store", period_column="month")
    asked = pd.DataFrame({"store": [1, 2, 3], "items": [["q"]] * 3})
    assert sorted(offers(result, asked, ("store", "item"), top=1)) == ["1 c", "2 d", "3 c"]
    assert sorted(offers(result, asked, ("store", "item"), period="1")) == ["1 x", "2 x", "3 x"]
    assert "Nothing is known of 1 group: 3." in ruletide.recommend(result, asked).summary.notes


def test_only_allowed_consequents_fill_a_list(tmp_path):
    (tmp_path / "allowed.txt").write_text("b\nd\n")
    result = ruletide.mine(SHOP, items="items", consequents=tmp_path / "allowed.txt")
    assert offers(result, "a") == ["b rule", "d bestseller"]


@pytest.fixture
def sales(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    products = {"sku": [*"abcdyz"], "name": ["Ale", "Bun", "Cod", "Dill", "Yam", "Bag"], "aisle": [*"ABCCYB"]}
    pd.DataFrame(products).to_csv("products.csv", index=False)
    rows = SHOP.explode("items").rename(columns={"items": "sku"}).reset_index(names="invoice")
    rows.merge(pd.DataFrame(products)[["sku", "name"]]).to_csv("sales.csv", index=False)
    return {"data": "sales.csv", "record": "invoice", "item": "sku", "out": "out"}


def test_rows_carry_the_results_labels(sales):
    ruletide.discover(**sales, label="name")
    columns = "item", "item_label", "antecedent_label"
    assert offers(ruletide.open("out"), "b", columns, top=2) == ["a Ale ['Bun']", "z Bag []"]
    assert offers(ruletide.open("out").rules(), "b", columns, top=2) == ["a Ale ['Bun']", "c Cod []"]


def test_excluded_items_are_never_offered(sales):
    ruletide.discover(**sales, label="name", exclude="Bag")
    assert offers("out", "bz", ["item"]) == [*"aycd"]
    assert offers("out", "z", ["item"], top=1) == ["y"]
    assert offers("out", "ba", ["item"], exclude=["a", "Yam"]) == [*"cd"]


def test_records_are_read_at_the_level_that_was_mined(sales):
    ruletide.discover(**sales, item_table="products.csv", level="aisle", exclude="z")
    assert offers("out", "az", top=1) == ["B companion"]
    pd.DataFrame({"invoice": [1], "sku": ["b"]}).to_csv("cart.csv", index=False)
    assert list(ruletide.recommend("out", "cart.csv", top=1).to_pandas()["item"]) == ["A"]


def test_a_whole_frame_of_rules_recommends_as_its_result_does(engine):
    records = pd.DataFrame({"items": random_records(np.random.default_rng(0), 200, 20)})
    records = records.assign(month=np.arange(200) // 100 + 9, store=np.arange(200) % 2)
    result = ruletide.mine(records, items="items", period_column="month", by="store", engine="embedded")
    frame = result.rules if engine == "spark" else result.to_pandas().sample(frac=1, random_state=0).reset_index()
    columns, options = ("store", "record", "rank", "item", "score"), {"no_fill": True, "engine": "embedded"}
    assert offers(frame, records, columns, **options) == offers(result, records, columns, **options)


def test_a_filter_holds_for_bestsellers_too(mined):
    rules = mined.to_pandas()
    assert offers(rules[rules.consequent.str[0] != "b"], "a") == ["c rule", "d bestseller"]
    assert offers(rules[:0], "a") == []
    assert offers(rules[["lift", "period", "antecedent", "consequent", "score"]], "a") == ["b rule", "c rule"]


def test_a_frame_needs_only_sides_and_a_score():
    rules = pd.DataFrame({"antecedent": [{1, 2}, {1}], "consequent": [[3], [4]], "confidence": [0.5, 0.9]})
    assert offers(rules, "12, 1", ("record", "item"), combine="best") == ["1 4", "1 3", "2 4"]


def test_a_frames_period_ranking_and_group_are_chosen():
    rows = pd.DataFrame({"items": baskets("ab, ac, ad, ae"), "month": [9, 10] * 2, "store": [*"NNSS"]})
    options = {"items": "items", "period_column": "month", "by": "store", "estimator": ["direct", "mle"]}
    rules, asked = ruletide.mine(rows, **options).to_pandas(), pd.DataFrame({"items": [["a"]], "store": ["S"]})
    with pytest.raises(ruletide.InputError, match="ranked by direct, mle"):
        offers(rules, asked)
    assert offers(rules, asked, estimator="mle") == ["e rule"]
    assert offers(rules, asked, estimator="mle", period="9") == ["d rule"]
    of_one_store = rules.query("store == 'N' and ranking == 'mle'")
    assert offers(of_one_store, asked) == ["c rule"]
    assert "all of one store" in notes(of_one_store, "a")
    assert offers(of_one_store, asked, by="store", no_fill=True) == []


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda rules: rules.drop(columns="antecedent"), "no column antecedent"),
        (lambda rules: rules[["antecedent", "consequent"]], "no column score"),
        (lambda rules: rules.assign(antecedent="a"), "must hold lists of items"),
        (lambda rules: rules.assign(antecedent=[[]] * len(rules)), "antecedent is empty"),
        (lambda rules: rules.assign(score=np.nan), "score is empty or infinite for 6 rules"),
        (lambda rules: rules.assign(score="high"), "must hold numbers"),
        (lambda rules: pd.concat([rules, rules]), "repeats 6 rules"),
        (lambda rules: rules.to_dict("records"), "or a Spark or pandas DataFrame, not list"),
    ],
)
def test_a_frame_that_is_not_of_rules_is_refused(mined, spoil, complaint):
    with pytest.raises(ruletide.InputError, match=complaint):
        offers(spoil(mined.to_pandas()), "a")


def test_the_limit_on_rules_counts_only_the_groups_of_the_input(lower_limits):
    sales = pd.DataFrame({"store": ["a", "b"], "items": [["tea", "jam"], ["tea", "bun"]]})
    mined = ruletide.mine(sales, items="items", by="store")
    carts = pd.DataFrame({"store": ["a", "b"], "items": [["tea"], ["tea"]]})
    lower_limits(rules_to_recommend_from=2)
    assert list(ruletide.recommend(mined, carts, where="store = 'b'").to_pandas()["item"]) == ["bun"]
    with pytest.raises(ruletide.InputError, match=r"4 rules.*fewer groups"):
        ruletide.recommend(mined, carts).to_pandas()
