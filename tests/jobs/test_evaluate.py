import numpy as np
import pandas as pd
import pytest

import ruletide
from ruletide.scores.estimators import BUILT_IN
from tests.mining import random_records, table
from tests.oracles import brute_force

pytestmark = pytest.mark.usefixtures("spark")
TRUTH = [(f"i{item}", f"i{item % 4}") for item in range(4, 30)]


@pytest.fixture(scope="module")
def news():
    random = np.random.default_rng(8)
    records = random_records(random, 600, 30, 3)
    for record in records[::3]:
        record += TRUTH[random.integers(len(TRUTH))]
    return pd.DataFrame({"week": [f"w{number}" for number in (8, 9, 10, 11) for _ in range(150)], "items": records})


def evaluated(news, folder, truth=TRUTH, **options):
    if truth:
        pd.DataFrame(truth).rename(columns={0: "city", 1: "region"}).to_csv(folder / "truth.csv", index=False)
        options["truth"] = folder / "truth.csv"
    return ruletide.evaluate(news, items="items", period_column="week", out=folder / "out", **options)


def test_each_period_is_scored_with_the_best_parameter_of_the_one_before(news, tmp_path):
    evaluated(news, tmp_path, ranks="5,20,60")
    tuning, metrics = table(tmp_path / "out", "tuning"), table(tmp_path / "out", "metrics")
    assert set(metrics.estimator) == set(BUILT_IN)
    assert set(metrics.period) == {"w9", "w10", "w11"}
    week = dict(list(news.groupby("week")["items"]))
    for name in ("direct", "apriori", "additive", "lower-bound"):
        grid = BUILT_IN[name].parameters[0].grid
        best = max(brute_force.metrics(week["w9"], TRUTH, name, (value,), [20])[0].recall for value in grid)
        [tuned] = tuning[(tuning.period == "w9") & (tuning.estimator == name)].itertuples()
        assert tuned.recall == best
        scored = metrics[(metrics.period == "w10") & (metrics.estimator == name)]
        assert set(scored.parameter) == {tuned.parameter}
        assert list(scored.hits) == [
            each.hits for each in brute_force.metrics(week["w10"], TRUTH, name, (tuned.parameter,), [5, 20, 60])
        ]
    assert len(table(tmp_path / "out", "comparison")) == 8 * 7 * 3
    assert (tmp_path / "out" / "report.html").exists()


def test_a_period_with_no_true_rules_stays_out_of_the_means(news, tmp_path):
    barren = pd.concat([news, pd.DataFrame({"week": ["w12"], "items": [["i4", "i1"]]})])
    result = evaluated(barren, tmp_path, estimator="direct")
    assert table(tmp_path / "out", "metrics").query("period == 'w12'").recall.isna().all()
    assert set(table(tmp_path / "out", "means").periods) == {3}
    assert "No true rule occurs in w12" in " ".join(result.summary.notes)


def test_bad_truth_files_and_too_few_periods_name_the_cause(news, tmp_path):
    with pytest.raises(ruletide.InputError, match="matches nothing"):
        evaluated(news, tmp_path, [("Paris", "France")], estimator="mle")
    with pytest.raises(ruletide.InputError, match="one column"):
        evaluated(news, tmp_path, [("i4",), ("i5",)])
    notes = " ".join(evaluated(news[:300], tmp_path, [pair[::-1] for pair in TRUTH], estimator="mle").summary.notes)
    assert "may be swapped" in notes
    assert "at least 3 periods" in notes


def test_without_truth_rules_are_judged_by_the_next_period(news, tmp_path):
    evaluated(news, tmp_path, None, estimator="direct:2", ranks=[25])
    week = {label: list(map(set, records)) for label, records in news.groupby("week")["items"]}
    held = []
    for rule in brute_force.rules(week["w9"], "direct", (2,), top=25):
        if later := [record for record in week["w10"] if record.issuperset(rule.antecedent)]:
            held.append(np.mean([record.issuperset(rule.consequent) for record in later]))
    metrics = table(tmp_path / "out", "metrics").set_index("period")
    assert metrics.held_out_confidence["w9"] == pytest.approx(np.mean(held))
    assert set(metrics.index) == {"w8", "w9", "w10"}
    assert list(table(tmp_path / "out", "periods").records) == [150] * 4


def test_a_lone_period_is_judged_by_held_out_records(tmp_path):
    twins = pd.DataFrame({"week": "w", "items": [[f"a{pair}", f"b{pair}"] for pair in range(20)] * 30})
    evaluated(twins, tmp_path, None, estimator="direct", ranks=[10], hit_rate_at=1)
    assert table(tmp_path / "out", "metrics")[["held_out_confidence", "hit_rate"]].values.tolist() == [[1, 1]]


@pytest.mark.parametrize(
    ("corpus", "places", "options", "reference", "goal"),
    [
        (
            "reuters",
            "world",
            {"time": "date", "period": "week", "min_records": 500, "ranks": 200},
            (0.398, 0.375, 0.391),
            0.52,
        ),
        ("wikinews-ja", "japan", {"period_column": "part", "ranks": 500}, (0.540, 0.447, 0.523), 0.79),
    ],
)
def test_news_reaches_the_recall_of_a_separate_program(data_dir, tmp_path, corpus, places, options, reference, goal):
    estimators = ["direct", "apriori", "additive", "shared", "direct:auto", "shared:auto"]
    truth = data_dir / "places" / f"{places}.csv"
    ruletide.evaluate(
        data_dir / f"{corpus}.parquet", text="text", truth=truth, estimator=estimators, out=tmp_path, **options
    )
    recall = table(tmp_path, "means").set_index("estimator")["mean"]
    assert list(recall[estimators[:3]]) == pytest.approx(reference, abs=0.015)
    assert recall["shared"] >= goal
    for name in ("direct", "shared"):
        assert recall[f"{name}:auto"] >= recall[name] - 0.01
