import math

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ruletide.scores.filters import Filters
from ruletide.scores.measures import Counts, measure
from tests.mining import random_records
from tests.oracles import brute_force
from tests.searching import top_rules


@given(*[st.integers(1, 3000)] * 4)
def test_measures_equal_scipys(both, left_only, right_only, neither):
    cells = [[both, left_only], [right_only, neither]]
    counts = Counts(*np.array([[both], [both + left_only], [both + right_only]], float), int(np.sum(cells)))
    interval = stats.binomtest(both, both + left_only).proportion_ci(method="wilson")
    sign = np.sign(both * neither - left_only * right_only)
    wanted = {
        "odds_ratio": stats.fisher_exact(cells).statistic,
        "phi": sign * stats.contingency.association(cells, correction=False),
        "log_likelihood_ratio": stats.chi2_contingency(cells, False, "log-likelihood").statistic,
        "fisher_p": stats.fisher_exact(cells, "greater").pvalue,
        "confidence_low": interval.low,
        "confidence_high": interval.high,
    }
    assert {name: measure(name, counts)[0] for name in wanted} == pytest.approx(wanted, rel=1e-7, abs=1e-10)


@pytest.mark.parametrize("longest", [1, 2])
def test_significance_is_corrected_for_every_rule_that_could_be_formed(longest):
    records = random_records(np.random.default_rng(2), 400, 12) + [["i7", "i8", "i9"]] * 25 + [["i10", "i11"]] * 9
    tested = 12 * sum(math.comb(11, size) for size in range(1, longest + 1))
    every = brute_force.rules(records, "direct", (2,), max_antecedent=longest, keep_redundant=True)
    p_values = [stats.hypergeom.sf(rule.count - 1, len(records), *rule[4:]) for rule in every]
    wanted = [rule[:2] for rule, p_value in zip(every, p_values, strict=True) if p_value <= 0.05 / tested]
    assert 5 < len(wanted) < sum(p_value <= 0.05 for p_value in p_values)
    for top in (5, 1000):
        options = {"max_antecedent": longest, "keep_redundant": True, "filters": Filters(significance=0.05)}
        found = top_rules(pa.array(records), "direct:2", top, **options).to_pylist()
        assert [(tuple(row["antecedent"]), tuple(row["consequent"])) for row in found] == wanted[:top]
