from pathlib import Path

import pandas as pd
import pytest

from ruletide.analysis.ranks import default_ranks
from ruletide.analysis.statistics import comparisons, means

TABLE_III = pd.read_csv(Path(__file__).with_name("table_iii.csv"), comment="#", index_col=0).to_dict("list")


def test_the_papers_means_and_deviations():
    found = pd.DataFrame(means(TABLE_III))
    assert list(found["mean"]) == pytest.approx(
        [0.2243, 0.1995, 0.2262, 0.4495, 0.4201, 0.3772, 0.6530, 0.5782, 0.5388], abs=1e-4
    )
    assert list(found.deviation) == pytest.approx(
        [0.0268, 0.0393, 0.0264, 0.0472, 0.0329, 0.0345, 0.0658, 0.0455, 0.0670], abs=1e-4
    )


def test_the_papers_p_values():
    p_values = {(row["estimator"], row["baseline"]): row["p_value"] for row in comparisons(TABLE_III)}
    assert p_values["direct@4000", "apriori@4000"] == pytest.approx(0.000104, rel=0.01)
    assert p_values["direct@12000", "apriori@12000"] == pytest.approx(0.00116, rel=0.01)


def test_no_p_value_without_two_periods_or_a_difference():
    assert [row["p_value"] for row in comparisons({"a": [0.5, None], "b": [0.4, 0.3]})] == [None, None]
    assert [row["p_value"] for row in comparisons({"a": [0.5, 0.3], "b": [0.5, 0.3]})] == [None, None]


def test_the_papers_data_would_get_the_papers_ranks():
    assert default_ranks(3122) == [1000, 4000, 12000]
