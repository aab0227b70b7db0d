import csv
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from ruletide.cli.browsing import rate, report, show
from ruletide.errors import InputError
from tests.explore.folders import SHOP, write_evaluation, write_hostile, write_shop, write_tables

TEA = ["--antecedent", "tea", "--consequent", "jam"]


def run(command, *arguments):
    outcome = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False, color=True)
    assert outcome.exit_code == 0, outcome.output
    return outcome.stdout


def lines(output):
    return [" ".join(line.split()) for line in output.splitlines()]


def test_the_table_shows_labels_and_counts(tmp_path):
    output = lines(run(show, write_shop(tmp_path, labels={"tea": "Green tea"}), "--limit", 4))
    assert output[0] == "Period 2024-04 · Estimator direct"
    assert output[3] == "1 Green tea → jam 0.762 80/100 80% 8.0 rising"
    assert output[6] == "4 bread + milk → butter 0.571 60/100 60% 6.0 stable"
    assert output[7].startswith("The first 4.")


def test_exports_hold_every_rule_unless_limited(tmp_path):
    write_shop(tmp_path)
    assert len(json.loads(run(show, tmp_path, "--format", "json"))) == 4 * len(SHOP)
    rows = csv.DictReader(run(show, tmp_path, "--format", "csv", "--period", "2024-01", "--limit", 1).splitlines())
    assert [(row["antecedent"], row["consequent"], row["count"]) for row in rows] == [("tea", "scone", "90")]


def test_rate_reorders_and_clear_restores(tmp_path):
    def order():
        rows = json.loads(run(show, tmp_path, "--sort", "relevance", "--format", "json", "--weight", "omega2=0"))
        return [row["rank"] for row in rows]

    write_shop(tmp_path)
    assert run(rate, tmp_path, *TEA, "--relevant") == "Rated relevant: tea → jam\n"
    assert order() == [1, 8, 6, 2, 3, 4, 5, 7]
    run(rate, tmp_path, *TEA, "--not-relevant")
    assert order() == [2, 3, 4, 5, 7, 6, 8, 1]
    run(rate, tmp_path, *TEA, "--clear")
    assert order() == [1, 2, 3, 4, 5, 6, 7, 8]


@pytest.mark.parametrize("verdicts", [[], ["--relevant", "--clear"]])
def test_rate_needs_exactly_one_verdict(tmp_path, verdicts):
    outcome = CliRunner().invoke(rate, [str(write_shop(tmp_path)), *TEA, *verdicts])
    assert outcome.exit_code == 2
    assert "exactly one" in outcome.output


def test_show_says_when_the_time_series_terms_are_off(tmp_path):
    run(rate, write_shop(tmp_path, trends=False), *TEA, "--relevant")
    assert "time-series terms are off" in run(show, tmp_path, "--sort", "relevance")


def test_item_names_stay_text_in_the_terminal(tmp_path):
    output = run(show, write_hostile(tmp_path))
    assert "[bold]x[/]" in output
    assert r"\x1b[31mred\x9b0m" in output
    output += run(rate, tmp_path, "--antecedent", "[bold]x[/]", "--consequent", "\x1b[31mred\x9b0m", "--relevant")
    output += run(show, tmp_path, "--format", "csv") + run(show, tmp_path, "--format", "json")
    assert not {"\x1b", "\x9b"} & set(output)


def test_an_evaluation_is_shown_as_its_tables(tmp_path):
    output = lines(run(show, write_evaluation(tmp_path)))
    assert output.index("spring 20 direct 20.0% (4) 60.0% (12)") < output.index("autumn 20 mle 10.0% (2) 30.0% (6)")
    assert {"winter 2.5", "direct 0.300 ± 0.050 0.700 ± 0.050", "mle +0.300 (p 0.190)"} <= set(output)
    exported = json.loads(run(show, tmp_path, "--format", "json", "--estimator", "mle", "--period", "autumn"))
    assert [row["recall"] for row in exported] == [0.1, 0.3]
    with pytest.raises(InputError, match="--item does not apply"):
        run(show, tmp_path, "--item", "tea")


def test_recommendations_are_shown(tmp_path):
    rows = [{"rank": 1, "item": "jam", "score": 0.5, "antecedent": ["bread", "tea"]}]
    write_tables(tmp_path, {"recommendations": rows}, command="recommend")
    assert "1 jam 0.500 bread + tea" in lines(run(show, tmp_path))
    run(report, tmp_path)
    assert "<td>bread + tea</td>" in (tmp_path / "report.html").read_text()


def test_browsing_imports_neither_spark_nor_numba(tmp_path):
    program = """
import sys, ruletide.cli.browsing
assert not {"numpy", "pyarrow", "flask"} & set(sys.modules), "--help would be slow"
import ruletide.explore, ruletide.cli.showing, ruletide.explore.page.app
result = ruletide.explore.open_result(sys.argv[1])
result.rules(sort="relevance"), result.report()
assert not {"pyspark", "numba"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program, write_shop(tmp_path)], check=True)


def test_a_hit_rate_is_not_shown_by_rank(tmp_path):
    assert "Period Estimator Hit rate" in lines(run(show, write_evaluation(tmp_path, "hit_rate")))
