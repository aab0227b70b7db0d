import json
import re
from pathlib import Path

import pyarrow as pa
import pytest

from ruletide.errors import InputError
from ruletide.explore import open_result
from ruletide.explore.report.charts import mean_curve
from tests.explore.folders import SHOP, write_evaluation, write_grouped, write_shop


def report_of(folder):
    """The report's markup without its scripts, and each chart's traces by its title."""
    page = Path(open_result(folder).report()).read_text()
    figures = re.findall(r'aria-label="([^"]+)"></div>\s*<script type="application/json">(.*?)</script>', page)
    return page.partition("</main>")[0], {title: json.loads(figure) for title, figure in figures}


def test_a_mined_result(tmp_path):
    page, charts = report_of(write_shop(tmp_path, partial=["2024-04"]))
    assert "<h3>Period 2024-03 · Estimator direct</h3>" in page
    assert "<summary>2024-04 (partial)</summary>" in page
    (points,) = charts["Support and confidence"]["data"]
    expected = [(counts[2] / 1000, counts[2] / 100) for counts in SHOP.values()]
    assert sorted(zip(points["x"], points["y"], strict=True)) == sorted(expected)
    assert [line["y"] for line in charts["Risers"]["data"]] == [[0.2, 0.4, 0.6, 0.8]]
    assert "<td>tea → jam</td><td class=number>20%</td><td class=number>80%</td>" in page
    assert [line["text"] for line in charts["Fallers"]["data"]] == ["tea → scone"]


def test_the_network_joins_each_antecedent_item_to_its_consequent(tmp_path):
    network = report_of(write_shop(tmp_path))[1]["Item network"]
    items, (*arcs, _) = network["layout"]["yaxis"]["ticktext"], network["data"]
    joined = {(items[round(arc["y"][0])], items[round(arc["y"][-1])]) for arc in arcs}
    assert joined == {(item, rule.split()[-1]) for rule in SHOP for item in rule.split()[:-2]}


@pytest.mark.parametrize(
    ("measure", "title"), [("recall", "Recall"), ("held_out_confidence", "Next-period confidence")]
)
def test_an_evaluation(tmp_path, measure, title):
    page, charts = report_of(write_evaluation(tmp_path, measure))
    assert list(charts) == [f"{title} by rank"]
    curves = {line["name"]: line["y"] for line in charts[f"{title} by rank"]["data"]}
    assert curves == {"direct": pytest.approx([0.3, 0.7]), "mle": pytest.approx([0.1, 0.4])}
    assert "+0.300 (p 0.190)" in page


def test_a_short_curve_keeps_its_last_value_in_the_mean():
    curves = pa.table({"period": ["a", "b", "a"], "ranking": ["x"] * 3, "rank": [1, 1, 2], "recall": [0.25, 1, 0.5]})
    assert mean_curve(curves, "x", "recall", []) == {1: 0.625, 2: 0.75}


def test_groups_are_named(tmp_path):
    page, _ = report_of(write_grouped(tmp_path, "shop", {"north": SHOP, None: SHOP}))
    assert "<td>north</td>" in page
    assert "<td>(none)</td>" in page


def test_results_without_rules_or_trends_say_so(tmp_path):
    assert "This run listed none" in report_of(write_shop(tmp_path / "empty", {}, periods=["all"]))[0]
    assert "Mine with <code>--trends</code>" in report_of(write_shop(tmp_path / "plain", trends=False))[0]


def test_another_path(tmp_path):
    result = open_result(write_shop(tmp_path / "shop"))
    assert Path(result.report(tmp_path / "mail" / "shop.html")).read_text().startswith("<!doctype html>")
    with pytest.raises(InputError, match="cannot be written"):
        result.report(tmp_path / "mail")


@pytest.mark.parametrize("name", ["sales.csv", "mine.html", "shop/manifest.json", "shop/report.html"])
def test_only_a_report_is_replaced(tmp_path, name):
    result, file = open_result(write_shop(tmp_path / "shop")), tmp_path / name
    if not file.exists():
        file.write_text("<!doctype html><title>Notes on the ruletide report</title>")
    before = file.read_bytes()
    with pytest.raises(InputError, match="not a ruletide report"):
        result.report(file)
    assert file.read_bytes() == before


def test_reports_are_replaced_whatever_wrote_them(tmp_path):
    result, file = open_result(write_shop(tmp_path / "shop")), tmp_path / "old.html"
    file.write_text(
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<title>old · ruletide report</title>',
        "utf-8",
    )
    for _ in range(2):
        assert "<title>shop ·" in Path(result.report(file)).read_text("utf-8")


@pytest.mark.parametrize("name", ["shop/rules/a.html", "other/items/b/a.html", "link/a.html", "shop/history"])
def test_no_report_is_dropped_among_tables(tmp_path, name):
    result = open_result(write_shop(tmp_path / "shop", trends=False))
    write_shop(tmp_path / "other")
    (tmp_path / "link").symlink_to(tmp_path / "shop" / "rules")
    with pytest.raises(InputError, match="belongs to the result"):
        result.report(tmp_path / name)
    assert not (tmp_path / name).exists()
    assert Path(result.report(tmp_path / "rules" / "a.html")).exists()
