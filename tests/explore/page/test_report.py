import json
import os
from pathlib import Path

import numpy as np
import pytest

from ruletide.errors import InputError
from ruletide.explore import open_result
from ruletide.explore.page import report
from ruletide.explore.page.excerpt import excerpt_of
from ruletide.explore.page.paths import without_folders
from tests.explore.folders import SHOP, mined_tables, random_rules, write_shop, write_tables
from tests.explore.page.asking import parts_of, unpacked


def test_a_small_result_is_there_in_full(tmp_path):
    parts = parts_of(write_shop(tmp_path))
    assert json.loads(parts["outline"])["omissions"] == {}
    assert len(unpacked(parts["tables/rules"])["rank"]) == 4 * len(SHOP)
    assert unpacked(parts["tables/history"])["count"] == list(SHOP.values())


def test_ratings_are_not_mailed(tmp_path):
    before = parts_of(write_shop(tmp_path))
    open_result(tmp_path).rate("tea", "jam")
    assert parts_of(tmp_path) == before


@pytest.mark.parametrize(
    ("room", "depths", "words"),
    [
        (160, [40, 40, 40, 40], ""),
        (100, [20, 20, 20, 40], "100 of 160 rows, down to rank 40 in 2024-04 and 20 in other periods"),
        (24, [0, 6, 6, 12], "down to rank 12 in 2024-04 and 6 in other periods, from the latest 3 of 4 periods"),
        (6, [0, 0, 0, 3], "3 of 160 rows, down to rank 3 in 2024-04, from the latest 1 of 4 periods"),
    ],
)
def test_a_long_table_keeps_the_best_of_each_period_and_says_so(tmp_path, room, depths, words):
    contents = open_result(write_tables(tmp_path, mined_tables(*random_rules(40, 500, 4, seed=0)))).contents
    rows, omission = excerpt_of(contents, "rules", room)
    kept = [[row["rank"] for row in rows.to_pylist() if row["period"] == period] for period in contents.periods]
    assert kept == [list(range(1, depth + 1)) for depth in depths]
    assert omission.endswith(words)
    assert bool(omission) == bool(words)


def test_names_too_long_for_the_usual_rows_leave_the_file_under_10_mb(tmp_path):
    random = np.random.default_rng(0)
    rules = [([random.bytes(1000).hex()], [random.bytes(1000).hex()]) for _ in range(1500)]
    folder = write_tables(tmp_path, mined_tables(rules, [[50]] * len(rules), trends=False))
    assert "of 1,500 rows" in json.loads(parts_of(folder)["outline"])["omissions"]["rules"]
    assert (folder / "report.html").stat().st_size <= report.MOST_BYTES < 10**7


def test_the_date_is_the_runs(tmp_path):
    manifest = write_shop(tmp_path) / "manifest.json"
    os.utime(manifest, (86_400, 86_400))
    assert json.loads(parts_of(tmp_path)["outline"])["time"] == "1970-01-02T00:00:00+00:00"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"time": "2024-05-06T07:08:09+00:00"}))
    assert "run on 2024-05-06" in Path(open_result(tmp_path).report()).read_text("utf-8")


def test_no_folder_is_named(tmp_path):
    notes = [f"Skipped {tmp_path}/secret plans/june/b.csv.", "See '/srv/secret/c.csv', or secret data/d.csv."]
    folder = write_tables(
        tmp_path / "secret plans" / "shop",
        mined_tables([(["tea"], ["jam"])], [[5]]),
        summary={"notes": notes, "dropped": {"rows of /srv/secret/e.csv": 1}},
        truth="secret data/truth.csv",
    )
    parts = parts_of(folder)
    for content in [(folder / "report.html").read_bytes().partition(b"<body>")[2], parts["outline"]]:
        assert b"secret" not in content
        assert bytes(tmp_path) not in content
    assert json.loads(parts["outline"])["notes"] == ["Skipped b.csv.", "See 'c.csv', or d.csv."]


@pytest.mark.parametrize(
    ("told", "mailed"),
    [
        ("/home/ann/My Data/sales.csv", "sales.csv"),
        ("/home/ann/My Data/2024/", "2024/"),
        ("file:///home/ann/My Data/sales.csv", "sales.csv"),
        (r"C:\Users\ann\sales.csv", "sales.csv"),
        ("s3://bucket/key/sales.csv", "sales.csv"),
        ("~/data/sales.csv and ../data/more.csv", "sales.csv and more.csv"),
        *((kept, kept) for kept in ["%d/%m/%Y", "price / quantity", "/", "SET 1/2/3", "day > '1/2/2024'"]),
    ],
)
def test_paths_lose_their_folders_and_other_text_stays(told, mailed):
    assert without_folders(told, {"settings": {}, "inputs": ["/home/ann/My Data/sales.csv"]}, "/out") == mailed


def test_a_list_of_allowed_items_loses_its_relative_folders():
    settings = {"antecedents": ["team lists/ann/left.txt", "tea"]}
    assert without_folders(settings, {"settings": settings}, "/out") == {"antecedents": ["left.txt", "tea"]}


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
