"""A Spark ML stage that stands in for `pyspark.ml.fpm.FPGrowth`: `from ruletide.ml import FPGrowth`."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.ml import Estimator, Model
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
    MLReadable,
    MLWritable,
)
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as sql
from pyspark.sql.types import ArrayType

from ruletide.analysis.recommender import Recommender
from ruletide.errors import require
from ruletide.ml.fitting import Fitted
from ruletide.ml.parameters import MiningParams
from ruletide.ml.spelling import SEPARATOR, names_in, spell, values_of
from ruletide.records.lists import Lists
from ruletide.runners.spark.rows import collect_arrow
from ruletide.schema import SIDES

__all__ = ["FPGrowth", "FPGrowthModel"]


class _Fitting(NamedTuple):
    """What a model must remember of its fitting, whatever its parameters are set to later."""

    is_classic: bool
    confidence: float
    lift: float
    records: int | None

    @classmethod
    def of(cls, stage: MiningParams, records: int | None) -> "_Fitting":
        options = stage._options()
        return cls(options["classic"], options.get("min_confidence", 0), options.get("min_lift") or 0, records)


class FPGrowth(Estimator, MiningParams, DefaultParamsReadable, DefaultParamsWritable):
    """With FPGrowth's parameters it finds FPGrowth's rules. Set `top`, `topPerAntecedent` or `estimator` to rank."""

    def __init__(self, **values: Any) -> None:
        MiningParams.__init__(self, **values)

    def _fit(self, dataset: DataFrame) -> "FPGrowthModel":
        items, kind = self._items(dataset)
        records = dataset.where(items.isNotNull()).select(spell(items, kind).alias("items"))
        fitted = Fitted(records, self._options())
        model = FPGrowthModel(
            cache(lambda: fitted.rules().withColumns({side: values_of(sql.col(side), kind) for side in SIDES})),
            cache(lambda: fitted.itemsets().withColumn("items", values_of(sql.col("items"), kind))),
            _Fitting.of(self, fitted.records),
        )
        # With one id, as in Spark, the stage's parameters also name the model's.
        return self._copyValues(model._resetUid(self.uid))


def _names(frame: DataFrame, column: str) -> Column:
    kind: Any = frame.schema[column].dataType
    return names_in(spell(sql.col(column), kind))


def _rules_within(itemsets: DataFrame, records: int | None) -> DataFrame:
    """Each item of an itemset as the consequent of the others."""
    counts = itemsets.select(sql.array_sort(_names(itemsets, "items")).alias("items"), "freq")
    rules = counts.selectExpr("items", "explode(items) AS item", "freq AS count").selectExpr(
        "array_remove(items, item) AS antecedent", "array(item) AS consequent", "count"
    )
    for side in SIDES:
        rules = rules.join(counts.toDF(side, f"{side}_count"), side, "inner")
    count, total = sql.col("count"), sql.lit(records).cast("double")
    confidence = count / sql.col("antecedent_count")
    lift = count * total / (sql.col("antecedent_count").cast("double") * sql.col("consequent_count"))
    rank = sql.row_number().over(Window.orderBy(confidence.desc(), count.desc(), *SIDES))
    measures = {"confidence": confidence, "lift": lift, "support": count / total}
    return rules.withColumns({"rank": rank, "score": confidence, **measures})


class FPGrowthModel(Model, MiningParams, MLReadable, MLWritable):
    """`rules` is ruletide's whole table, as it was fitted; the other members are FPGrowth's."""

    def __init__(self, rules: Callable[[], DataFrame], itemsets: Callable[[], DataFrame], fitting: _Fitting) -> None:
        MiningParams.__init__(self)
        self._rules, self._itemsets, self._fitting = rules, itemsets, fitting

    @property
    def rules(self) -> DataFrame:
        return self._rules()

    @property
    def associationRules(self) -> DataFrame:
        return self._confident_rules().select(*SIDES, "confidence", "lift", "support")

    @property
    def freqItemsets(self) -> DataFrame:
        """When ranking: every single item, and the items of each listed rule."""
        return self._itemsets()

    def _confident_rules(self) -> DataFrame:
        fitting, rules = self._fitting, self.rules
        least = self.getOrDefault("minConfidence") if fitting.is_classic or self.isSet("minConfidence") else 0
        require(0 <= least <= 1, f"minConfidence is a share from 0 to 1, such as 0.05, not {least}.")
        if least < fitting.confidence:
            require(
                fitting.is_classic,
                f"The rules were ranked among those with a confidence of {fitting.confidence} or more. "
                f"Fit again with minConfidence={least}.",
            )
            kind: Any = rules.schema["antecedent"].dataType
            rules = _rules_within(self.freqItemsets, fitting.records)
            rules = rules.withColumns({side: values_of(sql.col(side), kind) for side in SIDES})
            rules = rules.where(sql.col("lift") >= fitting.lift) if fitting.lift else rules
        return rules.where(sql.col("confidence") >= least)

    def _recommender(self, kind: ArrayType) -> Recommender:
        rules = self._confident_rules()
        if rules.schema["antecedent"].dataType.simpleString() != kind.simpleString():
            rules = rules.withColumns({side: sql.col(side).cast(ArrayType(kind.elementType)) for side in SIDES})
        named = rules.select(*(_names(rules, side).alias(side) for side in SIDES), "score", "rank")
        return Recommender.of(collect_arrow(named).sort_by("rank"), blends=True)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        items, kind = self._items(dataset)
        recommender, top = self._recommender(kind), self.getOrDefault("numRecommendations")

        def recommend(records: pd.Series) -> pd.Series:
            return _suggestions(recommender, pa.array(records, pa.string()), top).to_pandas()

        suggested = sql.pandas_udf(recommend, "string")(spell(items, kind))  # type: ignore[call-overload]
        return dataset.withColumn(self.getOrDefault("predictionCol"), values_of(names_in(suggested), kind))

    def write(self) -> "_ModelWriter":
        return _ModelWriter(self)

    @classmethod
    def read(cls) -> "_ModelReader":
        return _ModelReader(cls)  # type: ignore[arg-type]


def _suggestions(recommender: Recommender, records: pa.Array, top: int | None) -> pa.Array:
    """Records and their suggestions are both texts of names."""
    lists = pc.split_pattern(records.fill_null(""), SEPARATOR)
    names = lists.flatten().dictionary_encode()
    rows = Lists.of(lists.value_lengths().to_numpy(), names.indices.to_numpy())
    found = list(recommender.suggest(rows, names.dictionary, top))
    record, item = (np.concatenate([getattr(part, name) for part in found]) for name in ("record", "item"))
    offsets = np.searchsorted(record, np.arange(len(lists) + 1))
    return pc.binary_join(pa.ListArray.from_arrays(offsets, recommender.names.take(item)), SEPARATOR)


class _ModelWriter(DefaultParamsWriter):
    def saveImpl(self, path: str) -> None:
        model: Any = self.instance
        itemsets, spark = model.freqItemsets, self.sparkSession
        self.saveMetadata(model, path, getattr(spark, "sparkContext", spark), {"fitting": model._fitting._asdict()})
        model.rules.write.parquet(f"{path}/rules")
        itemsets.write.parquet(f"{path}/itemsets")


class _ModelReader(DefaultParamsReader):
    def load(self, path: str) -> FPGrowthModel:
        spark = self.sparkSession
        metadata = self.loadMetadata(path, getattr(spark, "sparkContext", spark))
        rules, stage = spark.read.parquet(f"{path}/rules"), FPGrowth()._resetUid(metadata["uid"])
        self.getAndSetParams(stage, metadata)
        if "fitting" in metadata:
            fitting = _Fitting(**metadata["fitting"])
        else:  # the first release did not save it
            fitting = _Fitting.of(stage, rules.agg(sql.max("records")).collect()[0][0])
        model = FPGrowthModel(lambda: rules, lambda: spark.read.parquet(f"{path}/itemsets"), fitting)
        return stage._copyValues(model._resetUid(stage.uid))
