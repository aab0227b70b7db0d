"""The options on items, each against the same input prepared with pandas."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ruletide
from ruletide import cli
from ruletide.errors import InputError
from tests.mining import assert_same_tables, table

MANUAL = Path(__file__).parents[2] / "docs" / "items.md"
ROWS = {"record": "invoice", "item": "sku"}
PRODUCTS = pd.DataFrame(
    {
        "sku": [f"s{number}" for number in range(12)],
        "name": ["Mug", "Mug", *(f"Thing {number}" for number in range(2, 12))],
        "shelf": [f"shelf {number // 2}" for number in range(12)],
        "aisle": [f"aisle {number // 4}" for number in range(12)],
        "price": np.arange(12) + 0.25,
    }
)


@pytest.fixture
def sales():
    random = np.random.default_rng(0)
    invoices = random.integers(0, 120, 500)
    lines = pd.DataFrame({"invoice": invoices, "month": invoices % 2, "sku": random.choice(PRODUCTS.sku, 500)})
    return lines.assign(quantity=random.integers(1, 9, 500))


def rules(data, **options):
    return ruletide.mine(data, **options).to_pandas()


def assert_same_rules(found, wanted):
    assert len(wanted)
    pd.testing.assert_frame_equal(found[wanted.columns], wanted)


def notes(result):
    return " ".join(result.summary.notes)


@pytest.mark.parametrize("kind", ["csv", "semicolons", "xlsx", "parquet", "frame", "indexed", "input"])
def test_a_level_is_mined_as_if_it_were_the_item(sales, tmp_path, kind):
    path = tmp_path / f"products.{kind.replace('semicolons', 'csv')}"
    save = {
        "csv": lambda: PRODUCTS.to_csv(path),
        "semicolons": lambda: path.write_text("Our range\n\n" + PRODUCTS.rename(columns=str.upper).to_csv(sep=";")),
        "xlsx": lambda: PRODUCTS.to_excel(path, index=False),
        "parquet": lambda: PRODUCTS.to_parquet(path),
    }
    save.get(kind, str)()
    given = {"frame": PRODUCTS, "indexed": PRODUCTS.set_index("sku"), "input": None}.get(kind, path)
    joined = sales.merge(PRODUCTS)
    found = rules(joined if given is None else sales, **ROWS, item_table=given, level="shelf")
    assert_same_rules(found, rules(joined, record="invoice", item="shelf"))


def test_numbered_baskets_join_by_number_or_by_name(tmp_path):
    (tmp_path / "baskets.txt").write_text("@ITEM=1=rye\n@ITEM=2=bun\n@ITEM=3=tea\n@ITEM=4=bag\n1 3 4\n2 3\n1 2\n3\n")
    (tmp_path / "taxonomy.csv").write_text("child,parent\n1,10\nbun,10\n3,20\n4,30\n10,100\n")
    found = rules(tmp_path / "baskets.txt", item_table=tmp_path / "taxonomy.csv", level="parent", exclude=4)
    assert_same_rules(found, rules(pd.DataFrame({"items": [[10, 20], [10, 20], [10], [20]]}), items="items"))


@pytest.mark.parametrize("in_table", [True, False])
@pytest.mark.parametrize("mined", ["sku", "shelf"])
def test_across_keeps_the_pairs_whose_sides_differ(sales, in_table, mined):
    joined, aisle = sales.merge(PRODUCTS), dict(zip(PRODUCTS[mined], PRODUCTS.aisle, strict=True))
    options = {"item_table": PRODUCTS if in_table else None, "level": "shelf" if mined == "shelf" else None}
    found = rules(sales if in_table else joined, **ROWS, across="aisle", **options)
    every = rules(joined, record="invoice", item=mined)
    wanted = every[every.antecedent.str[0].map(aisle) != every.consequent.str[0].map(aisle)]
    assert len(wanted) < len(every)
    assert_same_rules(found, wanted.drop(columns="rank").reset_index(drop=True))


def test_doubtful_categories_are_pointed_out(sales):
    products = PRODUCTS.assign(aisle=[None, "Aisle 0", *PRODUCTS.aisle[2:]])
    told = notes(ruletide.mine(sales, **ROWS, item_table=products, across="aisle"))
    assert "look alike, such as 'Aisle 0', 'aisle 0'" in told
    assert "aisle is empty for 1 item" in told


def test_a_workbooks_sheet_and_column_may_be_named(sales, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "shop.xlsx") as workbook:
        sales.to_excel(workbook, sheet_name="Sales")
        for name, products in {"Now": PRODUCTS, "Old": PRODUCTS[:6]}.items():
            products.rename(columns={"sku": "code"}).to_excel(workbook, sheet_name=name)
    options = {**ROWS, "sheet": "Sales", "item_table": path, "item_key": "code", "level": "shelf"}
    with pytest.raises(InputError, match=r"several sheets.*--item-sheet"):
        rules(path, **options)
    assert_same_rules(rules(path, **options, item_sheet="now"), rules(sales.merge(PRODUCTS), **ROWS, level="shelf"))


def test_evaluate_judges_only_rules_across_categories():
    records = pd.DataFrame({"items": [["s0", "s1"]] * 60 + [["s0"], ["s4"]] * 30 + [["s0", "s4"]] * 5})
    options = {"items": "items", "estimator": "mle", "ranks": [1], "item_table": PRODUCTS}
    best = [ruletide.evaluate(records, **options, across=across).to_pandas() for across in (None, "aisle")]
    assert best[0].held_out_confidence[0] == 1 > 0.5 > best[1].held_out_confidence[0]


@pytest.mark.parametrize("in_table", [True, False])
def test_items_that_share_a_label_show_their_ids(sales, in_table):
    data, given = (sales, PRODUCTS) if in_table else (sales.merge(PRODUCTS), None)
    result = ruletide.mine(data, **ROWS, label="name", item_table=given)
    labels = result.to_pandas("items").set_index("item").label
    assert list(labels[["s0", "s1", "s2"]]) == ["Mug (s0)", "Mug (s1)", "Thing 2"]
    assert (result.to_pandas().consequent.str[0].map(labels) == result.to_pandas().consequent_label.str[0]).all()


def test_a_category_takes_only_a_label_that_its_items_share(sales):
    products = PRODUCTS.assign(title=PRODUCTS.shelf.str.title())
    named, unnamed = (
        ruletide.mine(sales, **ROWS, item_table=products, level="shelf", label=own) for own in ("title", "name")
    )
    assert named.to_pandas("items").label[0] == "Shelf 0"
    assert unnamed.to_pandas("items").label[0] == "shelf 0"
    assert "categories of --level go by their own names" in notes(unnamed)


def test_what_the_table_lacks_or_repeats_is_counted(sales):
    products = pd.concat([PRODUCTS[2:], PRODUCTS[3:5], pd.DataFrame({"shelf": ["lost"]})])
    result = ruletide.mine(sales, **ROWS, item_table=products, level="shelf")
    assert result.summary.dropped == {"items with no category": sales.sku.isin(["s0", "s1"]).sum()}
    assert result.summary.records == sales.invoice.nunique()
    assert all(words in notes(result) for words in ("lacks 2 items: 's0', 's1'", "2 repeated keys", "no sku: 1 row"))


@pytest.mark.parametrize("in_table", [True, False])
def test_items_are_excluded_by_name_or_label(sales, in_table):
    joined = sales.merge(PRODUCTS)
    data, given = (sales, PRODUCTS) if in_table else (joined, None)
    result = ruletide.mine(data, **ROWS, label="name", item_table=given, exclude=["s5", "Mug", "Muggle"])
    is_out = joined.sku.isin(["s0", "s1", "s5"])
    assert_same_rules(result.to_pandas(), rules(joined.assign(sku=joined.sku.mask(is_out)), **ROWS, label="name"))
    assert result.summary.dropped == {"excluded items": is_out.sum()}
    assert "--exclude matched no item for 'Muggle'." in notes(result)


@pytest.mark.parametrize("level", [None, "aisle"])
def test_a_size_is_in_items_once_a_records_rows_are_joined(sales, tmp_path, lower_limits, level):
    lower_limits(bytes_in_a_chunk=1, bytes_in_a_bucket=2000, items_in_a_record=4)
    for part in range(3):
        sales[part::3].to_csv(tmp_path / f"{part}.csv")
    result = ruletide.mine(tmp_path, **ROWS, item_table=PRODUCTS, level=level, exclude="s3", max_record_size=4)
    joined = sales.merge(PRODUCTS)
    joined.loc[joined.sku == "s3", ["sku", "aisle"]] = None
    is_small = joined.groupby("invoice").sku.transform("nunique") <= 4
    assert_same_rules(result.to_pandas(), rules(joined[is_small], record="invoice", item=level or "sku"))
    assert result.summary.dropped["records over --max-record-size"] == joined[~is_small].invoice.nunique()


def test_a_period_of_outsize_records_alone_is_no_period():
    records = pd.DataFrame({"items": ["a,b", "a,b,c", "a,b,c"], "month": [1, 1, 2]})
    result = ruletide.mine(records, items="items", period_column="month", max_record_size=2)
    assert result.to_pandas("periods")[["period", "records"]].values.tolist() == [["1", 1]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"item_table": PRODUCTS.rename(columns={"sku": "code"}), "level": "shelf"}, "no column 'sku' .*--item-key"),
        ({"item_table": PRODUCTS, "item_key": "name", "level": "shelf"}, "none of the input's items, such as 's0'"),
        ({"item_table": PRODUCTS, "level": "shelve"}, "item table .*Did you mean 'shelf'.*invoice, month"),
        ({"item_table": PRODUCTS[:0], "level": "shelf"}, "no rows"),
        ({"item_table": {"s0": "tea"}}, "--item-table should be a path or a DataFrame"),
        ({"item_table": PRODUCTS.assign(sku="s0"), "level": "shelf"}, "repeats sku 's0', with both 'shelf 0' and"),
        ({"item_table": PRODUCTS.assign(shelf="top"), "level": "shelf"}, "only one category, 'top'"),
        ({"item_table": PRODUCTS.assign(shelf=None), "level": "shelf"}, "no category"),
        ({"item_table": PRODUCTS.assign(shelf="top"), "across": "shelf"}, "all items one category, 'top'"),
        ({"item_table": PRODUCTS, "level": "aisle", "across": "shelf"}, "'aisle 0' has both 'shelf 0' and 'shelf 1'"),
        ({"item_table": PRODUCTS.assign(price="ask"), "value": "price"}, "price of 's0' is 'ask'"),
        ({"item_table": PRODUCTS.assign(price=[[1]] * 12), "value": "price"}, "'price' holds list"),
        ({"across": "quantity"}, "one quantity for each item"),
        ({"item_key": "sku"}, "--item-key needs --item-table"),
        ({"exclude": list(PRODUCTS.sku), "level": "month"}, "no category"),
        ({"max_record_size": 1, "where": "invoice = 7"}, "Every record has more than 1 item"),
    ],
)
def test_what_cannot_be_mined_is_refused(sales, options, message):
    with pytest.raises(InputError, match=message):
        ruletide.mine(sales, **ROWS, **options)


@pytest.mark.parametrize(
    ("options", "change"),
    [
        ({"value": "quantity * 2"}, {"quantity": 100}),
        ({"across": "aisle"}, {"aisle": "aisle 9"}),
    ],
)
def test_a_period_is_mined_again_when_its_values_or_categories_change(sales, tmp_path, options, change):
    lines = sales.merge(PRODUCTS).query("sku != 's0' or month == 1")
    options = {**ROWS, **options, "period_column": "month"}
    ruletide.mine(lines, **options, out=tmp_path / "again")
    changed = lines.assign(**{name: lines[name].mask(lines.sku == "s0", value) for name, value in change.items()})
    assert ruletide.mine(changed[::-1], **options, out=tmp_path / "again").summary.recomputed == ["1"]
    ruletide.mine(changed, **options, out=tmp_path / "fresh")
    assert_same_tables(tmp_path / "again", tmp_path / "fresh")


def test_a_changed_item_table_is_noticed(sales, tmp_path):
    sales.to_csv(tmp_path / "sales.csv")

    def recomputed(products):
        products.to_csv(tmp_path / "products.csv")
        options = {"item_table": tmp_path / "products.csv", "label": "name", "out": tmp_path / "out"}
        return ruletide.mine(tmp_path / "sales.csv", **ROWS, **options).summary.recomputed

    assert recomputed(PRODUCTS) == ["all"]
    assert recomputed(PRODUCTS[::-1].assign(price=0)) == []
    assert recomputed(PRODUCTS.replace("Thing 2", "Teapot")) == ["all"]
    assert "Teapot" in set(table(tmp_path / "out", "items").label)


def test_the_manuals_commands_run(sales, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    sales.rename(columns={"sku": "product"}).to_csv("sales.csv")
    PRODUCTS.rename(columns={"sku": "product", "name": "title"}).to_csv("products.csv")
    for command in re.findall(r"(?m)^ruletide (.*)", MANUAL.read_text(encoding="utf-8")):
        cli.ruletide(command.split(), standalone_mode=False)
    assert capsys.readouterr().out.count("The item table, joined on product") == 3
