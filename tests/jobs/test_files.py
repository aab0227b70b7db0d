"""Cells, files and folders as people really have them, from end to end. A / is a line break."""

import lzma
import zipfile

import pandas as pd
import pytest
from pyspark.sql.functions import expr

import ruletide
from tests.mining import table
from tests.saving import mount, save_workbook

LONG = {"record": "id", "item": "item"}


@pytest.fixture
def mine(tmp_path):
    """The count of records, each item's count, and each rule's two counts."""

    def mine(data, name="in.csv", **options):
        if isinstance(data, str) and "://" not in data:
            (tmp_path / name).write_text(data.replace(" / ", "\n") + "\n")
            data = tmp_path / name
        out = tmp_path / "out"
        mine.summary = ruletide.mine(data, out=out, follow_input=True, **options).summary
        rules = table(out, "rules").itertuples()
        mine.items = dict(table(out, "items")[["item", "count"]].values)
        return {f"{rule.antecedent[0]}>{rule.consequent[0]}": (rule.count, rule.antecedent_count) for rule in rules}

    return mine


def test_lists_of_ids_as_pandas_writes_them(mine):
    saved = pd.DataFrame({"items": [[10, 20], [20, 10], [10]]}).to_csv()
    assert mine(saved, items="items")["10>20"] == (2, 3)


def test_lists_as_spark_writes_them(spark, mine, tmp_path):
    rows = spark.createDataFrame([(1, "tea"), (1, '12" pizza'), (2, "tea")], "id int, item string")
    rows.write.csv(str(tmp_path / "rows"), header=True)
    assert mine(tmp_path / "rows", **LONG)['tea>12" pizza'] == (1, 2)
    for spelled in ("string(collect_set(item))", "to_json(collect_set(item))"):
        rows.groupBy("id").agg(expr(f"{spelled} items")).write.csv(str(tmp_path / "lists"), "overwrite", header=True)
        assert mine(tmp_path / "lists", items="items")['tea>12" pizza'] == (1, 2)


@pytest.mark.parametrize(
    ("content", "refusal", "options"),
    [
        ("Order,Item 1,Item 2 / 1,tea,jam / 2,tea,jam / 3,tea,", {}, {"wide": True, "record": "Order"}),
        ("id,itemList / 1,tea,jam / 2,tea,jam,bun / 3,tea", {"items": "itemList"}, {"wide": True, "record": "id"}),
        ("id,itemList,, / 1,tea,jam, / 2,tea,jam,bun / 3,tea,,", {"items": "itemList"}, {"wide": True, "record": "id"}),
        ("Id,tea,jam / 1,TRUE,TRUE / 2,TRUE,TRUE / 3,TRUE,FALSE", {"one_hot": True}, {"one_hot": True, "record": "Id"}),
        ("n,tea,jam / 1,2,1 / 2,1,1 / 3,1,0", {"one_hot": True}, {"one_hot": True, "record": "n"}),
        ("tea,jam,note / 1,1,late / 1,1, / 1,0,", {"one_hot": True}, {"one_hot": True, "ignore": "note"}),
        (
            "1,tea / 1,jam / 2,tea / 2,jam / 3,tea",
            {"record": 1, "item": 2},
            {"no_header": True, "record": 1, "item": 2},
        ),
    ],
)
def test_a_refusal_names_an_option_that_reads_the_file(mine, content, refusal, options):
    needed = next(name for name in options if name not in refusal).replace("_", "-")
    with pytest.raises(ruletide.InputError, match=f"--{needed}"):
        mine(content, **refusal)
    assert mine(content, **options)["tea>jam"] == (2, 3)
    assert mine.summary.records == 3
    assert set(mine.items) <= {"tea", "jam", "bun"}


def test_measurements_are_not_taken_for_counts(mine):
    with pytest.raises(ruletide.InputError, match=r"'age'.*--attributes"):
        mine("age,income / 31,52000 / 45,61000 / 31,38000", one_hot=True)


def test_a_first_row_of_numbers_is_not_lost_as_a_header(mine):
    with pytest.raises(ruletide.InputError, match="--no-header"):
        mine("1,2,7 / 1,1,8 / 2,1,7", record="1", item="2")
    assert mine("1,2,7 / 1,1,8 / 2,1,7", record="1", item="2", no_header=True)["1>2"] == (1, 2)
    assert mine.summary.rows == 3


@pytest.mark.parametrize(
    ("name", "content", "options", "items"),
    [
        ("a.csv", '"tea,jam" / "tea,jam,bun" / "tea,bun"', {}, {"tea": 3, "jam": 2, "bun": 2}),
        ("a.txt", "['tea', 'jam'] / ['tea']", {}, {"tea": 2, "jam": 1}),
        ("a.txt", 'milk,"salt; fine" / tea,"salt; fine"', {}, {"milk": 1, "tea": 1, "salt; fine": 2}),
        ("a.txt", "1 2:9:4 5 / 1 3:7:5 2", {}, {"1": 2, "2": 1, "3": 1}),
        ("a.txt", "1[4] 2[5] -1 -2 SUtility:9 / <0> 1[1] -1 -2", {}, {"1": 2, "2": 1}),
        ("a.basket", "tea=2, jam=1 / tea, bun=0", {}, {"tea": 2, "jam": 1}),
        ("a.csv", "0,1 / tea,jam", {"baskets": True}, {"0": 1, "1": 1, "tea": 1, "jam": 1}),
    ],
)
def test_basket_files(mine, name, content, options, items):
    mine(content, name, **options)
    assert mine.items == items


@pytest.mark.parametrize("twin", ["TEA", "tea.", "ｔｅａ"])
def test_items_that_look_alike_are_pointed_out(mine, twin):
    mine(f"tea,jam / {twin},jam")
    assert repr(twin) in mine.summary.notes[0]


def test_one_separator_serves_the_whole_input(mine, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.txt").write_text("whole milk,tea\n")
    (tmp_path / "in/b.txt").write_text("whole milk\nrye bread\n")
    mine(tmp_path / "in")
    assert mine.items == {"whole milk": 2, "tea": 1, "rye bread": 1}


def test_null_ids_and_totals_make_no_records(mine):
    content = "id,item,day / 1,tea,2024-01-01 / NULL,tea,2024-01-01 / NULL,jam,2024-01-01 / \\N,bun, / Total,,1234"
    assert mine(content, **LONG, time="day", period="month") == {}
    assert mine.summary.records == 1
    assert mine.summary.dropped == {"rows with no record id": 3, "rows of totals": 1}


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.jsonl", "a.parquet"])
@pytest.mark.parametrize("options", [LONG, {}])
def test_an_empty_file_is_called_empty(mine, tmp_path, name, options):
    (tmp_path / name).touch()
    with pytest.raises(ruletide.InputError, match=f"{name} is empty"):
        mine(tmp_path / name, **options)


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_folder_is_read_whole_and_the_rest_is_named(spark, mine, tmp_path, is_remote):
    folder = tmp_path / "in"
    folder.mkdir()

    def sales(month):
        return pd.DataFrame({"id": month, "item": ["tea", month]})

    sales("jan").to_csv(folder / "jan.csv")
    with zipfile.ZipFile(folder / "feb.csv.zip", "w") as archive:
        archive.writestr("feb.csv", sales("feb").to_csv())
    save_workbook(folder / "mar.xlsx", Sheet=[["id", "item"], *sales("mar").values])
    sales("apr").to_csv(folder / "apr.csv.1")
    (folder / "may.csv.xz").write_bytes(lzma.compress(sales("may").to_csv().encode()))
    sales("jun").to_parquet(folder / "000000_0")
    sales("jul").to_csv(folder / "jul [1].csv.gz")
    (folder / "logo.png").write_bytes(b"\x89PNG")
    mine(mount(spark, folder) if is_remote else folder, **LONG)
    assert mine.items == {"tea": 7, **dict.fromkeys(["jan", "feb", "mar", "apr", "may", "jun", "jul"], 1)}
    assert "logo.png" in mine.summary.notes[0]


@pytest.mark.parametrize("named", ["", "date=2024-06-30/sales.parquet"])
def test_a_folders_name_never_overrides_a_files_own_column(mine, tmp_path, named):
    (tmp_path / "exports/date=2024-06-30").mkdir(parents=True)
    sales = pd.DataFrame({"date": ["2024-04-01", "2024-05-01", "2024-06-01"], "items": "tea,jam"})
    sales.to_parquet(tmp_path / "exports/date=2024-06-30/sales.parquet")
    mine(tmp_path / "exports" / named, items="items", time="date", period="month")
    assert mine.summary.periods == 3


def test_a_result_among_the_input_is_passed_over(tmp_path):
    (tmp_path / "in/rules").mkdir(parents=True)
    (tmp_path / "in/a.dat").write_text("1 2\n1 3\n")
    (tmp_path / "link").symlink_to(tmp_path / "in/rules")
    ruletide.mine(tmp_path / "in", out=tmp_path / "link")
    for data in (tmp_path / "in", tmp_path / "in/**/*"):
        assert ruletide.mine(data, out=tmp_path / "link").summary.unchanged == ["all"]


@pytest.mark.usefixtures("idle_spark")
def test_recommend_reads_records_as_they_were_mined(mine, tmp_path):
    mine("1,tea,jam / 2,tea,jam / 3,tea", wide=True, no_header=True, record=1)
    offers = ruletide.recommend(tmp_path / "out", tmp_path / "in.csv").recommendations
    assert [tuple(row) for row in offers.select("1", "item").collect()] == [("3", "jam")]
