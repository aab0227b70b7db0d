"""A Spark ML stage that stands in for `pyspark.ml.fpm.FPGrowth`: `from ruletide.ml import FPGrowth`."""

from collections.abc import Callable
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.ml import Estimator, Model
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
    MLReadable,
    MLWritable,
)
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from ruletide.api import Result, mine
from ruletide.counting.filters import Filters
from ruletide.errors import unknown
from ruletide.recommendation.recommender import Recommender
from ruletide.records.lists import Lists
from ruletide.records.packing import number_names
from ruletide.runs.recommending import RULE_COLUMNS
from ruletide.session import collect_arrow

__all__ = ["FPGrowth", "FPGrowthModel"]

_TEXT, _WHOLE, _REAL = TypeConverters.toString, TypeConverters.toInt, TypeConverters.toFloat
# Name: default, converter, the option of `mine` that it sets, and what it means.
_PARAMETERS: dict[str, tuple[Any, Callable, str | None, str]] = {
    "itemsCol": ("items", _TEXT, None, "the array column that holds each record's items"),
    "predictionCol": ("prediction", _TEXT, None, "the column that transform adds"),
    "minSupport": (0.3, _REAL, "min_support", "the least support; when ranking, it applies only if set"),
    "minConfidence": (0.8, _REAL, "min_confidence", "the least confidence; when ranking, it applies only if set"),
    "numPartitions": (None, _WHOLE, None, "accepted and unused: tasks are sized from the data"),
    "top": (None, _WHOLE, "top", "rank rules and keep this many, with no minimum support"),
    "topPerAntecedent": (None, _WHOLE, "top_per_antecedent", "rank rules and keep this many for each antecedent"),
    "estimator": (None, _TEXT, "estimator", "rank rules by this estimator, such as direct:5"),
    "maxAntecedent": (None, _WHOLE, "max_antecedent", "items on the left: any number by default, and 1 when ranking"),
    "minCount": (None, _WHOLE, "min_count", "the least number of records that hold a rule"),
    "minLift": (None, _REAL, "min_lift", "the least lift"),
    "numRecommendations": (None, _WHOLE, None, "the most items that transform gives for a record"),
}


class _MiningParams(Params):
    def __init__(self, **values: Any) -> None:
        super().__init__()
        self._setDefault(**{name: default for name, (default, *_) in _PARAMETERS.items()})
        self.setParams(**values)

    def setParams(self, **values: Any) -> Self:
        for name in values.keys() - _PARAMETERS.keys():
            raise unknown("parameter", name, _PARAMETERS)
        return self._set(**{name: value for name, value in values.items() if value is not None})

    @property
    def _is_classic(self) -> bool:
        return not any(map(self.isSet, ("top", "topPerAntecedent", "estimator")))


for _name, (_, _converter, _, _meaning) in _PARAMETERS.items():
    _suffix = _name[0].upper() + _name[1:]
    setattr(_MiningParams, _name, Param(Params._dummy(), _name, _meaning, _converter))
    setattr(_MiningParams, f"get{_suffix}", lambda self, name=_name: self.getOrDefault(name))
    setattr(_MiningParams, f"set{_suffix}", lambda self, value, name=_name: self.setParams(**{name: value}))


class FPGrowth(Estimator, _MiningParams, DefaultParamsReadable, DefaultParamsWritable):
    """With FPGrowth's parameters it finds FPGrowth's rules. Set `top`, `topPerAntecedent` or `estimator` to rank."""

    def __init__(self, **values: Any) -> None:
        _MiningParams.__init__(self, **values)

    def _fit(self, dataset: DataFrame) -> "FPGrowthModel":
        column = self.getOrDefault("itemsCol")
        if column not in dataset.columns:
            raise unknown("column", column, dataset.columns, "the DataFrame")
        kind = dataset.schema[column].dataType
        records = dataset.select(dataset[f"`{column}`"].cast("array<string>").alias("items")).where("items IS NOT NULL")
        options = {
            option: self.getOrDefault(name)
            for name, (_, _, option, _) in _PARAMETERS.items()
            if option and (self._is_classic or self.isSet(name))
        }
        options |= {"items": "items", "classic": self._is_classic}
        result = mine(records, **options)

        def itemsets() -> DataFrame:
            # Each frequent itemset is some rule's, once no confidence is asked for.
            unfiltered = mine(records, **options | {"min_confidence": 0, "min_lift": 0}) if self._is_classic else result
            least = self.getOrDefault("minSupport") if self._is_classic else 0
            return _itemsets(unfiltered, least).withColumn("items", sql.col("items").cast(kind))

        rules = result.rules.withColumns({side: sql.col(side).cast(kind) for side in ("antecedent", "consequent")})
        return self._copyValues(FPGrowthModel(rules, cache(itemsets)))


def _itemsets(result: Result, min_support: float) -> DataFrame:
    least = Filters(support=min_support).thresholds(result.summary.records).shared
    singles = result.table("items").where(f"count >= {least}").selectExpr("array(item) AS items", "count AS freq")
    joined = result.rules.selectExpr("array_sort(concat(antecedent, consequent)) AS items", "count AS freq")
    return singles.union(joined).distinct()


class FPGrowthModel(Model, _MiningParams, MLReadable, MLWritable):
    """`rules` is ruletide's whole table; the other members are FPGrowth's."""

    def __init__(self, rules: DataFrame, itemsets: Callable[[], DataFrame]) -> None:
        _MiningParams.__init__(self)
        self.rules, self._itemsets = rules, itemsets

    @property
    def associationRules(self) -> DataFrame:
        return self._confident_rules().select("antecedent", "consequent", "confidence", "lift", "support")

    @property
    def freqItemsets(self) -> DataFrame:
        """When ranking: every single item, and the items of each listed rule."""
        return self._itemsets()

    def _confident_rules(self) -> DataFrame:
        if not (self._is_classic or self.isSet("minConfidence")):
            return self.rules
        return self.rules.where(sql.col("confidence") >= self.getOrDefault("minConfidence"))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        sides = {side: sql.col(side).cast("array<string>") for side in ("antecedent", "consequent")}
        rules = collect_arrow(self._confident_rules().withColumns(sides).select(*RULE_COLUMNS)).sort_by("rank")
        recommender, top = Recommender.of(rules, blends=True), self.getOrDefault("numRecommendations")

        def recommend(records: pd.Series) -> pd.Series:
            lists = pa.array(records, pa.list_(pa.string()))
            names, numbers = number_names(lists.flatten(), False)
            rows = Lists.of(lists.value_lengths().fill_null(0).to_numpy(), numbers)
            found = list(recommender.suggest(rows, pa.concat_arrays([names, pa.nulls(1, pa.string())]), top))
            record, item = (np.concatenate([getattr(part, name) for part in found]) for name in ("record", "item"))
            offsets = np.searchsorted(record, np.arange(len(lists) + 1))
            return pa.ListArray.from_arrays(offsets, recommender.names.take(item)).to_pandas()

        column = self.getOrDefault("itemsCol")
        suggested = sql.pandas_udf(recommend, "array<string>")(dataset[f"`{column}`"].cast("array<string>"))  # type: ignore[call-overload]
        return dataset.withColumn(self.getOrDefault("predictionCol"), suggested.cast(dataset.schema[column].dataType))

    def write(self) -> "_ModelWriter":
        return _ModelWriter(self)

    @classmethod
    def read(cls) -> "_ModelReader":
        return _ModelReader(cls)  # type: ignore[arg-type]


class _ModelWriter(DefaultParamsWriter):
    def saveImpl(self, path: str) -> None:
        super().saveImpl(path)
        model: Any = self.instance
        model.rules.write.parquet(f"{path}/rules")
        model.freqItemsets.write.parquet(f"{path}/itemsets")


class _ModelReader(DefaultParamsReader):
    def load(self, path: str) -> FPGrowthModel:
        spark = self.sparkSession
        model = FPGrowthModel(spark.read.parquet(f"{path}/rules"), lambda: spark.read.parquet(f"{path}/itemsets"))
        metadata = self.loadMetadata(path, getattr(spark, "sparkContext", spark))
        model._resetUid(metadata["uid"])
        self.getAndSetParams(model, metadata)
        return model
