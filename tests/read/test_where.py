"""The conditions that Arrow judges, with no Spark. tests/jobs/test_routes.py compares them with Spark's."""

import pyarrow as pa
import pytest

from ruletide.errors import InputError
from ruletide.read.filtering import is_volatile
from ruletide.read.numbers import parse_numbers

PRICES = "Unit Price,price,cost,code,date\n1,0.85,2,0042,2024-01-01\n2,10,9,42,2024-02-01\n3,9,10, C7,2024-03-01\n"


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("price > 0", "123"),
        ("PRICE > 9.5 -- dear", "2"),
        ("1 > price OR price IN (9, 11)", "13"),
        ("price NOT BETWEEN -1 AND 9", "2"),
        ("price * `unit price` > 20", "3"),
        ('"Unit Price" > 1 AND (price) > 9.5', "2"),
        ("price > cost", "2"),
        ("code = '0042' OR code LIKE 'C%'", "13"),
        ("code NOT LIKE 'C%' AND code = 42", "12"),
        ("date >= '2024-02-01' AND code IS NOT NULL", "23"),
    ],
)
def test_text_is_compared_with_a_number_as_a_number(read, save, where, kept):
    assert read(save("a.csv", PRICES), "unit price", where=where) == [(row,) for row in kept]


def test_unicode_composition_plays_no_part(read, save):
    path = save("a.csv", "id,item\n1,cr\u00e8me\n2,cre\u0300me\n3,creme\n")
    assert read(path, "id", where="item = 'cre\u0300me'") == [("1",), ("2",)]


def test_numbers_as_people_write_them():
    texts = ["0,85", "1.250,5", "1,250.5", "1\xa0250", "−3", " 1e3", "NA", None, "1,234", "$5"]
    numbers, unreadable = parse_numbers(pa.array(texts))
    assert numbers.to_pylist() == [0.85, 1250.5, 1250.5, 1250, -3, 1000, None, None, None, None]
    assert unreadable.to_pylist() == [False] * 8 + [True] * 2


@pytest.mark.parametrize("where", ["prize > 0", "price >", "price > 0; DROP TABLE sales", "code = C7"])
def test_a_bad_condition_lists_the_columns(read, save, where):
    with pytest.raises(InputError, match=r"--where.*Unit Price, price"):
        read(save("a.csv", PRICES), "code", where=where)


def test_an_unreadable_number_is_not_dropped_in_silence(read, save):
    with pytest.raises(InputError, match=r"' C7' in .*a\.csv"):
        read(save("a.csv", PRICES), "price", where="1 < code")
    assert len(read(save("a.csv", PRICES), "price", where="1 < code", skip_bad_rows=True)) == 2
    assert read.skipped == {"unreadable number": 1}


@pytest.mark.parametrize("where", ["date >= '2024-02-01'", "date >= '01/02/2024'"])
def test_dates_that_do_not_sort_as_text_are_not_ordered_as_text(read, save, where):
    with pytest.raises(InputError, match="to_date"):
        read(save("a.csv", "id,date\n1,31/01/2024\n"), "id", where=where)


def test_only_the_clock_chance_and_other_tables_make_a_condition_volatile():
    assert all(map(is_volatile, ["day > current_date - 7", "rand() < 0.1", "id IN (SELECT id FROM members)"]))
    assert not is_volatile("brand = 'known'")
