"""Input and results on the real file system that RULETIDE_STORE names, hdfs or s3, with Spark's default heap of 1 GB.

Files go there and back through Hadoop's own copying, and not through ruletide.
"""

import gzip
import os
import random
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pytest
from deltalake import write_deltalake
from pyspark.sql import SparkSession

import ruletide
from ruletide.errors import InputError, RuletideError
from ruletide.location import Location
from ruletide.store.lock import locked
from tests.oracles import brute_force
from tests.setups import QUICK_COMPILER, slow_if, stores
from tests.setups.runners import in_this_process
from tests.setups.servers import CHECKOUT, HOST, SPARK_HOME

STORE = os.environ["RULETIDE_STORE"]
LAYOUT = {"record": "id", "item": "item", "period_column": "month"}
RANKING = {"estimator": "direct:2", "top": 30}

pytestmark = pytest.mark.own_spark


class Remote:
    def __init__(self, spark, store, folder):
        self.spark, self.store, self.root, self.folder = spark, store, store.root, folder

    def _open(self, uri):
        path = self.spark._jvm.org.apache.hadoop.fs.Path
        return path(uri).getFileSystem(self.spark._jsc.hadoopConfiguration()), path

    def upload(self, local, name):
        files, path = self._open(uri := f"{self.root}/{name}")
        files.delete(path(uri), True)
        for file in sorted(local.rglob("*")) if local.is_dir() else [local]:
            if file.is_file():
                files.copyFromLocalFile(path(f"file:{file}"), path(uri + str(file).removeprefix(str(local))))
        return uri

    def put(self, name, content):
        (self.folder / "upload").write_bytes(content.encode() if isinstance(content, str) else content)
        return self.upload(self.folder / "upload", name)

    def download(self, uri):
        files, path = self._open(uri)
        shutil.rmtree(local := self.folder / "download", ignore_errors=True)
        files.copyToLocalFile(False, path(uri), path(f"file:{local}"), True)
        return local

    def table(self, out, name="rules"):
        return pd.read_parquet(self.download(f"{out.removesuffix('/')}/{name}"))

    def delete(self, uri):
        files, path = self._open(uri)
        assert files.delete(path(uri), True)


@pytest.fixture(scope="module")
def remote(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    with getattr(stores, STORE)(folder) as store:
        settings = store.spark_settings | {"spark.master": "local[2]", "spark.ui.enabled": "false"}
        settings |= {"spark.ui.showConsoleProgress": "false", "spark.driver.host": HOST}
        (folder / "spark-defaults.conf").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
        own = {"SPARK_CONF_DIR": str(folder), "SPARK_LOCAL_IP": HOST, "PYSPARK_PYTHON": sys.executable}
        own["JAVA_TOOL_OPTIONS"] = QUICK_COMPILER  # the default collector, since what fits in the heap depends on it
        with patch.dict(os.environ, store.environment | own), SparkSession.builder.getOrCreate() as spark:
            spark.conf.set("spark.sql.shuffle.partitions", 4)
            assert spark._jvm.Runtime.getRuntime().maxMemory() <= 1 << 30
            yield Remote(spark, store, folder)
    shutil.rmtree(folder)  # it grows to gigabytes


def sales(*months, seed=0):
    draw = random.Random(f"{months} {seed}")
    records = [
        (f"{month}{n}", month, draw.sample("abcdefgh", draw.randint(1, 4))) for month in months for n in range(40)
    ]
    return pd.DataFrame(records, columns=["id", "month", "item"]).explode("item", ignore_index=True)


def csv(rows):
    return rows.to_csv(index=False)


def assert_rules_of(rows, rules):
    assert set(rules["period"]) == set(rows["month"])
    for month, own in rows.groupby("month"):
        listed = rules[rules["period"] == month].sort_values("rank")[list(brute_force.Rule._fields)]
        found = [(tuple(left), tuple(right), *rest) for left, right, *rest in listed.itertuples(index=False)]
        assert found == brute_force.rules(own.groupby("id")["item"].agg(list), "direct", (2,), top=30)


def as_text(rows):
    return sorted(map(str, rows.to_dict("records")))


def mine(source, out, **options):
    return ruletide.mine(source, out=out, **LAYOUT, **RANKING | options)


def test_a_result_is_written_to_the_root_of_a_file_system(remote, tmp_path):
    """First, while HDFS is empty."""
    root = remote.store.empty_root
    for seed in (1, 2):
        (tmp_path / "sales.csv").write_text(csv(rows := sales("jan", seed=seed)))
        assert mine(tmp_path / "sales.csv", root).rules.count() == 30
        assert_rules_of(rows, remote.table(root))


@pytest.mark.slow
def test_a_submitted_job_reads_and_writes_there(remote):
    source, out = remote.put("submitted/sales.csv", csv(rows := sales("jan", "feb"))), f"{remote.root}/submitted-rules"
    options = "--record id --item item --period-column month --estimator direct:2 --top 30"
    command = [SPARK_HOME / "bin/spark-submit", CHECKOUT / "jobs/mine.py", source, *options.split(), "--out", out]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "→" in done.stdout) == (0, True), done.stdout[-3000:] + done.stderr[-3000:]
    assert_rules_of(rows, remote.table(out))


def test_reruns_follow_the_input_and_pass_over_a_result_inside_it(remote):
    source, out = f"{remote.root}/sales", f"{remote.root}/sales/rules"
    rows = {month: sales(month) for month in ("jan", "feb", "mar")}
    for month, own in rows.items():
        remote.put(f"sales/{month}.csv", csv(own))
    assert mine(source, out).summary.files == 3
    assert_rules_of(pd.concat(rows.values()), remote.table(out))
    assert mine(source, out).summary.files == 0

    rows["feb"] = rows["feb"].replace({"item": {"a": "z"}})  # the file keeps its size
    remote.put("sales/feb.csv", csv(rows["feb"]))
    remote.delete(f"{source}/mar.csv")
    del rows["mar"]
    summary = mine(source, out, follow_input=True).summary
    assert (summary.recomputed, summary.unchanged, summary.removed) == (["feb"], ["jan"], ["mar"])
    assert_rules_of(pd.concat(rows.values()), remote.table(out))


def test_other_options_overwrite_a_result_and_other_files_are_never_overwritten(remote):
    source, out = remote.put("again/sales.csv", csv(rows := sales("jan", "feb"))), f"{remote.root}/again-rules"
    mine(source, out, top=3, trends=True)
    mine(source, out)
    assert_rules_of(rows, remote.table(out))
    assert not {"history", "trends", "_staging", "_journal.json"} & set(os.listdir(remote.download(out)))
    remote.put("theirs/notes.txt", "to keep")
    with pytest.raises(InputError, match="holds other files"):
        mine(source, f"{remote.root}/theirs")
    with locked(Location.of(out)), pytest.raises(RuletideError, match="Another run is writing"):
        mine(source, out)


@slow_if(STORE == "s3")
def test_side_files_and_recommend_in_a_second_thread_equal_a_local_run(remote, tmp_path):
    (tmp_path / "in").mkdir()
    sales("jan", "feb").to_parquet(tmp_path / "in/sales.parquet")
    sales("mar").to_parquet(tmp_path / "in/carts.parquet")
    (tmp_path / "in/truth.csv").write_text("antecedent,consequent\na,b\nc,d\n")
    (tmp_path / "in/offered.txt").write_text("b\nd\ne\n")

    def run(root):
        lists = {"truth": f"{root}/truth.csv", "consequents": f"{root}/offered.txt", "ranks": [5]}
        mine(f"{root}/sales.parquet", f"{root}/mined", **lists)
        ruletide.recommend(f"{root}/mined", f"{root}/carts.parquet", out=f"{root}/offers")

    with ThreadPoolExecutor(1) as thread:
        thread.submit(run, root := remote.upload(tmp_path / "in", "thread")).result()
    run(tmp_path / "in")
    for out, table in [("mined", "rules"), ("mined", "metrics"), ("offers", "recommendations")]:
        local = pd.read_parquet(tmp_path / "in" / out / table)
        assert as_text(remote.table(f"{root}/{out}", table)) == as_text(local) != []


@pytest.mark.skipif(STORE != "s3", reason="Arrow reaches HDFS only through libhdfs")
def test_show_reads_a_result_with_no_spark(remote):
    mine(remote.put("shown.csv", "id,month,item\n1,jan,tea\n1,jan,jam\n"), out := f"{remote.root}/shown")
    done = subprocess.run([sys.executable, "-m", "ruletide", "show", out], capture_output=True, text=True)
    assert (done.returncode, "jam → tea" in done.stdout) == (0, True), done.stderr


@slow_if(STORE == "s3")
def test_a_workbook_and_a_compressed_file_are_read(remote, tmp_path):
    january, february = sales("jan"), sales("feb")
    january.to_excel(tmp_path / "jan.xlsx", index=False, engine="xlsxwriter")
    remote.upload(tmp_path / "jan.xlsx", "packed/jan.xlsx")
    remote.put("packed/feb.csv.gz", gzip.compress(csv(february).encode()))
    mine(f"{remote.root}/packed", out := f"{remote.root}/packed-rules")
    assert_rules_of(pd.concat([january, february]), remote.table(out))


def test_a_delta_table_is_read_at_its_current_version(remote, tmp_path):
    for seed in (1, 2):
        rows = sales("jan", "feb", seed=seed)
        write_deltalake(tmp_path / "table", pa.table(rows), mode="overwrite", partition_by=["month"])
        mine(remote.upload(tmp_path / "table", "delta"), out := f"{remote.root}/delta-rules")
        assert_rules_of(rows, remote.table(out))


@slow_if(STORE == "hdfs")
def test_a_csv_of_700_mb_is_read(remote, tmp_path):
    draw = random.Random(1)
    baskets = [draw.sample("abcdefgh", draw.randint(1, 4)) for _ in range(1000)]
    block = "".join(f'{" ".join(items)},"{"remark, " * draw.randint(60, 120)}"\n' for items in baskets)
    repeats = 700_000_000 // len(block) + 1
    with (tmp_path / "large.csv").open("w") as file:
        file.writelines(["items,remark\n", *[block] * repeats])
    source = remote.upload(tmp_path / "large.csv", "large.csv")
    (tmp_path / "large.csv").unlink()
    rules = ruletide.mine(source, items="items", item_separator=" ", top=100).rules.collect()
    pairs = Counter(pair for items in baskets for pair in permutations(items, 2))
    found = {(*rule["antecedent"], *rule["consequent"]): rule["count"] for rule in rules}
    assert found == {pair: count * repeats for pair, count in pairs.items()}
    remote.delete(source)


@pytest.mark.slow
def test_seven_million_rules_are_written_and_previewed(remote, tmp_path, capsys):
    draw = np.random.default_rng(1)
    holds = draw.random((600, 2700)) < draw.uniform(0.1, 0.6, 2700)
    pd.DataFrame({"items": [np.flatnonzero(row) for row in holds]}).to_parquet(tmp_path / "dense.parquet")
    out = f"{remote.root}/large-rules"
    in_this_process("mine", [str(tmp_path / "dense.parquet"), "--items", "items", "--top", "8000000", "--out", out])
    together = holds.T.astype(np.float32) @ holds.astype(np.float32)
    np.fill_diagonal(together, 0)
    counts = ds.dataset(remote.download(f"{out}/rules")).to_table(["count"])["count"].to_numpy()
    assert len(counts) > 7_000_000
    assert np.array_equal(np.sort(counts), np.sort(together[together > 0]))
    assert capsys.readouterr().out.count("→") == 5
