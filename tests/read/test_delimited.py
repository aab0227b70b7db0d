import csv
import gzip
import io
import lzma
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ruletide.errors import InputError
from ruletide.read import text

PLAIN = 'id,item\n0042,"9"" pan, œuf"\nNA,crème\n'
ROWS = [("0042", '9" pan, œuf'), ("NA", "crème")]
SAVED = {
    "plain": PLAIN,
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "no last line break": PLAIN.strip(),
    "semicolons": 'sep=;\nid;item\n0042;"9"" pan, œuf"\nNA;crème\n',
    "tabs": 'id\titem\n0042\t9" pan, œuf\nNA\tcrème\n',
    "titles": "Item\nExported,2024\n\n" + PLAIN,
    "empty rows": PLAIN.replace("NA,", "\n,\n  \n,,,\nNA,"),
    "header case and order": 'Note, ITEM ,Id\n"a\nb","9"" pan, œuf",0042\n,crème,NA\n',
    "padded": 'id, item\n0042, "9"" pan, œuf"\nNA,crème\n',
    "trailing separator": 'id,item\n0042,"9"" pan, œuf",\nNA,crème,\n',
    "as Spark writes it": PLAIN.replace('9""', r"9\""),
    "units": PLAIN.replace("item\n", "item\n-,\n"),
    "pasted": f"```csv\n{PLAIN}```",
    "joined files": PLAIN.replace("NA,", "\ufeffid,item\nNA,"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them(read, save, content):
    assert read(save("a.csv", content), "id", "item") == ROWS
    assert read(save("a.csv.gz", gzip.compress(content.encode())), "item") == [row[1:] for row in ROWS]


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named(read, save, encoding):
    path = save("a.csv", PLAIN.encode(encoding))
    assert read(path, "id", "item", encoding=encoding) == ROWS
    with pytest.raises(InputError, match="--encoding"):
        read(path, "id", "item")


def test_archives_are_read_like_the_file_in_them(read, save, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("export/sales.csv", "README.txt", "__MACOSX/export/._sales.csv"):
            archive.writestr(name, PLAIN)
    assert read(tmp_path / "a.zip", "id", "item") == ROWS
    assert read(save("b.csv.xz", lzma.compress(PLAIN.encode())), "id", "item") == ROWS
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("returns.csv", PLAIN)
    with pytest.raises(InputError, match="holds 2 data files"):
        read(tmp_path / "a.zip", "id", "item")
    for name in ("c.zip", "c.csv.xz"):
        with pytest.raises(InputError, match="Cannot read"):
            read(save(name, PLAIN), "item")


def test_one_column_keeps_its_commas(read, save):
    assert read(save("a.csv", 'tags\na,b\n"c,d"\ntags,e\nf\n'), "tags") == [("a,b",), ("c,d",), ("tags,e",), ("f",)]


def test_a_row_with_no_items_is_still_a_row(read, save):
    assert read(save("a.csv", "id,items\n1,\n,\n2,a\n"), "items") == [(None,), ("a",)]


@pytest.mark.parametrize("bad", ["2", "2,a,b", '2,"open', r'2,"9" pan"', '"2\n2","open'])
def test_a_malformed_row_stops_the_run_or_is_counted(read, save, bad):
    path = save("a.csv", f'Title\nid,item\n1,"a\nb"\n{bad}\n3,c\n4,"d"\n')
    with pytest.raises(InputError, match=r"Line 5 of .*a\.csv.*--skip-bad-rows"):
        read(path, "id", "item")
    assert read(path, "id", "item", skip_bad_rows=True) == [("1", "a\nb"), ("3", "c"), ("4", "d")]
    assert read.skipped == {"malformed row": 1}


def test_every_file_must_have_the_column(read, save, tmp_path):
    save("a.csv", "id,item\n1,a\n")
    save("b.csv", "Report\nid;product\n1;a\n")
    with pytest.raises(InputError, match=r"no column 'item' in .*b\.csv.*id, product"):
        read(tmp_path, "id", "item")


def test_a_column_named_twice_is_refused(read, save):
    with pytest.raises(InputError, match="2 columns named 'item'"):
        read(save("a.csv", "item,item\na,b\n"), "item")


def test_a_cut_off_archive_is_refused(read, save):
    with pytest.raises(InputError, match="Cannot read"):
        read(save("a.csv.gz", gzip.compress(PLAIN.encode())[:-12]), "item")


def test_one_hot_files_may_differ_in_their_items(read, save, tmp_path):
    save("a.csv", "Baskets,,\n,tea,jam\n0,1,0\n")
    save("b.csv", "JAM;milk\n1;0\n")
    assert read(tmp_path, layout="one-hot") == [("1", "0", None), (None, "1", "0")]


@settings(max_examples=300)
@given(st.lists(st.text('a,;"\né', min_size=1), min_size=1, max_size=30), st.sampled_from(",;\t"), st.integers(3, 90))
def test_neither_blocks_nor_splits_cut_a_row(read, save, monkeypatch, items, separator, split_bytes):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 40)
    rows = [(str(number), item) for number, item in enumerate(items)]
    content = io.StringIO()
    csv.writer(content, delimiter=separator).writerows([("id", "item"), *rows])
    assert read(save("a.csv", content.getvalue()), "id", "item", split_bytes=split_bytes) == rows


@pytest.mark.parametrize("split_bytes", [7, 12, 13, 14, 20, 25])
def test_a_fault_in_a_later_split_has_its_own_line_number(read, save, split_bytes):
    path = save("a.csv", 'id,item\n1,"a\nb"\n2,c\n3,"never closed\n')
    with pytest.raises(InputError, match="Line 5 of"):
        read(path, "id", "item", split_bytes=split_bytes)


@pytest.mark.parametrize(
    ("name", "header", "line", "bad"),
    [
        ("a.csv", "id,x\n", '{},"a\nb"\n', '1,"a"b\n'),
        ("a.jsonl", "", '{{"id": {}}}\n', "{\n"),
        ("a.dat", "", "{}\n", ""),
    ],
)
def test_splits_share_a_large_file_without_gap_or_overlap(read, save, monkeypatch, name, header, line, bad):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 5000)
    path = save(name, header + "".join(line.format(row) + bad * (row % 1000 == 999) for row in range(20_000)))
    if bad:
        found = [row[0] for row in read(path, "id", split_bytes=20_001, skip_bad_rows=True)]
        assert read.skipped == {"malformed row": 20}
    else:
        baskets = read(path, layout="lines", split_bytes=20_001)
        found = [items[0] for items, line in baskets if int(items[0]) == line - 1]
    assert read.splits > 5
    assert list(map(int, found)) == list(range(20_000))
