import json
from collections import Counter
from datetime import datetime
from itertools import product

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from ruletide.errors import InputError
from ruletide.inputs.files import list_files
from ruletide.inputs.source import Request, check_columns, open_source
from ruletide.inputs.where import parse_numbers

PRICES = "Unit Price,price,cost,code,date\n1,0.85,2,0042,2024-01-01\n2,10,9,42,2024-02-01\n3,9,10, C7,2024-03-01\n"


def collect(frame, decode):
    """The decoded rows and the counts of skipped ones, from inside the executors."""

    def run(batches):
        skipped = Counter()
        rows = [list(row.values()) for batch in decode(batches, skipped) for row in batch.to_pylist()]
        yield pa.record_batch({"found": [json.dumps([rows, skipped], default=str)]})

    parts = [json.loads(row.found) for row in frame.mapInArrow(run, "found string").collect()]
    return sorted(row for rows, _ in parts for row in rows), sum((Counter(part[1]) for part in parts), Counter())


def rows_of(spark, data, *columns, **options):
    data = list_files([data], spark) if isinstance(data, str) else data
    source = open_source(spark, data, Request(columns, **options))
    return collect(source.frame, source.decode)[0]


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("price > 0", "123"),
        ("PRICE > 9.5 -- dear", "2"),
        ("1 > price OR price IN (9, 11)", "13"),
        ("price BETWEEN -1 AND 9 AND trim(price) > 0", "13"),
        ("price * `unit price` > 20", "3"),
        ('"Unit Price" > 1 AND coalesce(price, 0) > 9.5', "2"),
        ("price > cost", "2"),
        ("code = '0042' OR code LIKE 'C%'", "13"),
        ("code NOT LIKE 'C%' AND code = 42", "12"),
        ("length(code) > 2 OR CAST(date AS date) > DATE '2024-02-15'", "13"),
    ],
)
def test_where_compares_text_with_a_number_as_a_number(spark, save, where, kept):
    assert rows_of(spark, save("a.csv", PRICES), "unit price", where=where) == [[row, 0] for row in kept]


@pytest.mark.parametrize(
    "where", ["n >= -0.5 and code <> 'b'", "code NOT LIKE 'a_%' AND whole < 3", "n IS NULL AND code is not null"]
)
def test_simple_conditions_skip_the_jvm_and_mean_the_same(spark, tmp_path, where):
    cells = product(["-0.5", "-1", "x", None], ["a", "a\nb", " b", "Ab", None], [2, 3, None])
    table = pa.Table.from_pylist([dict(zip(("n", "code", "whole"), row, strict=True)) for row in cells])
    parquet.write_table(table.append_column("row", pa.array(range(len(table)))), tmp_path / "a.parquet")
    files = list_files([tmp_path], None)
    simple, general = (
        open_source(spark, files, Request(("row",), where=sql, skip_bad_rows=True)) for sql in (where, f"({where})")
    )
    assert simple.frame.columns == ["id"] != general.frame.columns
    assert collect(simple.frame, simple.decode) == collect(general.frame, general.decode) != ([], {})


def test_where_ignores_unicode_composition(spark, save):
    path = save("a.csv", "id,item\n1,cr\u00e8me\n2,cre\u0300me\n3,creme\n")
    assert rows_of(spark, path, "id", where="item = 'cre\u0300me'") == [["1", 0], ["2", 0]]


def test_numbers_as_people_write_them():
    texts = ["0,85", "1.250,5", "1,250.5", "1\xa0250", "−3", " 1e3", "NA", None, "1,234", "$5"]
    numbers, unreadable = parse_numbers(pa.array(texts))
    assert numbers.to_pylist() == [0.85, 1250.5, 1250.5, 1250, -3, 1000, None, None, None, None]
    assert unreadable.to_pylist() == [False] * 8 + [True] * 2


@pytest.mark.parametrize("where", ["prize > 0", "price >", "length(code)"])
def test_a_bad_condition_lists_the_columns(spark, save, where):
    with pytest.raises(InputError, match=r"--where.*Unit Price, price"):
        rows_of(spark, save("a.csv", PRICES), "code", where=where)


def test_an_unreadable_number_is_not_dropped_in_silence(spark, save):
    source = open_source(spark, list_files([save("a.csv", PRICES)], None), Request(("price",), where="1 < code"))
    batch = pa.RecordBatch.from_pylist([row.asDict() for row in source.frame.collect()])
    with pytest.raises(InputError, match=r"' C7' in .*a\.csv"):
        list(source.decode(iter([batch]), Counter()))


def test_skipped_rows_survive_where_and_a_shuffle(spark, save, tmp_path):
    save("a.csv", "a.b`,n\nx,1\nbroken\ny,0\n")
    save("b.csv", "n,a.b`\nmany,z\n2,w\n")
    request = Request(("A.b`",), where="n > 0", skip_bad_rows=True, tasks=2)
    source = open_source(spark, list_files([tmp_path], None), request)
    shuffled = source.rows().repartition(2, source.row_names["A.b`"])
    assert collect(shuffled, source.strip_markers) == (
        [["w", 1], ["x", 0]],
        {"malformed row": 1, "unreadable number": 1},
    )


def test_a_wrong_column_is_found_without_spark(save):
    with pytest.raises(InputError, match="Did you mean 'price'"):
        check_columns(list_files([save("a.csv", PRICES)], None), Request(("code", "prize")))


@pytest.fixture
def in_tokyo(spark):
    before = spark.conf.get("spark.sql.session.timeZone")
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    yield
    spark.conf.set("spark.sql.session.timeZone", before)


def test_dataframes_keep_their_times_in_any_zone(spark, in_tokyo):
    when = datetime(2024, 1, 31, 23)
    expected = [[["tea", "7"], str(when), -1]]
    table = pd.DataFrame({"a.b": [["tea", 7], []], "At": [when, when], "n": [1, 0], "unused": [object(), 1]})
    assert rows_of(spark, table, "a.b", "at", where="n > 0") == expected
    frame = spark.sql("SELECT array('tea', '7') `a.b`, TIMESTAMP '2024-01-31 23:00:00Z' At, id n FROM range(2)")
    assert rows_of(spark, frame, "a.b", "at", where="n > 0") == expected


def test_files_that_only_spark_can_reach(spark, save, tmp_path):
    save("text/a [1].csv", "item;n\ntea;1\n")
    save("text/README.md", "about")
    for shop in ("007", "a b"):
        (tmp_path / "table" / f"shop={shop}").mkdir(parents=True)
        pd.DataFrame({"item": ["tea"]}).to_parquet(tmp_path / "table" / f"shop={shop}" / "a.parquet")
    pd.DataFrame({"at": pd.to_datetime(["2024-01-31"])}).to_parquet(tmp_path / "nanoseconds.parquet")
    # Hadoop's viewfs shows a local folder under a URI that is not local.
    spark.conf.set("fs.viewfs.mounttable.inputs.link./data", tmp_path.as_uri())
    root = "viewfs://inputs/data"
    assert rows_of(spark, f"{root}/text", "item") == [["tea", 0]]
    assert rows_of(spark, f"{root}/table", "shop", "item") == [["007", "tea", 0], ["a b", "tea", 1]]
    assert rows_of(spark, f"{root}/nanoseconds.parquet", "at") == [["2024-01-31 00:00:00", 0]]
    with pytest.raises(InputError, match="Cannot read"):
        list_files([f"{root}/absent"], spark)
