"""Shorthand for tests that run whole jobs."""

import pandas as pd
import pytest

import ruletide


def baskets(text):
    """`ab x3, c` is three records of a and b, and one of c."""
    parts = [part.strip().partition(" x") for part in text.split(",")]
    return [list(items) for items, _, copies in parts for _ in range(int(copies or 1))]


def frame(spark, records, partitions=1):
    return spark.createDataFrame([(record,) for record in records], "items array<string>").repartition(partitions)


def mined(records, out, **options):
    ruletide.mine(pd.DataFrame({"items": records}), items="items", out=out, **options)
    return table(out, "rules")


def table(folder, name):
    """A stored table in a fixed order, with its arrays as tuples."""
    rows = pd.read_parquet(f"{folder}/{name}")
    arrays = ["antecedent", "consequent", "antecedent_label", "consequent_label", "examples"]
    for column in rows.columns.intersection(["items", "items_label"] if name == "itemsets" else arrays):
        rows[column] = rows[column].map(tuple)
    leading = [column for column in rows if column in ("period", "store", "ranking", "rank")]
    return rows.sort_values(leading + [column for column in rows if column not in leading], ignore_index=True)


def arrows(rules):
    return [
        "".join(left) + ">" + "".join(right) for left, right in zip(rules.antecedent, rules.consequent, strict=True)
    ]


def assert_equals_oracle(rules, wanted):
    columns = ["antecedent", "consequent", "count", "antecedent_count", "consequent_count"]
    assert list(rules[columns].itertuples(index=False, name=None)) == [(*rule[:2], *rule[3:]) for rule in wanted]
    assert list(rules.score) == pytest.approx([rule.score for rule in wanted])


def assert_same_tables(left, right, names=("rules", "items", "periods")):
    for name in names:
        pd.testing.assert_frame_equal(table(left, name), table(right, name))


def random_records(random, records, items, mean_length=4):
    weights = 1 / (1 + pd.RangeIndex(items).to_numpy())
    sizes = random.poisson(mean_length, records)
    return [[f"i{item}" for item in random.choice(items, size, p=weights / weights.sum())] for size in sizes]


def shop_records(random, records):
    """Generated baskets with a bundle, and two apples that avoid each other and both go with cheese."""

    def extras():
        apple = [random.choice(["gala", "fuji"]), *["cheese"] * (random.random() < 0.7)] * (random.random() < 0.45)
        return [*map(str, apple), *["pasta", "pesto", "parmesan"] * (random.random() < 0.1)]

    return [record + extras() for record in random_records(random, records, 30)]
