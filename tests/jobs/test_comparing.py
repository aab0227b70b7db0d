"""Histories and contrasts of a re-run equal those from scratch, though old counts stand and old files go unread."""

import json
import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ruletide
from ruletide.runners.counting import Itemsets
from tests.mining import assert_same_tables, random_records, table

LAYOUT = {"record": "id", "item": "item", "time": "day", "period": "month"}
TRENDS = {"trends": True, "top": 12}


class Shop:
    def __init__(self, folder, job=ruletide.mine, **options):
        self.inbox, self.out, self.job, self.options = folder / "in", folder / "out", job, LAYOUT | options
        self.inbox.mkdir()

    def feed(self, *days, seed=0, stores=(9, 10), planted=()):
        random, size = np.random.default_rng([seed, *days[0].encode()]), 120
        items = [[*record, *planted] for record in random_records(random, size, 14)]
        rows = {"id": [f"{days[0]}-{n}" for n in range(size)], "day": random.choice(days, size), "item": items}
        rows = pd.DataFrame(rows | {"store": random.choice(stores, size)})
        rows.explode("item").to_parquet(self.inbox / f"{days[0]}.parquet", index=False)

    def run(self, **options):
        return self.job(self.inbox, out=self.out, **self.options | options).summary

    def update(self, **options):
        """A run that must end as one from scratch does."""
        summary, scratch = self.run(**options), self.out.with_name("scratch")
        shutil.rmtree(scratch, ignore_errors=True)
        self.job(self.inbox, out=scratch, **self.options | {"engine": "embedded", "store_records": False})
        assert_same_tables(self.out, scratch, json.loads((scratch / "manifest.json").read_text())["tables"])
        return summary


@pytest.mark.parametrize("store_records", [False, True])
def test_every_kind_of_change_ends_as_a_run_from_scratch(tmp_path, lower_limits, store_records):
    lower_limits(bytes_in_a_chunk=1500, rows_in_a_part=50, pairs_worth_a_task=1)
    shop = Shop(tmp_path, **TRENDS, by="store", max_antecedent=2, store_records=store_records)
    for days in (["2024-01-01"], ["2024-01-31", "2024-02-01"], ["2024-02-29"], ["2024-03-01"]):
        shop.feed(*days)
    shop.run()
    assert (shop.out / "_records").exists() == store_records
    assert shop.update().files == 0

    shop.feed("2024-03-02", stores=(10, 11), planted=["new", "newer"])
    assert shop.update().files == (2 if store_records else 5)
    shop.feed("2024-02-29", seed=1)  # the file that it shares with January is read too
    assert shop.update().files == (2 if store_records else 5)
    for file in shop.inbox.glob("2024-03*"):
        file.unlink()
    assert shop.update(follow_input=True).files == (0 if store_records else 3)


def test_contrasts_follow_a_new_month(tmp_path):
    shop = Shop(tmp_path, ruletide.discover, by="store", store_records=True)
    shop.feed("2024-01-01", planted=["a"])
    shop.feed("2024-02-01", planted=["a", "i13"])
    shop.run()
    shop.feed("2024-03-01", "2024-03-31", planted=["a"])
    assert shop.update().files == 1
    assert set(table(shop.out, "contrasts").period) == {"2024-02", "2024-03"}


def test_an_old_period_is_counted_only_for_new_itemsets(tmp_path, monkeypatch):
    shop, counted, count_in = Shop(tmp_path, trends=True), [], Itemsets.count_in
    shop.feed("2024-01-01")
    shop.feed("2024-02-01")
    shop.run()
    followed = [{*rule.antecedent, *rule.consequent} for rule in table(shop.out, "history").itertuples()]
    shop.feed("2024-02-02", planted=["new"])

    def noted(itemsets, batch):
        if batch.dictionary.records == 120:
            counted.extend({itemsets.names[item].as_py() for item in row if item >= 0} for row in itemsets.rows)
        return count_in(itemsets, batch)

    monkeypatch.setattr(Itemsets, "count_in", noted)
    shop.run()
    assert {"new"} in counted
    assert not any(items in followed for items in counted)


@pytest.mark.parametrize("lost", ["_records/*01*", "_counts/*", "history/*", "aids"])
def test_what_is_lost_or_was_left_by_another_release_is_made_again(tmp_path, lost):
    shop, manifest = Shop(tmp_path, **TRENDS, store_records=True), tmp_path / "out/manifest.json"
    shop.feed("2024-01-01")
    shop.feed("2024-02-01")
    shop.run()
    if lost == "aids":
        manifest.write_text(json.dumps({k: v for k, v in json.loads(manifest.read_text()).items() if k != "aids"}))
    else:
        next(shop.out.glob(lost)).unlink()
    assert (shop.update().files, shop.run().files) == (0 if lost == "_counts/*" else 2, 0)
    shop.feed("2024-03-01")
    assert shop.update().files == 1


def test_records_are_stored_only_while_they_are_asked_for(tmp_path):
    shop = Shop(tmp_path, **TRENDS)
    shop.feed("2024-01-01")
    for store_records in (False, True, False):
        summary = shop.run(store_records=store_records)
        assert (shop.out / "_records").exists() == store_records
    assert summary.recomputed == []


def test_damaged_records_are_refused(tmp_path):
    shop = Shop(tmp_path, **TRENDS, store_records=True)
    shop.feed("2024-01-01")
    shop.run()
    rows = pq.read_table(file := next((shop.out / "_records").iterdir()))
    pq.write_table(rows.set_column(3, "values", pa.array([b"\xff" * len(each.as_py()) for each in rows[3]])), file)
    shop.feed("2024-02-01")
    with pytest.raises(ruletide.InputError, match="2024-01 are damaged"):
        shop.run()


@pytest.mark.parametrize(
    ("job", "options", "message"),
    [
        (ruletide.mine, {}, "add --trends"),
        (ruletide.discover, {}, "add --time or --period-column"),
        (ruletide.discover, {"period_column": "p"}, "needs --record"),
    ],
)
def test_records_are_not_stored_in_vain(tmp_path, job, options, message):
    with pytest.raises(ruletide.InputError, match=message):
        job(pd.DataFrame({"p": [1], "items": [["a"]]}), items="items", store_records=True, out=tmp_path, **options)


def test_spark_and_threads_take_up_each_others_counts_and_records(tmp_path, spark):
    shop = Shop(tmp_path, **TRENDS, by="store", store_records=True)
    shop.feed("2024-01-01")
    shop.run(engine="embedded")
    for day, engine in (("2024-02-01", "spark"), ("2024-03-01", "embedded")):
        shop.feed(day)
        assert shop.update(engine=engine).files == 1
