"""The search against brute force, with no Spark."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ruletide.errors import InputError
from ruletide.limits import limited, limits
from ruletide.miners.longer import search
from ruletide.scores.estimator import Estimator, Parameter
from ruletide.scores.estimators import BUILT_IN
from ruletide.scores.filters import Filters
from tests.oracles import brute_force
from tests.searching import top_rules

ITEMS = "abcdefg"
COUNTING = [name for name, estimator in BUILT_IN.items() if estimator.monotone and not estimator.splits_records]
FIXED = ["direct:0", "direct:5", "apriori:0", "apriori:2", "additive:3", "beta:2,1", "lower-bound:0.2"]

# Repeated records make ties, and counts large enough for the bounds to bite.
record_lists = st.lists(
    st.tuples(st.lists(st.sampled_from(ITEMS), max_size=8), st.integers(1, 4)), min_size=1, max_size=14
).map(lambda drawn: [record for record, copies in drawn for _ in range(copies)])
sides = st.none() | st.lists(st.sampled_from(ITEMS + "z"), min_size=1, unique=True)
options = st.fixed_dictionaries(
    {"top": st.none() | st.integers(1, 30)},
    optional={
        "top_per_antecedent": st.integers(1, 5),
        "antecedents": sides,
        "consequents": sides,
        "min_count": st.integers(1, 4),
        "min_support": st.sampled_from([0.07, 0.2]),
        "min_confidence": st.sampled_from([0.3, 0.5, 0.8, 1]),
        "min_lift": st.sampled_from([1, 1.2]),
    },
)


# The floor rises only between batches, and an item with more pairs than a report's is counted by itself.
sizes = st.fixed_dictionaries(
    {"pairs_in_a_batch": st.sampled_from([1, 10, 64]), "pairs_between_reports": st.sampled_from([9, 40, 1000])}
)


def searched(records, estimator, shards=1, **chosen):
    filters = Filters(**{name[4:]: chosen.pop(name) for name in list(chosen) if name.startswith("min_")})
    filters = replace(filters, significance=chosen.pop("significance", None))
    chosen |= {side: pa.array(chosen[side]) for side in ("antecedents", "consequents") if chosen.get(side)}
    rows = pa.array(records, pa.list_(pa.string()))
    with limited(replace(limits(), **chosen.pop("sizes", {}))):
        return top_rules(rows, estimator, shards=shards, filters=filters, **chosen).to_pylist()


def expected(records, estimator, found, **chosen):
    name, _, values = estimator.partition(":")
    parameters = [float(value) for value in values.split(",") if value]
    if not values:
        fitted = found[0] if found else {"parameter": 1, "second_parameter": 1}
        parameters = [fitted["parameter"], fitted["second_parameter"]][: len(BUILT_IN[name].parameters)]
    return brute_force.rules(records, name, tuple(parameters), **chosen)


def assert_same(found, wanted):
    counts = ("count", "antecedent_count", "consequent_count")
    assert [(tuple(row["antecedent"]), tuple(row["consequent"]), *(row[name] for name in counts)) for row in found] == [
        (*rule[:2], *rule[3:]) for rule in wanted
    ]
    assert [row["score"] for row in found] == pytest.approx([rule.score for rule in wanted], rel=1e-9)
    assert [row["rank"] for row in found] == list(range(1, len(found) + 1))


@pytest.mark.parametrize("estimator", [*COUNTING, *(pytest.param(each, marks=pytest.mark.thorough) for each in FIXED)])
@settings(max_examples=120)
@given(record_lists, options, st.integers(1, 4), st.booleans(), st.integers(1, 4), sizes)
def test_rules_equal_brute_force(estimator, records, chosen, longest, keep_redundant, shards, sizes):
    chosen = chosen | {"max_antecedent": longest, "keep_redundant": keep_redundant}
    found = searched(records, estimator, shards, sizes=sizes, **chosen)
    assert_same(found, expected(records, estimator, found, **chosen))


@given(record_lists, options, st.sampled_from([1, 2, None]), st.sampled_from([2, 3, None]), st.integers(1, 3))
def test_longer_consequents_equal_brute_force(records, chosen, longest, widest, shards):
    chosen = chosen | {"max_antecedent": longest, "max_consequent": widest, "keep_redundant": True}
    found = searched(records, "mle", shards, **chosen)
    assert_same(found, expected(records, "mle", found, **chosen))


@given(record_lists, options, st.integers(1, 4), sizes)
def test_shared_equals_brute_force(records, chosen, shards, sizes):
    """Fixed-point sums can part two rules that tie in exact fractions, so only scores are compared by rank."""
    found = searched(records, "shared:2", shards, sizes=sizes, **chosen)
    wanted = expected(records, "shared:2", found, **chosen)
    assert [row["score"] for row in found] == pytest.approx([rule.score for rule in wanted], abs=1e-7)
    every = expected(records, "shared:2", found, **chosen | {"top": None, "top_per_antecedent": None})
    scores = {rule[:2]: rule.score for rule in every}
    for row in found:
        assert row["score"] == pytest.approx(scores[tuple(row["antecedent"]), tuple(row["consequent"])], abs=1e-7)
    assert found == searched(records[::-1], "shared:2", **chosen)


@given(record_lists, st.integers(1, 10), st.integers(1, 3))
def test_an_estimator_that_promises_nothing_is_still_exact(records, top, longest):
    contrary = Estimator("contrary", lambda c, n, k: (n - c) / (n + k), [Parameter("k", 1)])
    every = brute_force.rules(records, "mle", (), max_antecedent=longest, keep_redundant=True)
    rescored = [
        rule._replace(score=(rule.antecedent_count - rule.count) / (rule.antecedent_count + 1)) for rule in every
    ]
    wanted = brute_force.in_total_order(brute_force.without_redundant(rescored))[:top]
    assert_same(searched(records, contrary, top=top, max_antecedent=longest), wanted)


def test_many_batches_of_longer_rules_equal_brute_force():
    random = np.random.default_rng(5)
    records = [[f"i{item}" for item in np.flatnonzero(random.random(22) < 0.35)] for _ in range(150)]
    for keep_redundant in (False, True):
        chosen = {"top": 1500, "max_antecedent": 3, "keep_redundant": keep_redundant}
        assert_same(searched(records, "direct:3", 2, **chosen), expected(records, "direct:3", [], **chosen))


@pytest.mark.parametrize("scouts", [False, True])
def test_parts_met_in_earlier_batches_make_rules_redundant(monkeypatch, scouts):
    monkeypatch.setattr(search.LongerSearch, "_batch_size", lambda _: 20)
    if scouts:
        monkeypatch.setattr(search, "LONG_RECORD", 0)
        monkeypatch.setattr(search, "SHARE_OF_SCOUTS", 0.5)
    random = np.random.default_rng(6)
    records = [
        [f"i{item}" for item in np.flatnonzero(random.random(18) < np.linspace(0.2, 0.6, 18))] for _ in range(60)
    ]
    chosen = {"top": 300, "max_antecedent": 4}
    assert_same(searched(records, "direct:1", 1, **chosen), expected(records, "direct:1", [], **chosen))


def test_one_long_record_ends_with_its_pair_rules():
    record = [f"i{number:02}" for number in range(40)]
    found = searched([record], "direct", max_antecedent=9)
    assert len(found) == 1560
    assert {len(row["antecedent"]) for row in found} == {1}


def test_ties_among_redundant_rules_are_cut_without_listing_them_all():
    record = [f"i{number:02}" for number in range(40)]
    found = searched([record], "direct", top=300, max_antecedent=9, keep_redundant=True)
    assert [row["antecedent"] for row in (found[0], found[-1])] == [record[:1], record[:9]]


@pytest.mark.parametrize(("estimator", "top"), [("mle", 10), ("direct:0", 10), ("direct", None)])
def test_a_search_with_no_bound_asks_for_a_least_count(estimator, top):
    with pytest.raises(InputError, match="--min-count"):
        searched([[f"i{number}" for number in range(40)]], estimator, top=top, max_antecedent=9)


def test_rules_longer_than_one_stride_are_all_found():
    record = [f"i{number:02}" for number in range(15)]
    found = searched([record] * 2, "mle", top=None, max_antecedent=None, keep_redundant=True, has_floor=True)
    assert len(found) == 15 * (2**14 - 1)
