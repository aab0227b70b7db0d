"""The jobs from end to end, in the setup that RULETIDE_SETUP names: local, connect or cluster."""

import os
import random

import numpy as np
import pandas as pd
import pytest

import ruletide
from ruletide.runners.spark.session import get_session
from tests.mining import assert_same_tables, shop_records
from tests.oracles import brute_force
from tests.setups import runners, slow_if

SETUP = os.environ["RULETIDE_SETUP"]
ITEMS = list("abcdefghij")
TRUTH = [("a", "b"), ("c", "b"), ("d", "e"), ("f", "e"), ("g", "h")]
LAYOUT = ["--items", "items", "--time", "date", "--period", "month"]
MINING = [*LAYOUT, "--by", "shop", "--estimator", "direct:2", "--top", "40", "--max-antecedent", "2", "--trends"]

pytestmark = pytest.mark.own_spark
not_submitted = pytest.mark.skipif(SETUP == "cluster", reason="spark-submit runs the jobs alone")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with getattr(runners, SETUP)(tmp_path_factory.mktemp("setup")) as runner:
        yield lambda job, *arguments: runner(job, list(map(str, arguments)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def sales(folder):
    draw = random.Random(1)
    rows = [
        (f"2024-0{month}", f"2024-0{month}-{draw.randint(1, 28):02}", shop, draw.sample(ITEMS, draw.randint(1, 5)))
        for month in range(1, 5)
        for shop in ("north", "south")
        for _ in range(60)
    ]
    sales = pd.DataFrame(rows, columns=["month", "date", "shop", "items"])
    sales.to_parquet(folder / "sales.parquet")
    return sales


@pytest.fixture(scope="module")
def mined(run, sales, folder):
    run("mine", folder / "sales.parquet", *MINING, "--out", folder / "mined")
    return folder / "mined"


def expected_rules(records):
    return brute_force.rules(records, "direct", (2,), top=40, max_antecedent=2)


def test_mine_finds_the_rules_of_brute_force(mined, sales):
    rules = pd.read_parquet(mined / "rules").sort_values("rank")
    for (month, shop), records in sales.groupby(["month", "shop"])["items"]:
        own = rules[(rules["period"] == month) & (rules["shop"] == shop)][list(brute_force.Rule._fields)]
        found = [(tuple(left), tuple(right), *rest) for left, right, *rest in own.itertuples(index=False)]
        assert found == expected_rules(records)
    assert rules["antecedent"].map(len).max() == 2


def test_histories_count_every_listed_rule_in_every_period(mined, sales):
    records = {unit: list(map(set, items)) for unit, items in sales.groupby(["month", "shop"])["items"]}
    listed = {(shop, *rule[:2]) for (_, shop), own in records.items() for rule in expected_rules(own)}
    expected = [
        (shop, left, right, month, sum(record >= {*left, *right} for record in records[month, shop]))
        for shop, left, right in listed
        for month in sales["month"].unique()
    ]
    history = pd.read_parquet(mined / "history")[["shop", "antecedent", "consequent", "period", "count"]]
    found = [(shop, tuple(left), tuple(right), *rest) for shop, left, right, *rest in history.itertuples(index=False)]
    assert sorted(found) == sorted(expected)


@slow_if(SETUP == "cluster")
def test_discover_finds_what_it_does_embedded(run, folder):
    rows = pd.DataFrame({"id": range(900), "items": shop_records(np.random.default_rng(0), 900)})
    rows.to_parquet(folder / "shop.parquet")
    run("discover", folder / "shop.parquet", "--items", "items", "--record", "id", "--out", folder / "found")
    ruletide.discover(rows, items="items", record="id", engine="embedded", out=folder / "found here")
    assert {"pasta", "pesto", "parmesan"} <= set(pd.read_parquet(folder / "found/bundles")["item"])
    assert_same_tables(
        folder / "found", folder / "found here", ["rules", "links", "bundles", "substitutes", "companions"]
    )


@slow_if(SETUP == "cluster")
def test_itemsets_are_those_found_embedded(run, sales, folder):
    run("itemsets", folder / "sales.parquet", *LAYOUT, "--top", "60", "--out", folder / "sets")
    ruletide.itemsets(sales, items="items", time="date", period="month", top=60, engine="embedded", out=folder / "here")
    assert len(pd.read_parquet(folder / "sets/itemsets")) > 60
    assert_same_tables(folder / "sets", folder / "here", ["itemsets"])


@slow_if(SETUP == "cluster")
def test_evaluate_measures_the_recall_of_brute_force(run, sales, folder):
    pd.DataFrame(TRUTH, columns=["antecedent", "consequent"]).to_csv(folder / "truth.csv", index=False)
    options = ["--truth", folder / "truth.csv", "--ranks", "3,8", "--estimator", "direct", "--estimator", "additive"]
    run("evaluate", folder / "sales.parquet", *LAYOUT, *options, "--out", folder / "evaluated")
    metrics = pd.read_parquet(folder / "evaluated/metrics")
    assert set(metrics["estimator"]) == {"direct", "additive"}
    for _, row in metrics.iterrows():
        records = sales["items"][sales["month"] == row["period"]]
        [expected] = brute_force.metrics(records, TRUTH, row["estimator"], (row["parameter"],), [row["rank"]])
        assert (row["hits"], row["true_rules"], row["recall"]) == (expected.hits, expected.true_rules, expected.recall)
    assert (folder / "evaluated/report.html").stat().st_size


@slow_if(SETUP == "cluster")
def test_recommend_offers_the_best_rule_for_each_missing_item(run, mined, sales, folder):
    carts = pd.DataFrame({"cart": [1, 2, 3], "shop": ["north", "south", "south"], "items": [[*"abc"], [*"de"], ["z"]]})
    carts.explode("items").to_csv(folder / "carts.csv", index=False)
    options = ["--record", "cart", "--item", "items", "--period", "2024-02", "--combine", "best", "--no-fill"]
    run("recommend", mined, folder / "carts.csv", *options, "--out", folder / "offers")
    expected = {}
    for cart, shop, items in carts.itertuples(index=False):
        for rule in expected_rules(sales["items"][(sales["month"] == "2024-02") & (sales["shop"] == shop)]):
            if set(rule.antecedent) <= set(items) and rule.consequent[0] not in items:
                expected.setdefault((str(cart), rule.consequent[0]), rule.score)
    offers = pd.read_parquet(folder / "offers/recommendations")
    assert expected
    assert {(str(row.cart), row.item): row.score for row in offers.itertuples()} == expected


@pytest.mark.skipif(SETUP != "cluster", reason="only the cluster loses an executor")
def test_a_run_that_lost_an_executor_equals_a_local_one(mined, folder, spark):
    runners.in_this_process("mine", [str(folder / "sales.parquet"), *MINING, "--out", str(folder / "local")])
    for table in ("rules", "items", "periods", "history", "trends"):
        on_cluster, local = (
            sorted(map(str, pd.read_parquet(out / table).to_dict("records"))) for out in (mined, folder / "local")
        )
        assert on_cluster == local


@not_submitted
@pytest.mark.parametrize(
    ("where", "items"), [("price > 0", "abc"), ("price > 9.5", "b"), ("price * 2 > 19 OR price < 0.9", "ab")]
)
def test_a_csv_column_compares_as_a_number(run, tmp_path, where, items):
    (tmp_path / "prices.csv").write_text("id,item,price\n1,a,0.85\n1,b,10\n1,c,9\n")
    result = ruletide.mine(tmp_path / "prices.csv", record="id", item="item", where=where)
    assert sorted(row["item"] for row in result.table("items").collect()) == list(items)


@not_submitted
def test_the_ml_stage_fits_transforms_saves_and_loads(run, tmp_path):
    from ruletide.ml import FPGrowth, FPGrowthModel

    spark = get_session()
    training = spark.createDataFrame([([*"az"],)] * 3 + [([*"bz"],)] * 2 + [([*"by"],)], "items array<string>")
    carts = spark.createDataFrame([([*"ab"],), ([*"az"],), (["unseen"],), (None,)], "items array<string>")
    model = FPGrowth(top=100).fit(training)
    model.save(str(tmp_path / "model"))
    for each in (model, FPGrowthModel.load(str(tmp_path / "model"))):
        assert [row["prediction"] for row in each.transform(carts).collect()] == [["z", "y"], ["b"], [], []]
