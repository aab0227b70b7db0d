import pickle
import re
from collections import defaultdict

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from ruletide.errors import InputError
from ruletide.read.name_finder import NameFinder
from ruletide.read.names import clean_names
from ruletide.read.side_files import read_items, read_truth, read_vocabulary


@pytest.mark.parametrize(
    ("values", "fold_case", "names"),
    [
        ([" 0042 ", "NA", "", None, "cre\u0300me\xa0x", "Tea"], False, ["0042", "NA", None, None, "crème x", "Tea"]),
        (["Tea", "STRASSE", "Straße"], True, ["tea", "strasse", "strasse"]),
        ([42.0, 0.5, float("nan"), 1e15], False, ["42", "0.5", None, "1000000000000000"]),
        ([42, None], False, ["42", None]),
    ],
)
def test_clean_names(values, fold_case, names):
    assert clean_names(pa.array(values), fold_case).to_pylist() == names


def find(names, texts, fold_case=False):
    vocabulary = names if isinstance(names, dict) else {name: name for name in names}
    finder = pickle.loads(pickle.dumps(NameFinder(vocabulary, fold_case)))
    return finder.find(pa.array(["sliced off", *texts], pa.string())[1:]).to_pylist()


def test_names_are_whole_words_and_the_longest_wins():
    texts = ["New\n York City", "New Yorker", "Yorké york", None, "東京都のYork", "北東京"]
    found = find(["New", "New York", "York", "York City", "東京", "東京都", "京都"], texts)
    assert found == [["New York"], ["New"], [], [], ["東京都", "York"], ["東京"]]


def test_aliases_and_case():
    assert find({"U.S.": "United States"}, ["the u.s.-made", "U.S.S.R."], fold_case=True) == [["united states"], []]


@given(
    st.sets(st.from_regex(r"[aé.]{1,2}( [aé.]{1,2}){0,2}", fullmatch=True), min_size=1, max_size=6),
    st.lists(st.text("aé. ", max_size=30), max_size=4),
)
def test_the_finder_agrees_with_a_regular_expression(names, texts):
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    assert find(names, texts) == [re.findall(rf"(?<!\w)(?:{longest_first})(?!\w)", re.sub(" +", " ", t)) for t in texts]


def test_true_pairs_in_wikinews(data_dir):
    truth = set(read_truth(data_dir / "places" / "japan.csv"))
    articles = parquet.read_table(data_dir / "wikinews-ja.parquet")
    found = find({name for pair in truth for name in pair}, articles["text"].to_pylist())
    pairs = defaultdict(set)
    for part, names in zip(articles["part"].to_pylist(), map(set, found), strict=True):
        pairs[part] |= {(city, region) for city in names for region in names} & truth
    assert [len(pairs[part]) for part in sorted(pairs)] == [554, 362, 379, 350]


@pytest.mark.parametrize(
    "content",
    [
        'city,region\nParis,France\n"Lyon, Rhône",France\n',
        "\ufeffCities\r\n\r\nCity ; Region;Note\r\nParis;France;\r\n;;\r\nLyon, Rhône;France;x",
        "Consequent\tAntecedent\nFrance\tParis\nFrance\tLyon, Rhône\n",
        ',city,region\n0,Paris,France\n1,"Lyon, Rhône",France\n',
        'Paris,France\n"Lyon, Rhône",France\n',
    ],
)
def test_truth_files(save, content):
    assert read_truth(save("truth.csv", content)) == [("Paris", "France"), ("Lyon, Rhône", "France")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("city\nParis\n", "one column"),
        ("city\nParis\nLyon\nWashington, D.C.\n", "one column"),
        ("city,region\n", "no pairs"),
        ("city,region\nParis,France\nLyon\n", "Line 3"),
        ("city,region\nParis,France\nWashington, D.C.,USA\n", "Line 3"),
        ("city,region\nWashington, D.C.,USA\nLyon, Rhône,France\n", "Line 2"),
        ('city,region\n"Paris,France\nLyon,France\n', "Line 2.*quote"),
    ],
)
def test_bad_truth_files(save, content, message):
    with pytest.raises(InputError, match=message):
        read_truth(save("truth.csv", content))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "United States|U.S.|USA\nWashington, D.C.\n"),
        ("a.csv", 'United States, U.S., USA\n"Washington, D.C."\n'),
        ("a.csv", 'Places\nalias,name\nU.S.,United States\nUSA,United States\n,"Washington, D.C."\n'),
        ("a.tsv", "id\tName\tAliases\n1\tUnited States\tU.S.; USA\n2\tWashington, D.C.\n"),
    ],
)
def test_vocabularies(save, name, content):
    expected = dict.fromkeys(["United States", "U.S.", "USA"], "United States") | {
        "Washington, D.C.": "Washington, D.C."
    }
    assert read_vocabulary(save(name, content)) == expected


def test_a_spelling_stands_for_one_name(save):
    with pytest.raises(InputError, match="'GA' stands for both"):
        read_vocabulary(save("a.txt", "Georgia|GA\nGabon|GA\n"))


def test_item_lists(save):
    assert read_items(save("a.txt", '\ufeff0042\r\n\r\n"9"" pan, œuf"\r\n a, b \r\n0042')) == [
        "0042",
        '9" pan, œuf',
        "a, b",
    ]
