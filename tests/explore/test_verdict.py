"""What is said of an evaluation, in the terminal and on the page alike."""

import random

import pandas as pd
import pytest

import ruletide
from ruletide.explore.contents import EVERYTHING
from ruletide.explore.evaluation import comparison_grids, detail_grids
from ruletide.explore.verdict import verdict
from tests.explore.folders import write_tables


def folder_of(path, means, p_values, periods=4):
    """At rank 10, which is not the one tuned for, the order is the reverse."""
    tables = {
        "periods": [{"period": "spring", "records": 9}],
        "means": [
            {"estimator": name, "rank": rank, "measure": "recall", "periods": periods, "mean": own}
            for name, mean in means.items()
            for rank, own in ((50, mean), (10, 1 - mean))
        ],
        "comparison": [{"estimator": "direct", "baseline": "mle", "rank": 50, "mean_difference": 0, "p_value": 0.0}]
        + [
            {"estimator": "shared", "baseline": name, "rank": 50, "mean_difference": 0.1, "p_value": p_value}
            for name, p_value in p_values.items()
        ],
    }
    folder = ruletide.open(write_tables(path, tables, command="evaluate", rankings=list(means))).folder
    folder.manifest["tune_at"] = 50
    return folder


@pytest.mark.parametrize(
    ("direct", "p_values", "periods", "said"),
    [
        (0.6, {"direct": 0.01, "mle": 0.001}, 4, "“shared” is the best estimator, and beats every other"),
        (0.6, {"direct": 0.04, "mle": 0.001}, 4, "“shared” scores best, and beats 1 of the 2 other"),
        (0.6, {"direct": 0.3, "mle": None}, 4, "“shared” scores best, but its lead over each other"),
        (0.6, {"direct": None, "mle": None}, 1, "“shared” scores best, but one period cannot show"),
        (0.8, {"direct": None, "mle": 0.001}, 4, "“direct” ties for best with “shared”"),
    ],
)
def test_the_verdict_is_as_sure_as_the_tests(tmp_path, direct, p_values, periods, said):
    folder = folder_of(tmp_path, {"direct": direct, "shared": 0.8, "mle": 0.2}, p_values, periods)
    first = verdict(folder, EVERYTHING)[0]
    assert first.startswith(said)
    assert "its top 50 rules find 80.0% of the true rules" in first
    assert comparison_grids(folder)[0].title == f"Is {said.split()[0][1:-1]} better?"


def test_tuned_parameters_show_hindsight_beside_what_mine_uses(tmp_path):
    draw = random.Random(1)
    rows = [(f"w{week}", draw.sample("abcdefghijkl", 3)) for week in range(3) for _ in range(60)]
    options = {"items": "items", "period_column": "week", "estimator": "direct"}
    baskets = pd.DataFrame(rows, columns=["week", "items"])
    best = ruletide.evaluate(baskets, out=tmp_path, **options).to_pandas("tuning").set_index("period").parameter
    used = ruletide.mine(baskets, **options).to_pandas().groupby("period").parameter.first()
    tuned = detail_grids(ruletide.open(tmp_path).folder)[0]
    assert any(best[week] != used[week] for week in best.index)
    assert tuned.columns[1].cells == [f"{best[week]:g} ({used[week]:g})" for week in ("w0", "w1")]
    assert "hindsight" in tuned.note
    assert "period before" not in tuned.note
