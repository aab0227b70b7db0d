"""Small inputs on which other miners have failed."""

import json
import math

import pandas as pd
import pytest
from click.testing import CliRunner

import ruletide
from ruletide import cli
from tests.mining import arrows, baskets, frame, mined, table


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.mark.parametrize("layout", ["arrays", "rows", "delimited", "one-hot", "baskets", "json"])
def test_an_item_counts_once_in_a_record(layout, tmp_path, out):
    records = [["tea", "tea", "jam"], ["tea"], ["jam"]]
    rows = pd.DataFrame({"items": records})
    (tmp_path / "b.txt").write_text("".join(" ".join(record) + "\n" for record in records))
    rows.to_json(tmp_path / "b.jsonl", orient="records", lines=True)
    data, options = {
        "arrays": (rows, {"items": "items"}),
        "rows": (rows.explode("items").reset_index(), {"record": "index", "item": "items"}),
        "delimited": (rows.map("|".join), {"items": "items", "item_separator": "|"}),
        "one-hot": (pd.DataFrame({"tea": [2, 1, 0], "jam": [True, False, True]}), {"one_hot": True}),
        "baskets": (tmp_path / "b.txt", {}),
        "json": (tmp_path / "b.jsonl", {"items": "items"}),
    }[layout]
    ruletide.mine(data, out=out, **options)
    rules = table(out, "rules")
    assert arrows(rules) == ["jam>tea", "tea>jam"]
    assert list(rules.loc[1, ["count", "antecedent_count", "lift"]]) == [1, 2, 3 / 4]


def test_null_and_empty_are_no_items_but_their_names_are(spark, out):
    records = [["a", "b", None], ["a", None], ["b", ""], ["NA", "nan"]]
    result = ruletide.mine(frame(spark, records), items="items", out=out)
    assert result.summary.dropped == {"empty or null items": 3}
    assert set(arrows(table(out, "rules"))) == {"a>b", "b>a", "NA>nan", "nan>NA"}


def test_zero_denominators_are_null_or_infinite_and_json_stays_valid(out):
    rules = mined(baskets("uv x4"), out, measure="all")
    assert list(rules.confidence) == list(rules.lift) == [1, 1]
    assert rules.conviction.isna().all()
    assert math.isinf(mined(baskets("uv x4, w"), out, measure="all").conviction[0])
    printed = CliRunner().invoke(cli.ruletide, ["show", str(out), "--format", "json"]).stdout
    assert len(json.loads(printed, parse_constant=pytest.fail)) == 2


def test_a_support_threshold_is_exact(out):
    assert arrows(mined(baskets("pq x7, r x93"), out, min_support=0.07)) == ["p>q", "q>p"]


def test_a_count_given_as_support_is_refused(out):
    with pytest.raises(ruletide.InputError, match=r"from 0 to 1.*--min-count"):
        mined(baskets("ab x20"), out, min_support=10)
    assert not out.exists()


@pytest.mark.usefixtures("idle_spark")
def test_no_pairs_give_empty_tables_and_the_reason(out):
    result = ruletide.mine(pd.DataFrame({"items": baskets("a, b, c")}), items="items", out=out, trends=True)
    assert result.rules.count() == result.history.count() == 0
    assert {"period", "antecedent", "score", "lift"} <= set(pd.read_parquet(out / "rules"))
    assert "no record holds two items" in result.summary.notes[-1]


def test_quotes_and_encodings_in_csv(tmp_path, out):
    text, file = 'id,item\n1,"9"" pan, œuf"\n1,crème\n', tmp_path / "in.csv"
    options = {"record": "id", "item": "item", "out": out}
    saved = [
        (text.encode(), None),
        (text.replace("\n", "\r\n").encode("utf-8-sig"), None),
        (text.encode("cp1252"), "windows-1252"),
    ]
    for content, encoding in saved:
        file.write_bytes(content)
        ruletide.mine(file, encoding=encoding, **options)
        assert arrows(table(out, "rules")) == ['9" pan, œuf>crème', 'crème>9" pan, œuf']
    with pytest.raises(ruletide.InputError, match="--encoding"):
        ruletide.mine(file, **options)


@pytest.mark.parametrize("partitions", [1, 5])
def test_ties_within_an_antecedent_go_by_name(spark, out, partitions):
    records = frame(spark, baskets("ab x5, ac x3, ad x3, ae x1"), partitions)
    ruletide.mine(records, items="items", top_per_antecedent=2, out=out)
    assert [rule for rule in arrows(table(out, "rules")) if rule[0] == "a"] == ["a>b", "a>c"]


def test_much_evidence_outranks_one_lucky_record(out):
    order = arrows(mined(baskets("ab x1, cd x90, c x10, e x99"), out))
    assert order.index("c>d") < order.index("a>b")


def test_a_longer_antecedent_is_counted_in_all_its_records(out):
    rules = mined(baskets("wxyz x2, wxy x1, wv x4, vxyz x1, xy x2"), out, max_antecedent=3, keep_redundant=True)
    assert list(rules.loc[arrows(rules).index("xy>w"), ["count", "antecedent_count"]]) == [3, 6]


def test_one_long_record_has_only_its_pair_rules(out):
    assert len(mined([[f"i{number}" for number in range(40)]], out, max_antecedent=9)) == 1560


def test_allowed_consequents_change_no_count(tmp_path, out):
    (tmp_path / "right.txt").write_text("z\n")
    rules = mined(baskets("abz x2, az x1, bz x1, a x1"), out, consequents=tmp_path / "right.txt")
    assert arrows(rules) == ["b>z", "a>z"]
    assert rules[["confidence", "records", "lift"]].values.tolist() == [[1, 5, 5 / 4], [3 / 4, 5, 15 / 16]]


def test_recommendations_leave_out_what_a_record_has(tmp_path, out):
    mined(baskets("az x3, bz x2, by x1"), out)
    asked = pd.DataFrame({"id": [7, 8, 9, 10], "items": [["a", "b"], ["a", "z"], ["unseen"], None]})
    ruletide.recommend(out, asked, items="items", record="id", no_fill=True, out=tmp_path / "next")
    found = table(tmp_path / "next", "recommendations").sort_values(["id", "rank"])
    assert found[["id", "item", "antecedent"]].values.tolist() == [[7, "z", ("a",)], [7, "y", ("b",)], [8, "b", ("z",)]]


@pytest.mark.parametrize(("where", "items"), [("price > 0", {"a", "b", "c"}), ("price > 9.5", {"b"})])
def test_csv_prices_compare_as_numbers(tmp_path, out, where, items):
    (tmp_path / "in.csv").write_text("id,item,price\n1,a,0.85\n1,b,10\n1,c,9\n")
    ruletide.mine(tmp_path / "in.csv", record="id", item="item", where=where, out=out)
    assert set(table(out, "items").item) == items


def test_a_filtered_rule_hides_no_longer_one(out):
    records = baskets("ay x70, aby x20, a x10, b x10")
    assert "ab>y" in arrows(mined(records, out, estimator="direct:5", max_antecedent=2, min_confidence=0.95))


def test_a_period_that_has_no_rules_any_more_loses_its_old_ones(out):
    def mine(second):
        rows = pd.DataFrame({"period": ["one", "two"], "items": [["a", "b"], second]})
        return ruletide.mine(rows, items="items", period_column="period", out=out)

    mine(["c", "d"])
    [first_file] = (out / "rules").glob("one*")
    written = first_file.stat().st_mtime_ns
    assert mine(["c"]).summary.recomputed == ["two"]
    assert list(table(out, "rules").period) == ["one", "one"]
    assert first_file.stat().st_mtime_ns == written


def test_a_row_of_totals_is_not_taken_for_a_record(tmp_path, out):
    (tmp_path / "in.csv").write_text("id,a,b\n1,1,1\n2,1,0\nTotal,2,1\n")
    options = {"one_hot": True, "record": "id", "out": out}
    with pytest.raises(ruletide.InputError, match="row of totals"):
        ruletide.mine(tmp_path / "in.csv", **options)
    assert ruletide.mine(tmp_path / "in.csv", where="id != 'Total'", **options).summary.records == 2


def test_a_code_fence_is_not_a_name(tmp_path, out):
    (tmp_path / "names.txt").write_text("```text\ntea\njam\n```\n")
    texts = pd.DataFrame({"text": ["tea and jam ``` ```text"]})
    ruletide.mine(texts, text="text", vocabulary=tmp_path / "names.txt", out=out)
    assert list(table(out, "items").item) == ["jam", "tea"]
