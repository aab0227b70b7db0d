"""ARFF and Orange's .tab. A / is a line break."""

from importlib.resources import files

import pandas as pd
import pytest
from scipy.io import arff

import ruletide

SHOP = "@relation shop / @attribute tea {t} / @attribute jam {t} / @data / "
MIXED = """% a comment / @RELATION 'a b' / @attribute 'the colour' {'dark, red', "it's", blue} % why / \
@ATTRIBUTE size REAL / @attribute note string / @DATA / """


@pytest.fixture
def mine(tmp_path):
    def mine(text, name="in.arff", **options):
        (tmp_path / name).write_text(text.replace(" / ", "\n") + "\n")
        return ruletide.mine(tmp_path / name, **options)

    return mine


def items_of(result):
    return dict(result.to_pandas("items")[["item", "count"]].values)


@pytest.mark.parametrize(
    "rows", ["t,t / t,? / ?,t", "{0 t, 1 t} / {0 t} / {1 t}", "{} / {1 ?} / {0 ?}", "t t / t\t? / ? , t"]
)
def test_a_shop_in_arff_needs_no_options(mine, rows):
    rules = (result := mine(SHOP + rows)).to_pandas()
    found = {(*rule.antecedent, *rule.consequent): (rule.count, rule.antecedent_count) for rule in rules.itertuples()}
    assert (result.summary.records, found["tea=t", "jam=t"]) == (3, (1, 2))


def test_quotes_comments_weights_and_sparse_rows(mine):
    rows = r"""'dark, red', 1.0, '50% \'off\'' % so / % none /  / "it's",2,?,{3} / {2 '{x}'} / {0 blue,1 2}, {0.5}"""
    assert items_of(mine(MIXED + rows, "in.txt", attributes=True)) == {
        "the colour=dark, red": 2,
        "the colour=it's": 1,
        "the colour=blue": 1,
        "size=0": 1,
        "size=1": 1,
        "size=2": 2,
        "note=50% 'off'": 1,
        "note={x}": 1,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SHOP + "t,t / t", "Line 6 .* not a row of 2"),
        (SHOP + "{2 t}", "Line 5"),
        (SHOP + "'t,t", "Line 5"),
        ("@relation a / @attribute bag relational / @data / 1", "type must be"),
        ("@relation a / @attribute b real", "no line @data"),
    ],
)
def test_broken_arff_is_refused(mine, text, message):
    with pytest.raises(ruletide.InputError, match=message):
        mine(text)


def test_arff_reads_as_scipy_reads_it_also_in_splits(lower_limits):
    path = files("scipy") / "io" / "arff" / "tests" / "data" / "iris.arff"
    theirs = arff.loadarff(str(path))[0]
    wanted = items_of(ruletide.mine(pd.DataFrame(theirs), attributes=True))
    lower_limits(bytes_in_a_split=4000)
    assert items_of(ruletide.mine(path)) == wanted


def test_declared_categories_are_not_cut(mine):
    rows = " / ".join(f"{number % 10},{number % 10}" for number in range(40))
    header = "@relation r / @attribute a {0,1,2,3,4,5,6,7,8,9} / @attribute b numeric / @data / "
    assert [item[0] for item in items_of(mine(header + rows, attributes=True, bins=2))] == list("aaaaaaaaaabb")


@pytest.mark.parametrize(
    "header", ["age\tlens\tnote / continuous\thard soft\tstring / \tclass\tignore", "C#age\tcD#lens\ti#note"]
)
def test_oranges_headers(mine, header):
    result = mine(f"{header} / 20\thard\ta / ?\tsoft\tb / 20\t\tc", "in.tab", attributes=True)
    assert items_of(result) == {"age=20": 2, "lens=hard": 1, "lens=soft": 1}


def test_oranges_row_of_roles_may_be_empty(mine):
    assert items_of(mine("a\tb / d\tc / \t / x\t1", "in.tab", attributes=True)) == {"a=x": 1, "b=1": 1}


def test_a_plain_tab_file_loses_no_row(mine):
    assert items_of(mine("a\tb / s\td / s\tz / w\tz", "in.tab", attributes=True))["a=s"] == 2
