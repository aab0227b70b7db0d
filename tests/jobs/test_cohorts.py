"""Small groups are searched together, and must come out as if each were mined alone."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import ruletide
from ruletide.jobs.mine_tasks import RuleMiner
from ruletide.records.chunk import Chunk
from ruletide.records.lists import Lists
from tests.mining import assert_equals_oracle, random_records, table
from tests.oracles import brute_force

ROWS = {"record": "id", "item": "item", "by": "store", "period_column": "month"}


@pytest.fixture(scope="module")
def lines():
    """Generated stores of very different sizes, with one that sells nothing, and a label that two items share."""
    random = np.random.default_rng(5)
    baskets = pd.DataFrame(
        {
            "id": range(1500),
            "store": random.zipf(1.4, 1500) % 12,
            "month": random.choice(["May", "June"], 1500),
            "item": random_records(random, 1500, 60),
        }
    )
    baskets["item"] += pd.Series([["x", "y"] * (number % 5 == 0) for number in range(1500)])
    baskets.loc[baskets.store == 3, "item"] = None
    rows = baskets.explode("item").sample(frac=1, random_state=1)
    return rows.assign(name=[f"L{number}" for number in random.integers(40, size=len(rows))])


@pytest.fixture
def cohort_sizes(monkeypatch):
    sizes, finish_each = [], RuleMiner.finish_each
    monkeypatch.setattr(RuleMiner, "finish_each", lambda *given: sizes.append(len(given[1])) or finish_each(*given))
    return sizes


@pytest.mark.parametrize(
    "options",
    [
        {"top": 7, "label": "name", "measure": "conviction"},
        {"top": "all", "estimator": "beta", "min_count": 2},
        {"top": 9, "top_per_antecedent": 2, "estimator": "shared", "min_confidence": 0.2},
        {"top": 5, "estimator": "predictive", "consequents": ["i0", "i3"]},
        {"top": 20, "estimator": "apriori:2", "min_support": 0.05, "min_lift": 1.1},
        {"top": 6, "estimator": "surprise", "min_support": 0.03},
        {"top": 30, "top_per_antecedent": 2, "estimator": "least-lift"},
        {"top": 3, "estimator": "mle", "significance": 0.9},
    ],
    ids=lambda options: "-".join(options),
)
@pytest.mark.parametrize("sizes", [{}, {"pairs_worth_a_task": 1, "bytes_in_a_chunk": 20_000, "rows_in_a_part": 11}])
def test_a_cohort_gives_what_its_units_give_alone(lines, options, sizes, lower_limits, cohort_sizes, tmp_path):
    lower_limits(**sizes)
    together = ruletide.mine(lines, out=tmp_path / "together", **ROWS, **options)
    assert (max(cohort_sizes), together.to_pandas().store.nunique() > 1) == (12, True)
    cohort_sizes.clear()
    lower_limits(units_in_a_cohort=1)
    alone = ruletide.mine(lines, out=tmp_path / "alone", **ROWS, **options)
    assert max(cohort_sizes) == 1
    for name in ("rules", "items", "periods"):
        assert together.to_arrow(name).equals(alone.to_arrow(name))
    assert (together.summary.fitted, together.summary.notes) == (alone.summary.fitted, alone.summary.notes)


def test_cohorts_equal_brute_force(lines, engine, lower_limits, tmp_path):
    lower_limits(units_in_a_cohort=5)
    ruletide.mine(lines, out=tmp_path, estimator="direct:2", top=15, engine=engine, **ROWS)
    rules = table(tmp_path, "rules")
    for (month, store), own in lines.groupby(["month", "store"]):
        records = [list(items.dropna()) for _, items in own.groupby("id").item]
        found = rules[(rules.period == month) & (rules.store == store)]
        assert_equals_oracle(found, brute_force.rules(records, "direct", (2,), top=15))
        assert (found.records == len(records)).all()


def test_a_chunk_travels_without_those_that_were_packed_beside_it():
    names = pa.array([f"item {number}" for number in range(5000)])
    each_alone = Lists.of(np.ones(5000, int), np.arange(5000))
    first = next(Chunk.pack_each(each_alone, each_alone, names, [None] * 5000, names, None))
    assert len(pickle.dumps(first)) < 2000
    assert pickle.loads(pickle.dumps(first)).inventory.names.to_pylist() == ["item 0"]
