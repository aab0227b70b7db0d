"""`show` on every table of a discovery."""

import csv
import json
import re
import shutil
from fractions import Fraction

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import ruletide
from ruletide.cli.browsing import show
from ruletide.errors import InputError
from tests.cli.shop import AISLES, BUNDLE, LABELS, OPTIONS
from tests.cli.test_browsing import lines, run
from tests.explore.folders import HOSTILE, write_evaluation, write_hostile, write_shop, write_tables


def exported(folder, *options):
    return json.loads(run(show, folder, "--format", "json", *options))


def keys(rules):
    return {(row.shop, row.period, *row.antecedent, *row.consequent) for row in rules.itertuples()}


def test_every_table_is_shown_and_sorted_by_every_column(discovery):
    result = ruletide.open(discovery)
    for table in result.folder.manifest["tables"]:
        assert run(show, discovery, "--table", table, "--limit", 2).strip()
        for column in result.arrow_table(table, limit=1).column_names:
            result.arrow_table(table, sort=column, limit=1)


@pytest.mark.parametrize("table", ["rules", "links", "bundles", "companions", "history", "trends", "items"])
def test_items_are_shown_by_their_labels(discovery, table):
    assert "Green tea" in run(show, discovery, "--table", table, "--item", "007")


def test_a_bundle_is_one_row_and_is_found_and_counted_whole(discovery):
    shown = lines(run(show, discovery, "--table", "bundles", "--item", "cosy", "--limit", 1))
    assert shown[0] == "Bundles · shop north · Period 2024-02"
    assert sorted(shown[3].removeprefix("1 3 ").split(" + ")) == sorted(map(LABELS.get, BUNDLE))
    assert {row["item"] for row in exported(discovery, "--table", "bundles", "--limit", 1)} == set(BUNDLE)


@pytest.mark.parametrize(
    ("column", "ascending"), [("lift", False), ("count", False), ("period", True), ("shop", True), ("expected", False)]
)
def test_each_column_has_its_direction_and_ties_keep_the_reading_order(discovery, column, ascending):
    result = ruletide.open(discovery)
    for reverse in (False, True):
        expected = result.rules().sort_values(column, ascending=ascending != reverse, kind="stable")[:50]
        found = result.rules(sort=column, reverse=reverse, limit=50)
        pd.testing.assert_frame_equal(found, expected.reset_index(drop=True))


@pytest.mark.parametrize("table", ["rules", "links", "items"])
def test_a_limit_gives_the_start_of_the_whole_list_also_past_the_first_period(discovery, table):
    result = ruletide.open(discovery)
    whole = result.arrow_table(table)
    for limit in (2, len(result.arrow_table(table, period="latest")) + 1):
        assert result.arrow_table(table, limit=limit).to_pylist() == whole[:limit].to_pylist()


def test_contrasts_that_nothing_explains_lead(tmp_path):
    common = {"period": "b", "against": "other groups", "antecedent": ["tea"], "consequent": ["jam"], "rank": 1}
    rows = [common | {"shop": shop, "score": score} for shop, score in zip("abc", (9, 1, 2), strict=True)]
    rows[0]["explained_by"] = "not on sale"
    write_tables(tmp_path, {"contrasts": rows, "periods": [{"shop": "a", "period": "b"}]}, by=["shop"])
    assert [row["shop"] for row in exported(tmp_path, "--table", "contrasts")] == ["c", "b", "a"]


def test_a_contrast_names_what_it_is_against(discovery):
    shown = lines(run(show, discovery, "--table", "contrasts", "--period", "2024-02", "--group", "north"))
    assert {line.split()[0] for line in shown if "→" in line} == {"2024-01", "other"}


def test_the_smallest_p_value_leads_and_is_shown(discovery):
    values = [row["p_value"] for row in exported(discovery, "--table", "links", "--sort", "p_value")]
    assert values == sorted(values) != values[::-1]
    assert "p_value" in run(show, discovery, "--table", "links", "--sort", "p_value")


@pytest.mark.parametrize(
    "least",
    [{"min_count": 7}, {"min_support": 0.014}, {"min_confidence": 0.1}, {"min_confidence": 1 / 15, "min_lift": 1.25}],
)
def test_the_filters_keep_what_those_of_mine_keep(discovery, least):
    mined = ruletide.mine(discovery.parent / "sales.csv", **OPTIONS, **least).to_pandas()
    result = ruletide.open(discovery)
    assert set() < keys(result.rules(**least)) == keys(mined) < keys(result.rules())


def test_a_link_is_filtered_by_the_records_of_its_own_period_and_group(discovery):
    result = ruletide.open(discovery)
    links = result.table("links", sort="rank")
    records = links.shop.map({"north": 900, "south": 500})
    for option, shares in {
        "min_support": list(map(Fraction, links["count"], records)),
        "min_lift": list(map(Fraction, links["count"] * records, links.item_count * links.other_count)),
    }.items():
        for least in set(shares):
            assert len(result.table("links", **{option: float(least)})) == sum(share >= least for share in shares)


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("p1", {"p1"}),
        ("Product 1", {"p1"}),
        ("TEA", set(BUNDLE)),
        ("CT 3", {"p3", *(f"p3{n}" for n in range(10))}),
        ("()", {"=cheese()"}),
    ],
)
def test_an_exact_name_comes_before_a_part_of_one(discovery, text, items):
    for side in ("antecedent", "consequent"):
        assert {row[side][0] for row in exported(discovery, f"--{side}", text, "--group", "south")} == items


def test_a_label_that_items_share_finds_them_and_no_longer_one(tmp_path):
    result = ruletide.open(write_shop(tmp_path, labels={"tea": "Drink (tea)", "wine": "Drink (wine)", "jam": "Drinks"}))
    assert {item for side in result.rules(antecedent="Drink").antecedent for item in side} == {"tea", "wine"}
    with pytest.raises(InputError, match="several items"):
        result.rate("Drink", "jam")


def test_filters_apply_to_the_order_by_relevance(tmp_path):
    result = ruletide.open(write_shop(tmp_path))
    assert result.rules(sort="relevance", consequent="BUTT", min_count=61)["count"].tolist() == [75]
    assert result.rules(sort="relevance", reverse=True, limit=1)["rank"].tolist() == [8]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--table lnks", "Did you mean 'links'"),
        ("--table links --antecedent tea", "no direction: use --item"),
        ("--table bundles --min-count 2", "does not apply to the table bundles.*one of: rules, items"),
        ("--table links --min-confidence 0.5", "--min-confidence does not apply"),
        ("--table links --sort relevance", "--sort relevance does not apply"),
        ("--table trends --period 2024-01", "--period does not apply"),
        ("--table links --estimator surprise", "--estimator does not apply"),
        ("--category Drink", "Did you mean 'Drinks'"),
        ("--table periods --category Home", "--category does not apply"),
        ("--format xlsx", "--out rules.xlsx"),
        ("--out rules.txt", ".csv, .json or .xlsx"),
        ("--format csv --out rules.xlsx", "does not fit"),
    ],
)
def test_what_makes_no_sense_is_refused(discovery, options, message):
    with pytest.raises(InputError, match=message):
        run(show, discovery, *options.split())


def test_the_tables_of_other_jobs_are_filtered(tmp_path):
    assert {
        row["estimator"] for row in exported(write_evaluation(tmp_path / "a"), "--table", "means", "--estimator", "mle")
    } == {"mle"}
    rows = [{"shop": shop, "rank": 1, "item": item, "antecedent": ["tea"]} for shop, item in ["aj", "bj", "bk"]]
    write_tables(tmp_path / "b", {"recommendations": rows}, command="recommend", by=["shop"])
    assert len(exported(tmp_path / "b", "--group", "b", "--consequent", "J", "--antecedent", "tea")) == 1


def test_an_evaluation_prints_its_largest_groups_or_the_one_asked_for(tmp_path):
    common = {"period": "all", "estimator": "direct", "rank": 9, "measure": "recall", "periods": 1, "mean": 0.5}
    rows = [common | {"shop": f"shop{size:02}", "records": size} for size in range(12)]
    write_tables(tmp_path, {"periods": rows, "means": rows}, command="evaluate", by=["shop"])
    for options, sizes in (([], range(2, 12)), (["--group", "shop01"], [1])):
        assert set(re.findall(r"shop(\d+)", run(show, tmp_path, *options))) == {f"{size:02}" for size in sizes}
    assert "the largest 10 of 12 groups" in run(show, tmp_path)


def test_the_bought_together_file_has_one_period_in_order_with_its_ids(discovery):
    options = ["--table", "companions", "--group", "north", "--format", "csv"]
    rows = list(csv.DictReader(run(show, discovery, *options).splitlines()))
    stored = pd.read_parquet(discovery / "companions").query("shop == 'north' and period == '2024-02'")
    stored = stored.sort_values(["item", "rank"]).replace({item: f"'{item}" for item in ("=cheese()", "-5", "@home")})
    assert [[row["item"], int(row["rank"]), row["other"]] for row in rows] == stored[
        ["item", "rank", "other"]
    ].values.tolist()
    assert {"007", "1e5", "'-5"} < set(stored["item"])
    assert {row["period"] for row in exported(discovery, "--table", "companions", "--period", "all")} == {
        "2024-01",
        "2024-02",
    }


def test_a_changed_id_is_told(discovery, capsys):
    show([str(discovery), "--table", "companions", "--format", "csv"], standalone_mode=False)
    assert "such as '-5' (3 in all)" in capsys.readouterr().err


def test_a_workbook_holds_text_as_text_and_numbers_as_numbers(discovery, tmp_path):
    run(show, discovery, "--table", "links", "--out", file := tmp_path / "links.xlsx")
    header, *rows = CalamineWorkbook.from_path(file).get_sheet_by_name("links").to_python()
    links = exported(discovery, "--table", "links")
    assert header == list(links[0])
    for row, link in zip(rows, links, strict=True):
        assert row == pytest.approx(list((link | {"examples": ", ".join(link["examples"] or [])}).values()))
    assert {"007", "1e5", "=cheese()", "<r>Cheese</r>"} < {cell for row in rows for cell in row}


@pytest.mark.parametrize("name", ["Home", "home", "aisle=Home"])
def test_a_category_keeps_the_rows_that_have_one_of_its_items(discovery, name):
    links = exported(discovery, "--table", "links")
    expected = [row for row in links if "Home" in (AISLES.get(row["item"]), AISLES.get(row["other"]))]
    assert [] != exported(discovery, "--table", "links", "--category", name) == expected != links
    shown = run(show, discovery, "--category", name)
    assert ("Tea pot" in shown, "Wine" in shown) == (True, False)


def test_the_findings_are_a_workbook_with_names_and_categories_first(discovery, tmp_path):
    run(show, discovery, "--period", "2024-02", "--group", "north", "--out", file := tmp_path / "findings.xlsx")
    sheets = pd.read_excel(file, sheet_name=None, engine="calamine", dtype={"Item id": str})
    assert set(sheets["Bundles"]["Item id"]) == set(BUNDLE)
    [link] = exported(discovery, "--table", "links", "--item", "Wine")
    [row] = sheets["Links"].query("Item == 'Wine'").to_dict("records")
    assert list(row.values())[:6] == ["north", "2024-02", link["rank"], "Wine", "Drinks", "<r>Cheese</r>"]
    assert (row["Together"], row["Worth"], row["Item id"]) == (link["count"], link["value"], "1e5")
    changes = sheets["Changes"]
    assert set(changes["Compared with"]) == {"2024-01", "other groups"}
    difference = changes["Share with the other item"] - changes["Share before or elsewhere"]
    assert list(difference) == pytest.approx(list(changes["Change"]))


def test_a_workbook_keeps_any_name(tmp_path):
    run(show, write_hostile(tmp_path), "--out", file := tmp_path / "rules.xlsx")
    header, *rows = CalamineWorkbook.from_path(file).get_sheet_by_index(0).to_python()
    assert {row[header.index("antecedent")] for row in rows} == set(HOSTILE)


def test_too_many_rows_for_excel_leave_the_earlier_file(tmp_path, monkeypatch):
    monkeypatch.setattr("ruletide.explore.workbook.SHEET_ROWS", 9)
    run(show, write_shop(tmp_path / "shop"), "--limit", 8, "--out", file := tmp_path / "rules.xlsx")
    before = file.read_bytes()
    with pytest.raises(InputError, match="9 rows, and an Excel sheet holds 8"):
        run(show, tmp_path / "shop", "--limit", 9, "--out", file)
    assert (file.read_bytes(), len(list(tmp_path.iterdir()))) == (before, 2)


@pytest.mark.parametrize("style", ["csv", "json", "xlsx"])
def test_an_export_replaces_only_an_export_of_its_format(discovery, tmp_path, style):
    folder, file = shutil.copytree(discovery, tmp_path / "found"), tmp_path / "export"
    for options in (["--limit", 0], ["--table", "periods"], ["--table", "links"], ["--limit", 3]):
        run(show, folder, "--format", style, "--out", file, *options)
    if style != "xlsx":
        assert file.read_text() == run(show, folder, "--format", style, "--limit", 3)
    with pytest.raises(InputError, match="left as it is"):
        run(show, folder, "--format", "json" if style == "csv" else "csv", "--out", file)

    own = tmp_path / f"sales.{style}"
    sales = pd.DataFrame({"period": ["a"], "item": ["tea"]})
    {"csv": sales.to_csv, "json": sales.to_json, "xlsx": sales.to_excel}[style](own)
    with pytest.raises(InputError, match="left as it is"):
        run(show, folder, "--out", own)
    for name in ("manifest.json", f"links/more.{style}", "ratings", "_journal.json"):
        with pytest.raises(InputError, match=r"belongs to the result|left as it is|does not fit"):
            run(show, folder, "--format", style, "--out", folder / name)


def test_names_get_a_line_of_their_own_where_the_figures_leave_no_room(tmp_path, monkeypatch):
    monkeypatch.setattr("ruletide.cli.screen.PIPE_WIDTH", 60)
    shown = lines(run(show, write_shop(tmp_path, labels={"tea": "The finest green tea"}), "--limit", 1))
    assert shown[3:5] == ["The finest green tea → jam", "1 0.762 80/100 80% 8.0 rising"]


def test_rules_show_what_chance_expects(discovery):
    shown, [rule] = lines(run(show, discovery, "--limit", 1)), exported(discovery, "--limit", 1)
    assert "Count Expected Conf." in shown[1]
    assert float(shown[3].rpartition("/")[2].split()[1]) == pytest.approx(rule["expected"], rel=0.05)
