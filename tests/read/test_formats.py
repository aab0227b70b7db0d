from datetime import datetime

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from ruletide.errors import InputError


@pytest.mark.parametrize(
    "content",
    [
        '{"id": 7, "items": [1, 2]}\n{"id": 8, "items": []}\n',
        '\ufeff{"id": "7", "items": ["1", 2]}\r\n\r\n{"Items": [], "ID": 8}',
        '[\n  {"id": 7,\n   "items": [1, 2]},\n  {"id": 8, "items": []}\n]',
    ],
)
def test_json_is_read_as_text(read, save, content):
    assert read(save("a.json", content), "id", "items") == [("7", ["1", "2"]), ("8", [])]


def test_json_values_keep_their_spelling(read, save):
    values = ["1.50", "123456789012345678901234", "true"]
    path = save("a.jsonl", "".join(f'{{"id": {value}}}\n' for value in values) + "{}\n")
    assert read(path, "id") == [(value,) for value in [*values, None]]


def test_a_json_key_may_first_appear_late(read, save):
    assert read(save("a.jsonl", '{"id": 1}\n' * 500 + '{"items": ["a"]}\n'), "items")[-2:] == [(None,), (["a"],)]


@pytest.mark.parametrize(
    "bad", ['{"items": "tea"}', '{"items": [{"a": 1}]}', '{"items": [', "3", r'{"items": ["\ud800"]}']
)
def test_a_malformed_json_line_stops_the_run_or_is_counted(read, save, bad):
    path = save("a.jsonl", f'{{"items": ["a"]}}\n{bad}\n')
    with pytest.raises(InputError, match=r"Line 2 of .*a\.jsonl"):
        read(path, "items")
    assert read(path, "items", skip_bad_rows=True) == [(["a"],)]
    assert read.skipped == {"malformed row": 1}


@pytest.mark.parametrize(
    ("name", "content", "baskets"),
    [
        ("fimi.dat", "1 2  3 \n\n04\t5\n", [(["1", "2", "3"], 1), (["04", "5"], 3)]),
        ("spmf.txt", "%note\n@ITEM=1=rye bread\n@ITEM=-1=|\n1 2 -1 3 -1 -2\n", [(["rye bread", "2", "3"], 4)]),
        ("arules.txt", '# note\nwhole milk,tea,,\n"a, b",c\n', [(["whole milk", "tea"], 2), (["a, b", "c"], 3)]),
        ("singles.csv", "whole milk\n", [(["whole milk"], 1)]),
        ("tags.txt", "#tea @jam\n", [(["#tea", "@jam"], 1)]),
    ],
)
def test_basket_files(read, save, name, content, baskets):
    assert read(save(name, content), layout="lines") == baskets


def test_an_unclear_basket_separator_must_be_named(read, save):
    path = save("a.txt", "tea jam\n" * 20 + "salt,fine jam\n")
    with pytest.raises(InputError, match="--item-separator"):
        read(path, layout="lines")
    assert read(path, layout="lines", item_separator=" ")[-1] == (["salt,fine", "jam"], 21)


def test_a_table_is_not_taken_for_baskets(read, save):
    with pytest.raises(InputError, match=r"order, item.*--record and --item"):
        read(save("a.csv", "order,item\n1,tea\n1,jam\n2,tea\n"), layout="lines")


@pytest.mark.parametrize(
    ("name", "records", "items"),
    [("retail.dat", 88_162, 16_470), ("chess.dat", 3196, 75), ("mushroom.dat", 8124, 119), ("BMS2.txt", 77_512, 3340)],
)
def test_the_published_basket_files(read, data_dir, name, records, items):
    baskets = read(data_dir / "fimi" / name, layout="lines")
    assert (len(baskets), len({item for basket, _ in baskets for item in basket})) == (records, items)


def test_parquet_files_that_differ_are_read_as_one_table(read, tmp_path):
    for folder in ("shop=007", "shop=a%2Fb"):
        (tmp_path / folder).mkdir()
    naive = pd.DataFrame({"item": [1], "at": pd.to_datetime(["2024-01-31 23:59:59.999999999"])})
    zoned = pd.DataFrame({"At": pd.to_datetime(["2024-02-01 01:00+09:00"]), "item": pd.Categorical(["tea"])})
    naive.to_parquet(tmp_path / "shop=007" / "a.parquet")
    zoned.to_parquet(tmp_path / "shop=a%2Fb" / "a.parquet")
    assert read(tmp_path, "shop", "item", "at") == [
        ("007", "1", datetime(2024, 1, 31, 23, 59, 59, 999_999)),
        ("a/b", "tea", datetime(2024, 1, 31, 16)),
    ]
    naive[["at"]].to_parquet(tmp_path / "z.parquet")
    with pytest.raises(InputError, match=r"no column 'item' in .*z\.parquet"):
        read(tmp_path, "item")


def test_tasks_share_a_parquet_file_by_row_groups(read, tmp_path):
    parquet.write_table(pa.table({"a.b": range(100)}), tmp_path / "a.parquet", row_group_size=15)
    assert sorted(read(tmp_path, "a.b", split_bytes=500)) == [(row,) for row in range(100)]
    assert read.splits > 2
