"""Longer rules of a period that is split over tasks, against brute force and against one task."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ruletide
from ruletide.errors import InputError
from ruletide.jobs.mine_tasks import RuleMiner
from ruletide.limits import limited, limits
from ruletide.miners.miner import CountFirst, SearchAgain
from ruletide.scores.estimator import Estimator, Parameter
from tests.miners.test_search import COUNTING, FIXED, assert_same, expected, options, record_lists, searched
from tests.mining import assert_same_tables, baskets, mined, random_records

sizes = st.fixed_dictionaries(
    {
        "entries_in_a_task": st.sampled_from([20, 60, 150, 1000]),
        "spare_rules": st.sampled_from([0, 3]),
        "deviations_of_a_guess": st.sampled_from([0.01, 6]),
        "bytes_of_bits": st.sampled_from([1, 1000]),
        "itemsets_worth_a_stream": st.sampled_from([1, 1000]),
    }
)


def searched_split(lowered, records, estimator, **chosen):
    with limited(replace(limits(), **lowered)):
        return searched(records, estimator, is_split=True, **chosen)


@settings(max_examples=150)
@given(record_lists, options, st.sampled_from(COUNTING + FIXED), st.sampled_from([2, 3, 4, None]), st.booleans(), sizes)
def test_rules_equal_brute_force(records, chosen, estimator, longest, keep_redundant, lowered):
    chosen = chosen | {"max_antecedent": longest, "keep_redundant": keep_redundant}
    found = searched_split(lowered, records, estimator, **chosen)
    assert_same(found, expected(records, estimator, found, **chosen))


@settings(max_examples=40)
@given(record_lists, options, st.sampled_from([1, 2, None]), st.sampled_from([2, None]), sizes)
def test_longer_consequents_equal_brute_force(records, chosen, longest, widest, lowered):
    chosen = chosen | {"max_antecedent": longest, "max_consequent": widest, "keep_redundant": True}
    found = searched_split(lowered, records, "mle", **chosen)
    assert_same(found, expected(records, "mle", found, **chosen))


@settings(max_examples=15)
@given(record_lists, st.integers(1, 10), sizes)
def test_an_estimator_that_promises_nothing_equals_one_task(records, top, lowered):
    contrary = Estimator("contrary", lambda c, n, k: (n - c) / (n + k), [Parameter("k", 1)])
    chosen = {"top": top, "max_antecedent": 3}
    assert searched_split(lowered, records, contrary, **chosen) == searched(records, contrary, **chosen)


@pytest.fixture
def asked(monkeypatch):
    """The kinds of request that the reviews have made, in order."""
    requests, review = [], RuleMiner.review

    def recorded(*given):
        outcome = review(*given)
        requests.extend([type(outcome)] * isinstance(outcome, CountFirst | SearchAgain))
        return outcome

    monkeypatch.setattr(RuleMiner, "review", recorded)
    return requests


@pytest.mark.parametrize(
    ("chosen", "requests"),
    [
        ({"estimator": "direct:2", "max_antecedent": 3, "top": 40}, [CountFirst]),
        ({"estimator": "beta", "max_antecedent": 3, "top": 40}, [SearchAgain, CountFirst]),
        ({"classic": True, "min_count": 8}, []),
        ({"classic": True, "min_count": 8, "max_consequent": "all", "min_lift": 1.1}, [CountFirst]),
        ({"estimator": "direct:2", "max_antecedent": 3, "significance": 0.5}, []),
    ],
)
def test_a_split_period_takes_only_the_passes_that_it_needs(tmp_path, lower_limits, asked, chosen, requests):
    records = random_records(np.random.default_rng(2), 300, 25) + baskets("xyz x30, x x30, y x30")
    assert len(mined(records, tmp_path / "whole", **chosen))
    lower_limits(entries_in_a_task=600, entries_in_a_thread=600)
    mined(records, tmp_path / "split", **chosen)
    assert_same_tables(tmp_path / "whole", tmp_path / "split")
    assert asked == requests


def test_drafts_full_of_redundant_rules_are_searched_again(asked):
    """Every rare item seems to add to a, b → c, which its own shard cannot count."""
    records = baskets("a x40, b x40") + [["a", "b", "c", f"r{rare}"] for rare in range(40)] * 6
    records += [[side, f"r{rare}"] for rare in range(40) for side in "ab"]
    records += baskets("xyz x4, x x9, y x9")
    chosen = {"max_antecedent": 3, "top": 2, "min_confidence": 1, "consequents": ["c", "z"]}
    found = searched_split({"entries_in_a_task": 1000, "spare_rules": 0}, records, "direct:2", **chosen)
    assert [row["antecedent"] for row in found] == [["a", "b"], ["x", "y"]]
    assert_same(found, expected(records, "direct:2", found, **chosen))
    assert SearchAgain in asked


def test_a_split_search_with_no_bound_is_refused(tmp_path, lower_limits):
    lower_limits(entries_in_a_task=900, entries_in_a_thread=900)
    records = [[f"i{group}-{item}" for item in range(40)] for group in range(30)]
    with pytest.raises(InputError, match="--min-count"):
        mined(records, tmp_path, estimator="mle", max_antecedent=9)


def test_several_rankings_and_periods_split_on_either_runner(tmp_path, lower_limits, engine):
    records = random_records(np.random.default_rng(3), 330, 20)
    data = pd.DataFrame({"items": records, "week": ["large"] * 300 + ["small"] * 30})
    chosen = {
        "items": "items",
        "period_column": "week",
        "estimator": ["direct", "beta"],
        "max_antecedent": 3,
        "top": 50,
    }
    ruletide.mine(data, out=tmp_path / "whole", engine="embedded", **chosen)
    lower_limits(entries_in_a_task=900, entries_in_a_thread=900)
    ruletide.mine(data, out=tmp_path / "split", engine=engine, **chosen)
    assert_same_tables(tmp_path / "whole", tmp_path / "split")
