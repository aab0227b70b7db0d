"""A second run into a folder recomputes only what changed, and ends equal to a run from scratch."""

import shutil

import numpy as np
import pandas as pd
import pytest

import ruletide
from ruletide.scores.measures import MEASURES
from tests.mining import assert_same_tables, baskets, random_records, table

OPTIONS = {"record": "id", "item": "item", "time": "day", "period": "month", "top": 40}


@pytest.fixture
def feed(tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()

    def write(day, seed=0, records=30):
        items = random_records(np.random.default_rng([seed, *day.encode()]), records, 12)
        rows = pd.DataFrame({"id": [f"{day}-{n}" for n in range(records)], "day": day, "item": items}).explode("item")
        rows.to_csv(folder / f"{day.replace('/', '-')}.csv", index=False)

    write.folder = folder
    return write


def run(feed, out, **options):
    return ruletide.mine(feed.folder, out=feed.folder.parent / out, **OPTIONS | options).summary


def assert_equals_scratch(feed, tables=("rules", "items", "periods"), **options):
    shutil.rmtree(feed.folder.parent / "scratch", ignore_errors=True)
    run(feed, "scratch", **options)
    assert_same_tables(feed.folder.parent / "out", feed.folder.parent / "scratch", tables)


def test_only_changed_periods_are_read_and_recomputed(feed):
    for day in ("2024-01-05", "2024-01-31", "2024-02-10", "2024-02-11", "2024-02-12"):
        feed(day)
    run(feed, "out")
    again = run(feed, "out")
    assert (again.files, again.recomputed) == (0, [])

    feed("2024-03-01")
    added = run(feed, "out")
    assert (added.files, added.recomputed) == (1, ["2024-03"])
    feed("2024-01-05")
    assert run(feed, "out").recomputed == []
    feed("2024-01-20")
    (feed.folder / "2024-02-11.csv").unlink()
    assert run(feed, "out").recomputed == ["2024-01", "2024-02"]
    assert_equals_scratch(feed)

    next((feed.folder.parent / "out" / "rules").glob("2024-03*")).unlink()
    assert run(feed, "out").recomputed == ["2024-03"]
    assert run(feed, "out", top=7).recomputed == ["2024-01", "2024-02", "2024-03"]
    assert_equals_scratch(feed, top=7)


@pytest.mark.parametrize("content", ["", "\n"])
def test_a_night_whose_file_is_empty_changes_nothing(feed, content):
    feed("2024-01-05")
    run(feed, "out", where="item != 'i1'")
    (feed.folder / "2024-01-06.csv").write_text(content)
    for _ in range(2):
        assert run(feed, "out", where="item != 'i1'").unchanged == ["2024-01"]


def test_histories_follow_a_corrected_file(feed):
    for month in range(1, 5):
        feed(f"2024-0{month}-01")
    run(feed, "out", trends=True)
    feed("2024-02-01", seed=1)
    assert run(feed, "out", trends=True).recomputed == ["2024-02"]
    assert_equals_scratch(feed, ("rules", "history", "trends"), trends=True)
    run(feed, "out")
    assert not (feed.folder.parent / "out" / "history").exists()


def test_a_lost_period_stops_the_run_until_the_user_chooses(feed):
    feed("2024-01-01")
    feed("2024-02-01")
    run(feed, "out")
    out = feed.folder.parent / "out"
    before = table(out, "rules")
    (feed.folder / "2024-01-01.csv").unlink()
    feed("2024-02-01", records=10)
    feed("2024-03-01")
    with pytest.raises(ruletide.InputError, match=r"2024-01.*2024-02.*--keep-stored.*--follow-input"):
        run(feed, "out")
    for refused in ({"trends": True}, {"top": 5}):
        with pytest.raises(ruletide.InputError, match="whole input"):
            run(feed, "out", keep_stored=True, **refused)

    assert run(feed, "out", keep_stored=True).kept == ["2024-01", "2024-02"]
    pd.testing.assert_frame_equal(table(out, "rules").query("period < '2024-03'"), before)
    assert run(feed, "out", follow_input=True).removed == ["2024-01"]
    assert_equals_scratch(feed)


def test_the_order_of_day_and_month_is_settled_by_all_the_files(feed):
    feed("01/02/2024")
    with pytest.raises(ruletide.InputError, match="--time-format"):
        run(feed, "out")
    feed("03/25/2024")
    assert run(feed, "out").recomputed == ["2024-01", "2024-03"]
    feed("04/05/2024")
    assert run(feed, "out").recomputed == ["2024-04"]


def test_online_retail_fed_in_parts_equals_one_run(data_dir, tmp_path):
    files, inbox = sorted((data_dir / "online-retail").glob("*.csv")), tmp_path / "in"
    inbox.mkdir()
    late, corrected = files.pop(40), files[100]
    options = {"record": "InvoiceNo", "item": "StockCode", "label": "Description", "where": "Quantity > 0"}
    options |= {"time": "InvoiceDate", "period": "month", "top": 2000}
    for first in range(0, len(files), 35):
        for file in files[first : first + 35]:
            lines = file.read_bytes().splitlines(keepends=True)
            (inbox / file.name).write_bytes(b"".join(lines[:-200] if file == corrected else lines))
        ruletide.mine(inbox, out=tmp_path / "fed", **options)
    for file in (late, corrected):
        shutil.copyfile(file, inbox / file.name)
    assert ruletide.mine(inbox, out=tmp_path / "fed", **options).summary.recomputed == [
        late.name[:7],
        corrected.name[:7],
    ]
    ruletide.mine(data_dir / "online-retail", out=tmp_path / "once", **options)
    assert_same_tables(tmp_path / "fed", tmp_path / "once")


def test_stored_rules_gain_the_measures_that_all_has_come_to_mean(tmp_path, monkeypatch):
    sales = pd.DataFrame({"items": baskets("ab x5, a x2, bc x3") * 2, "month": ["1"] * 9 + ["2"] * 11})
    options = {"items": "items", "period_column": "month", "measure": "all", "keep_stored": True}
    ruletide.mine(sales, **options, out=tmp_path / "fresh")
    with monkeypatch.context() as earlier:
        earlier.setattr("ruletide.jobs.setup.MEASURES", list(MEASURES)[:18])
        ruletide.mine(sales, **options, out=tmp_path / "stored")
    assert "hyper_lift" not in table(tmp_path / "stored", "rules")
    summary = ruletide.mine(sales[sales.month == "2"], **options, out=tmp_path / "stored").summary
    assert (summary.kept, summary.unchanged) == (["1"], ["2"])
    assert_same_tables(tmp_path / "stored", tmp_path / "fresh")
