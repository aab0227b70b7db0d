"""An executor is killed in each stage in turn, on a cluster of two, and no count changes.

Spark 4 notices when a task that runs again gives other output. Spark 3.5 does not, so that is where this can fail.
"""

import os
import sys
import time
from collections import Counter
from itertools import count, permutations
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyspark
import pytest
from pyspark.sql import SparkSession

import ruletide
from ruletide.limits import Limits, limited
from ruletide.runners.spark.flow import Branch
from tests.mining import random_records, table

if "RULETIDE_SETUP" not in os.environ:
    pytest.skip("it starts a cluster: set RULETIDE_SETUP", allow_module_level=True)

pytestmark = pytest.mark.own_spark
pyspark.cloudpickle.register_pickle_by_value(sys.modules[__name__])

ROWS = [("large", record) for record in random_records(np.random.default_rng(1), 2000, 14, mean_length=2)]
ROWS += [("small", ["i0", "i1"]), ("small", ["i1", "i2"])]
COPIES = 400  # of each row, so that a task reads several batches
LOWERED = Limits(entries_in_a_task=1_000_000, bytes_in_a_chunk=1, pairs_worth_a_task=1)
# Each stage by one of its steps.
SPLITTING = ["take_inventories", "_Splitter.spread", "_Splitter.send", "_Splitter.receive", "_Searcher.finish"]
HISTORIES = ["Lister._list", "Itinerary.spread", "_Counter.count", "_Counter.add_up"]
# The last stage to take dealt records, in splitting and in histories. A loss there has them dealt out a second time,
# which is where their order could matter.
AFTER_DEALING = ["_Splitter.receive", "_Counter.count"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    scala = next(Path(pyspark.__file__).parent.glob("jars/spark-core_*")).name.split("_")[1].split("-")[0]
    settings = {
        "master": "local-cluster[2,1,1024]",
        "driver.host": "127.0.0.1",
        "ui.enabled": "false",
        "ui.showConsoleProgress": "false",
        "local.dir": tmp_path_factory.mktemp("scratch"),
        "default.parallelism": 3,
        "deploy.maxExecutorRetries": -1,
        "stage.maxConsecutiveAttempts": 20,
        "shuffle.io.maxRetries": 0,
        "sql.adaptive.enabled": "false",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_SCALA_VERSION", scala)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        assert not SparkSession.getActiveSession(), "run this file before any test that leaves a session open"
        with SparkSession.builder.config(
            map={f"spark.{name}": settings[name] for name in settings}
        ).getOrCreate() as spark:
            yield spark


def start_task(folder, fatal):
    """Number the task among those that share `folder`, and kill its executor if the number is `fatal`."""
    for number in count(1):
        try:
            (folder / str(number)).mkdir(parents=True)
            break
        except FileExistsError:
            pass
    if number == fatal:
        time.sleep(1)  # for the other executor to finish its task, whose output is then kept
        executor = next(process for process in psutil.Process().parents() if process.name() == "java")
        assert "CoarseGrainedExecutorBackend" in " ".join(executor.cmdline())
        (folder.parent / "killed").touch()
        executor.kill()
        os._exit(1)


def mine(spark, folder, fatal, trends):
    """`fatal` says for a stage which of its tasks, in the order of starting, kills its executor."""
    to_frame = Branch.to_frame

    def watched(branch, *given):
        names = " ".join(getattr(getattr(step, "func", step), "__qualname__", "") for step in branch.steps)
        source, stages = branch.decode, [stage for stage in SPLITTING + HISTORIES if stage in names]

        def source_in_executor(batches):
            for stage in stages:
                start_task(folder / stage, fatal.get(stage))
            if "_Splitter.spread" in stages:
                batches = list(batches)
                assert sum(map(len, batches)) >= 3, "too few chunks to reach every sender: raise COPIES"
            return source(iter(batches))

        return to_frame(branch._replace(decode=source_in_executor), *given)

    def in_any_order(frames):
        """A shuffle promises no order. Here it never repeats one."""
        start_task(folder / "reading", fatal.get("reading"))
        numbers = np.random.default_rng().permutation(pd.concat(frames)["id"]) % len(ROWS)
        yield pd.DataFrame(ROWS, columns=["p", "items"]).iloc[numbers]

    while spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size() < 3:  # the driver, and both executors
        time.sleep(0.1)
    shuffled = spark.range(COPIES * len(ROWS)).repartition(3)
    with pytest.MonkeyPatch.context() as patch, limited(LOWERED):
        patch.setattr(Branch, "to_frame", watched)
        data = shuffled.mapInPandas(in_any_order, "p string, items array<string>")
        ruletide.mine(data, items="items", period_column="p", top="all", trends=trends, out=folder / "out")


@pytest.fixture(scope="module")
def last_task(cluster, tmp_path_factory):
    """By then the most output has been read, to be mixed with what is computed again."""
    folder = tmp_path_factory.mktemp("undisturbed")
    mine(cluster, folder, {}, trends=True)
    return {stage.name: len(list(stage.iterdir())) for stage in folder.iterdir()}


@pytest.mark.parametrize(
    "stage",
    [
        stage if stage in AFTER_DEALING else pytest.param(stage, marks=pytest.mark.slow)
        for stage in ["reading", *SPLITTING, *HISTORIES]
    ],
)
def test_no_count_changes(cluster, last_task, tmp_path, stage):
    mine(cluster, tmp_path, {stage: last_task[stage]}, trends=stage in HISTORIES)
    assert (tmp_path / "killed").exists()

    pairs, items = Counter(), Counter()
    for period, record in ROWS:
        pairs.update({(period, *pair): COPIES for pair in permutations(set(record), 2)})
        items.update({(period, item): COPIES for item in record})
    for name in ["rules", "history"] if stage in HISTORIES else ["rules"]:
        rows = list(table(tmp_path / "out", name).itertuples())
        assert {(row.period, *row.antecedent, *row.consequent): row.count for row in rows if row.count} == pairs
        assert all(row.antecedent_count == items[row.period, *row.antecedent] for row in rows)
