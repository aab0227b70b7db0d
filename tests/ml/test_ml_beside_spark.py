"""The ML stage and Spark's FPGrowth, side by side on the same DataFrames."""

import datetime as dt
import random
from decimal import Decimal
from pathlib import Path

import pytest
from pyspark.ml import fpm
from pyspark.sql import functions as sql
from pyspark.sql import types

from ruletide.errors import InputError
from ruletide.ml import FPGrowth, FPGrowthModel
from ruletide.ml.spelling import names_in, spell, values_of
from tests.mining import baskets, frame

MOMENTS = [dt.datetime(2024, 1, 1, 0, 0, 0, micros) for micros in (0, 1, 2, 1000)] + [dt.datetime(1969, 7, 20)]
VALUES = {
    types.StringType(): ["tea", " tea", "", "caf\u00e9", "cafe\u0301", "a,¦b", "~", "茶\u200b", '["x', '"\n\x01'],
    types.LongType(): [0, -1, 10, 2**63 - 1, 2**63 - 2],
    types.ByteType(): [0, -128, 127, 1, 2],
    types.DoubleType(): [0.1 + 0.2, 0.3, 1.0, 1e300, float("inf"), 5e-324],
    types.FloatType(): [0.1, 1.0, -2.5, 3e38, 7.0],
    types.BooleanType(): [True, False],
    types.DecimalType(38, 18): [Decimal(text) for text in ("0", "1e-18", "1.5", "-1.5", "1e19")],
    types.DateType(): [dt.date(2024, 2, 29), dt.date(1500, 1, 1), dt.date(9999, 12, 31), dt.date(1970, 1, 1)],
    types.TimestampType(): MOMENTS,
    types.TimestampNTZType(): MOMENTS,
    types.DayTimeIntervalType(): [dt.timedelta(0), dt.timedelta(microseconds=1), dt.timedelta(days=-3)],
}


def generated_type(draw, depth):
    shape = draw.choice(["struct", "struct", "array", "map"]) if depth else "single"
    if shape == "single":
        return draw.choice(list(VALUES))
    inner = [(generated_type(draw, draw.randrange(depth)), draw.random() < 0.5) for _ in range(3)]
    if shape == "struct":
        names = ["a b", "x.y", "é"]
        return types.StructType([types.StructField(name, *field) for name, field in zip(names, inner, strict=True)])
    return types.ArrayType(*inner[0]) if shape == "array" else types.MapType(types.LongType(), *inner[0])


def generated_value(draw, kind, nullable):
    if nullable and draw.random() < 0.15:
        return None
    if isinstance(kind, types.StructType):
        return tuple(generated_value(draw, field.dataType, field.nullable) for field in kind)
    if isinstance(kind, types.ArrayType):
        return [generated_value(draw, kind.elementType, kind.containsNull) for _ in range(draw.randrange(3))]
    if isinstance(kind, types.MapType):
        return {key: generated_value(draw, kind.valueType, kind.valueContainsNull) for key in range(draw.randrange(3))}
    return draw.choice(VALUES[kind])


def generated_records(spark, seed, element=None):
    draw = random.Random(seed)
    kind = types.ArrayType(element or generated_type(draw, 2), seed % 2 == 0)
    pool = [*VALUES.get(element, [generated_value(draw, kind.elementType, False) for _ in range(6)])]
    pool = list({repr(value): value for value in pool}.values()) + [None] * kind.containsNull
    records = [[value for value in pool if draw.random() < 0.45] for _ in range(40)] + [pool[:3], [], None]
    schema = types.StructType().add("id", "long").add("items", kind)
    return spark.createDataFrame(list(enumerate(records)), schema).coalesce(1)


def as_set(items):
    return frozenset(map(repr, items))


def rules_of(model):
    rows = model.associationRules.collect()
    rules = {(as_set(row[0]), as_set(row[1]), name): row[name] for row in rows for name in row.__fields__[2:]}
    assert len(rules) == 3 * len(rows)
    return rules


def predictions_of(rows, column="prediction"):
    return {row.id: sorted(map(repr, row[column])) for row in rows.collect()}


def both(data, **parameters):
    return [kind(**parameters).fit(data) for kind in (FPGrowth, fpm.FPGrowth)]


def assert_alike(ours, theirs, data):
    assert rules_of(ours) == pytest.approx(rules_of(theirs))
    itemsets = [{as_set(items): count for items, count in model.freqItemsets.collect()} for model in (ours, theirs)]
    assert itemsets[0] == itemsets[1]
    assert predictions_of(ours.transform(data)) == predictions_of(theirs.transform(data))
    our_types, their_types = (
        [field.dataType for rows in (m.associationRules, m.freqItemsets, m.transform(data)) for field in rows.schema]
        for m in (ours, theirs)
    )
    assert our_types == their_types


@pytest.mark.parametrize(
    ("seed", "element"),
    [
        pytest.param(0, types.StringType(), marks=pytest.mark.thorough),
        pytest.param(2, types.LongType(), marks=pytest.mark.thorough),
        (4, None),
    ],
)
def test_generated_schemas_and_values(spark, seed, element):
    data = generated_records(spark, seed, element)
    ours, theirs = both(data, minSupport=0.125, minConfidence=0.5)
    assert rules_of(theirs)
    assert_alike(ours, theirs, data)


@pytest.mark.thorough
def test_every_type_comes_back_as_it_was_spelled(spark):
    draw = random.Random(0)
    arrays = [*VALUES.items(), (types.BinaryType(), [b"", b"\xff", b"\xfe"])]
    for kind in (generated_type(draw, 2) for _ in range(6)):
        arrays.append((kind, [generated_value(draw, kind, False) for _ in range(5)]))
    columns = [
        (types.ArrayType(kind, nulls), values + [None] * nulls) for kind, values in arrays for nulls in (False, True)
    ]
    schema = types.StructType([types.StructField(f"c{at}", kind, False) for at, (kind, _) in enumerate(columns)])
    data = spark.createDataFrame([[values for _, values in columns]], schema).coalesce(1)
    back = data.select(
        *(values_of(names_in(spell(data[f.name], f.dataType)), f.dataType).alias(f.name) for f in schema)
    )
    assert [field.dataType for field in back.schema] == [field.dataType for field in schema]
    assert back.collect() == data.collect()


@pytest.mark.thorough
def test_columns_that_sparks_functions_make(spark):
    rows = [(number, item) for number, record in enumerate(baskets("ab x3, abc x2, c")) for item in record]
    sales = spark.createDataFrame(rows, "id long, item string").coalesce(1).groupBy("id")
    data = sales.agg(sql.collect_set("item").alias("items"), sql.collect_list("item").alias("a `list`.x"))
    data = data.withColumn("the split", sql.split(sql.array_join("items", " "), " "))
    ours, theirs = both(data, minSupport=0.3, minConfidence=0.4)
    assert_alike(ours, theirs, data)
    wanted = predictions_of(theirs.transform(data))
    assert predictions_of(FPGrowth(itemsCol="a `list`.x", minConfidence=0.4).fit(data).transform(data)) == wanted
    moved = ours.copy().setItemsCol("the split").setPredictionCol("next.one")
    assert predictions_of(moved.transform(data.drop("items")), "next.one") == wanted
    assert ours.getItemsCol() == "items"


def test_no_rows(spark):
    data = spark.createDataFrame([(1, None), (2, ["a"])], "id long, items array<string>").coalesce(1)
    assert_alike(*both(data.where("id < 2")), data)


def test_binary_items_are_compared_by_their_bytes(spark):
    data = spark.createDataFrame([([b"\xff", b"\xfe"],)] * 2 + [([b"\xff"],)], "items array<binary>").coalesce(1)
    [rule] = FPGrowth().fit(data).associationRules.collect()
    assert rule[:3] == ([b"\xfe"], [b"\xff"], 1)
    assert not fpm.FPGrowth(minSupport=0.5).fit(data).freqItemsets.collect()


@pytest.mark.thorough
def test_the_least_confidence_can_change_after_fitting_and_after_loading(spark, tmp_path):
    data = generated_records(spark, 2, types.LongType())
    stage = FPGrowth(minSupport=0.125, minConfidence=0.6)
    ours = stage.fit(data)
    ours.setMinConfidence(0.1).save(str(tmp_path / "model"))
    loaded, sizes = FPGrowthModel.load(str(tmp_path / "model")), []
    for model, least in ((loaded, 0.1), (ours, 0.45), (ours, 0.7)):
        wanted = rules_of(theirs := fpm.FPGrowth(minSupport=0.125, minConfidence=least).fit(data))
        assert rules_of(model.setMinConfidence(least)) == pytest.approx(wanted)
        sizes.append(len(wanted))
    assert sizes[0] > sizes[1] > sizes[2]
    lowered = {stage.minConfidence: 0.1}
    assert loaded.transform(data, lowered).collect() == stage.fit(data, lowered).transform(data).collect()
    assert predictions_of(ours.transform(data, lowered)) == predictions_of(theirs.setMinConfidence(0.1).transform(data))


def test_a_model_that_the_first_release_saved_still_works(spark):
    """It was fitted to these records with minSupport=0.2 and minConfidence=0.9."""
    records = baskets("ab x3, abc x2, ac, c")
    data = spark.createDataFrame(list(enumerate(records)), "id long, items array<string>").coalesce(1)
    ours = FPGrowthModel.load(str(Path(__file__).with_name("released_model")))
    theirs = fpm.FPGrowth(minSupport=0.2, minConfidence=0.3).fit(data)
    asked = spark.createDataFrame([(1, ["b"]), (2, ["c"])], data.schema)
    assert predictions_of(ours.transform(asked)) == {1: ["'a'"], 2: []}
    assert rules_of(ours.setMinConfidence(0.3)) == pytest.approx(rules_of(theirs))


def test_refusals_name_the_parameter_to_change(spark):
    data = frame(spark, baskets("ab x3, a"))
    with pytest.raises(InputError, match="holds string"):
        FPGrowth().fit(data.selectExpr("items[0] AS items"))
    with pytest.raises(InputError, match="another predictionCol"):
        FPGrowth(predictionCol="items").fit(data)
    with pytest.raises(InputError, match=r"^minSupport is a share"):
        FPGrowth(minSupport=3).fit(data)
    with pytest.raises(InputError, match="a higher minSupport"):
        FPGrowth().fit(frame(spark, [[f"i{item}" for item in range(40)]] * 2))
    with pytest.raises(InputError, match=r"Fit again with minConfidence=0\.1"):
        FPGrowth(top=5, minConfidence=0.9).fit(data).setMinConfidence(0.1).transform(data)
