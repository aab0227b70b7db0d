"""`mine` against brute force and the plain DataFrame plan."""

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from chispa import assert_df_equality
from hypothesis import given, settings
from hypothesis import strategies as st

import ruletide
from tests.mining import assert_equals_oracle, frame, mined, random_records, table
from tests.oracles import brute_force, plain_plan


@pytest.fixture(scope="module")
def sales():
    random = np.random.default_rng(3)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 80, 900), "D")
    return pd.DataFrame({"day": days, "store": random.integers(1, 4, 900), "items": random_records(random, 900, 40)})


@settings(max_examples=8)
@given(
    st.lists(st.lists(st.sampled_from("abcdeé漢"), max_size=6), min_size=1, max_size=25),
    st.integers(1, 5),
    st.integers(1, 20),
    st.integers(1, 3),
)
def test_any_partitioning_equals_brute_force(spark, tmp_path_factory, records, partitions, top, longest):
    out, options = tmp_path_factory.mktemp("out"), {"top": top, "max_antecedent": longest}
    estimators = {"direct": (5,), "apriori": (1,), "additive": (1,), "mle": ()}
    requests = ["direct:5", "apriori", "additive", "mle"]
    ruletide.mine(frame(spark, records, partitions), items="items", estimator=requests, out=out, **options)
    rules = table(out, "rules")
    for name, parameters in estimators.items():
        assert_equals_oracle(rules[rules.estimator == name], brute_force.rules(records, name, parameters, **options))


@pytest.mark.parametrize(
    "plan", [plain_plan.on_strings, pytest.param(plain_plan.on_packed_ids, marks=pytest.mark.thorough)]
)
def test_equals_the_plain_dataframe_plan(spark, sales, plan):
    records = spark.createDataFrame(sales[["store", "items"]]).selectExpr("string(store) AS period", "items")
    wanted = plan(records, 300)
    found = ruletide.mine(records, items="items", period_column="period", estimator="direct:5", top=300).rules
    assert_df_equality(found.select(*wanted.columns), wanted, ignore_row_order=True, ignore_nullable=True)


def test_each_group_and_period_is_mined_apart(spark, sales, tmp_path):
    result = ruletide.mine(sales, items="items", time="day", period="month", by="store", estimator="direct:2", top=50)
    result.write(tmp_path)
    rules, periods = table(tmp_path, "rules"), table(tmp_path, "periods")
    for (month, store), own in sales.groupby([sales.day.dt.strftime("%Y-%m"), "store"]):
        wanted = brute_force.rules(own["items"], "direct", (2,), top=50)
        assert_equals_oracle(rules[(rules.period == month) & (rules.store == store)], wanted)
    assert list(periods.groupby("period").complete.all()) == [True, True, False]
    assert (
        result.rules.count() == duckdb.sql(f"SELECT count(*) FROM '{tmp_path}/rules/*.parquet'").fetchall()[0][0] == 450
    )


def test_rows_of_a_record_may_lie_anywhere(spark, sales, tmp_path, lower_limits):
    lower_limits(rows_in_a_bucket=1000)
    whole = sales[sales["items"].map(len) > 0]
    rows = whole.explode("items").reset_index().assign(name=lambda rows: rows["items"].str.upper())
    rows.loc[::17, "name"] = "a slip"
    scattered = spark.createDataFrame(rows).repartition(4)
    options = {"time": "day", "period": "week", "top": 30}
    ruletide.mine(scattered, record=["index", "store"], item="items", label="name", out=tmp_path / "rows", **options)
    ruletide.mine(whole, items="items", out=tmp_path / "arrays", **options)
    by_rows, by_arrays = table(tmp_path / "rows", "rules"), table(tmp_path / "arrays", "rules")
    pd.testing.assert_frame_equal(by_rows[by_arrays.columns], by_arrays)
    assert set(table(tmp_path / "rows", "items").query("item == 'i0'").label) == {"I0"}


def test_period_and_group_values_come_back_as_they_went_in(spark, tmp_path):
    values = ["a/b", "A/B", "..", "007", "7", "x=y", None]
    rows = spark.createDataFrame(
        [(value, value, ["a", "b"]) for value in values], "p string, store string, items array<string>"
    )
    result = ruletide.mine(rows, items="items", period_column="p", by="store", out=tmp_path)
    assert {tuple(row) for row in result.rules.select("period", "store").collect()} == {(v, v) for v in values}
    assert set(pd.read_parquet(tmp_path / "items").period) == set(values)


def test_metrics_equal_brute_force_and_leave_the_rules_alone(sales, tmp_path):
    truth = [(f"i{item}", f"i{item % 5}") for item in range(5, 45)]
    pd.DataFrame(truth, columns=["city", "region"]).to_csv(tmp_path / "truth.csv", index=False)
    records, options = sales["items"].tolist(), {"estimator": ["direct:3", "apriori"], "top": 5}
    with_truth = mined(records, tmp_path / "a", truth=tmp_path / "truth.csv", ranks="10,50,900", **options)
    pd.testing.assert_frame_equal(with_truth, mined(records, tmp_path / "b", **options))
    metrics = table(tmp_path / "a", "metrics")
    for name, parameter in (("direct", 3), ("apriori", 1)):
        found = metrics[metrics.estimator == name][list(brute_force.Metric._fields)]
        assert list(found.itertuples(index=False)) == brute_force.metrics(
            records, truth, name, (parameter,), [10, 50, 900]
        )


def test_thin_periods_and_case_twins_are_reported(tmp_path):
    rows = pd.DataFrame({"p": ["a", "a", "b"], "items": [["Tea", "jam"], ["tea ", "jam"], ["x", "y"]]})
    options = {"items": "items", "period_column": "p", "min_records": 2, "out": tmp_path}
    notes = " ".join(ruletide.mine(rows, **options).summary.notes)
    assert "fewer than 2 records: b" in notes
    assert "'Tea' and 'tea'" in notes
    ruletide.mine(rows, fold_case=True, **options)
    assert list(table(tmp_path, "rules")["count"]) == [2, 2]


def test_an_estimator_of_ones_own(sales, engine, tmp_path):
    wary = ruletide.Estimator("wary", lambda c, n, k: c / (n + k), [ruletide.Parameter("k", 4)], monotone=True)
    records = sales["items"].tolist()
    assert_equals_oracle(
        mined(records, tmp_path, estimator=wary, top=40, engine=engine),
        brute_force.rules(records, "direct", (4,), top=40),
    )


def test_a_table_of_another_library_is_refused():
    with pytest.raises(ruletide.InputError, match="Spark or pandas DataFrame"):
        ruletide.mine(pa.table({"items": [["a"]]}), items="items")


def test_a_record_past_the_limit_is_refused(tmp_path):
    with pytest.raises(ruletide.InputError, match="limit is 50,000"):
        mined([list(map(str, range(50_001)))], tmp_path)


def test_online_retail_equals_a_self_join_in_duckdb(data_dir, tmp_path):
    options = {"record": "InvoiceNo", "item": "StockCode", "label": "Description", "where": "Quantity > 0"}
    options |= {"time": "InvoiceDate", "period": "month", "estimator": ["direct", "apriori", "additive"]}
    files = f"{data_dir}/online-retail/2011-0[12]*.csv"
    ruletide.mine(files, out=tmp_path, **options)
    differences = duckdb.sql(f"""
        WITH ours AS (FROM '{tmp_path}/rules/*.parquet'),
        lines AS (
            SELECT DISTINCT InvoiceDate[:7] AS period, InvoiceNo AS id, trim(StockCode) AS item
            FROM read_csv('{files}', all_varchar=true) WHERE Quantity::int > 0),
        singles AS (SELECT period, item AS x, count(*) AS n FROM lines GROUP BY ALL),
        pairs AS (
            SELECT period, a.item AS x, b.item AS y, count(*) AS c
            FROM lines a JOIN lines b USING (period, id) WHERE a.item != b.item GROUP BY ALL),
        scored AS (
            SELECT *, CASE estimator WHEN 'direct' THEN c / (n + p) WHEN 'apriori' THEN c / n
                ELSE (c + p) / (n + 2 * p) END AS score
            FROM pairs JOIN singles USING (period, x)
            JOIN (SELECT DISTINCT period, estimator, parameter AS p FROM ours) USING (period)
            WHERE estimator != 'apriori' OR c > p),
        theirs AS (
            SELECT period, estimator, x, y, c, n,
                row_number() OVER (PARTITION BY period, estimator ORDER BY score DESC, c DESC, x, y) AS rank
            FROM scored QUALIFY rank <= 10000)
        SELECT count(*) FROM ours FULL JOIN theirs USING (period, estimator, rank)
        WHERE (antecedent[1], consequent[1], count, antecedent_count) IS DISTINCT FROM (x, y, c, n)
    """)
    assert differences.fetchall() == [(0,)]


def test_files_that_changed_under_an_earlier_result_are_read_again(spark, tmp_path):
    results = []
    for items in (["a", "b"], ["c", "d"]):
        pd.DataFrame({"items": [items]}).to_parquet(tmp_path / "in.parquet")
        results.append(ruletide.mine(spark.read.parquet(str(tmp_path)), items="items"))
    assert {row.item for row in results[1].items.collect()} == {"c", "d"}


def test_each_record_is_matched_with_the_rules_of_its_own_group(spark, tmp_path):
    rows = pd.DataFrame({"store": [1, 2], "basket": ["tea, jam", "tea, ham"]})
    model = ruletide.mine(rows, items="basket", by="store")
    asked = pd.DataFrame({"store": [2, 1, 3], "basket": ["tea"] * 3})
    found = ruletide.recommend(model, asked, combine="best", no_fill=True).recommendations
    assert {tuple(row) for row in found.select("store", "item", "score").collect()} == {
        (1, "jam", 1 / 3),
        (2, "ham", 1 / 3),
    }

    ruletide.mine(rows, items="basket", out=tmp_path / "model")
    (tmp_path / "asked.txt").write_text("tea jam ham\nham\n")
    found = ruletide.recommend(tmp_path / "model", tmp_path / "asked.txt", no_fill=True).recommendations
    assert [(row.record, row.item) for row in found.collect()] == [(2, "tea")]
