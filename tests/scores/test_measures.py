import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ruletide.scores.measures import Counts, measure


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
