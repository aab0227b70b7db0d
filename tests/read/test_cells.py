import json

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruletide.errors import InputError
from ruletide.read.cells import split_cells

TEA_AND_JAM = [
    *("tea,jam", "[tea, jam]", "{tea,jam}", "{'tea', 'jam'}", "('tea', 'jam')", "frozenset({'tea', 'jam'})"),
    *('["tea","jam"]', "['tea' 'jam']", "['tea'\n 'jam']", 'c("tea", "jam")', "WrappedArray(tea, jam)"),
    *('["tea", null, "jam"]', "['tea', nan, None, 'jam']", "[tea, null, jam]", "{tea,NULL,jam}", 'c("tea", NA, "jam")'),
    *("[np.str_('tea'), np.str_('jam')]", "array(['tea', 'jam'], dtype=object)"),
]
OTHERS = {
    **{
        cell: ["10", "20"]
        for cell in ("[10, 20]", "[10 20]", "[np.int64(10), np.int64(20)]", "(10, 20)", "[10, nan, 20]")
    },
    **{cell: [] for cell in ("[]", "{}", "()", "set()", "frozenset()", "character(0)")},
    "[ 1 20\n 300]": ["1", "20", "300"],
    "['a, b' 'c]'\n 'd']": ["a, b", "c]", "d"],
    r"['c:\dir']": [r"c:\dir"],
    "('tea',)": ["tea"],
    r'["caf\u00e9"]': ["café"],
    """['FRAME 7"', 'tea']""": ['FRAME 7"', "tea"],
    """[FRAME 7", baker's tea]""": ['FRAME 7"', "baker's tea"],
    r'{"salt, fine","7\" pan",NA}': ["salt, fine", '7" pan', "NA"],
    "[pear (green), None]": ["pear (green)", "None"],
    "[new] tea,jam [large]": ["[new] tea", "jam [large]"],
    "(red) apple,pear (green)": ["(red) apple", "pear (green)"],
    "(none)": ["(none)"],
}


def split(cells, separator=","):
    lists = split_cells(pa.array([None, *cells], pa.string()), separator).to_pylist()
    assert lists[0] is None
    return [[item.strip() for item in items if item and item.strip()] for items in lists[1:]]


@pytest.mark.parametrize(("cell", "items"), [*((cell, ["tea", "jam"]) for cell in TEA_AND_JAM), *OTHERS.items()])
def test_lists_as_programs_write_them(cell, items):
    assert split([cell, "bun"]) == [items, ["bun"]]


def test_another_separator():
    assert split(["[salt, fine|tea]", "['a|b', 'c']", "a,b|c"], "|") == [
        ["salt, fine", "tea"],
        ["a|b", "c"],
        ["a,b", "c"],
    ]


@given(st.lists(st.lists(st.text("a1 ,'\"\\[]{}()é", min_size=1).map(str.strip).filter(bool), max_size=4), max_size=4))
def test_any_names_survive_python_json_and_numpy(records):
    for write in (repr, lambda items: repr(tuple(items)), json.dumps, lambda items: str(np.array(items, object))):
        assert split(list(map(write, records))) == records


def test_a_list_that_numpy_cut_short_is_refused():
    with pytest.raises(InputError, match="cut short"):
        split([str(np.arange(2000))])
