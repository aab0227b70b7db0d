import csv
import json
from datetime import date

import pyarrow as pa

from ruletide.explore.export import csv_chunks, json_chunks


def test_csv_cells_are_never_formulas_and_numbers_stay_numbers():
    names = ["=SUM(A1)", "+1", "-x", "@a", " =1", "\t=1", '9" pan, œuf', "a\x1b[2J"]
    table = pa.table({"=group": names, "items": [[name, "z"] for name in names], "change": [-0.5] * len(names)})
    header, *rows = csv.reader("".join(csv_chunks(table)).splitlines())
    safe = ["'=SUM(A1)", "'+1", "'-x", "'@a", "' =1", r"\t=1", '9" pan, œuf', r"a\x1b[2J"]
    assert header == ["'=group", "items", "change"]
    assert rows == [[name, f"{name} + z", "-0.5"] for name in safe]


def test_json_is_strict_and_keeps_text_exactly():
    table = pa.table({"day": [date(2024, 1, 2), None], "odds": [float("inf"), float("nan")], "item": ["\x9b", "=é"]})
    text = "".join(json_chunks(pa.concat_tables([table[:0], table[:1], table[1:]])))
    assert text.isascii()
    assert json.loads(text) == [
        {"day": "2024-01-02", "odds": None, "item": "\x9b"},
        {"day": None, "odds": None, "item": "=é"},
    ]
    assert json.loads("".join(json_chunks(table[:0]))) == []
