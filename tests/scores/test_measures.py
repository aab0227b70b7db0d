import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ruletide.scores.measures import MEASURES, Counts, measure, measure_named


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


def arules():
    """What arules 1.7.14 gives for six tables. A column's name is its cells: both, left only, right only, neither."""
    table = pd.read_csv(Path(__file__).with_name("arules.csv"), index_col="measure")
    both, left_only, right_only, _ = cells = np.array([name.split() for name in table], float).T
    return table, Counts(both, both + left_only, both + right_only, cells.sum(axis=0))


def test_measures_equal_arules_under_its_names():
    table, counts = arules()
    assert len(table) == 42
    for name, wanted in table.iterrows():
        assert list(measure(measure_named(name), counts)) == pytest.approx(list(wanted), rel=1e-7), name


def test_four_measures_follow_arules_catalogue_where_its_code_does_not():
    # Of 10 records, 3 hold both sides, 1 the left only, 2 the right only, and 4 neither.
    counts = Counts(*np.array([[3], [4], [5]], float), 10)
    violations, by_chance = 0.3, 0.4 * 0.5 + 0.6 * 0.5
    wanted = {
        "casualConfidence": (3 / 4 + 4 / 5) / 2,
        "casualSupport": 0.3 + 0.4,
        "collectiveStrength": (1 - violations) / (1 - by_chance) * by_chance / violations,
        "leastContradiction": (0.3 - 0.1) / 0.5,
    }
    assert {name: measure(measure_named(name), counts)[0] for name in wanted} == pytest.approx(wanted)


def test_no_measure_fails_on_an_empty_cell():
    # A rule that always holds, two sides that are in every record, and two that share all of theirs.
    counts = Counts(*np.array([[3, 10, 4], [3, 10, 4], [5, 10, 4]], float), 10)
    with warnings.catch_warnings(action="error"):
        values = {name: measure(name, counts) for name in MEASURES}
    assert list(values["yule_q"][[0, 2]]) == [1, 1]
    assert values["mutual_information"][2] == pytest.approx(1)
    assert values["j_measure"][0] == pytest.approx(0.3 * np.log(2))
    assert np.isnan(values["chi_squared"][1])
