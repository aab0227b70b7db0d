import pandas as pd
import pytest

import ruletide

SALES = pd.DataFrame(
    {"order": [1, 1, 1, 1], "item": ["tea", "jam", "salt, fine", "7"], "name": ["Tea", "Plum jam", "Salt", "Seven"]}
)


def mine(**options):
    return ruletide.mine(SALES, record="order", item="item", label="name", **options)


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ("tea", {"tea"}),
        ("tea,jam", {"tea", "jam"}),
        (["salt, fine", 7], {"salt, fine", "7"}),
        ({"Plum jam"}, {"jam"}),
        (pd.Series([7]), {"7"}),
    ],
)
def test_items_are_given_directly(given, wanted):
    assert {side[0] for side in mine(antecedents=given).to_pandas().antecedent} == wanted
    assert {side[0] for side in mine(consequents=given).to_pandas().consequent} == wanted


def test_a_file_and_items_add_up_and_strangers_are_told(tmp_path):
    (path := tmp_path / "wanted").write_text("tea\nbun\n")
    result = mine(consequents=[path, "jam", "scone"])
    assert {side[0] for side in result.to_pandas().consequent} == {"tea", "jam"}
    assert "--consequents matched no item for 'scone', 'bun'." in " ".join(result.summary.notes)


@pytest.mark.parametrize(
    ("given", "message"),
    [("TEAS", "neither a file nor an item.*Did you mean 'tea'"), ("wanted.txt", "no file"), ([], "at least one item")],
)
def test_a_slip_is_refused(given, message):
    with pytest.raises(ruletide.InputError, match=message):
        mine(antecedents=given)
