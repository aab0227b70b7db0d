"""Values and examples, against a walk through every record."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import ruletide
from ruletide.errors import InputError
from ruletide.read.formula import Formula
from ruletide.read.numbers import as_amounts
from tests.mining import table

ROWS = {"record": "invoice", "item": "sku"}


@pytest.fixture(scope="module")
def sales():
    """Generated: some noise, and items 2k and 2k + 1 planted together."""
    random, lines = np.random.default_rng(0), []
    for invoice in random.permutation(1200):
        pair = 2 * random.integers(12)
        skus = [*random.integers(0, 40, random.integers(4)), *[pair, pair + 1] * int(random.random() < 0.6), 99]
        lines += [(invoice, invoice % 2, f"s{sku}", random.integers(-1, 6), random.integers(999) / 100) for sku in skus]
    return pd.DataFrame(lines, columns=["invoice", "month", "sku", "quantity", "price"])


def records_of(sales):
    """By period and id, what each item is worth, in cents."""
    records = {}
    for invoice, month, sku, quantity, price in sales.itertuples(index=False):
        record = records.setdefault(str(month), {}).setdefault(invoice, {})
        record[sku] = record.get(sku, 0) + quantity * round(price * 100)
    return records


def holders(records, period, items):
    return {name: record for name, record in records[period].items() if record.keys() >= set(items)}


def assert_values(rows, itemsets, records):
    assert len(rows) > 10
    cents = [
        sum(record[item] for record in holders(records, period, items).values() for item in items)
        for period, items in zip(rows.period, itemsets, strict=True)
    ]
    assert list(rows.value) == [total / 100 for total in cents]
    assert list(rows.value_beyond_chance) == pytest.approx(list(rows.value * (1 - rows.expected / rows["count"])))


def assert_examples(links, records, name_of=lambda name: name):
    assert len(links) > 10
    for link in links.itertuples():
        held = holders(records, link.period, (link.item, link.other))
        best = sorted((len(record), name_of(name)) for name, record in held.items())[:3]
        assert list(link.examples) == [str(name) for _, name in best]


@pytest.mark.parametrize("options", [{"top": "all"}, {"classic": True, "min_count": 4, "max_consequent": 2}])
def test_a_rules_value_is_that_of_all_its_items(sales, lower_limits, options):
    lower_limits(rows_in_a_part=300)
    lines = sales[sales.invoice < 300]
    rules = ruletide.mine(lines, **ROWS, period_column="month", value="quantity * price", **options).to_pandas()
    itemsets = [[*left, *right] for left, right in zip(rules.antecedent, rules.consequent, strict=True)]
    assert_values(rules, itemsets, records_of(lines))


def test_links_have_values_and_examples_however_the_rows_lie(sales, tmp_path, lower_limits):
    lower_limits(bytes_worth_a_task=1000, bytes_in_a_chunk=1, bytes_in_a_bucket=80_000, pairs_worth_a_task=1000)
    for part in range(3):
        sales[part::3].to_csv(tmp_path / f"{part}.csv")
    result = ruletide.discover(tmp_path, **ROWS, value="quantity * price", out=tmp_path / "out")
    links, records = result.to_pandas("links"), records_of(sales.assign(month="all"))
    assert_values(links, zip(links["item"], links.other, strict=True), records)
    assert_examples(links, records)


def test_lists_take_their_values_from_lists_and_from_the_item_table(sales):
    prices = sales.groupby("sku").price.first()
    lists = sales.groupby(["invoice", "month"], sort=False)[["sku", "quantity"]].agg(list).reset_index()
    options = {"items": "sku", "period_column": "month", "item_table": prices.to_frame(), "value": "quantity * price"}
    links = ruletide.discover(lists, record="invoice", **options).to_pandas("links")
    records = records_of(sales.assign(price=sales.sku.map(prices)))
    assert_values(links, zip(links["item"], links.other, strict=True), records)
    assert_examples(links, records)


def test_records_with_no_id_go_by_their_row_and_follow_it(sales, tmp_path, lower_limits):
    lists = sales.groupby(["invoice", "month"], sort=False).sku.agg(",".join).reset_index()

    def run(rows, bytes_worth_a_task):
        lower_limits(bytes_worth_a_task=bytes_worth_a_task)
        for part in range(2):
            rows[600 * part : 600 * (part + 1)].to_csv(tmp_path / f"{part}.csv")
        result = ruletide.discover(tmp_path / "*.csv", items="sku", period_column="month", out=tmp_path / "out")
        numbers = {invoice: row for row, invoice in enumerate(rows.invoice, 1)}
        assert_examples(result.to_pandas("links"), records_of(sales), numbers.get)
        return result.summary.recomputed

    assert run(lists, 1000) == ["0", "1"]
    assert run(lists, 10**9) == []
    assert run(lists[::-1], 1000) == ["0", "1"]


def test_odd_values_have_a_stated_outcome(tmp_path):
    lines = "invoice;sku;total\n1;a;£1,5\n1;b;-4\n2;a;\n2;b;1 000,25\n3;a;free\n3;b;7\n"
    (path := tmp_path / "sales.csv").write_text(lines, encoding="utf-8")
    with pytest.raises(InputError, match=r"'total' is 'free' in .*sales.csv.*--skip-bad-rows"):
        ruletide.mine(path, **ROWS, value="total")
    summary = ruletide.mine(path, **ROWS, value="total", skip_bad_rows=True, out=tmp_path / "out").summary
    assert table(tmp_path / "out", "rules")[["count", "value"]].values.tolist() == [[2, 997.75]] * 2
    assert summary.dropped == {"rows with an unreadable value": 1}
    assert all(f"--value is {what} 1 time" in " ".join(summary.notes) for what in ("negative", "empty"))


def test_sums_may_pass_what_64_bits_hold_but_one_item_may_not():
    lines = pd.DataFrame({"invoice": np.arange(2000) // 2, "sku": ["a", "b"] * 1000, "total": 8e12})
    assert list(ruletide.mine(lines, **ROWS, value="total").to_pandas().value) == [1.6e16] * 2
    for too_much in (lines.assign(invoice=1), lines.assign(total=np.inf)):
        with pytest.raises(InputError, match="which is the limit"):
            ruletide.mine(too_much, **ROWS, value="total")


def test_a_value_for_a_whole_record_is_refused():
    with pytest.raises(InputError, match="one number for each item"):
        ruletide.mine(pd.DataFrame({"items": ["a,b"], "total": [3]}), items="items", value="total")


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Unit Price", [2.675, 4]),
        ('"Unit Price" * (1 - coalesce(off, 0) / 100)', [2.675, 3]),
        ("round(`Unit Price`, 2) + 1e1", [12.68, 14]),
        ("greatest(-off, least(-30, 0)) * abs(-2)", [-60, -50]),
        ("cast(`Unit Price` AS double) / (`Unit Price` - 4) * 0", [0, np.nan]),
    ],
)
def test_formulas_follow_spark(text, wanted):
    found = Formula.parse(text).apply({"Unit Price": np.array([2.675, 4]), "off": np.array([np.nan, 25])})
    np.testing.assert_array_equal(found, wanted)


@pytest.mark.parametrize("text", ["sum(price)", "price *", "3 * 4", "price > 0", "'price' * 2"])
def test_other_formulas_are_refused(text):
    with pytest.raises(InputError, match="It takes columns, numbers"):
        Formula.parse(text)


def test_every_type_of_number_gives_the_same_double():
    columns = [pa.array([1234.56], pa.float32()), pa.array([Decimal("1234.56")]), pa.array(["$1,234.56"])]
    assert [as_amounts(column, "price")[0][0].as_py() for column in columns] == [1234.56] * 3
    with pytest.raises(InputError, match="holds bool"):
        as_amounts(pa.array([True]), "price")
