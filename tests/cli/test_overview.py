"""The screen of findings, and the report that opens on it."""

import html
import json
import shlex
import shutil

import click
import pandas as pd
import pytest

import ruletide
from ruletide import cli
from ruletide.cli.browsing import rate, report, show
from ruletide.cli.jobs import discover
from ruletide.explore.contents import Selection
from ruletide.explore.findings import overview_of
from tests.cli.shop import sales
from tests.cli.test_browsing import lines, run
from tests.explore.folders import HOSTILE, write_tables
from tests.explore.page.asking import ask, client_of


def write_findings(path, names):
    """The first three names are a bundle, and the fourth is linked to every later one."""
    pairs = [(0, 1), (0, 2), (1, 2), *((3, other) for other in range(4, 20)), (20, 21), (22, 23)]
    rows = [
        {"period": "all", "rank": rank, "item": names[item], "other": names[other], "count": 40, "expected": 2.04}
        for rank, (item, other) in enumerate(pairs, 1)
    ]
    tables = {
        "periods": [{"period": "all", "records": 1000, "complete": True}],
        "bundles": [{"period": "all", "bundle": 1, "item": name} for name in names[:3]],
        "links": rows,
        "substitutes": [row | {"count": 0} for row in rows],
    }
    return write_tables(path, tables, command="discover")


def test_the_findings_are_those_of_the_latest_period_and_the_largest_group(discovery):
    shown, frame = lines(run(show, discovery)), sales().query("month == '2024-02' and shop == 'north'")
    wine, cheese = (set(frame.invoice[frame["product"] == item]) for item in ("1e5", "=cheese()"))
    assert shown[0] == "Findings for 2024-02 (latest complete period), north (largest of 2 groups): 900 records"
    link, money = (line for line in shown if line.startswith("Wine + "))
    assert f"together {len(wine & cheese)} times" in link
    assert f"worth {5 * len(wine & cheese)}; e.g. invoice" in link
    assert f"worth {5 * len(wine & cheese)}, of which" in money
    assert link.split()[-1] in wine & cheese
    assert any(f"up to 100% ({len(wine)} of {len(wine)}), from" in line for line in shown)
    assert any(f"100% ({len(wine)} of {len(wine)}) in north, against" in line for line in shown)
    assert "No substitutes stand out from chance." in shown


def test_another_period_and_group_have_their_own(discovery):
    shown = run(show, discovery, "--period", "2024-01", "--group", "south")
    assert shown.startswith("Findings for 2024-01, south: 500 records")
    assert "Tea pot" in shown
    assert "Wine" not in shown
    assert "changes" not in shown.lower()


def test_the_next_commands_run(discovery, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for line in run(show, discovery).splitlines()[-3:]:
        cli.ruletide(shlex.split(line.removeprefix("Next"), comments=True)[1:], standalone_mode=False)
    assert "Links · shop north" in capsys.readouterr().out
    assert set(pd.read_csv("together.csv").period) == {"2024-02"}
    assert list(pd.read_excel("findings.xlsx", sheet_name=None, engine="calamine")) == ["Bundles", "Links", "Changes"]


def test_the_same_items_are_not_told_again_and_again(tmp_path):
    contents = ruletide.open(write_findings(tmp_path, [f"i{number}" for number in range(24)])).contents
    links = overview_of(contents, Selection()).topics[1]
    assert [finding.subject for finding in links.findings[:4]] == ["i0 + i1", "i3 + i4", "i20 + i21", "i22 + i23"]
    assert (links.total, links.findings[0].evidence) == (21, "together 40 times, 2.0 expected")


@pytest.mark.parametrize(("width", "height"), [(80, 24), (100, 40), (60, 30)])
def test_it_fills_one_screen(tmp_path, monkeypatch, capsys, width, height):
    monkeypatch.chdir(write_findings(tmp_path, [f"A PRODUCT WITH A LONG NAME, NO. {number}" for number in range(24)]))
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    for name, value in {"COLUMNS": width, "LINES": height, "TERM": "xterm", "TTY_COMPATIBLE": 0, "NO_COLOR": 1}.items():
        monkeypatch.setenv(name, str(value))
    show(["."], standalone_mode=False)
    shown = click.unstyle(capsys.readouterr().out).splitlines()
    assert height - 10 < len(shown) < height
    assert max(map(len, shown[:-3])) <= width
    assert sum("never together" in line for line in shown) >= 2


def test_names_stay_text(tmp_path):
    folder = write_findings(tmp_path, HOSTILE + list("abcdefghijklmnopqr"))
    shown = run(show, folder)
    assert "[bold]x[/]" in shown
    assert "\x1b" not in shown
    run(report, folder)
    assert HOSTILE[0] in html.unescape(page := (folder / "report.html").read_text())
    assert HOSTILE[0] not in page


def test_with_nothing_to_find_it_says_so(tmp_path):
    (tmp_path / "baskets.txt").write_text("tea jam\ntea\nmilk jam\n")
    arguments = [tmp_path / "baskets.txt", "--out", tmp_path / "found"]
    shown = lines(run(discover, *arguments))
    assert shown[0] == "Findings in 3 records"
    assert shown[2].startswith("Nothing was found")
    assert "Read 3 rows from 1 file; 3 records" in shown
    assert "Nothing was found" in (tmp_path / "found" / "report.html").read_text()
    assert json.loads(run(discover, *arguments, "--json"))["records"] == 3


def test_the_report_opens_on_the_same_words(discovery):
    page = html.unescape((discovery / "report.html").read_text()).partition("</main>")[0]
    told = [
        line.strip() for line in run(show, discovery).splitlines() if line.startswith("  ") and "ruletide" not in line
    ]
    assert len(told) > 4
    assert all(part in page for line in told for part in line.split(": "))


def test_a_discovery_is_rated_and_reviewed(discovery, tmp_path):
    folder = shutil.copytree(discovery, tmp_path / "found")
    run(rate, folder, "--antecedent", "Green tea", "--consequent", "Tea pot", "--relevant")
    assert ask(client_of(folder), "ratings")["antecedent_label"] == [["Green tea"]]
    assert ask(client_of(folder), "ranking", period="latest")["verdict"].count(1) > 0
