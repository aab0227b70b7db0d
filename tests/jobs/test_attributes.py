"""Tables of attributes from end to end. A / is a line break."""

import re
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from mlxtend.frequent_patterns import apriori, association_rules

import ruletide
from tests.mining import assert_same_tables, table
from tests.saving import save_workbook


def customers(rows=600, seed=0):
    """Generated. Of those on a monthly plan, the ones who called often mostly leave."""
    random = np.random.default_rng(seed)
    plan, calls = random.choice(["monthly", "yearly", "None"], rows), random.integers(1, 6, rows)
    return pd.DataFrame(
        {
            "customer_id": random.permutation(rows) * 7 + 1000,
            "plan": plan,
            "calls": np.where(random.random(rows) < 0.05, np.nan, calls),
            "spend": np.where(random.random(rows) < 0.1, np.nan, random.lognormal(4, 1, rows).round(3)),
            "paid": random.random(rows) < 0.5,
            "region": random.choice(["EU", "NA", "APAC"], rows),
            "remark": [f"remark {number}" for number in range(rows)],
            "firm": "Acme",
            "churn": np.where(
                random.random(rows) < np.where((plan == "monthly") & (calls > 3), 0.8, 0.05), "yes", "no"
            ),
        }
    )


def items_of(data, **options):
    result = ruletide.mine(data, attributes=True, **options)
    return dict(result.to_pandas("items")[["item", "count"]].values)


def column(cells, title="cell", **options):
    """The values that a column of text gives, with their counts."""
    found = items_of(pd.DataFrame({"other": np.arange(len(cells)) % 2, title: cells}), **options)
    return {item.removeprefix(f"{title}="): count for item, count in found.items() if item.startswith(f"{title}=")}


def test_rules_equal_mlxtends_on_a_real_table():
    """Restaurant tips, which plotly ships from R's reshape2."""
    path = files("plotly") / "package_data" / "datasets" / "tips.csv.gz"
    tips = pd.read_csv(path)
    options = {"classic": True, "min_support": 0.05, "min_confidence": 0.601, "max_consequent": "all"}
    result = ruletide.mine(path, attributes=True, bins=3, measure="expected", **options)
    for title, low, high in re.findall(r"(\w+) at ([\d.]+), ([\d.]*\d)", result.summary.notes[0]):
        names = [f"under {low}", f"{low} to <{high}", f"{high} or more"]
        tips[title] = pd.cut(tips[title], [-np.inf, float(low), float(high), np.inf], right=False, labels=names)
    itemsets = apriori(pd.get_dummies(tips.astype(str), prefix_sep="="), 0.05, use_colnames=True)
    theirs = association_rules(itemsets, len(tips), min_threshold=0.601)
    ours = result.to_pandas()
    assert len(ours) == len(theirs) > 1000
    wanted = {(rule.antecedents, rule.consequents): (rule.support, rule.lift) for rule in theirs.itertuples()}
    for rule in ours.itertuples():
        own = wanted[frozenset(rule.antecedent), frozenset(rule.consequent)]
        assert (rule.support, rule.lift, rule.count / rule.expected) == pytest.approx((*own, own[1]))


def test_a_table_gives_the_same_items_however_it_is_saved(tmp_path):
    data = customers().assign(day=pd.to_datetime(["2024-01-01 00:00", "2024-01-02 08:30"] * 300))
    data.to_csv(tmp_path / "plain.csv")
    data.to_csv(tmp_path / "german.csv", sep=";", decimal=",", na_rep="NaN", index=False)
    data.astype({"spend": "float32", "plan": "category", "calls": "Int8"}).to_parquet(tmp_path / "typed.parquet")
    data.to_excel(tmp_path / "book.xlsx", engine="xlsxwriter", index=False)
    wanted = items_of(data)
    for path in tmp_path.iterdir():
        assert items_of(path) == wanted, path.name
    for title in ("plan", "region"):
        assert all(wanted[f"{title}={value}"] == count for value, count in data[title].value_counts().items())
    assert (wanted["calls=3"], wanted["paid=true"]) == ((data.calls == 3).sum(), data.paid.sum())
    spend = [count for item, count in wanted.items() if item.startswith("spend=")]
    assert (len(spend), sum(spend), wanted["day=2024-01-01"]) == (5, data.spend.count(), 300)


def test_spark_gives_the_same_tables_from_any_partitions(spark, tmp_path, lower_limits):
    data = customers().assign(store=["a", "b"] * 300)
    options = {"target": "churn", "by": "store", "where": "region <> 'EU'", "top": 50}
    ruletide.mine(data, out=tmp_path / "embedded", engine="embedded", **options)
    lower_limits(bytes_in_a_chunk=2000)
    ruletide.mine(spark.createDataFrame(data).repartition(3), out=tmp_path / "spark", **options)
    assert_same_tables(tmp_path / "embedded", tmp_path / "spark")


def test_what_is_left_out_is_told_and_can_be_kept():
    data = customers().assign(tags=[["a"]] * 600, seen=pd.date_range("2024", periods=600, freq="37min"))
    result = ruletide.mine(data, attributes=True)
    titles = {item.partition("=")[0] for item in result.to_pandas("items").item}
    assert titles == {"plan", "calls", "spend", "paid", "region", "churn"}
    for told in ("nearly every row: customer_id, remark, seen.", "every row: firm=Acme.", "several values: tags."):
        assert told in " ".join(result.summary.notes)
    kept = items_of(data, discrete=["remark", "firm"], ignore="plan", exclude="paid=true", record="customer_id")
    assert {"remark=remark 7", "firm=Acme", "paid=false"} <= kept.keys()
    assert not {"plan=monthly", "paid=true"} & kept.keys()
    assert "firm=Acme" in ruletide.itemsets(data, attributes=True, top=1).to_pandas()["items"][0]


@pytest.mark.parametrize(
    ("cells", "options", "wanted"),
    [
        (["red", "NA", "None", "?", " ", "N/A"], {}, {"red": 1, "None": 1}),
        (["red", "NA"], {"discrete": "cell"}, {"red": 1, "NA": 1}),
        (["YES", "NO", "NA"], {}, {"YES": 1, "NO": 1}),
        (["1", "1.0", "2,5", "-", "NA", "5+"], {}, {"1": 2, "2.5": 1, "5+": 1}),
        (["02134", "90210", "10001"] * 4, {"bins": 2}, {"02134": 4, "90210": 4, "10001": 4}),
        (
            ["$900", "$1,200", "$45,000.50", "refused"],
            {"edges": "cell=1000"},
            {"under 1000": 1, "1000 or more": 2, "refused": 1},
        ),
        (["0,5", "1,234", "2,5"], {"edges": "cell=1,2"}, {"under 1": 1, "1 to <2": 1, "2 or more": 1}),
        (list("12345") * 4, {"bins": 2}, dict.fromkeys("12345", 4)),
        (list(range(1, 21)), {"title": "age", "bins": 2}, {"under 11": 10, "11 or more": 10}),
        (list(range(1, 21)), {"title": "OrderNo"}, {}),
        (pd.cut([1, 2, 3, 9], [0, 2, 4]), {}, {"(0, 2]": 2, "(2, 4]": 1}),
        (list(range(10)) * 2, {"title": "store_id"}, dict.fromkeys("0123456789", 2)),
    ],
)
def test_cells(cells, options, wanted):
    assert column(cells, **options) == wanted


def test_a_german_export_with_a_row_of_totals(tmp_path):
    (path := tmp_path / "in.csv").write_text(
        "nr;preis;lohn\n1;2,5;987\n2;1,250;1.234\n3;#DIV/0!;1.000.000\nTotal;3,75;\n"
    )
    wanted = {"preis=2.5": 1, "preis=1.25": 1, "lohn=under 1000": 1, "lohn=1000 or more": 2}
    assert items_of(path, edges="lohn=1000") == wanted | {"nr=1": 1, "nr=2": 1, "nr=3": 1}


@pytest.mark.parametrize("options", [{}, {"record": "customer_id"}])
def test_a_row_of_totals_changes_no_range_and_hides_no_constant(options):
    data = customers(12)[["customer_id", "spend", "calls", "firm"]]
    totals = pd.DataFrame({"customer_id": ["Total"], "spend": [data.spend.sum()], "calls": [data.calls.sum()]})
    assert items_of(pd.concat([data, totals]), **options) == items_of(data, **options)


def test_titles_over_several_columns_are_not_the_header(tmp_path):
    (path := tmp_path / "in.csv").write_text("Details,,Values\ntown,plan,calls\nOslo,a,1\nOslo,b,2\nRome,b,2\n")
    assert {item.partition("=")[0] for item in items_of(path)} == {"town", "plan", "calls"}


def test_total_is_a_value_in_a_first_column_of_categories():
    data = pd.DataFrame({"loss": ["Total", "Partial"] * 10, "claim": [9000, 10] * 10})
    assert items_of(data) == {"loss=Total": 10, "loss=Partial": 10, "claim=9000": 10, "claim=10": 10}


def test_chance_ignores_how_many_cells_a_row_fills(lower_limits):
    data = customers()
    data.loc[::2, ["plan", "region", "spend"]] = None
    rules = ruletide.mine(data, attributes=True, estimator="surprise", max_antecedent=2, top=300).to_pandas()
    assert list(rules.expected) == pytest.approx(list(rules.antecedent_count * rules.consequent_count / 600))
    lower_limits(entries_in_a_thread=500)
    split = ruletide.mine(data, attributes=True, estimator="surprise", max_antecedent=2, top=300).to_pandas()
    assert list(split.expected) == list(rules.expected)


def test_discovery_never_pairs_the_values_of_one_column():
    level = np.arange(900) % 3
    data = pd.DataFrame({"a": level, "b (1=low)": level, "c": level, "d": level * 2 + np.arange(900) % 2})
    result = ruletide.discover(data, attributes=True)
    links, bundles = result.to_pandas("links"), result.to_pandas("bundles")
    assert list(links.expected) == pytest.approx(list(links.item_count * links.other_count / 900))
    assert [sorted(item[0] for item in own.item) for _, own in bundles.groupby("bundle")] == [list("abcd")] * 3
    assert result.to_pandas("substitutes").empty


def test_a_target_finds_what_leads_to_its_rare_value():
    rules = ruletide.mine(customers(3000), target="Churn").to_pandas()
    assert {side[0] for side in rules.consequent} == {"churn=yes", "churn=no"}
    assert not any(item.startswith("churn=") for side in rules.antecedent for item in side)
    assert max(map(len, rules.antecedent)) == 2  # A third item adds only luck here.
    assert max(map(len, ruletide.mine(customers(), target="churn", keep_redundant=True).to_pandas().antecedent)) == 3
    assert {tuple(side) for side in rules.antecedent[:2]} == {("calls=4", "plan=monthly"), ("calls=5", "plan=monthly")}
    others = ruletide.mine(customers(), target="churn", consequents="churn=no", antecedents=["plan"]).to_pandas()
    assert {(*rule.antecedent, *rule.consequent) for rule in others.itertuples()} == {
        (f"plan={plan}", "churn=no") for plan in ("monthly", "yearly", "None")
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "chrun"}, "Did you mean 'churn'.*customer_id, plan"),
        ({"target": "churn", "by": "churn"}, "another option takes"),
        ({"target": "remark"}, "No rule can end in remark.*nearly every row"),
        ({"target": "churn", "consequents": "paid=true"}, "Choose from: 'churn=no', 'churn=yes'"),
        ({"target": "churn", "wide": True}, "--target needs --attributes"),
        ({"attributes": True, "edges": "spend"}, "age=18,40,65"),
        ({"attributes": True, "edges": "plan=3"}, "holds no numbers"),
        ({"attributes": True, "bins": 1}, "--bins"),
        ({"attributes": True, "where": "spend < 0"}, "No row meets"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ruletide.InputError, match=message):
        ruletide.mine(customers(), **options)


def test_columns_of_one_name_are_refused():
    with pytest.raises(ruletide.InputError, match="count as one name"):
        items_of(pd.DataFrame({"x": [1], "X": [2]}))


def test_a_new_month_moves_no_range_until_they_are_cut_afresh(tmp_path):
    def mine(**options):
        summary = ruletide.mine(folder, attributes=True, period_column="month", out=out, **options).summary
        items = table(out, "items")
        return summary, {month: dict(own[["item", "count"]].values) for month, own in items.groupby("period")}

    (folder := tmp_path / "in").mkdir()
    out = tmp_path / "out"
    customers().assign(month=1, score=None).to_csv(folder / "1.csv", index=False)
    _, first = mine()
    customers().assign(month=2, spend=1e6, firm="Zenith", score=range(600)).to_csv(folder / "2.csv", index=False)
    summary, second = mine()
    assert (summary.files, summary.recomputed, second["1"]) == (1, ["2"], first["1"])
    [highest] = (item for item in first["1"] if item.endswith("or more"))
    assert (second["2"][highest], second["2"]["firm=Zenith"]) == (600, 600)
    assert sum(item.startswith("score=") for item in second["2"]) == 5
    assert (mine()[0].files, mine(top=5)[1]) == (0, second)
    summary, fresh = mine(top=5, recut=True)
    assert (summary.recomputed, fresh["2"]["spend=1000000"]) == (["1", "2"], 600)
    assert mine(top=5)[0].files == 0
    (folder / "1.csv").unlink()
    with pytest.raises(ruletide.InputError, match="cannot keep 1"):
        mine(top=5, recut=True, keep_stored=True)


def test_writing_a_result_to_a_folder_keeps_the_ranges_stored_there(tmp_path):
    first, second = customers().assign(month=1), customers().assign(month=2, spend=1e6)
    ruletide.mine(first, attributes=True, period_column="month", out=tmp_path)
    result = ruletide.mine(pd.concat([first, second]), attributes=True, period_column="month")
    result.write(tmp_path)
    assert (result.summary.unchanged, result.summary.recomputed) == (["1"], ["2"])
    assert "These are the stored ranges" in " ".join(result.summary.notes)


def test_recommend_uses_the_stored_ranges_and_offers_only_for_empty_cells(tmp_path):
    data = pd.DataFrame({"age": np.arange(20, 80).repeat(3), "town": ["Oslo", "Bergen"] * 90})
    data["plan"] = np.where(data.age < 50, "prepaid", "contract")
    ruletide.mine(data, attributes=True, bins=2, out=tmp_path)
    new = pd.DataFrame({"AGE": [5, 120], "town": ["Paris", "Oslo"], "extra": [1, 2]})
    offers = ruletide.recommend(tmp_path, new).to_pandas()
    assert list(offers.item) == ["plan=prepaid", "plan=contract", "plan=contract", "plan=prepaid"]
    assert list(offers.antecedent[0]) == ["age=under 50"]
    with pytest.raises(ruletide.InputError, match="where age was cut"):
        ruletide.recommend(table(tmp_path, "rules"), data, attributes=True)


def test_evaluate_judges_rules_for_a_target():
    metrics = ruletide.evaluate(customers(), target="churn", ranks=3).to_pandas()
    assert set(metrics.ranking) == {"least-lift", "surprise", "direct"}


def test_a_file_without_a_header_is_refused_until_it_is_said(tmp_path):
    path = save_workbook(tmp_path / "in.xlsx", rows=[["p", "x", 5], ["e", "x", 4], ["p", "b", 5], ["e", "b", 4]])
    with pytest.raises(ruletide.InputError, match="--no-header"):
        items_of(path)
    assert items_of(path, no_header=True)["3=5"] == 2


@pytest.mark.parametrize(("layout", "items"), [("attributes", {"column 3=0", "column 3=1"}), ("one_hot", {"column 3"})])
def test_a_column_with_no_heading_is_not_lost(tmp_path, layout, items):
    (file := tmp_path / "table.csv").write_text("tea,ham,,jam\n1,1,1,0\n1,0,0,1\n0,0,1,1\n1,1,1,0\n")

    def found(**options):
        names = ruletide.mine(file, **{layout: True}, **options).to_pandas("items").item
        return {name for name in names if not name.startswith(("tea", "jam", "ham"))}

    assert (found(), found(ignore="column 3")) == (items, set())
