"""The chance model, `surprise` and `--significance`, against a program that works record by record."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import poisson

import ruletide
from ruletide.limits import limited, limits
from ruletide.records.dictionary import assemble
from ruletide.records.lengths import length_classes
from ruletide.scores.chance import chance_of
from tests.miners.test_search import options, record_lists, searched, sizes
from tests.miners.test_split_longer import searched_split
from tests.miners.test_split_longer import sizes as split_sizes
from tests.mining import arrows, baskets, mined, random_records
from tests.oracles import brute_force
from tests.oracles.chance import class_of, model_of
from tests.searching import packed

long_records = st.lists(
    st.sets(st.sampled_from("abcdefghijklmnopqrstuvwx"), max_size=20).map(sorted), min_size=1, max_size=9
)


def assert_as_brute_force(found, records, estimator, parameters, **chosen):
    """Rounding may part two rules that tie, so each rank's score is compared, and then each rule's own figures."""
    wanted = brute_force.rules(records, estimator, parameters, **chosen)
    assert [row["score"] for row in found] == pytest.approx([rule.score for rule in wanted], rel=1e-6)
    uncut = chosen | {"top": None, "top_per_antecedent": None}
    every = {rule[:2]: rule for rule in brute_force.rules(records, estimator, parameters, **uncut)}
    model = model_of(*map(frozenset, records))
    for row in found:
        rule = every.pop((tuple(row["antecedent"]), tuple(row["consequent"])))
        assert (row["count"], row["antecedent_count"]) == (rule.count, rule.antecedent_count)
        assert (row["score"], row["expected"]) == pytest.approx((rule.score, model.expected(*rule[:2])), rel=1e-6)


@given(record_lists | long_records)
def test_the_fit_keeps_both_margins(records):
    dictionary, lists = assemble([packed(pa.array(records, pa.list_(pa.string())))])
    chance, classes = chance_of(dictionary), length_classes(lists.lengths)
    holds = chance.holds[chance.level_of][:, classes]
    assert holds.sum(axis=1) == pytest.approx(dictionary.counts)
    assert np.bincount(classes, holds.sum(axis=0)) == pytest.approx(np.bincount(classes, lists.lengths))


def test_lengths_are_classed_as_the_manual_says():
    classes = length_classes(np.arange(3000))
    assert [class_of(length) for length in range(3000)] == classes.searchsorted(classes).tolist()


@settings(max_examples=150)
@given(record_lists, options, st.integers(1, 4), st.booleans(), st.integers(1, 3), st.sampled_from([0.1, 2]), sizes)
def test_surprise_equals_brute_force(records, chosen, longest, keep_redundant, shards, damping, sizes):
    chosen = chosen | {"max_antecedent": longest, "keep_redundant": keep_redundant}
    found = searched(records, f"surprise:{damping}", shards, sizes=sizes, **chosen)
    assert_as_brute_force(found, records, "surprise", (damping,), **chosen)


@settings(max_examples=20)
@given(long_records, st.integers(1, 40), st.integers(1, 2))
def test_classes_of_several_lengths_equal_brute_force(records, top, longest):
    found = searched(records, "surprise", top=top, max_antecedent=longest)
    assert_as_brute_force(found, records, "surprise", (2,), top=top, max_antecedent=longest)


@settings(max_examples=60)
@given(record_lists, options, st.sampled_from(["surprise", "direct"]), st.integers(1, 4), split_sizes)
def test_a_split_period_equals_brute_force(records, chosen, estimator, longest, lowered):
    found = searched_split(lowered, records, f"{estimator}:2", max_antecedent=longest, **chosen)
    assert_as_brute_force(found, records, estimator, (2,), max_antecedent=longest, **chosen)


@settings(max_examples=4)
@given(st.integers(0, 1000), st.integers(1, 3), st.sampled_from([150, 10**6]))
def test_either_runner_equals_brute_force(engine, seed, longest, entries):
    records = random_records(np.random.default_rng(seed), 40, 14, mean_length=6)
    chosen = {"top": 30, "max_antecedent": longest}
    with limited(replace(limits(), entries_in_a_task=entries, entries_in_a_thread=entries)):
        result = ruletide.mine(
            pd.DataFrame({"items": records}), items="items", estimator="surprise", engine=engine, **chosen
        )
        assert_as_brute_force(result.to_arrow().to_pylist(), records, "surprise", (2,), **chosen)


@settings(max_examples=25)
@given(record_lists, st.sampled_from([2, None]))
def test_longer_consequents_have_an_expected_count(records, widest):
    chosen = {"top": None, "max_antecedent": 2, "max_consequent": widest, "keep_redundant": True}
    assert_as_brute_force(searched(records, "mle", **chosen), records, "mle", (), **chosen)


@pytest.fixture(scope="module")
def planted():
    """Records of 17 items, and a function for the p-value of a rule in them."""
    random = np.random.default_rng(4)
    records = [list(random.choice(list("abcdefghijkl"), size, replace=False)) for size in random.integers(1, 9, 80)]
    records += baskets("xyz x14, xya x6, x x9, yb x9, zc x3, uv x7, u x2")
    model = model_of(*map(frozenset, records))

    @cache
    def p_value(antecedent, consequent, count):
        n, m = (sum(record.issuperset(side) for record in model.records) for side in (antecedent, consequent))
        expected, share = model.expected(antecedent, consequent), m / len(records)
        return poisson.sf(count - 1, max(expected, min(n * share, expected / (1 - share / 2))))

    return records, p_value


@pytest.mark.parametrize("estimator", ["direct", "surprise"])
@pytest.mark.parametrize(
    ("longest", "top", "is_split"), [(1, None, False), (3, None, False), (3, 12, False), (2, 9, True)]
)
def test_significance_tests_against_chance_for_every_rule_that_could_be_formed(
    planted, estimator, longest, top, is_split
):
    tested = sum(math.comb(17, size) * (17 - size) for size in range(1, longest + 1))
    (records, p_value), chosen = planted, {"top": top, "max_antecedent": longest}
    with limited(replace(limits(), entries_in_a_task=300 if is_split else 10**6)):
        found = searched(records, f"{estimator}:2", is_split=is_split, significance=0.05, has_floor=True, **chosen)
    assert len(found) > 5
    assert_as_brute_force(found, records, estimator, (2,), also=lambda *rule: p_value(*rule) <= 0.05 / tested, **chosen)


def test_an_item_in_most_short_records_is_not_significant_for_that(tmp_path):
    random = np.random.default_rng(0)
    records = [
        [f"i{random.integers(10)}", "bag" if random.random() < 0.9 else f"i{random.integers(10)}"] for _ in range(5000)
    ]
    assert len(mined(records, tmp_path, significance=0.05)) == 0


def test_an_item_that_is_in_every_record_is_expected_there_and_changes_nothing_else(tmp_path):
    records = random_records(np.random.default_rng(1), 200, 12, mean_length=2)
    plain = mined(records, tmp_path / "plain", top="all")
    bagged = mined([[*record, "bag"] for record in records], tmp_path / "bagged", top="all")
    to_the_bag = bagged[bagged.consequent == ("bag",)]
    assert list(to_the_bag.expected) == list(to_the_bag.antecedent_count)
    both = plain.merge(bagged, on=["antecedent", "consequent"], validate="1:1")
    assert (len(both), list(both.expected_x)) == (len(plain), pytest.approx(list(both.expected_y)))


def test_a_few_long_records_make_the_top_by_confidence_but_not_by_surprise():
    random = np.random.default_rng(0)
    records = [[f"i{item}" for item in random.choice(300, size, replace=False)] for size in [280] * 20 + [2] * 200]
    data = pd.DataFrame({"items": [*records, *baskets("ab x12, a x8, b x8")]})
    by_confidence, by_surprise = (ruletide.mine(data, items="items", estimator=name) for name in ("direct", "surprise"))
    assert "a>b" not in arrows(by_confidence.to_pandas())
    assert any("ruletide discover" in note for note in by_confidence.summary.notes)
    assert arrows(by_surprise.to_pandas())[:2] == ["a>b", "b>a"]
    assert not by_surprise.summary.notes


def test_a_top_that_beats_chance_gets_no_note():
    data = pd.DataFrame({"items": [[f"a{pair}", f"b{pair}"] for pair in range(80)] * 20})
    assert not ruletide.mine(data, items="items").summary.notes


@settings(max_examples=40)
@given(record_lists, st.integers(1, 3), st.sampled_from(["direct:2", "surprise:2"]), st.integers(1, 20))
def test_across_keeps_the_rules_with_no_category_on_both_sides(records, longest, estimator, top):
    categories, chosen = {"a": "x", "b": "x", "c": "y", "d": "y", "e": "z"}, {"top": top, "max_antecedent": longest}
    found = searched(
        records, estimator, across=pa.table({"item": [*categories], "category": [*categories.values()]}), **chosen
    )

    def crosses(antecedent, consequent, _count):
        return categories.get(*consequent * 2) not in {categories.get(item) for item in antecedent}

    assert_as_brute_force(found, records, estimator[:-2], (2,), also=crosses, **chosen)


def test_the_classic_mode_gives_expected_on_request(tmp_path):
    records, chosen = baskets("ab x5, abc x3, c x4, bd x2"), {"classic": True, "min_count": 2}
    assert "expected" not in mined(records, tmp_path / "plain", **chosen)
    assert mined(records, tmp_path / "asked", measure="expected", **chosen).expected.gt(0).all()


@pytest.mark.parametrize("longest", [1, 2])
def test_your_own_estimator_sees_what_it_asks_for(tmp_path, longest):
    def excess(c, n, k, *, consequent_count, records, expected):
        return (c - expected) / (n + k) - consequent_count / records

    own = ruletide.Estimator("excess", excess, [ruletide.Parameter("k", 1)], monotone=True)
    records = random_records(np.random.default_rng(2), 100, 12)
    every = mined(records, tmp_path / "all", top="all", max_antecedent=longest, keep_redundant=True)
    wanted = (every["count"] - every.expected) / (every.antecedent_count + 1) - every.consequent_count / 100
    found = mined(records, tmp_path / "own", estimator=own, top=15, max_antecedent=longest, keep_redundant=True)
    assert list(found.score) == pytest.approx(sorted(wanted, reverse=True)[:15])


def test_evaluate_tunes_surprise_on_its_exact_top_under_each_value(tmp_path):
    records = random_records(np.random.default_rng(3), 400, 60)
    truth = [(f"i{item}", f"i{item // 2}") for item in range(2, 60)]
    pd.DataFrame(truth, columns=["antecedent", "consequent"]).to_csv(tmp_path / "truth.csv", index=False)
    chosen = {"items": "items", "truth": tmp_path / "truth.csv", "ranks": 40}
    with limited(replace(limits(), pairs_in_a_batch=20)):
        tuned = ruletide.evaluate(pd.DataFrame({"items": records}), estimator="surprise", **chosen).to_pandas("tuning")
    grid = (0.5, 1, 2, 3, 5, 10, 20)
    recalls = [brute_force.metrics(records, truth, "surprise", (value,), [40])[0].recall for value in grid]
    assert len(set(recalls)) > 1
    assert (tuned.recall[0], recalls[grid.index(tuned.parameter[0])]) == (max(recalls), max(recalls))
