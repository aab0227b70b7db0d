"""Searches that would outgrow memory or never end are cut short or refused, and no others."""

import math

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from ruletide.errors import InputError
from ruletide.limits import limits
from ruletide.miners.longer import budget
from ruletide.miners.query import Query
from ruletide.miners.rules import search
from ruletide.miners.shard import Shard
from ruletide.progress import listening
from ruletide.records.dictionary import assemble
from ruletide.scores.estimators import parse_rankings
from ruletide.scores.filters import Filters
from ruletide.scores.order import Cut
from tests.searching import packed, top_rules

CLASSIC = {"estimator": "mle", "top": None, "keep_redundant": True, "has_floor": True}


def searched(records, **options):
    return top_rules(pa.array(records), **{"max_antecedent": None} | options)


def twins(items):
    return [[f"i{item:02}" for item in range(items)]] * 2


def dense(records, items, share):
    return [list(map(str, np.flatnonzero(row))) for row in np.random.default_rng(0).random((records, items)) < share]


def fimi(data_dir, name):
    return [line.split() for line in (data_dir / "fimi" / name).read_text().splitlines()]


@pytest.fixture
def spent(monkeypatch):
    """Gives the comparisons made and the rules found by the latest search, without those that it only foresaw."""
    budgets, start = [], budget.Budget.__init__
    monkeypatch.setattr(budget.Budget, "__init__", lambda self, *given: budgets.append(self) or start(self, *given))
    return lambda: budgets[-1].totals[[budget.COMPARISONS, budget.RULES]]


@pytest.mark.parametrize(
    ("items", "options", "way_out"),
    [
        (40, CLASSIC, "--min-support"),
        (40, CLASSIC | {"shards": 3}, "--min-support"),
        (40, CLASSIC | {"top_per_antecedent": 1}, "--max-antecedent"),
        (40, {"top": 10**9, "keep_redundant": True}, "--top"),
        (40, CLASSIC | {"max_antecedent": 1, "max_consequent": None}, "--max-consequent"),
        (19, CLASSIC | {"max_consequent": None}, "--max-consequent"),
    ],
)
def test_too_many_rules_are_foreseen(spent, items, options, way_out):
    with pytest.raises(InputError, match=way_out):
        searched(twins(items), **options)
    assert spent()[1] < 1_500_000


@pytest.mark.parametrize(
    "options",
    [
        {"filters": Filters(lift=1.3)},
        {"filters": Filters(confidence=1)},
        {"filters": Filters(confidence=1), "keep_redundant": True, "consequents": pa.array(["0"])},
    ],
)
def test_a_search_that_finds_too_little_to_raise_the_bar_is_foreseen(spent, lower_limits, options):
    lower_limits(comparisons_in_a_search=10**9)
    with pytest.raises(InputError, match=r"comparisons.*--min-count"):
        searched(dense(600, 60, 0.75), **options)
    assert spent()[0] < 10**8


@pytest.mark.parametrize("options", [{}, {"max_consequent": None}, {"top": 10**9}])
def test_the_limit_in_bytes_is_exact_and_foresight_refuses_nothing_within_it(monkeypatch, lower_limits, options):
    records, options = dense(100, 14, 0.7), CLASSIC | {"filters": Filters(count=12)} | options
    rules = searched(records, **options)
    width = sum(max(map(len, rules[side].to_pylist())) for side in ("antecedent", "consequent"))
    monkeypatch.setattr(budget, "SAMPLES", 200)
    lower_limits(bytes_of_rules=len(rules) * 4 * (width + 4))
    assert searched(records, **options) == rules
    lower_limits(bytes_of_rules=limits().bytes_of_rules - 1)
    with pytest.raises(InputError, match="limit"):
        searched(records, **options)


def test_pausing_to_look_ahead_changes_no_rule(spent, lower_limits):
    records, options = dense(200, 16, 0.6), {"top": 3000, "filters": Filters(lift=1.2)}
    rules = searched(records, **options)
    lower_limits(comparisons_in_a_search=int(5 * spent()[0]))
    assert searched(records, **options) == rules


def reports_of(records, **fields):
    """The gains in progress that one task's search tells of."""
    shard, gains = Shard.whole(*assemble([packed(pa.array(records))])), []
    with listening(gains.append):
        search(shard, Query(parse_rankings(["direct:2"]), Cut(300), **fields))
    return gains


@pytest.mark.parametrize("longest", [3, None])
def test_progress_comes_in_small_steps_and_changes_no_rule(lower_limits, longest):
    records = dense(200, 30, 0.4)
    rules = searched(records, top=300, max_antecedent=longest)
    lower_limits(pairs_between_reports=500)
    assert searched(records, top=300, max_antecedent=longest) == rules
    gains = reports_of(records, max_antecedent=longest)
    assert sum(gains) == pytest.approx(1)
    assert max(gains) < 0.2


def test_a_search_that_finds_little_can_be_stopped_within_a_root(spent, lower_limits):
    lower_limits(pairs_between_reports=1000)
    reports = reports_of(dense(300, 20, 0.6), max_antecedent=5, filters=Filters(lift=1.6))
    assert len(reports) > spent()[0] / 2000 > 100


def test_a_very_long_top_is_the_start_of_the_whole_list():
    options = CLASSIC | {"estimator": "direct:2"}
    records = dense(60, 17, 0.7)
    every = searched(records, **options)
    assert len(every) > 600_000
    assert searched(records, **options | {"top": 250_000}) == every[:250_000]


@given(st.integers(1, 40), st.floats(0, 12))
def test_no_significant_rule_has_less_than_the_least_count(records, digits):
    least = Filters(significance=0.5).thresholds(records, 10**digits)
    count, left, right = np.indices((records + 1,) * 3).reshape(3, -1)
    is_possible = (count <= np.minimum(left, right)) & (count == least.shared - 1)
    assert (hypergeom.sf(count[is_possible] - 1, records, left[is_possible], right[is_possible]) > least.p_value).all()
    assert least.shared > records // 2 or 1 / math.comb(records, least.shared) <= 2.001 * least.p_value


def test_significance_bounds_the_search_by_itself():
    planted = [["a", "b"]] * 200
    rules = searched(planted + dense(600, 400, 0.1), filters=Filters(significance=0.05))
    assert rules["antecedent"].to_pylist() == [["a"], ["b"]]


def test_significance_makes_the_search_of_retail_no_longer(spent, data_dir):
    records = fimi(data_dir, "retail.dat")
    searched(records)
    unfiltered = spent()[0]
    assert len(searched(records, filters=Filters(significance=0.05))) > 20
    assert spent()[0] <= unfiltered


def test_the_classic_rules_of_chess_are_foreseen(spent, data_dir):
    with pytest.raises(InputError, match="--min-support"):
        searched(fimi(data_dir, "chess.dat"), **CLASSIC, filters=Filters(support=0.3, confidence=0.8))
    assert spent()[1] < 1_500_000
