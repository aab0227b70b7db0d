"""Every job gives the same tables on both runners, however its periods are cut up."""

import json
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest

import ruletide
from ruletide.limits import Limits, limited
from tests.mining import assert_same_tables, shop_records, table

MONTHLY = {"record": "invoice", "item": "product", "time": "date", "period": "month"}
JOBS = {
    "discover": ("discover", {"by": "store", "label": "name", "value": "price", "exclude": "i7"}),
    "pairs": (
        "mine",
        {"estimator": ["direct", "shared", "beta", "surprise"], "label": "name", "truth": "truth.csv", "top": 60},
    ),
    "groups and trends": ("mine", {"by": "store", "trends": True, "where": "product != 'i3'", "top": 20}),
    "longer": ("mine", {"max_antecedent": 3, "top": 80, "measure": "all"}),
    "classic": ("mine", {"classic": True, "min_support": 0.03, "min_confidence": 0.3, "max_consequent": 2}),
    "closed itemsets": ("itemsets", {"top": 200, "label": "name", "by": "store"}),
    "maximal itemsets": ("itemsets", {"kind": "maximal", "min_support": 0.02}),
    "recall": ("evaluate", {"truth": "truth.csv", "estimator": ["direct", "shared"]}),
    "held out": ("evaluate", {"estimator": ["direct", "mle"]}),
    "recommend": ("recommend", {"items": "items", "top": 2}),
}
# January has about 3,000 entries, and February 700.
SMALL_TASKS = Limits(
    bytes_worth_a_task=1000, bytes_in_a_split=30_000, bytes_in_a_bucket=50_000, bytes_in_a_chunk=20_000,
    entries_in_a_task=1200, entries_in_a_thread=1200, pairs_worth_a_task=1, rows_in_a_part=50,
)  # fmt: skip


@pytest.fixture(autouse=True)
def sales(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(3)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 39, 800), "D")
    sales = pd.DataFrame({"date": days, "store": random.integers(1, 3, 800), "items": shop_records(random, 800)})
    sales["items"] = [[*row.items, *["i9"] * ("i1" in row.items and row.store == 2)] for row in sales.itertuples()]
    sales.to_parquet("baskets.parquet", row_group_size=100)
    lines = sales.explode("items").rename(columns={"items": "product"})
    lines.assign(name=lines["product"].str.upper(), price=0.1 * (lines.index % 7)).to_csv(
        "sales.csv", index_label="invoice"
    )
    pd.DataFrame({"city": [f"i{at}" for at in range(5, 30)], "region": "i0"}).to_csv("truth.csv", index=False)
    return sales


def run(job, out, engine="embedded"):
    command, options = JOBS[job]
    if command == "recommend":
        rules = ruletide.mine("sales.csv", **MONTHLY, engine=engine)
        return ruletide.recommend(rules, "baskets.parquet", **options, out=out, engine=engine)
    return getattr(ruletide, command)("sales.csv", **MONTHLY, **options, out=out, engine=engine)


@pytest.mark.parametrize("job", JOBS)
def test_small_tasks_on_either_runner_equal_one_thread(job, engine, tmp_path):
    whole = run(job, "whole").summary
    with limited(SMALL_TASKS):
        summary = run(job, "cut", engine).summary
    tables = json.loads((tmp_path / "whole/manifest.json").read_text())["tables"]
    assert all(len(table("whole", name)) for name in tables)
    assert_same_tables("whole", "cut", tables)
    assert asdict(summary) == asdict(replace(whole, engine=engine))


@pytest.mark.usefixtures("spark")
@pytest.mark.parametrize("engines", [("embedded", "spark"), ("spark", "embedded")], ids=" then ".join)
def test_one_runner_updates_what_the_other_began(sales, engines, tmp_path):
    options = {"items": "items", "time": "date", "period": "month"}
    (tmp_path / "in").mkdir()
    sales[sales.date < "2024-02-05"].to_parquet("in/early.parquet")
    ruletide.mine("in", **options, out="out", engine=engines[0])
    [january] = (tmp_path / "out/rules").glob("2024-01*")
    written = january.stat().st_mtime_ns

    sales[sales.date >= "2024-02-05"].to_parquet("in/late.parquet")
    summary = ruletide.mine("in", **options, out="out", engine=engines[1]).summary
    assert (summary.engine, summary.unchanged, summary.recomputed) == (engines[1], ["2024-01"], ["2024-02"])
    assert january.stat().st_mtime_ns == written
    ruletide.mine("baskets.parquet", **options, out="from scratch", engine="embedded")
    assert_same_tables("out", "from scratch")


@pytest.mark.usefixtures("spark")
def test_a_table_is_the_same_in_spark_arrow_and_pandas(engine):
    options = {**MONTHLY, "by": "store", "top": 30, "trends": True}
    stored = ruletide.mine("sales.csv", **options, out="out", engine="embedded")
    with limited(Limits(rows_in_a_part=7)):
        result = ruletide.mine("sales.csv", **options, engine=engine)
    assert result.to_arrow().to_pylist() == stored.to_arrow().to_pylist()
    pd.testing.assert_frame_equal(result.to_pandas("periods"), pd.read_parquet("out/periods"))
    for name in ("rules", "periods", "trends"):
        in_spark = sorted(str(row.asDict()) for row in result.table(name).collect())
        assert in_spark == sorted(map(str, stored.to_arrow(name).to_pylist()))
    with pytest.raises(ruletide.InputError, match="Did you mean 'rules'"):
        result.to_pandas("rule")


def test_records_with_no_id_go_by_their_row(sales, engine):
    with limited(replace(SMALL_TASKS, bytes_in_a_split=2000)):
        rules = ruletide.mine(sales, items="items", engine="embedded")
        offers = ruletide.recommend(rules, "baskets.parquet", top=1, no_fill=True, engine=engine).to_pandas()
    assert len(offers) > 700
    assert all(offer.antecedent[0] in sales["items"][offer.record - 1] for offer in offers.itertuples())
