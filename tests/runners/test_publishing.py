"""`--to-tables`, in the session of the other tests, or in the setup that RULETIDE_SETUP names."""

import os
import subprocess
import sys
from contextlib import nullcontext
from uuid import uuid4

import pandas as pd
import pytest

import ruletide
from ruletide.runners.spark.publishing import Prefix, Publisher
from ruletide.runners.spark.session import get_session
from tests.mining import baskets
from tests.setups import runners

SETUP = os.environ.get("RULETIDE_SETUP")
SALES = pd.DataFrame({"items": baskets("ab x3, a"), "my shop": "north"})

pytestmark = pytest.mark.own_spark if SETUP else pytest.mark.usefixtures("spark")


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with getattr(runners, SETUP)(tmp_path_factory.mktemp("setup")) if SETUP else nullcontext():
        yield get_session()


@pytest.fixture
def schema(session, tmp_path):
    name = f"shop_{uuid4().hex[:8]}"
    session.sql(f"CREATE SCHEMA {name} LOCATION '{tmp_path / 'warehouse'}'")
    yield name
    session.sql(f"DROP SCHEMA {name} CASCADE")


def names(session, schema):
    return sorted(table.name for table in session.catalog.listTables(schema) if not table.isTemporary)


def rules(session, name):
    return sorted((*row.antecedent, *row.consequent, row.confidence) for row in session.table(name).collect())


def test_the_tables_follow_the_result(session, schema, tmp_path):
    SALES.to_parquet(tmp_path / "sales.parquet")
    (tmp_path / "truth.csv").write_text("antecedent,consequent\nb,a\n")
    options = {"items": "items", "by": "my shop", "out": tmp_path / "out", "to_tables": f"{schema}.Sales_"}
    session.sql(f"CREATE TABLE {schema}.sales_history USING parquet AS SELECT 1 AS own")
    ruletide.mine(tmp_path / "sales.parquet", truth=tmp_path / "truth.csv", **options)
    assert rules(session, f"{schema}.sales_rules") == [("a", "b", 0.75), ("b", "a", 1)]

    asked = pd.DataFrame({"items": [["b"]], "my shop": "north"})
    ruletide.recommend(tmp_path / "out", asked, to_tables=f"{schema}.sales_")
    assert [row.item for row in session.table(f"{schema}.sales_recommendations").collect()] == ["a"]

    ruletide.mine(tmp_path / "sales.parquet", top=1, **options | {"to_tables": None})
    session.sql(f"DROP TABLE {schema}.sales_items")
    summary = ruletide.mine(tmp_path / "sales.parquet", top=1, **options).summary
    assert summary.recomputed == []
    assert rules(session, f"{schema}.sales_rules") == [("b", "a", 1)]
    assert names(session, schema) == [
        f"sales_{name}" for name in ("history", "items", "periods", "recommendations", "rules")
    ]
    assert f"Published {schema}.Sales_rules, {schema}.Sales_items, {schema}.Sales_periods." in summary.notes
    assert any(note.startswith(f"Dropped {schema}.Sales_curves, {schema}.Sales_metrics") for note in summary.notes)


def test_what_is_not_ours_is_refused_before_mining(session, schema, tmp_path, monkeypatch):
    monkeypatch.setattr("ruletide.jobs.job.Job.read", lambda *_: pytest.fail("the input was read"))
    session.sql(f"CREATE TABLE {schema}.own_items USING parquet AS SELECT 1 AS own")
    session.sql(f"CREATE VIEW {schema}.view_rules AS SELECT 1 AS own")
    session.range(1).createOrReplaceTempView(f"{schema}_periods")
    Publisher(session, Prefix.parse(f"{schema}."), "evaluate", ["periods"]).publish(lambda _: session.range(1))
    for prefix, message in {
        f"{schema}.own_": "own_items is a table or view that ruletide did not write",
        f"spark_catalog.`{schema}`.view_": "did not write",
        f"{schema}_": "did not write",
        f"{schema}.": "the result of `ruletide evaluate`",
        "no-such.sales_": "schema no-such, which",
        "nowhere.at_all.": "schema nowhere.at_all, which",
    }.items():
        with pytest.raises(ruletide.InputError, match=message):
            ruletide.mine(SALES, items="items", out=tmp_path / "out", to_tables=prefix)
    with pytest.raises(ruletide.InputError, match="is the input"):
        Publisher(session, Prefix.parse(f"{schema}."), "evaluate", ["periods"], f"{schema}.PERIODS").check()
    assert not (tmp_path / "out").exists()


def test_a_failure_leaves_the_old_rows(session, schema, monkeypatch):
    publisher = Publisher(session, Prefix.parse(f"spark_catalog.{schema}."), "mine", ["rules"])
    publisher.publish(lambda _: session.range(3))
    with pytest.raises(ruletide.RuletideError, match="rules could not be published"):
        publisher.publish(lambda _: session.range(5).where("assert_true(id < 4) IS NULL"))
    assert session.table(f"{schema}.rules").count() == 3

    def rename(self, table, to, really=Publisher._rename):
        if "__new_" in table:
            raise OSError("the metastore is away")
        really(self, table, to)

    with monkeypatch.context() as patch:
        patch.setattr(Publisher, "_rename", rename)
        with pytest.raises(ruletide.RuletideError, match="the metastore is away"):
            publisher.publish(lambda _: session.range(5))
    assert session.table(f"{schema}.rules").count() == 3

    session.sql(f"ALTER TABLE {schema}.rules RENAME TO {schema}.rules__old_0123abcd")  # as a killed run leaves it
    publisher.publish(lambda _: session.range(5))
    assert (names(session, schema), session.table(f"{schema}.rules").count()) == (["rules"], 5)


@pytest.mark.skipif(not SETUP, reason="six tables take long")
def test_an_evaluation_is_published_without_a_folder(session, schema):
    ruletide.evaluate(pd.concat([SALES] * 9), items="items", estimator="mle", to_tables=f"{schema}.")
    assert names(session, schema) == ["comparison", "curves", "means", "metrics", "periods", "tuning"]
    assert session.table(f"{schema}.periods").first().records == 36


@pytest.mark.slow
@pytest.mark.skipif(SETUP != "local", reason="it starts Spark and Hive twice")
def test_a_second_command_replaces_the_tables_of_the_first(tmp_path):
    SALES.to_parquet(tmp_path / "sales.parquet")
    job = 'input = "sales.parquet"\nitems = "items"\nby = "my shop"\nout = "out"\nto-tables = "sales_"\n'
    (tmp_path / "job.toml").write_text(job)
    for top in (2, 1):
        command = [sys.executable, "-m", "ruletide", "mine", "--config", "job.toml", "--top", str(top)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert "Published sales_rules, sales_items, sales_periods." in done.stdout, done.stderr
        assert len(pd.read_parquet(tmp_path / "spark-warehouse" / "sales_rules")) == top
    assert sorted(os.listdir(tmp_path / "spark-warehouse")) == ["sales_items", "sales_periods", "sales_rules"]
