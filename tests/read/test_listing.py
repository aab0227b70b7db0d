import gzip
import os
from pathlib import Path

import pytest

from ruletide.errors import InputError
from ruletide.read.listing import list_input


def names(*addresses):
    return [Path(file.path).name for file in list_input(list(map(str, addresses)))[0]]


def test_a_folder_gives_its_data_files_once_and_in_order(save, tmp_path):
    for name in ("b.CSV", "a/c.csv.gz", "README.md", "notes.txt", "_SUCCESS", ".b.csv", "_tmp/d.csv", "~$b.csv"):
        save(name, gzip.compress(b"x") if name.endswith("gz") else name)
    assert names(tmp_path, tmp_path / "b.CSV", (tmp_path / "b.CSV").as_uri()) == ["c.csv.gz", "b.CSV"]
    assert names(tmp_path / "**" / "*") == ["c.csv.gz", "b.CSV"]
    assert names(tmp_path / "_tmp" / "*.csv", tmp_path / "notes.txt") == ["d.csv", "notes.txt"]
    assert names(tmp_path / "{a,_tmp}" / "?.csv*") == ["d.csv", "c.csv.gz"]
    assert [Path(path).name for path in list_input([str(tmp_path)])[1]] == [".b.csv", "README.md", "_tmp", "notes.txt"]


def test_a_name_with_brackets_is_a_file_before_it_is_a_glob(save):
    assert names(save("sales [1].csv", "x")) == ["sales [1].csv"]


def test_the_stamp_sees_a_new_file_of_the_same_size_and_time(save):
    path, other = save("a.csv", "1"), save("b.csv", "2")
    before = list_input([path])[0]
    os.utime(other, ns=(0, os.stat(path).st_mtime_ns))
    os.replace(other, path)
    assert list_input([path])[0][0].stamp != before[0].stamp


@pytest.mark.parametrize(
    ("address", "message"), [("b.csv", "no file or folder"), ("a.orc", "Save it as"), ("docs", "no Parquet, CSV")]
)
def test_addresses_without_data_are_refused(save, tmp_path, address, message):
    save("a.orc", "x")
    save("docs/README.md", "x")
    with pytest.raises(InputError, match=message):
        names(tmp_path / address)


def test_a_text_file_with_the_header_of_the_others_is_data(save, tmp_path):
    for name in ("apr.csv", "may.txt", "apr.csv.bak"):
        save(name, "id,item\n1,tea\n")
    assert names(tmp_path) == ["apr.csv", "may.txt"]


@pytest.mark.parametrize("twin", ["jan.csv.gz", "jan.xlsx", "jan.csv.1", "jan.parquet"])
def test_what_may_be_a_second_copy_is_refused(save, tmp_path, twin):
    both = [save("jan.csv", "x"), save(twin, "x")]
    with pytest.raises(InputError, match="two copies"):
        names(tmp_path)
    assert len(names(*both)) == 2


def test_a_link_that_leads_back_is_followed_once(save, tmp_path):
    save("a/b.csv", "x")
    (tmp_path / "a" / "again").symlink_to(tmp_path)
    assert names(tmp_path) == ["b.csv"]


def test_only_folders_from_the_input_down_give_columns(save, tmp_path):
    files = [save(f"run=1/shop={shop}/day=2/a.csv", "x") for shop in "ab"]

    def partitions(*addresses):
        return [dict(file.partition) for file in list_input(list(map(str, addresses)))[0]]

    assert partitions(files[0]) == [{}]
    assert partitions(tmp_path / "run=1" / "shop=a") == [{"shop": "a", "day": "2"}]
    assert [each["shop"] for each in partitions(*files)] == ["a", "b"]
