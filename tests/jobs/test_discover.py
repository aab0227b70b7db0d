"""`discover` as a whole: what it writes, and how it runs again."""

import numpy as np
import pandas as pd
import pytest

import ruletide
from tests.mining import assert_same_tables, shop_records

TABLES = [
    "rules",
    "items",
    "periods",
    "history",
    "trends",
    "links",
    "bundles",
    "substitutes",
    "companions",
    "contrasts",
]
LAYOUT = {"items": "items", "record": "id", "period_column": "month"}


@pytest.fixture
def months(tmp_path, monkeypatch):
    """Only the second has nothing to find."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    random = np.random.default_rng(0)
    for month in (1, 2, 3):
        records = [[f"i{item}"] for item in random.integers(9, size=600)] if month == 2 else shop_records(random, 600)
        rows = pd.DataFrame({"id": range(600), "month": month, "items": records})
        rows.to_parquet(f"in/{month}.parquet")
    return tmp_path / "in"


def test_a_second_run_mines_only_what_changed_and_equals_one_from_scratch(months):
    ruletide.discover("in", **LAYOUT, out="out")
    assert ruletide.discover("in", **LAYOUT, out="out").summary.unchanged == ["1", "2", "3"]
    assert set(pd.read_parquet("out/bundles").period) == {"1", "3"}

    for month, like in ((1, 2), (2, 3)):
        pd.read_parquet(f"in/{like}.parquet").assign(month=month).to_parquet(f"in/{month}.parquet")
    assert ruletide.discover("in", **LAYOUT, out="out").summary.recomputed == ["1", "2"]
    ruletide.discover("in", **LAYOUT, out="fresh")
    assert_same_tables("out", "fresh", TABLES)
    assert set(pd.read_parquet("out/bundles").period) == {"2", "3"}
    assert "Bundles" in (months.parent / "out/report.html").read_text(encoding="utf-8")


def test_a_lost_period_is_refused_and_nothing_changes(months):
    for out in ("out", "before"):
        ruletide.discover("in", **LAYOUT, out=out)
    (months / "1.parquet").unlink()
    for options, cause in (({}, "lost all or most"), ({"keep_stored": True}, "discover needs the records of every")):
        with pytest.raises(ruletide.InputError, match=cause):
            ruletide.discover("in", **LAYOUT, **options, out="out")
    with pytest.raises(ruletide.InputError, match="holds the result of `ruletide discover`"):
        ruletide.mine("in", **LAYOUT, out="out")
    assert_same_tables("out", "before", TABLES)
    assert ruletide.discover("in", **LAYOUT, follow_input=True, out="out").summary.removed == ["1"]


def test_without_periods_it_writes_no_histories_and_links_are_its_table(months):
    result = ruletide.discover("in/1.parquet", items="items")
    assert {*result.to_pandas().loc[0, ["item", "other"]]} < {"pasta", "pesto", "parmesan"}
    with pytest.raises(ruletide.InputError, match="no table 'contrasts'"):
        result.to_pandas("contrasts")
