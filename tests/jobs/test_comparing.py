"""Histories and contrasts of a re-run equal those from scratch, though old periods are not counted in full."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import ruletide
from ruletide.runners.counting import Itemsets
from tests.mining import assert_same_tables, random_records, table

LONG, LISTS = {"record": "id", "item": "item"}, {"items": "item"}
TRENDS = {"trends": True, "top": 12}


class Shop:
    def __init__(self, folder, job=ruletide.mine, layout=LONG, **options):
        self.inbox, self.out, self.job = folder / "in", folder / "out", job
        self.options = {"time": "day", "period": "month", **layout, **options}
        self.inbox.mkdir()

    def feed(self, *days, seed=0, stores=(9, 10), planted=(), spell=lambda random, record: record):
        random, size = np.random.default_rng([seed, *days[0].encode()]), 120
        items = [spell(random, [*record, *planted]) for record in random_records(random, size, 30)]
        rows = {"id": [f"{days[0]}-{n}" for n in range(size)], "day": random.choice(days, size), "item": items}
        rows = pd.DataFrame(rows | {"store": random.choice(stores, size)})
        rows = rows.explode("item") if "item" in self.options else rows
        rows.to_parquet(self.inbox / f"{days[0].replace('/', '-')}.parquet", index=False)

    def run(self, **options):
        return self.job(self.inbox, out=self.out, **self.options | options).summary

    def update(self, **options):
        """A run that must end as one from scratch does."""
        summary, scratch = self.run(**options), self.out.with_name("scratch")
        shutil.rmtree(scratch, ignore_errors=True)
        self.job(self.inbox, out=scratch, **self.options | {"engine": "embedded"})
        assert_same_tables(self.out, scratch, json.loads((scratch / "manifest.json").read_text())["tables"])
        return summary


@pytest.mark.parametrize("layout", [LONG, LISTS])
def test_every_kind_of_change_ends_as_a_run_from_scratch(tmp_path, lower_limits, layout):
    lower_limits(bytes_in_a_chunk=1500, rows_in_a_part=50, pairs_worth_a_task=1)
    shop = Shop(tmp_path, layout=layout, **TRENDS, by="store", max_antecedent=2)
    for days in (["2024-01-01"], ["2024-01-31", "2024-02-01"], ["2024-02-29"], ["2024-03-01"]):
        shop.feed(*days)
    shop.run()
    assert shop.update().files == 0

    shop.feed("2024-03-02", stores=(10, 11), planted=["new", "newer"])
    assert shop.update().files == 2
    shop.feed("2024-02-29", seed=1)  # the file that it shares with January is read too
    assert shop.update().files == 2
    for file in shop.inbox.glob("2024-03*"):
        file.unlink()
    assert shop.update(follow_input=True).files == 0


def untidy(random, record):
    return [random.choice([item, f" {item}\xa0", item.upper(), "", None]) for item in record * 2] or None


@pytest.mark.parametrize(
    ("layout", "spell"),
    [
        (LISTS | {"fold_case": True}, untidy),
        (LONG | {"fold_case": True}, untidy),
        (LISTS, lambda _, record: ", ".join(record)),
        pytest.param(LISTS, lambda _, record: [int(item[1:]) for item in record], marks=pytest.mark.thorough),
        pytest.param(LISTS | {"max_record_size": 4}, lambda _, record: record, marks=pytest.mark.thorough),
        (LONG | {"max_record_size": 4}, lambda _, record: record),
    ],
)
def test_old_files_are_read_as_they_first_were(tmp_path, layout, spell):
    shop = Shop(tmp_path, layout=layout, **TRENDS)
    shop.feed("01/13/2024", spell=spell)  # only this shows that the month leads
    shop.feed("02/01/2024", spell=spell)
    shop.run()
    shop.feed("03/02/2024", spell=spell)
    assert shop.update().files == 1


def test_contrasts_follow_a_new_month(tmp_path):
    shop = Shop(tmp_path, ruletide.discover, by="store")
    shop.feed("2024-01-01", planted=["a"])
    shop.feed("2024-02-01", planted=["a", "i13"])
    shop.run()
    shop.feed("2024-03-01", "2024-03-31", planted=["a"])
    assert shop.update().recomputed == ["2024-03"]
    assert set(table(shop.out, "contrasts").period) == {"2024-02", "2024-03"}


def test_only_new_itemsets_are_counted_in_an_old_period_and_only_in_what_is_sifted(tmp_path, monkeypatch):
    shop, counted, count_in = Shop(tmp_path, layout=LISTS, **TRENDS), {}, Itemsets.count_in
    shop.feed("2024-01-01")
    shop.run()
    followed = [{*rule.antecedent, *rule.consequent} for rule in table(shop.out, "history").itertuples()]
    shop.feed("2024-02-01")

    def noted(itemsets, batch):
        counted[batch.dictionary.records] = [
            {itemsets.names[item].as_py() for item in row if item >= 0} for row in itemsets.rows
        ]
        return count_in(itemsets, batch)

    monkeypatch.setattr(Itemsets, "count_in", noted)
    shop.run()
    sifted, february = sorted(counted)
    assert sifted < 60 < february
    assert not any(len(items) == 1 or items in followed for items in counted[sifted])


@pytest.mark.parametrize("lost", ["_counts/*", "history/*", "aids"])
def test_what_is_lost_or_was_left_by_another_release_is_made_again(tmp_path, lost):
    shop, manifest = Shop(tmp_path, **TRENDS), tmp_path / "out/manifest.json"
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


def test_records_that_a_folder_once_stored_are_deleted(tmp_path):
    shop = Shop(tmp_path, **TRENDS)
    shop.feed("2024-01-01")
    shop.run()
    shutil.copytree(shop.out / "items", shop.out / "_records")
    assert shop.run().recomputed == []
    assert not (shop.out / "_records").exists()


def test_a_run_with_nothing_to_do_keeps_the_notes(tmp_path):
    shop = Shop(tmp_path, **TRENDS, by="store", min_records=5)
    shop.feed("2024-01-05", stores=[9] * 50 + [10])
    notes = shop.run().notes
    assert {"Skipped", "Too"} <= {note.split()[0] for note in notes}
    assert shop.run().notes == shop.run().notes == notes


def test_spark_and_threads_take_up_each_others_counts(tmp_path, spark):
    shop = Shop(tmp_path, layout=LISTS, **TRENDS, by="store")
    shop.feed("2024-01-01")
    shop.run(engine="embedded")
    for day, engine in (("2024-02-01", "spark"), ("2024-03-01", "embedded")):
        shop.feed(day)
        assert shop.update(engine=engine).files == 1
