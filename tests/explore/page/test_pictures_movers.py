import pytest

import ruletide
from ruletide.explore.contents import Selection
from ruletide.explore.page.pictures.movers import movers
from tests.explore.page.shops import write_movers


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return ruletide.open(write_movers(tmp_path_factory.mktemp("movers")))


def ends(table):
    def end(row, at):
        return row["periods"][at], row["counts"][at], row["antecedent_counts"][at]

    return {(row["shop"], row["trend"], *row["antecedent"]): (end(row, 0), end(row, -1)) for row in table.to_pylist()}


def test_movers_run_between_complete_periods_with_records_enough(result):
    assert ends(movers(result.contents, Selection())) == {
        ("north", "rising", "tea"): (("2024-01", 10, 100), ("2024-09", 74, 100)),
        ("north", "falling", "soap"): (("2024-01", 90, 100), ("2024-09", 26, 100)),
        ("north", "falling", "kite"): (("2024-03", 62, 80), ("2024-09", 14, 80)),
        ("south", "falling", "tea"): (("2024-01", 74, 100), ("2024-09", 10, 100)),
    }


def test_a_launch_is_a_trend_and_no_riser(result):
    trends = result.table("trends", antecedent="tree").query("measure == 'confidence'")
    assert trends.trend.tolist() == ["rising"]
    assert ["tree"] not in movers(result.contents, Selection())["antecedent"].to_pylist()


def test_a_group_has_its_own(result):
    south = movers(result.contents, result.contents.select(group="south"))
    assert list(ends(south)) == [("south", "falling", "tea")]
