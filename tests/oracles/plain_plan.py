"""The exact top K `direct` pair rules per period in plain DataFrame operations: explode, group, join, window.

Both plans take the columns `period` (string) and `items` (array of strings), and give `COLUMNS`.
"""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

COLUMNS = [
    "period",
    "rank",
    "antecedent",
    "consequent",
    "score",
    "count",
    "antecedent_count",
    "consequent_count",
    "records",
]
ID_BITS = 32


def on_strings(records: DataFrame, top: int, penalty: float = 5.0) -> DataFrame:
    """Group on the items' own names."""
    sets = _as_sets(records)
    item_counts = _item_counts(sets)
    pairs = _each_pair_once(sets, "period").groupBy("period", "low", "high").count()
    both_ways = _both_ways(pairs, F.col("low"), F.col("high"), "period")

    def side(name: str) -> DataFrame:
        return F.broadcast(item_counts.toDF("period", name, f"{name}_count"))

    ranked = _best(both_ways.join(side("antecedent"), ["period", "antecedent"], "inner"), "period", top, penalty)
    return _finished(ranked.join(side("consequent"), ["period", "consequent"], "inner"), sets)


def on_packed_ids(records: DataFrame, top: int, penalty: float = 5.0) -> DataFrame:
    """Number each period's items in name order, and group on one 64-bit key per pair.

    The small dictionary is cached, as four joins read it: `spark.catalog.clearCache()` frees it.
    """
    sets = _as_sets(records)
    dictionary = (
        _item_counts(sets)
        .withColumn("id", F.row_number().over(Window.orderBy("period", "item")).cast("long"))
        .withColumn("period_id", F.min("id").over(Window.partitionBy("period")))
        .cache()
    )
    encoded = (
        sets.withColumn("record", F.monotonically_increasing_id())
        .select("period", "record", F.explode("items").alias("item"))
        .join(F.broadcast(dictionary.select("period", "item", "id")), ["period", "item"], "inner")
        .groupBy("record")
        .agg(F.collect_list("id").alias("items"))
    )
    # An id belongs to one period, so the key needs no period beside it.
    key = F.shiftleft("low", ID_BITS) + F.col("high")
    pairs = _each_pair_once(encoded).groupBy(key.alias("key")).count()
    both_ways = _both_ways(pairs, F.shiftright("key", ID_BITS), F.col("key").bitwiseAND(2**ID_BITS - 1))

    antecedents = dictionary.select(
        F.col("id").alias("antecedent"), "period_id", F.col("count").alias("antecedent_count")
    )
    ranked = _best(both_ways.join(F.broadcast(antecedents), "antecedent", "inner"), "period_id", top, penalty)
    antecedent_names = dictionary.select(F.col("id").alias("antecedent_id"), F.col("item").alias("antecedent"))
    consequent_names = dictionary.select(
        F.col("id").alias("consequent_id"),
        "period",
        F.col("item").alias("consequent"),
        F.col("count").alias("consequent_count"),
    )
    named = (
        ranked.withColumnsRenamed({"antecedent": "antecedent_id", "consequent": "consequent_id"})
        .join(F.broadcast(antecedent_names), "antecedent_id", "inner")
        .join(F.broadcast(consequent_names), "consequent_id", "inner")
    )
    return _finished(named, sets)


def _as_sets(records: DataFrame) -> DataFrame:
    return records.select("period", F.array_distinct("items").alias("items"))


def _item_counts(sets: DataFrame) -> DataFrame:
    return sets.select("period", F.explode("items").alias("item")).groupBy("period", "item").count()


def _each_pair_once(sets: DataFrame, *kept: str) -> DataFrame:
    """Counts are symmetric, so only half of the pairs need to be shuffled."""
    with_low = sets.select(*kept, "items", F.explode("items").alias("low"))
    return with_low.select(*kept, "low", F.explode("items").alias("high")).where(F.col("low") < F.col("high"))


def _both_ways(pairs: DataFrame, low: Column, high: Column, *kept: str) -> DataFrame:
    ways = [F.struct(one.alias("antecedent"), other.alias("consequent")) for one, other in [(low, high), (high, low)]]
    return pairs.select(*kept, "count", F.inline(F.array(*ways)))


def _best(rules: DataFrame, period: str, top: int, penalty: float) -> DataFrame:
    order = Window.partitionBy(period).orderBy(F.desc("score"), F.desc("count"), "antecedent", "consequent")
    scored = rules.withColumn("score", F.col("count") / (F.col("antecedent_count") + float(penalty)))
    return scored.withColumn("rank", F.row_number().over(order).cast("long")).where(F.col("rank") <= top)


def _finished(ranked: DataFrame, sets: DataFrame) -> DataFrame:
    sizes = sets.groupBy("period").agg(F.count("*").alias("records"))
    as_arrays = {side: F.array(side) for side in ("antecedent", "consequent")}
    return ranked.join(F.broadcast(sizes), "period", "inner").withColumns(as_arrays).select(*COLUMNS)
