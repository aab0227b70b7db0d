"""The peers that run on Spark: the plain DataFrame plans and FPGrowth.

They get a session of their own, tuned for work inside the JVM. A peer that fills its heap then harms no other run.
"""

import os
from functools import cache
from pathlib import Path

import psutil
from pyspark.ml.fpm import FPGrowth, FPGrowthModel
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from tests.benchmarks.peers.thresholds import Thresholds
from tests.oracles import plain_plan

PLANS = {"plain plan, packed ids": plain_plan.on_packed_ids, "plain plan, strings": plain_plan.on_strings}
PARTITIONS = 4 * (os.cpu_count() or 1)


@cache
def session() -> SparkSession:
    settings = {
        "spark.driver.memory": f"{psutil.virtual_memory().total // 2 // 2**20}m",
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
        "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
        "spark.sql.shuffle.partitions": PARTITIONS,
        # Lets each task cut its pairs to the top K before the shuffle; by default only up to K = 1,000.
        "spark.sql.optimizer.windowGroupLimitThreshold": 1_000_000,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()


def pair_rules(plan: str, data: Path, out: Path, top: int, penalty: float) -> Path:
    session().catalog.clearCache()
    # A small file is one partition, which would leave all cores but one idle while it explodes.
    records = session().read.parquet(str(data)).select("period", "items").repartition(PARTITIONS)
    PLANS[plan](records, top, penalty).write.parquet(str(out / "rules"))
    return out


def fpgrowth_rules(data: Path, out: Path, thresholds: Thresholds) -> Path:
    """FPGrowth has no limit on length, so longer rules can only be dropped afterwards."""
    rules = _fit(data, thresholds).associationRules
    if thresholds.max_antecedent:
        rules = rules.where(F.size("antecedent") <= thresholds.max_antecedent)
    count = F.col("support") * thresholds.records
    rules.select(
        F.array_sort("antecedent").alias("antecedent"),
        "consequent",
        F.round(count).cast("long").alias("count"),
        F.round(count / F.col("confidence")).cast("long").alias("antecedent_count"),
    ).write.parquet(str(out / "rules"))
    return out


def fpgrowth_itemsets(data: Path, out: Path, thresholds: Thresholds) -> Path:
    found = _model(data, thresholds).freqItemsets
    found.withColumnRenamed("freq", "count").write.parquet(str(out / "itemsets"))
    return out


def fpgrowth_transform(trained_on: Path, thresholds: Thresholds, data: Path, out: Path) -> Path:
    baskets = session().read.parquet(str(data)).repartition(PARTITIONS)
    _ready_model(trained_on, thresholds).transform(baskets).select("id", "prediction").write.parquet(str(out))
    return out


@cache
def _ready_model(data: Path, thresholds: Thresholds) -> FPGrowthModel:
    """The model is lazy, and would mine again in every `transform` unless its rules are cached."""
    model = _fit(data, thresholds)
    model.associationRules.cache().count()
    return model


def _model(data: Path, thresholds: Thresholds) -> FPGrowthModel:
    baskets = session().read.parquet(str(data)).select("items")
    miner = FPGrowth(minSupport=thresholds.support, minConfidence=thresholds.confidence, numPartitions=PARTITIONS)
    return miner.fit(baskets)


def _fit(data: Path, thresholds: Thresholds) -> FPGrowthModel:
    model = _model(data, thresholds)
    # The rules join the itemsets with themselves, which would otherwise grow every tree twice.
    model.freqItemsets.cache()
    return model
