"""What release 0.1.0 (commit 47ba145) stored opens whole. It wrote released/ from the generated files there."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import ruletide
from ruletide import cli
from tests.explore.page.asking import parts_of
from tests.mining import table

LAYOUT = {"record": "invoice", "item": "product", "time": "date", "period": "month"}
MINING = {
    "label": "name",
    "by": "shop",
    "top": 8,
    "max_antecedent": 2,
    "trends": True,
    "truth": "truth.csv",
    "ranks": 5,
}
RATINGS = [(["b"], ["c"], True), (["c"], ["b"], False)]  # a third was given and cleared


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("released"), tmp_path / "released"))


def tables_of(folder):
    return json.loads(Path(folder, "manifest.json").read_text())["tables"]


def ratings_of(folder):
    return [(list(left), list(right), verdict) for left, right, verdict, _ in ruletide.open(folder).ratings().values]


@pytest.mark.parametrize("folder", ["mined", "evaluated", "recommended"])
def test_every_table_opens_and_is_shown(folder, capsys):
    for name in tables_of(folder):
        pd.testing.assert_frame_equal(ruletide.open(folder).table(name), pd.read_parquet(f"{folder}/{name}"))
    cli.ruletide(["show", folder], standalone_mode=False)
    assert len(capsys.readouterr().out.splitlines()) > 3


@pytest.mark.parametrize(("folder", "word"), [("mined", "scone"), ("evaluated", "Recall")])
def test_it_is_reported(folder, word):
    assert any(word.encode() in part for name, part in parts_of(folder).items() if name.startswith("tables/"))


def test_the_ratings_stand_and_reorder_the_rules():
    assert ratings_of("mined") == RATINGS
    assert ruletide.open("mined").rules(sort="relevance", group="1")["relevance"].abs().max() > 0


def test_a_run_into_it_adds_what_is_new_once_and_keeps_the_ratings():
    first, second = (ruletide.mine("sales.csv", **LAYOUT, **MINING, out="mined").summary for _ in range(2))
    assert first.recomputed == second.unchanged == ["2024-01", "2024-02", "2024-03"]
    assert table("mined", "rules").expected.notna().all()
    assert ratings_of("mined") == RATINGS


def test_periods_that_the_input_lacks_are_kept_whole_until_it_has_them(engine):
    before, sales = table("mined", "rules"), pd.read_csv("sales.csv", dtype=str)
    options = LAYOUT | MINING | {"trends": False, "keep_stored": True, "out": "mined", "engine": engine}
    sales[sales.date >= "2024-03"].to_csv("sales.csv", index=False)
    for _ in range(2):
        summary, after = ruletide.mine("sales.csv", **options).summary, table("mined", "rules")
        assert summary.kept == ["2024-01", "2024-02"]
        assert any("2024-01, 2024-02 are an earlier release's" in note for note in summary.notes)
        pd.testing.assert_frame_equal(after.drop(columns="expected"), before)
        assert list(after.expected.notna()) == list(after.period == "2024-03")
    cli.ruletide(["show", "mined", "--period", "2024-01"], standalone_mode=False)

    sales.to_csv("sales.csv", index=False)
    assert ruletide.mine("sales.csv", **options).summary.recomputed == ["2024-01", "2024-02"]


def test_the_same_calls_give_the_same_tables():
    ruletide.mine("sales.csv", **LAYOUT, **MINING, out="mined now")
    ruletide.evaluate(
        "sales.csv", **LAYOUT, truth="truth.csv", estimator=["direct", "mle"], ranks=5, out="evaluated now"
    )
    ruletide.recommend("mined", "sales.csv", top=1, no_fill=True, out="recommended now")
    for folder in ("mined", "evaluated", "recommended"):
        for name in tables_of(folder):
            # `new` and `gone` now need evidence, and the partial March no longer counts toward a change.
            then = table(folder, name).drop(columns=["status", "change"], errors="ignore")
            assert len(then)
            pd.testing.assert_frame_equal(table(f"{folder} now", name)[then.columns], then)
