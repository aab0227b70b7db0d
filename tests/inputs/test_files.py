import os
from pathlib import Path

import pytest

from ruletide.errors import InputError
from ruletide.inputs.files import list_files


def names(*addresses):
    return [Path(file.path).name for file in list_files(list(map(str, addresses)), None)]


def test_a_folder_gives_its_data_files_once_and_in_order(save, tmp_path):
    for name in ("b.CSV", "a/c.csv.gz", "README.md", "notes.txt", "_SUCCESS", ".b.csv", "_tmp/d.csv", "~$b.csv"):
        save(name, "x")
    assert names(tmp_path, tmp_path / "b.CSV", (tmp_path / "b.CSV").as_uri()) == ["c.csv.gz", "b.CSV"]
    assert names(tmp_path / "**" / "*") == ["c.csv.gz", "b.CSV"]
    assert names(tmp_path / "_tmp" / "*.csv", tmp_path / "notes.txt") == ["d.csv", "notes.txt"]


def test_a_name_with_brackets_is_a_file_before_it_is_a_glob(save):
    assert names(save("sales [1].csv", "x")) == ["sales [1].csv"]


def test_the_stamp_sees_a_new_file_of_the_same_size_and_time(save):
    path, other = save("a.csv", "1"), save("b.csv", "2")
    before = list_files([path], None)
    os.utime(other, ns=(0, os.stat(path).st_mtime_ns))
    os.replace(other, path)
    assert list_files([path], None)[0].stamp != before[0].stamp


@pytest.mark.parametrize(
    ("address", "message"), [("b.csv", "no file or folder"), ("a.xlsx", "Save it as"), ("docs", "no Parquet, CSV")]
)
def test_addresses_without_data_are_refused(save, tmp_path, address, message):
    save("a.xlsx", "x")
    save("docs/README.md", "x")
    with pytest.raises(InputError, match=message):
        names(tmp_path / address)


def test_results_kept_among_the_input_do_not_hide_it(save, tmp_path):
    path = save("baskets.dat", "1 2")
    save("out/rules/part.parquet", "x")
    assert [file.path for file in list_files([str(tmp_path)], None, outside=str(tmp_path / "out"))] == [path]
