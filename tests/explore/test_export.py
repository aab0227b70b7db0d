import csv
import io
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


def test_rows_are_written_as_the_standard_library_writes_them_in_any_batches(monkeypatch):
    monkeypatch.setattr("ruletide.explore.export.ROWS_AT_ONCE", 2)
    rows = [
        {"items": ["a", None, 'b"'], "share": 1.0, "count": -3, "complete": True},
        {"items": None, "share": None, "count": None, "complete": None},
        {"items": [], "share": -2.0, "count": 2**60, "complete": False},
        {"items": ["c, d"], "share": 0.1 + 0.2, "count": 0, "complete": True},
    ]
    table = pa.Table.from_pylist([rows[0], *rows])[1:]
    assert "".join(json_chunks(table)) == "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n"
    flat = [row | {"items": " + ".join(item or "" for item in row["items"] or [])} for row in rows]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([rows[0], *(row.values() for row in flat)])
    assert "".join(csv_chunks(table)) == text.getvalue()
