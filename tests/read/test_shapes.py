"""Files that could be read two ways are refused, and the options that the message gives read them."""

import random
from datetime import date

import pytest
import xlsxwriter

from ruletide.errors import InputError
from tests.saving import save_workbook

BASKETS = [["tea", "jam"], ["tea", "jam"], ["tea"]]
WIDE = {"layout": "wide"}
HEADLESS = {"layout": "wide", "has_header": False, "ignore": ("1",)}


@pytest.mark.parametrize(
    ("content", "named", "options"),
    [
        ("Order,Item 1,Item 2\n1,tea,jam\n2,tea,jam\n3,tea,\n", "--wide", WIDE | {"ignore": ("Order",)}),
        ("0,1,2\ntea,jam,\ntea,jam,\ntea,,\n", "--wide", WIDE),
        (",0,1\n0,tea,jam\n1,tea,jam\n2,tea,\n", "--wide", WIDE),
        ('"","V1","V2"\n"1","tea","jam"\n"2","tea","jam"\n"3","tea",NA\n', "--wide", WIDE),
        ("Artikel 1;Artikel 2\ntea;jam\ntea;jam\ntea\n", "--wide", WIDE),
        ("Sales,May\n\nItem 1,Item 2\ntea,jam\ntea,jam\ntea,\n", "--wide", WIDE),
        ("Item(s),Item 1,Item 2\n2,tea,jam\n2,tea,jam\n1,tea,\n", "--wide", WIDE | {"ignore": ("Item(s)",)}),
        ("id,itemList\n1,tea,jam\n2,tea,jam\n3,tea\n", "--wide", WIDE | {"ignore": ("id",)}),
        ("1,tea,jam\n2,tea,jam\n3,tea\n", "--no-header, and --wide --ignore 1", HEADLESS),
        ("2,tea,jam\n2,tea,jam\n1,tea\n", "--no-header, and --wide --ignore 1", HEADLESS),
        ("T100,tea,jam\nT200,tea,jam\nT300,tea\n", "--ignore 1", HEADLESS),
        ("1/1/2024,tea,jam\n1/1/2024,tea,jam\n2/1/2024,tea\n", "--ignore 1", HEADLESS),
    ],
)
def test_a_table_is_not_taken_for_baskets(read, save, content, named, options):
    path = save("a.csv", content)
    with pytest.raises(InputError, match=f"{named}.*--baskets"):
        read(path, layout="lines")
    assert read(path, **options) == [(items,) for items in BASKETS]
    assert len(read(path, layout="baskets")) == len(list(filter(None, content.split("\n"))))


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("member,paid\nyes,no\nno,yes\nyes,yes\n", "--attributes"),
        ("p,x,s,s\ne,x,x,y\ne,b,s,b\n", "--attributes"),
        ("@relation shop\n@attribute tea {t}\n@attribute jam {t}\n@data\nt,t\nt,?\n?,t\n", "--attributes"),
        ('Products\n"tea,jam"\n"tea,jam"\n', "--items"),
        ("Till 4, north\n\ntea,jam\ntea,jam\ntea\n", "title"),
        ("Sales report\ntea,jam\ntea,jam\ntea\n", "title"),
        ("Values\n" + "a,b,c\nd,e,f,g\n" * 10, "title"),
        ("colour,size\nred,S\nblue,M\nred,M\nred,S\n", "--attributes"),
        ("tea,jam,Remarks\ntea,bun,late\ntea,jam,\n", "header"),
        ("Clicks\n1 2\n1 2\n2 3\n", "title"),
        ("1,10,20\n2,10,20\n3,10\n", "--ignore 1"),
        ("7\t1,2\n4\t1,2\n", "--items"),
        ("1,2 3 4\n1,3 4\n", "--items"),
        ("tea,jam;bun\nbun,jam;tea\n", "--item-separator"),
    ],
)
def test_other_files_that_are_no_plain_baskets(read, save, content, named):
    with pytest.raises(InputError, match=named):
        read(save("a.txt", content), layout="lines")


@pytest.mark.parametrize(
    ("content", "options", "named"),
    [
        ("Order,Item 1,Item 2\n1,tea,jam\n", WIDE, "'Order'.*--record or --ignore"),
        ("Item 1,Item 2,Remarks\ntea,jam,late\n", WIDE, "'Remarks'.*--record or --ignore"),
        ("Sales report\ntea,jam\ntea,jam\n", WIDE | {"has_header": False}, "title"),
        ("0,1,2\n1,tea,jam\n2,tea,jam\n3,tea,\n", WIDE, "'0'.*--record or --ignore"),
        ("Nummer,eins,zwei\n1,tea,jam\n2,tea,jam\n3,tea,\n", WIDE, "'Nummer'.*--record or --ignore"),
        ("Order ID,first,second\n1,tea,jam\n", WIDE, "'Order ID'.*--record or --ignore"),
        ("tea,jam\ntea,jam\ntea,bun\n", WIDE, "--no-header"),
        ("1,tea,jam\n2,tea,jam\n", WIDE | {"has_header": False}, "'1'.*--record or --ignore"),
        ("Item 1,Item 2\ntea,jam\n", WIDE | {"ignore": ("Ordr",)}, "no column 'Ordr'"),
    ],
)
def test_a_wide_file_with_a_column_that_holds_no_items(read, save, content, options, named):
    with pytest.raises(InputError, match=named):
        read(save("a.csv", content), **options)


@pytest.mark.parametrize("separator", ", \t;")
@pytest.mark.parametrize("name", ["{}", "item{}", "SKU-{:04}", "thing_{}x"])
def test_plain_baskets_are_never_refused(read, save, separator, name):
    draw = random.Random(0)
    for size in [1, 2, 4, 6, 10, 30, 300] * 3:
        records = [[name.format(item) for item in draw.sample(range(3, 15), draw.randint(2, 6))] for _ in range(size)]
        records += [records[0][:1]]
        path = save("a.txt", "".join(separator.join(record) + "\n" for record in records))
        assert [items for items, _ in read(path, layout="lines")] == records


def test_items_that_name_an_attribute_are_plain_baskets(read, save):
    assert len(read(save("a.csv", "age=30,sex=f\nage=40,sex=m\nage=30,sex=m\n"), layout="lines")) == 3


@pytest.mark.parametrize(("single", "later"), [("7", "1,2"), ("whole milk", "whole milk,tea")])
def test_a_separator_that_shows_only_late_is_not_taken_for_part_of_a_name(read, save, single, later):
    with pytest.raises(InputError, match="--item-separator"):
        read(save("a.txt", f"{single}\n" * 40_000 + f"{later}\n" * 10_000), layout="lines")


def test_files_may_plainly_differ_in_their_separators(read, save, tmp_path):
    save("a.csv", "tea,jam\ntea,salt; fine\n")
    save("b.csv", "tea;jam\ntea;bun\n")
    assert [len(items) for items, _ in read(tmp_path, layout="lines")] == [2, 2, 2, 2]


def test_a_rare_basket_may_come_first(read, save):
    assert len(read(save("a.csv", "caviar,vodka\n" + "tea,jam\n" * 30), layout="lines")) == 31


def test_a_workbook_is_read_as_its_csv_would_be(read, tmp_path):
    rows = [["Sales"], [], ["id", "item", "day"], [1001, "tea, green", date(2024, 1, 31)], [1002, 42, None]]
    path = save_workbook(tmp_path / "a.xlsx", Empty=[], May=rows)
    assert read(path, "id", "item", "day") == [("1001", "tea, green", "2024-01-31"), ("1002", "42", None)]
    save_workbook(path, May=rows, Baskets=BASKETS)
    assert [items for items, _ in read(path, layout="lines", sheet="baskets")] == BASKETS
    assert read(path, "id") == [("1001",), ("1002",)]
    save_workbook(path, May=rows, June=rows, Notes=[["Read me"]])
    with pytest.raises(InputError, match=r"May, June\. .*--sheet"):
        read(path, "id")
    with pytest.raises(InputError, match="Did you mean 'May'"):
        read(path, "id", sheet="Mai")


def test_a_merged_cell_belongs_to_all_its_rows(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column("C3", ["item", "tea", "jam", "bun"])
        sheet.write("B3", "id")
        sheet.merge_range("B4:B5", 7)
    assert read(tmp_path / "a.xlsx", "id", "item") == [("7", "tea"), ("7", "jam"), (None, "bun")]
