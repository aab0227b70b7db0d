"""Input, truth and results on a Hadoop file system that is not file:, here a viewfs:// mount of a local folder."""

import time

import pandas as pd
import pytest

import ruletide
from ruletide.errors import RuletideError
from ruletide.location import Location
from ruletide.store.lock import LEASE_SECONDS, LOCK, locked

ROOT = "viewfs://tests/mount"
OPTIONS = {"items": "items", "item_separator": " ", "period_column": "month", "ranks": [2], "trends": True}


@pytest.fixture
def mount(spark, tmp_path):
    hadoop = spark.sparkContext._jsc.hadoopConfiguration()
    hadoop.set("fs.viewfs.mounttable.tests.link./mount", tmp_path.as_uri())
    hadoop.set("fs.viewfs.impl.disable.cache", "true")
    (tmp_path / "in").mkdir()
    (tmp_path / "in/1.csv").write_text("month,items\njan,a b\njan,a b c\njan,c d\n")
    pd.DataFrame({"month": "feb", "items": ["a c", "b c"]}).to_parquet(tmp_path / "feb.parquet")
    (tmp_path / "in/2.csv").write_text("month,items\nfeb,a c\nfeb,b c\n")
    (tmp_path / "truth.csv").write_text("antecedent,consequent\na,b\nc,d\n")
    return tmp_path


def mine(root, out):
    return ruletide.mine(f"{root}/in", truth=f"{root}/truth.csv", out=f"{root}/{out}", **OPTIONS)


def rows(folder):
    return sorted(map(str, pd.read_parquet(folder).to_dict("records")))


def test_a_result_is_written_updated_and_used_through_hadoop(mount):
    mine(ROOT, "out")
    (mount / "in/2.csv").write_text("month,items\nfeb,a c\nfeb,b c\nfeb,c d e\n")
    result = mine(ROOT, "out")
    assert (result.summary.recomputed, result.summary.unchanged) == (["feb"], ["jan"])
    assert result.rules.count() == mine(mount, "local").summary.rules > 0
    for table in ("rules", "items", "periods", "metrics", "curves", "history", "trends"):
        assert rows(mount / "out" / table) == rows(mount / "local" / table)

    ruletide.recommend(f"{ROOT}/out", f"{ROOT}/feb.parquet", out=f"{ROOT}/offers")
    ruletide.recommend(mount / "local", mount / "feb.parquet", out=mount / "local-offers")
    assert rows(mount / "offers/recommendations") == rows(mount / "local-offers/recommendations") != []


def test_a_lease_refuses_a_second_run_until_it_expires(mount):
    folder = Location.of(f"{ROOT}/out")
    with locked(folder), pytest.raises(RuletideError, match="Another run is writing"):
        mine(ROOT, "out")
    (folder / LOCK / f"dead-{time.time() - LEASE_SECONDS - 1:.0f}").write(b"")
    with locked(folder):
        assert [name[:4] for name in (folder / LOCK).names()].count("dead") == 0
    assert not (folder / LOCK).names()
