from datetime import datetime

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

import ruletide
from ruletide.errors import InputError
from tests.mining import assert_same_tables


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


PLAIN_VALUES = ["7", "-0", "1.50", "1e3", "9" * 20, "true", "null", "NaN", '"007"', '"2024-01-01"', '""', r'"\udc00"']
VALUES = st.sampled_from([*PLAIN_VALUES, "[]", "{}", "[7, 8]", *(f"[{value}]" for value in PLAIN_VALUES)])
LINES = st.sampled_from(
    ['{"a": %s}'] * 6 + ['{"A": %s}', '{"b": %s}', '{"a": 1, "a": %s}', '{"a": %s}{"a": 1}', '{"a":\n%s}']
)


@given(st.sampled_from(["1", "2.50", "null", '"x"', "[1]", '["x"]']), st.lists(st.tuples(LINES, VALUES), max_size=2))
def test_json_is_read_alike_with_and_without_an_empty_line(read, save, first, others):
    """Arrow reads the blocks that have none, if it can."""
    content = "".join(line % value + "\n" for line, value in [('{"a": %s}', first), *others])
    by_line = read(save("a.jsonl", content + "\n"), "a", skip_bad_rows=True), read.skipped
    assert (read(save("a.jsonl", content), "a", skip_bad_rows=True), read.skipped) == by_line


@pytest.mark.parametrize("content", ['[{"a": 1},]', '[{"a": 1} {"a": 2}]', '[{"a": 1}[{"a": 2}]', '[{"a": 1}] 2', "[{"])
def test_a_broken_json_array_is_refused(read, save, content):
    with pytest.raises(InputError, match="nor one JSON array"):
        read(save("a.json", content), "a")


def test_a_split_may_hold_nothing_but_a_line_that_is_no_object(read, save):
    assert read(save("a.jsonl", '{"a": 1}\n3\n'), "a", split_bytes=5, skip_bad_rows=True) == [("1",)]
    assert read.skipped == {"malformed row": 1}


def test_a_json_key_may_first_appear_late(read, save):
    assert read(save("a.jsonl", '{"id": 1}\n' * 15_000 + '{"items": ["a"]}\n'), "items")[-2:] == [(None,), (["a"],)]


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


@pytest.mark.parametrize("where", [None, "id > 0", "label != 'T'"])
@pytest.mark.parametrize("is_listed", [False, True])
def test_names_stored_in_dictionaries_are_mined_like_the_others(tmp_path, is_listed, where):
    names = ["tea", " tea", "jam", "", None, "caf\xe9", "cafe\u0301"]
    rows = pd.DataFrame({"id": [at // 3 for at in range(900)], "item": [names[at * at % 11 % 7] for at in range(900)]})
    rows["label"] = rows["item"].str[:1].str.upper()
    options = {"record": "id", "item": "item", "label": "label", "where": where}
    if is_listed:
        rows = rows.groupby("id", as_index=False).agg(list)
        options = {"items": "item", "label": "label", "where": where and "id > 0"}
    for folder, dictionaries in (("plain", [False] * 3), ("mixed", [False, True, True])):
        (tmp_path / folder).mkdir()
        for at, use_dictionary in enumerate(dictionaries):
            part = rows[at::3] if is_listed or at < 2 else rows[at::3].astype({"item": "category"})
            part.to_parquet(tmp_path / folder / f"{at}.parquet", use_dictionary=use_dictionary, row_group_size=200)
        assert ruletide.mine(tmp_path / folder, out=tmp_path / f"{folder}-out", **options).summary.rules
    assert_same_tables(tmp_path / "plain-out", tmp_path / "mixed-out")


def test_tasks_share_a_parquet_file_by_row_groups(read, tmp_path):
    parquet.write_table(pa.table({"a.b": range(100)}), tmp_path / "a.parquet", row_group_size=15)
    assert sorted(read(tmp_path, "a.b", split_bytes=500)) == [(row,) for row in range(100)]
    assert read.splits > 2
