"""`itemsets` as users call it. tests/miners has the search itself."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner
from mlxtend.frequent_patterns import fpgrowth, fpmax

import ruletide
from ruletide import InputError, cli
from tests.mining import assert_same_tables, baskets

RECORDS = pd.DataFrame({"items": baskets("abc x3, ab x2, cd, a")})


def listed(data=RECORDS, **options):
    found = ruletide.itemsets(data, items="items", **options).to_pandas()
    assert list(found["rank"]) == list(range(1, len(found) + 1))
    return " ".join(f"{''.join(items)}:{count}" for items, count in zip(found["items"], found["count"], strict=True))


def printed(*arguments):
    return CliRunner().invoke(cli.ruletide, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({}, "ab:5 abc:3 cd:1"),
        ({"top": 2}, "ab:5 abc:3"),
        ({"min_size": 1, "min_count": 4}, "a:6 ab:5 c:4"),
        ({"kind": "Frequent", "min_support": 0.4}, "ab:5 ac:3 bc:3 abc:3"),
        ({"kind": "frequent", "max_size": 1}, "a:6 b:5 c:4 d:1"),
        ({"kind": "maximal", "min_count": 1}, "abc:3 cd:1"),
    ],
)
def test_the_options_choose_the_itemsets(options, wanted):
    assert listed(**options) == wanted


def test_a_threshold_lifts_the_default_top():
    wide = pd.DataFrame({"items": [list("abcdefghijklmn")]})
    assert len(ruletide.itemsets(wide, items="items", kind="frequent").to_arrow()) == 10_000
    assert len(ruletide.itemsets(wide, items="items", kind="frequent", min_count=1).to_arrow()) == 2**14 - 15


@pytest.mark.parametrize(("kind", "peer"), [("frequent", fpgrowth), ("maximal", fpmax)])
def test_a_one_hot_table_gives_mlxtends_itemsets(kind, peer):
    one_hot = RECORDS["items"].str.join("|").str.get_dummies().astype(bool)
    ours = ruletide.itemsets(one_hot, one_hot=True, kind=kind, min_support=0.1, min_size=1).to_pandas()
    theirs = peer(one_hot, 0.1, use_colnames=True)
    supports = dict(zip(map(frozenset, ours["items"]), ours["support"], strict=True))
    assert supports == pytest.approx(dict(zip(theirs["itemsets"], theirs["support"], strict=True)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "maximal"}, "give --min-support or --min-count"),
        ({"kind": "largest"}, "--kind should be 'frequent', 'closed' or 'maximal'"),
        ({"min_size": 3, "max_size": 2}, "--min-size 3 is more than --max-size 2"),
        ({"min_support": 5}, "--min-count"),
        ({"min_confidence": 0.5}, "no option 'min_confidence'"),
    ],
)
def test_wrong_options_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        listed(**options)


def test_an_empty_listing_says_why():
    assert "a lower --min-support" in ruletide.itemsets(RECORDS, items="items", min_count=6).summary.notes[-1]
    singles = pd.DataFrame({"items": ["a;b", "a;b"]})
    assert "--item-separator" in ruletide.itemsets(singles, items="items").summary.notes[-1]


@pytest.fixture
def sales(tmp_path):
    rows = pd.DataFrame({"item": baskets("abc x3, ab x2, cd, a") * 4, "shop": ["x", "y"] * 14})
    rows = rows.assign(month=["1"] * 14 + ["2"] * 14).explode("item")
    rows.assign(name=rows.item.replace({"a": "=tea", "b": "jam", "c": "bun"})).to_csv(
        tmp_path / "s.csv", index_label="id"
    )
    return tmp_path / "s.csv"


LAYOUT = {"record": "id", "item": "item", "label": "name", "by": "shop", "period_column": "month"}


def test_a_second_run_mines_only_what_changed(sales, tmp_path):
    ruletide.itemsets(sales, **LAYOUT, out=tmp_path / "out")
    with sales.open("a") as file:
        file.write("99,c,x,2,bun\n99,d,x,2,d\n99,a,x,2,=tea\n")
    summary = ruletide.itemsets(sales, **LAYOUT, out=tmp_path / "out").summary
    assert (summary.unchanged, summary.recomputed) == (["1"], ["2"])
    fresh = ruletide.itemsets(sales, **LAYOUT, out=tmp_path / "fresh")
    assert summary.itemsets == len(fresh.to_arrow()) > 12
    assert_same_tables(tmp_path / "out", tmp_path / "fresh", ["itemsets", "items", "periods"])
    assert ruletide.itemsets(sales, **LAYOUT, top=1, out=tmp_path / "out").summary.recomputed == ["1", "2"]


def test_the_command_prints_searches_and_exports_by_labels(sales, tmp_path):
    out, options = tmp_path / "out", [f"--{name.replace('_', '-')}={value}" for name, value in LAYOUT.items()]
    closing = printed("itemsets", sales, *options, "--out", out)
    assert "=tea + jam" in closing
    assert "12 closed itemsets" in closing
    found = json.loads(
        printed("show", out, "--item", "bun", "--min-support", "0.4", "--period", "2", "--format", "json")
    )
    assert [(row["shop"], row["items"], row["count"]) for row in found] == [("x", [*"abc"], 3), ("y", [*"abc"], 3)]
    printed("show", out, "--out", tmp_path / "sets.xlsx")
    header, first, *_ = pd.read_excel(tmp_path / "sets.xlsx", header=None, engine="calamine").values
    assert dict(zip(header, first, strict=True))["items_label"] == "=tea + jam"
    with pytest.raises(InputError, match="use --item"):
        printed("show", out, "--antecedent", "jam")
    with pytest.raises(InputError, match="has no rules"):
        ruletide.recommend(out, sales)
