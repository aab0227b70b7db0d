"""The classic mode and the ML stage, against Spark's FPGrowth and mlxtend."""

import re

import numpy as np
import pandas as pd
import pytest
from mlxtend.frequent_patterns import association_rules, fpgrowth
from mlxtend.preprocessing import TransactionEncoder
from pyspark.ml import Pipeline, PipelineModel, fpm
from pyspark.ml.evaluation import Evaluator
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder

import ruletide
from ruletide.ml import FPGrowth
from tests.mining import baskets, frame, random_records, table

FIMI = [
    pytest.param("retail.dat", 0.01, 0.3, marks=pytest.mark.thorough),
    pytest.param("BMS2.txt", 0.005, 0.3, marks=pytest.mark.thorough),
    ("chess.dat", 0.9, 0.95),
    ("mushroom.dat", 0.45, 0.9),
]


def by_sides(rows, *measures):
    return {
        (frozenset(row.antecedent), frozenset(row.consequent), name): getattr(row, name)
        for row in rows
        for name in measures
    }


def test_fpgrowths_parameters_give_fpgrowths_answers(spark):
    records = [
        sorted({int(item[1:]) for item in record}) for record in random_records(np.random.default_rng(1), 200, 12)
    ]
    data = spark.createDataFrame([*enumerate(records), (-1, None)], "id int, basket array<int>")
    ours, theirs = (
        kind(itemsCol="basket", minSupport=0.04, minConfidence=0.5).fit(data) for kind in (FPGrowth, fpm.FPGrowth)
    )
    assert ours.associationRules.dtypes == theirs.associationRules.dtypes
    assert len(wanted := by_sides(theirs.associationRules.collect(), "confidence")) > 30
    assert by_sides(ours.associationRules.collect(), "confidence") == wanted
    itemsets = [{frozenset(items): count for items, count in model.freqItemsets.collect()} for model in (ours, theirs)]
    assert itemsets[0] == itemsets[1]
    predicted = [
        {row.id: sorted(row.prediction) for row in model.transform(data).collect()} for model in (ours, theirs)
    ]
    assert predicted[0] == predicted[1]


def test_a_pipeline_predicts_the_same_after_save_and_load(spark, tmp_path):
    Pipeline(stages=[FPGrowth(top=100).setPredictionCol("next")]).save(str(tmp_path / "recipe"))
    model = Pipeline.load(str(tmp_path / "recipe")).fit(frame(spark, baskets("az x3, bz x2, by x1")))
    model.save(str(tmp_path / "model"))
    asked = spark.createDataFrame([(["a", "b"],), (["a", "z"],), (["unseen"],), (None,)], "items array<string>")
    for fitted in (model, PipelineModel.load(str(tmp_path / "model"))):
        assert [row.next for row in fitted.transform(asked).collect()] == [["z", "y"], ["b"], [], []]


@pytest.mark.thorough
def test_a_cross_validator_picks_a_parameter(spark):
    class Coverage(Evaluator):
        def _evaluate(self, predictions):
            return predictions.selectExpr("avg(size(prediction))").first()[0]

    stage = FPGrowth(minSupport=0.1)
    grid = ParamGridBuilder().addGrid(stage.minConfidence, [1.0, 0.2]).build()
    validator = CrossValidator(estimator=stage, estimatorParamMaps=grid, evaluator=Coverage(), numFolds=2, seed=1)
    assert validator.fit(frame(spark, baskets("ab x30, a x20, b x20"))).bestModel.getMinConfidence() == 0.2


@pytest.mark.parametrize(("name", "support", "confidence"), FIMI)
def test_classic_mode_equals_its_peers_on_fimi(spark, data_dir, tmp_path, name, support, confidence):
    file = data_dir / "fimi" / name
    records = [
        sorted(set(re.findall(r"(?<![-\d])\d+", line))) for line in file.read_text().splitlines() if line.strip()
    ]
    options = {"min_support": support, "min_confidence": confidence, "max_consequent": "all", "measure": "all"}
    ruletide.mine(file, classic=True, out=tmp_path, **options)
    ours = table(tmp_path, "rules")

    data = spark.createDataFrame(pd.DataFrame({"items": map(" ".join, records)})).selectExpr("split(items, ' ') items")
    theirs = fpm.FPGrowth(minSupport=support, minConfidence=confidence).fit(data).associationRules.collect()
    measures = ("confidence", "lift", "support")
    assert len(theirs) > 50
    assert by_sides(ours[ours.consequent.map(len) == 1].itertuples(), *measures) == pytest.approx(
        by_sides(theirs, *measures)
    )

    frequent = set(table(tmp_path, "items").query(f"count >= {support * len(records) / 2}").item)
    encoder = TransactionEncoder()
    one_hot = pd.DataFrame(
        encoder.fit_transform([frequent.intersection(each) for each in records]), columns=encoder.columns_
    )
    # mlxtend divides supports, so it needs a little slack at the threshold.
    peer = association_rules(fpgrowth(one_hot, support, use_colnames=True), min_threshold=confidence - 1e-12)
    peer = peer.rename(columns=lambda column: column.replace(" ", "_"))
    peer.index = list(zip(peer.pop("antecedents"), peer.pop("consequents"), strict=True))
    ours.index = list(zip(ours.antecedent.map(frozenset), ours.consequent.map(frozenset), strict=True))
    assert set(ours.index) == set(peer.index)
    ours = ours.loc[peer.index]
    for column in peer:
        defined = ours[column].notna()  # mlxtend writes 0 or infinity for 0/0
        assert list(ours[column][defined]) == pytest.approx(list(peer[column][defined]), abs=1e-9, rel=1e-6), column
