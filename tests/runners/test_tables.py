"""Delta and Iceberg folders, tables of Spark's catalog, and time zones."""

from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

import ruletide
from tests.mining import arrows, table
from tests.saving import delete_by_vector, mount

pytestmark = pytest.mark.usefixtures("spark")
BY_MONTH = {"items": "items", "period_column": "month"}


def baskets(items, month="jan", copies=20):
    return pa.table({"month": [month] * copies, "items": [items] * copies})


@pytest.fixture(params=["path", "uri"])
def reach(request, spark, tmp_path):
    root = tmp_path if request.param == "path" else mount(spark, tmp_path)
    return lambda name: f"{root}/{name}"


def item_counts(data, out, **options):
    ruletide.mine(data, items="items", out=out, follow_input=True, **options)
    return dict(table(out, "items")[["item", "count"]].values)


def test_a_delta_table_is_read_as_it_is_now(reach, tmp_path):
    sales, out = tmp_path / "lake/sales", tmp_path / "out"
    write_deltalake(sales, baskets(["tea", "x"], "a/b c"), partition_by="month")
    write_deltalake(sales, baskets(["tea", "scone"], "a/b c"), mode="overwrite")
    for version, month in enumerate(["feb", "mar"]):
        DeltaTable(sales).create_checkpoint()
        write_deltalake(sales, baskets(["tea", f"jam{version}"], month), mode="append")
    DeltaTable(sales).delete("month = 'mar'")
    for name in ("lake/sales", "lake", "lake/sales/*/*.parquet"):
        assert item_counts(reach(name), out) == {"tea": 40, "scone": 20, "jam0": 20}
    assert item_counts(reach("lake/sales"), out, where="month = 'a/b c'") == {"tea": 20, "scone": 20}
    assert item_counts(reach("lake/sales/month=feb"), out) == {"tea": 20, "jam0": 20}


def test_rows_in_a_deletion_vector_are_not_read(reach, tmp_path):
    rows = pa.table({"items": [[f"row{number}"] for number in range(12)]})
    write_deltalake(tmp_path / "sales", rows, configuration={"delta.enableDeletionVectors": "true"})
    assert len(item_counts(reach("sales"), tmp_path / "out")) == 12
    delete_by_vector(tmp_path / "sales", [0, 2, 3, 9])
    assert set(item_counts(reach("sales"), tmp_path / "out")) == {f"row{n}" for n in (1, 4, 5, 6, 7, 8, 10, 11)}


@pytest.mark.parametrize("mapping", ["none", "name"])
def test_a_delta_table_may_gain_columns_and_store_them_under_other_names(reach, tmp_path, mapping):
    write_deltalake(tmp_path / "sales", baskets(["tea"]), configuration={"delta.columnMapping.mode": mapping})
    if mapping == "none":
        later = baskets(["jam"], copies=1).append_column("shop", [["north"]])
        write_deltalake(tmp_path / "sales", later, mode="append", schema_mode="merge")
    where = "shop IS NULL" if mapping == "none" else "month = 'jan'"
    assert item_counts(reach("sales"), tmp_path / "out", where=where) == {"tea": 20}


def test_a_rerun_reads_only_the_files_that_a_delta_table_has_changed(reach, tmp_path):
    write_deltalake(tmp_path / "sales", baskets(["tea", "jam"]))
    ruletide.mine(reach("sales"), out=tmp_path / "out", **BY_MONTH)
    write_deltalake(tmp_path / "sales", baskets(["tea", "bun"], "feb"), mode="append")
    summary = ruletide.mine(reach("sales"), out=tmp_path / "out", **BY_MONTH).summary
    assert (summary.files, summary.recomputed, summary.unchanged) == (1, ["feb"], ["jan"])


def test_iceberg_and_hudi_folders_are_refused(tmp_path):
    from pyiceberg.catalog.sql import SqlCatalog

    catalog = SqlCatalog("lake", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=tmp_path.as_uri())
    catalog.create_namespace("shop")
    catalog.create_table("shop.sales", baskets(["tea"]).schema, location=f"file://{tmp_path}/ice").append(
        baskets(["tea"])
    )
    (tmp_path / "hudi/.hoodie").mkdir(parents=True)
    baskets(["tea"]).to_pandas().to_parquet(tmp_path / "hudi/a.parquet")
    for name, kind in (("ice", "Iceberg"), ("ice/data", "Iceberg"), ("hudi", "Hudi")):
        with pytest.raises(ruletide.InputError, match=f"{kind}.*--from-table"):
            ruletide.mine(tmp_path / name, items="items")


def test_a_rerun_reads_only_the_files_that_a_catalog_table_has_changed(spark, tmp_path):
    def add(items, month):
        rows = spark.createDataFrame([(items, month)] * 3, "items array<string>, month string").coalesce(1)
        rows.write.partitionBy("month").saveAsTable("sales", mode="append", path=str(tmp_path / "sales"))

    job = tmp_path / "job.toml"
    job.write_text('from-table = "sales"\nitems = "items"\nperiod-column = "month"\n')
    try:
        add(["tea", "jam"], "jan 1%")
        ruletide.mine(config=job, out=tmp_path / "out")
        assert ruletide.mine(config=job, out=tmp_path / "out").summary.files == 0
        add(["tea", "bun"], "feb")
        summary = ruletide.mine(config=job, out=tmp_path / "out").summary
    finally:
        spark.sql("DROP TABLE IF EXISTS sales")
    assert (summary.rows, summary.recomputed, summary.unchanged) == (3, ["feb"], ["jan 1%"])
    assert arrows(table(tmp_path / "out", "rules")) == ["bun>tea", "tea>bun", "jam>tea", "tea>jam"]


@pytest.mark.parametrize("name", ["absent", "absent.sales", "sales; DROP TABLE x", "(SELECT 1)"])
def test_a_wrong_table_name_is_explained(name):
    with pytest.raises(ruletide.InputError, match="table"):
        ruletide.mine(from_table=name, items="items")


@pytest.fixture
def in_tokyo(spark):
    before = spark.conf.get("spark.sql.session.timeZone")
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    yield
    spark.conf.set("spark.sql.session.timeZone", before)


def months(data, **options):
    result = ruletide.mine(data, items="items", time="ts", period="month", **options)
    return [row.period for row in result.periods.collect()]


@pytest.mark.usefixtures("in_tokyo")
def test_a_spark_dataframe_follows_its_session_unless_a_zone_is_named(spark):
    rows = spark.sql("SELECT array('tea') items, TIMESTAMP '2024-02-01 08:00:00' ts")
    assert months(rows, where="ts >= '2024-02-01'") == ["2024-02"]
    assert months(rows, where="ts < '2024-02-01'", time_zone="utc") == ["2024-01"]


@pytest.mark.usefixtures("in_tokyo")
def test_instants_in_files_fall_on_their_day_in_utc_or_the_named_zone(spark, reach, tmp_path):
    spark.sql("SELECT array('tea') items, TIMESTAMP '2024-02-01 08:00:00' ts").write.parquet(str(tmp_path / "int96"))
    rows = pd.DataFrame({"items": "tea", "ts": [datetime(2024, 1, 31, 23, tzinfo=UTC)]})
    rows.to_parquet(tmp_path / "nanoseconds.parquet")
    write_deltalake(tmp_path / "delta", rows)
    for data in (*map(reach, ("int96", "nanoseconds.parquet", "delta")), rows):
        assert months(data, where="ts < '2024-02-01'") == ["2024-01"]
        assert months(data, where="month(ts) = 2", time_zone="Asia/Tokyo") == ["2024-02"]
    rows.assign(ts=datetime(2024, 1, 31, 23)).to_parquet(tmp_path / "naive.parquet", coerce_timestamps="us")
    assert months(reach("naive.parquet"), time_zone="Asia/Tokyo") == ["2024-01"]


def test_a_wrong_zone_gets_the_nearest_right_one():
    with pytest.raises(ruletide.InputError, match="Asia/Tokyo"):
        months(pd.DataFrame(), time_zone="tokyo")
