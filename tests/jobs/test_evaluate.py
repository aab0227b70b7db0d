import logging
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import ruletide
from ruletide.jobs.evaluate import TABLES
from ruletide.records.hashing import hash_records
from ruletide.records.lists import Lists
from ruletide.scores.estimators import BUILT_IN
from tests.analysis.test_recommender import by_comparing_every_rule
from tests.mining import assert_same_tables, baskets, random_records, table
from tests.oracles import brute_force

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
    assert set(metrics.estimator) == set(BUILT_IN) - {"least-lift"}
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
    assert len(table(tmp_path / "out", "comparison")) == (len(BUILT_IN) - 1) * (len(BUILT_IN) - 2) * 3
    assert (tmp_path / "out" / "report.html").exists()


def test_a_period_with_no_true_rules_stays_out_of_the_means(news, tmp_path):
    barren = pd.concat([news, pd.DataFrame({"week": ["w12"], "items": [["i4", "i1"]]})])
    result = evaluated(barren, tmp_path, estimator="direct")
    assert table(tmp_path / "out", "metrics").query("period == 'w12'").recall.isna().all()
    assert set(table(tmp_path / "out", "means").periods) == {3}
    assert "No true rule occurs in w12" in " ".join(result.summary.notes)


def test_ranks_past_the_pairs_are_pointed_out(news, tmp_path):
    for ranks, is_told in (("1000,4000", True), ("5,20", False)):
        notes = evaluated(news, tmp_path, estimator="mle", ranks=ranks).summary.notes
        assert any("cannot tell estimators apart" in note for note in notes) == is_told


def test_bad_truth_files_and_too_few_periods_name_the_cause(news, tmp_path):
    with pytest.raises(ruletide.InputError, match="matches nothing"):
        evaluated(news, tmp_path, [("Paris", "France")], estimator="mle")
    with pytest.raises(ruletide.InputError, match="one column"):
        evaluated(news, tmp_path, [("i4",), ("i5",)])
    notes = " ".join(evaluated(news[:300], tmp_path, [pair[::-1] for pair in TRUTH], estimator="mle").summary.notes)
    assert "may be swapped" in notes
    assert "at least 3 periods" in notes


def with_draws(records):
    """Each record, as its sorted items, with its draw: its hash, plus a step for each copy of it before."""
    copies = Counter()
    for record in (tuple(sorted(set(record))) for record in records):
        [hashed] = hash_records(
            Lists.of(np.array([len(record)]), np.arange(len(record))), pa.array(record, pa.string())
        )
        yield record, (int(hashed) + copies[record] * 0x9E3779B97F4A7C15) % 2**64
        copies[record] += 1


def judged_by_hand(mined, later, rank, sample):
    """The held-out confidence of `direct:2`, and how often its best recommendation is the hidden item."""
    rules, confidences, hits = brute_force.rules(mined, "direct", (2,)), [], []
    for rule in rules[:rank]:
        if holding := [record for record in map(set, later) if record.issuperset(rule.antecedent)]:
            confidences.append(np.mean([record.issuperset(rule.consequent) for record in holding]))
    for draw, record in sorted((draw, record) for record, draw in with_draws(later) if record[1:])[:sample]:
        hidden = record[(draw >> 8) % len(record)]
        offers = by_comparing_every_rule(rules, set(record) - {hidden}, blends=True)
        hits.append(max(offers, key=offers.get, default=None) == hidden)
    return [np.mean(confidences), np.mean(hits)]


@pytest.fixture(scope="module")
def stores(news):
    """A store with four weeks and a store with one, each with many copies of some records."""
    copies = news[::40].sample(200, replace=True, random_state=0)
    rows = pd.concat([news, copies]).sample(frac=1, random_state=0)
    return pd.concat([rows.assign(store="old"), rows.assign(store="new", week="w11")], ignore_index=True)


def split_everything(lower_limits):
    lower_limits(entries_in_a_task=500, entries_in_a_thread=500, bytes_in_a_chunk=1000, pairs_worth_a_task=1)


@pytest.mark.parametrize("is_split", [False, True])
def test_without_truth_rules_are_judged_by_later_records(stores, tmp_path, lower_limits, monkeypatch, is_split):
    monkeypatch.setattr("ruletide.analysis.draws.RECORDS_FOR_HIT_RATE", 60)
    if is_split:
        split_everything(lower_limits)
    evaluated(stores, tmp_path, None, by="store", estimator="direct:2", ranks=[25], hit_rate_at=1)
    units = {key: list(records) for key, records in stores.groupby(["store", "week"])["items"]}
    lone = list(with_draws(units["new", "w11"]))
    exams = {
        ("new", "w11"): (
            [record for record, draw in lone if draw % 4],
            [record for record, draw in lone if not draw % 4],
        ),
        **{("old", f"w{week}"): (units["old", f"w{week}"], units["old", f"w{week + 1}"]) for week in (8, 9, 10)},
    }
    metrics = table(tmp_path / "out", "metrics").set_index(["store", "period"])
    assert set(metrics.index) == set(exams)
    for key, (mined, later) in exams.items():
        found = metrics.loc[key, ["held_out_confidence", "hit_rate"]]
        assert list(found) == pytest.approx(judged_by_hand(mined, later, rank=25, sample=60))
    periods = {
        (row.store, row.period): (row.records, row.items) for row in table(tmp_path / "out", "periods").itertuples()
    }
    assert periods == {key: (len(records), len(set().union(*records))) for key, records in units.items()}


@pytest.mark.parametrize(
    "options",
    [{"top": 20}, {"top_per_antecedent": 2}, {"max_antecedent": 2, "estimator": ["direct", "mle"]}, {"truth": TRUTH}],
    ids=lambda options: next(iter(options)),
)
def test_split_periods_give_the_tables_of_whole_ones(stores, tmp_path_factory, lower_limits, options):
    options = {"truth": None, "by": "store", "estimator": ["direct", "shared", "mle"], **options}
    evaluated(stores, whole := tmp_path_factory.mktemp("whole"), **options)
    split_everything(lower_limits)
    evaluated(stores, split := tmp_path_factory.mktemp("split"), **options)
    assert_same_tables(whole / "out", split / "out", TABLES)


def test_spark_splits_periods_to_the_same_tables(stores, tmp_path_factory, lower_limits, spark):
    options = {"truth": None, "by": "store", "estimator": "direct"}
    evaluated(stores, whole := tmp_path_factory.mktemp("whole"), engine="embedded", **options)
    lower_limits(entries_in_a_task=1500)  # which only the lone period passes
    evaluated(stores, split := tmp_path_factory.mktemp("split"), engine="spark", **options)
    assert_same_tables(whole / "out", split / "out", TABLES)


@pytest.mark.parametrize("truth", [TRUTH, None], ids=["recall", "held out"])
def test_each_stage_adds_up_to_one(stores, tmp_path, caplog, truth):
    with caplog.at_level(logging.INFO, "ruletide"):
        evaluated(stores, tmp_path, truth, by="store", estimator="direct")
    *_, trying = [record.stage for record in caplog.records if hasattr(record, "stage")]
    assert (trying.title, trying.share()) == ("Trying 1 estimator", pytest.approx(1))


@pytest.mark.parametrize("records", ["ab", "ac", "a x9"], ids=["none held", "none mined", "no pairs"])
def test_too_few_records_to_judge_by_give_nulls(tmp_path, records):
    evaluated(pd.DataFrame({"week": "w", "items": baskets(records)}), tmp_path, None, estimator="direct")
    assert table(tmp_path / "out", "metrics").held_out_confidence.isna().all()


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
