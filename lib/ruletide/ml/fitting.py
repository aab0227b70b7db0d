"""The jobs behind a fit. They share one reading of the records."""

from typing import Any

from pyspark.sql import DataFrame

from ruletide.api import Result
from ruletide.errors import InputError
from ruletide.jobs.itemsets import ListingItemsets
from ruletide.jobs.mine import Mining
from ruletide.ml.parameters import errors_naming_parameters
from ruletide.ml.spelling import SEPARATOR
from ruletide.settings import ItemsetSettings, MineSettings

_LAYOUT = {"items": "items", "item_separator": SEPARATOR}


class Fitted:
    """With FPGrowth's parameters it finds the itemsets at once and, as FPGrowth does, the rules when they are used."""

    def __init__(self, records: DataFrame, options: dict[str, Any]) -> None:
        with errors_naming_parameters():
            settings = MineSettings.load(options | _LAYOUT)
            mining = _reading(records, settings)
            self._rules = Result(mining, mining.table_names)
            self._frequent = _frequent(mining) if settings.classic else None
            self.records = (self._frequent or self._rules).summary.records  # A search that is refused fails here.

    def rules(self) -> DataFrame:
        with errors_naming_parameters():
            return self._rules.rules

    def itemsets(self) -> DataFrame:
        if self._frequent:
            return self._frequent.table("itemsets").selectExpr("items", "count AS freq")
        singles = self._rules.table("items").selectExpr("array(item) AS items", "count AS freq")
        joined = self.rules().selectExpr("array_sort(concat(antecedent, consequent)) AS items", "count AS freq")
        return singles.union(joined).distinct()


def _reading(records: DataFrame, settings: MineSettings) -> Mining:
    mining = Mining(records, settings)
    try:
        mining.attempt(lambda: mining.whole_input)
    except InputError:
        if not records.isEmpty():
            raise
        # No rows are no error to FPGrowth. One record without items gives the same empty tables.
        return Mining(records.sparkSession.range(1).selectExpr("'' AS items"), settings)
    return mining


def _frequent(mining: Mining) -> Result:
    asked, longest = mining.settings, mining.query.max_antecedent
    thresholds = {"min_support": asked.min_support, "min_count": asked.min_count}
    sizes = {"min_size": 1, "max_size": longest and min(longest + 1, 2**31 - 1)}
    listing = ListingItemsets(mining.frame, ItemsetSettings.load({"kind": "frequent"} | thresholds | sizes | _LAYOUT))
    listing.engine.kept = mining.whole_input
    return Result(listing, listing.table_names)
