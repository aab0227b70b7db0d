"""The parameters that the stage and its model share."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.sql import Column, DataFrame
from pyspark.sql.types import ArrayType

from ruletide.errors import InputError, require, unknown
from ruletide.runners.spark.feeds import quoted
from ruletide.settings import spelled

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


class MiningParams(Params):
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

    def _options(self) -> dict[str, Any]:
        """The same request as options of `mine`."""
        return {"classic": self._is_classic} | {
            option: self.getOrDefault(name)
            for name, (_, _, option, _) in _PARAMETERS.items()
            if option and (self._is_classic or self.isSet(name))
        }

    def _items(self, dataset: DataFrame) -> tuple[Column, ArrayType]:
        """The column of items and its type, if the stage can work on `dataset`."""
        name, added = self.getOrDefault("itemsCol"), self.getOrDefault("predictionCol")
        if name not in dataset.columns:
            raise unknown("column", name, dataset.columns, "the DataFrame")
        kind = dataset.schema[name].dataType
        if not isinstance(kind, ArrayType):
            raise InputError(f"Column {name!r} holds {kind.simpleString()}. Make it an array, as `split` does.")
        require(added not in dataset.columns, f"Column {added!r} already exists. Set another predictionCol.")
        return dataset[quoted(name)], kind


for _name, (_, _converter, _, _meaning) in _PARAMETERS.items():
    _suffix = _name[0].upper() + _name[1:]
    setattr(MiningParams, _name, Param(Params._dummy(), _name, _meaning, _converter))
    setattr(MiningParams, f"get{_suffix}", lambda self, name=_name: self.getOrDefault(name))
    setattr(MiningParams, f"set{_suffix}", lambda self, value, name=_name: self.setParams(**{name: value}))


@contextmanager
def errors_naming_parameters() -> Iterator[None]:
    """Mining's refusals name the command's options, which the stage spells differently."""
    names = {spelled(option): name for name, (_, _, option, _) in _PARAMETERS.items() if option}
    names |= {"--max-size": "maxAntecedent", "--kind closed, ": ""}
    try:
        yield
    except InputError as error:
        raise InputError(re.sub("--kind closed, |--[a-z-]+", lambda at: names.get(at[0], at[0]), str(error))) from None
