"""The same generated records, in every layout and format and by every route, give one answer."""

import itertools
import random
import uuid
from collections import Counter
from functools import partial

import pandas as pd
import pytest
from deltalake import write_deltalake

import ruletide
from ruletide.read.listing import list_input
from ruletide.read.request import Request
from ruletide.read.source import Source
from tests.saving import mount, save_workbook

NAMES = ["tea", "whole milk", "salt, fine", '7" pan', "crème", "it's", "0042", "a;b", "x\ny"]
COUNTRIES = ["UK", "UK ", " UK", "FR", "", None, "UK"]
PRICES = ["0.85", "0", "10", "-1", "", None]
LAYOUTS = ["arrays", "delimited", "rows", "wide", "one-hot"]
# Arrow judges the first, and only Spark the second.
CONDITIONS = [None, "country = 'UK' AND price > 0", "lower(country) = 'uk' AND price / 2 > 0"]
SURE_TO_PASS = [(["tea", "salt, fine"], "UK ", "0.85")]


def layouts(records):
    """Each layout's table, with its options."""
    rows = pd.DataFrame(records, columns=["items", "country", "price"]).assign(id=range(101, 101 + len(records)))
    others, ignored = rows.drop(columns="items"), {"record": "id", "ignore": ["country", "price"]}
    cells = pd.DataFrame(list(rows["items"])).rename(columns=lambda at: f"Item {at + 1}")
    marks = pd.DataFrame([{name: int(name in items) for name in NAMES} for items in rows["items"]])
    return {
        "arrays": (rows, {"items": "items"}),
        "delimited": (others.assign(items=rows["items"].map("|".join)), {"items": "items", "item_separator": "|"}),
        "rows": (rows.explode("items", ignore_index=True), {"record": "id", "item": "items"}),
        "wide": (others.join(cells), {"wide": True, **ignored}),
        "one-hot": (others.join(marks), {"one_hot": True, **ignored}),
    }


def as_workbook(rows, path):
    save_workbook(
        path, Sheet=[list(rows), *rows.map(lambda cell: str(cell) if isinstance(cell, list) else cell).values]
    )


FORMATS = {
    "a.csv": partial(pd.DataFrame.to_csv, index=False),
    "a.tsv.gz": partial(pd.DataFrame.to_csv, sep="\t"),
    "a.csv.zip": partial(pd.DataFrame.to_csv, sep=";"),
    "a.csv.xz": pd.DataFrame.to_csv,
    "a.jsonl": partial(pd.DataFrame.to_json, orient="records", lines=True),
    "a.parquet": partial(pd.DataFrame.to_parquet, row_group_size=4),
    "a.xlsx": as_workbook,
    "delta": lambda rows, path: write_deltalake(path, rows),
}
ROUTES = [(way, name) for name in FORMATS for way in ("path", "URI")] + [("path on Spark", "a.csv")]
ROUTES += [(way, "a.parquet") for way in ("pandas", "pandas on Spark", "DataFrame", "catalog")]


def expected(records, where):
    kept = [
        items
        for items, country, price in records
        if not where or ((country or "").strip() == "UK" and float(price or 0) > 0)
    ]
    return Counter(pair for items in kept for pair in itertools.permutations(items, 2)), len(kept)


def mined(data, out, **options):
    records = ruletide.mine(data, out=out, **options).summary.records
    rules = pd.read_parquet(out / "rules")
    return {(rule.antecedent[0], rule.consequent[0]): rule.count for rule in rules.itertuples()}, records


def hand_over(route, spark, rows, folder):
    """The arguments of `mine` that give it the rows by that route."""
    way, name = route
    FORMATS[name](rows, folder / name)
    match way:
        case "path" | "path on Spark":
            data = folder / name
        case "URI":
            data = f"{mount(spark, folder)}/{name}"
        case "pandas" | "pandas on Spark":
            data = rows
        case "DataFrame":
            data = spark.read.parquet(str(folder / name))
        case "catalog":
            spark.catalog.createTable(table := f"sales_{uuid.uuid4().hex}", str(folder / name), "parquet")
            return {"data": None, "from_table": table}
    return {"data": data, "engine": "spark" if way.endswith("on Spark") else "auto"}


@pytest.fixture(scope="module")
def records():
    draw = random.Random(1)
    drawn = zip(itertools.cycle(COUNTRIES), PRICES * 2)
    return [(sorted(draw.sample(NAMES, draw.randint(1, 4))), *cells) for cells in drawn] + SURE_TO_PASS


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", FORMATS)
def test_every_layout_and_format_gives_one_answer(tmp_path, records, layout, name):
    rows, options = layouts(records)[layout]
    FORMATS[name](rows, tmp_path / name)
    for number, where in enumerate(CONDITIONS[:2]):
        assert mined(tmp_path / name, tmp_path / f"out{number}", where=where, **options) == expected(records, where)


@pytest.mark.parametrize("turn", [0, *(pytest.param(turn, marks=pytest.mark.thorough) for turn in (1, 2, 3, 4))])
@pytest.mark.parametrize("route", ROUTES, ids=" ".join)
def test_every_route_gives_one_answer(idle_spark, tmp_path, lower_limits, records, route, turn):
    """In five turns, a route meets every layout and every condition."""
    lower_limits(bytes_in_a_split=4000)
    number = ROUTES.index(route) + turn
    (rows, options), where = layouts(records)[LAYOUTS[number % 5]], CONDITIONS[number % 3]
    given = hand_over(route, idle_spark, rows, tmp_path)
    assert mined(**given, out=tmp_path / "out", where=where, **options) == expected(records, where)


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.csv.zip", "a.xlsx"])
def test_baskets_give_the_same_answer(idle_spark, tmp_path, records, name):
    # A basket is one line, and has no columns for a condition.
    records = [([item.replace("\n", " ") for item in items], *rest) for items, *rest in records]
    cells = pd.DataFrame([items for items, *_ in records])
    if name == "a.xlsx":
        save_workbook(tmp_path / name, Sheet=cells.values)
    else:
        cells.to_csv(tmp_path / name, header=False, index=False)
    for out, root in {"by path": tmp_path, "by URI": mount(idle_spark, tmp_path)}.items():
        assert mined(f"{root}/{name}", tmp_path / out) == expected(records, None)


@pytest.mark.parametrize("split_bytes", [pytest.param(9, marks=pytest.mark.thorough), 40])
def test_remote_text_is_read_in_splits_that_tear_no_row(spark, tmp_path, lower_limits, split_bytes):
    lower_limits(bytes_in_a_split=split_bytes)
    records = [(["tea", f'line\n"{number}",\nbreak'], "UK", "1") for number in range(3)]
    (tmp_path / "in").mkdir()
    layouts(records)["rows"][0][["id", "items"]].to_csv(tmp_path / "in/a.csv", index=False, lineterminator="\r\n")
    before = spark.conf.get("spark.sql.files.maxPartitionBytes")
    assert mined(mount(spark, tmp_path / "in"), tmp_path / "out", record="id", item="items") == expected(records, None)
    assert spark.conf.get("spark.sql.files.maxPartitionBytes") == before
    with (tmp_path / "in/a.csv").open("a") as file:
        file.write('9,"never closed, and longer than a split\n')
    with pytest.raises(ruletide.InputError, match="Line 14 of viewfs"):
        ruletide.mine(mount(spark, tmp_path / "in"), record="id", item="items")


@pytest.mark.parametrize(
    "where",
    [
        "n >= -0.5 and code <> 'b'",
        "code NOT LIKE 'a_%' AND whole < 3",
        "n IS NULL OR NOT code IN ('a', 'b')",
        "whole * n BETWEEN -2 AND 0 OR flag",
        "real > 0.1 OR whole = 2.0",
        "day >= '2024-02-01' OR ts < '2024-01-31 12:00'",
        "n < code",
    ],
)
def test_arrow_judges_a_condition_as_spark_does(idle_spark, tmp_path, where):
    cells = {
        "n": ["-0.5", "-1", "x", None],
        "code": ["a", "a\nb", " b", "Ab", "-0.7", None],
        "whole": pd.array([2, 3, None]),
        "real": [0.1, 0.2, None],
    }
    rows = pd.DataFrame(itertools.product(*cells.values()), columns=list(cells)).astype({"whole": "Int64"})
    rows["ts"] = pd.Timestamp("2024-01-31") + pd.to_timedelta(rows.index % 5 * 12, "h")
    rows.assign(day=rows.ts.dt.date, flag=rows.index % 7 == 0, row=rows.index).to_parquet(tmp_path / "a.parquet")

    def kept(condition):
        source = Source.of_files(list_input([str(tmp_path)])[0], Request(("row",), where=condition))
        result = ruletide.mine(tmp_path, items="row", where=condition, skip_bad_rows=True)
        return source.filter.step is None, sorted(result.to_pandas("items").item), result.summary.dropped

    by_arrow, by_spark = kept(where), kept(f"({where}) AND length('x') = 1")
    assert (by_arrow[0], by_spark[0]) == (False, True)
    assert by_arrow[1:] == by_spark[1:]
    assert 0 < len(by_arrow[1]) < len(rows)


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("price BETWEEN -1 AND 9 AND trim(price) > 0", "13"),
        ("coalesce(price, 0) > 9.5", "2"),
        ("length(code) > 2 OR CAST(date AS date) > DATE '2024-02-15'", "13"),
        ("to_date(date) > current_date() - INTERVAL 200 YEARS AND year(date) = 2024 AND code RLIKE '^\\\\d'", "12"),
    ],
)
def test_conditions_that_only_spark_can_judge(spark, tmp_path, where, kept):
    text = "a.b`,price,code,date\n1,0.85,0042,2024-01-01\nbroken\n2,10,42,2024-02-01\n3,9, C7,2024-03-01\n"
    (tmp_path / "a.csv").write_text(text)
    result = ruletide.mine(tmp_path / "a.csv", items="A.b`", where=where, skip_bad_rows=True)
    assert sorted(row.item for row in result.items.collect()) == list(kept)
    assert result.summary.dropped == {"malformed row": 1}


def test_a_dataframe_keeps_all_that_spark_can_judge(spark):
    rows = spark.sql(
        "SELECT array(string(id)) items, named_struct('city', 'Lyon') at, map('n', id) m, 'x' s FROM range(4)"
    )
    where = "at.city = 'Lyon' AND m['n'] IN (SELECT id FROM range(1, 9)) AND (s = 'y' OR m['n'] < 3)"
    assert sorted(row.item for row in ruletide.mine(rows, items="items", where=where).items.collect()) == ["1", "2"]
    for data in (rows, rows.select("items", "s").toPandas()):
        with pytest.raises(ruletide.InputError, match=r"--where.*The columns are: items"):
            ruletide.mine(data, items="items", where="length(s)")
