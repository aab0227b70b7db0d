"""The categories that a result stores."""

import pandas as pd
import pytest

import ruletide

PRODUCTS = pd.DataFrame(
    {
        "product": ["tea", "coffee", "scone", "bun", "jam", "honey"],
        "title": ["Tea", "Coffee", "Scone", "Bun", "Jam", "Honey"],
        "shelf": [1, 1, 1, 2, 2, 2],
        "price": [1.5, 1.5, 2.5, 2.5, 2.5, 1.5],
        "aisle": ["drinks", "drinks", "bakery", "bakery", "spreads", "spreads"],
        "shop": "north",
    }
)
AISLES = dict(zip(PRODUCTS["product"], PRODUCTS.aisle, strict=True))
SALES = pd.DataFrame({"bill": [1, 1, 1, 2, 2, 2], "product": ["tea", "scone", "jam", "coffee", "bun", "honey"]})


def stored(sales=SALES, **options):
    rows = ruletide.mine(sales, record="bill", item="product", **options).to_pandas("categories")
    return {
        name: dict(zip(own.item, own.item_category, strict=True))
        for name, own in rows.groupby("item_column", sort=False)
    }


@pytest.mark.parametrize("form", ["frame", "csv", "xlsx"])
def test_columns_that_sort_items_into_kinds_are_stored_unasked(tmp_path, form):
    table = PRODUCTS if form == "frame" else tmp_path / f"products.{form}"
    if form != "frame":
        (PRODUCTS.to_csv if form == "csv" else PRODUCTS.to_excel)(table)
    found = stored(item_table=table)
    assert list(found) == ["aisle", "shelf"]
    assert found["aisle"] == AISLES


def test_the_column_of_across_leads_wherever_it_is_from():
    assert list(stored(item_table=PRODUCTS, across="shelf")) == ["shelf", "aisle"]
    assert stored(SALES.assign(aisle=SALES["product"].map(AISLES)), across="aisle") == {"aisle": AISLES}


def test_under_level_the_categories_of_categories_are_stored():
    table = PRODUCTS.assign(rack=list("abccdd"))
    table["side"] = table.rack.map({"a": "left", "b": "left", "c": "right", "d": "right"})
    assert stored(item_table=table, level="rack")["side"] == {"a": "left", "b": "left", "c": "right", "d": "right"}
    assert "shelf" not in stored(item_table=table, level="rack")  # Rack c spans two shelves.


def test_odd_columns_that_no_option_names_stop_no_run(tmp_path):
    odd = PRODUCTS.assign(tags=[["hot"], [], None, ["a", "b"], [], []], extra=[{"a": 1}, 2, "x", None, 1.5, b"x"])
    assert stored(item_table=odd)["aisle"] == AISLES
    pd.concat([PRODUCTS, PRODUCTS.shelf], axis=1).to_csv(tmp_path / "twice.csv", index=False)
    assert list(stored(item_table=tmp_path / "twice.csv")) == ["aisle"]


def test_a_new_category_reaches_the_folder_with_no_mining(tmp_path):
    SALES.assign(category="all").to_csv(tmp_path / "sales.csv", index=False)
    options = {"record": "bill", "item": "product", "by": "category", "out": tmp_path / "out"}
    ruletide.mine(tmp_path / "sales.csv", item_table=PRODUCTS[["product"]], **options)
    assert not ruletide.open(options["out"]).folder.has("categories")
    assert not ruletide.mine(tmp_path / "sales.csv", item_table=PRODUCTS, **options).summary.recomputed
    found = ruletide.open(options["out"]).table("categories", item="tea", group="all")
    assert sorted(found.item_category) == ["1", "drinks"]
