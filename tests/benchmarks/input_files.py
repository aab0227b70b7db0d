"""Generated records as each kind of file that users bring, with the options that read it and a library that does."""

import csv
import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv as arrow_csv
from pyarrow import json as arrow_json

from tests.benchmarks.datasets import Datasets

OTHER_SHAPES = ("sparse", "dense", "skewed", "long-names")
ROWS, ITEMS = {"record": ["id"], "item": "item"}, {"items": "items"}
ENDINGS = ["mug"] * 16 + ["baker's tray", "salt, fine", "café", '7" frame']
FILLERS = ["the", "and", "of", "with", "isn't", "in", "(a", "too),", "was.", "It's"]


class Input(NamedTuple):
    name: str
    file: Path
    options: dict[str, Any]
    library: Callable[[Path], object]  # reads all that the job needs of the file, in one thread
    same_as: str | None = None  # an earlier input with the same rules


class _Files:
    """Each is written when it is first asked for."""

    def __init__(self, data: Datasets, shape: str, records: int) -> None:
        self._data, self.baskets = data, data.generated(shape, records=records)

    def __call__(self, name: str, write: Callable[[pd.DataFrame, Path], object]) -> Path:
        return self._data.written(name, self.baskets.name, lambda file: write(pd.read_parquet(self.baskets), file))


def inputs(data: Datasets, records: int) -> Iterator[Input]:
    for shape in ("standard", *OTHER_SHAPES):
        files = _Files(data, shape, records)
        yield Input(f"{shape} arrays", files.baskets, ITEMS, _parquet)
        yield Input(f"{shape} till lines", files("till.csv", _till_lines), ROWS, _csv, f"{shape} arrays")
    yield from _formats(_Files(data, "standard", records))
    yield from _punctuated(_Files(data, "standard", records))
    yield from _options(_Files(data, "standard", records))
    yield Input("one-hot", _Files(data, "dense", records)("one-hot.csv", _one_hot), {"one_hot": True}, _csv)
    flags = _Files(data, "shop", records // 10)("flags.csv", partial(_one_hot, kind=bool))
    yield Input("one-hot of 2,000 columns", flags, {"one_hot": True}, _csv)
    # A sheet holds a million rows.
    yield Input("workbook", _Files(data, "standard", records // 20)("till.xlsx", _workbook), ROWS, _sheet)
    for name, write, library in (("CSV", _as_csv, _csv), ("Parquet", pd.DataFrame.to_parquet, _parquet)):
        table = _Files(data, "standard", records)(f"customers.{name.lower()}", partial(_customers, write, data.seed))
        yield Input(f"attributes in {name}", table, {"attributes": True}, library)
    yield Input("attributes with a target", table, {"target": "churn"}, _parquet)


def _formats(files: _Files) -> Iterator[Input]:
    names = files("names.txt", lambda baskets, file: file.write_text("\n".join(_catalogue(baskets))))
    for name, file, options, library in (
        ("gzip", files("till.csv.gz", _till_lines), ROWS, _csv),
        ("till lines in Parquet", files("till.parquet", _till_parquet), ROWS, _parquet),
        ("quoted till lines", files("quoted.csv", partial(_till_lines, quoting="all_valid")), ROWS, _csv),
        ("lists in cells", files("lists.csv", _lists_in_cells), ITEMS, _csv),
        ("arrays in cells", files("arrays.csv", _arrays_in_cells), ITEMS, _csv),
        ("delimited cells", files("cells.csv", _delimited_cells), ITEMS, _csv),
        ("wide", files("wide.csv", _wide), {"wide": True, "record": ["id"]}, _csv),
        ("ragged wide", files("ragged.csv", _ragged), {"wide": True, "record": ["id"]}, _lines),
        ("JSON Lines", files("baskets.jsonl", _json_lines), ITEMS, _json),
        ("JSON array", files("baskets.json", _json_array), ITEMS, pd.read_json),
        ("basket file", files("baskets.dat", _basket_file), {}, _lines),
        ("Delta", files("delta", _delta), ITEMS, _delta_table),
        ("names in text", files("texts.parquet", _texts), {"text": "text", "vocabulary": str(names)}, _parquet),
    ):
        yield Input(name, file, options, library, "standard arrays")
    yield Input("words in text", files("texts.parquet", _texts), {"text": "text", "words": True}, _parquet)


def _punctuated(files: _Files) -> Iterator[Input]:
    """Names as shops have them, which files must quote or escape."""

    def file(name: str, write: Callable[[pd.DataFrame, Path], object]) -> Path:
        return files(f"punctuated-{name}", lambda baskets, file: write(_with_punctuation(baskets), file))

    yield Input("punctuated arrays", file("baskets.parquet", pd.DataFrame.to_parquet), ITEMS, _parquet)
    for name, own, options, library in (
        ("till lines", file("till.csv", _till_lines_of_pandas), ROWS, _csv),
        ("lists in cells", file("lists.csv", _lists_in_cells), ITEMS, _csv),
        ("JSON in cells", file("json.csv", _json_in_cells), ITEMS, _csv),
        ("JSON Lines", file("baskets.jsonl", _json_lines), ITEMS, _json),
        ("basket file", file("baskets.csv", _quoted_basket_file), {}, _lines),
    ):
        yield Input(f"punctuated {name}", own, options, library, "punctuated arrays")


def _options(files: _Files) -> Iterator[Input]:
    till, table = files("full.csv", _full_till_lines), str(files("items.csv", _item_table))
    some_item = pq.read_table(files.baskets)["items"][0][0].as_py()
    for name, options in {
        "ISO times": {"time": "iso", "period": "month"},
        "times with the day first": {"time": "written", "period": "month"},
        "--time-format": {"time": "written", "period": "month", "time_format": "%d/%m/%Y %H:%M"},
        "--where": {"where": "quantity > 1 AND item NOT LIKE 'i9%'"},
        "--value": {"value": "quantity * price"},
        "--label": {"label": "title"},
        "--exclude": {"exclude": [some_item]},
        "--level of an item table": {"item_table": table, "level": "aisle"},
        "--across of an item table": {"item_table": table, "across": "aisle"},
    }.items():
        yield Input(name, till, ROWS | options, _csv)
    yield Input("--value in JSON Lines", files("till.jsonl", _priced_json), ROWS | {"value": "price"}, _json)


def _rows(baskets: pd.DataFrame) -> pa.Table:
    items = pa.array(baskets["items"])
    return pa.table({"id": pa.array(baskets["id"]).take(items.value_parent_indices()), "item": items.flatten()})


def _with_punctuation(baskets: pd.DataFrame) -> pd.DataFrame:
    names = {name: f"{name} {ENDINGS[at % len(ENDINGS)]}" for at, name in enumerate(_catalogue(baskets))}
    return baskets.assign(items=[[names[item] for item in items] for items in baskets["items"]])


def _till_lines_of_pandas(baskets: pd.DataFrame, file: Path) -> None:
    _as_csv(_rows(baskets).to_pandas(), file)


def _till_lines(baskets: pd.DataFrame, file: Path, quoting: str = "none") -> None:
    with pa.output_stream(file) as packed:
        arrow_csv.write_csv(_rows(baskets), packed, arrow_csv.WriteOptions(quoting_style=quoting))


def _till_parquet(baskets: pd.DataFrame, file: Path) -> None:
    pq.write_table(_rows(baskets), file)


def _full_till_lines(baskets: pd.DataFrame, file: Path) -> None:
    times = pd.to_datetime(baskets["date"]) + pd.to_timedelta(baskets["id"] * 7919 % 86_400, "s")
    rows = _rows(baskets).to_pandas()
    rows = rows.assign(
        title="Title of " + rows["item"],
        quantity=1 + rows.index % 7,
        price=pd.factorize(rows["item"])[0] % 2000 / 100,
        iso=times.astype(str).to_numpy()[rows["id"]],
        written=times.dt.strftime("%d/%m/%Y %H:%M").to_numpy()[rows["id"]],
    )
    arrow_csv.write_csv(pa.table(rows), file, arrow_csv.WriteOptions(quoting_style="none"))


def _priced_json(baskets: pd.DataFrame, file: Path) -> None:
    rows = _rows(baskets).to_pandas()
    _json_lines(rows.assign(price=pd.Series(rows.index % 2000 / 100).where(rows.index % 500 != 499)), file)


def _catalogue(baskets: pd.DataFrame) -> list[str]:
    return _rows(baskets)["item"].unique().to_pylist()


def _item_table(baskets: pd.DataFrame, file: Path) -> None:
    items = pd.DataFrame({"item": _catalogue(baskets)})
    _as_csv(items.assign(aisle=[f"aisle {at % 150}" for at in items.index]), file)


def _as_csv(table: pd.DataFrame, file: Path) -> None:
    table.to_csv(file, index=False)


def _lists_in_cells(baskets: pd.DataFrame, file: Path) -> None:
    _as_csv(baskets.assign(items=baskets["items"].map(list)), file)


def _arrays_in_cells(baskets: pd.DataFrame, file: Path) -> None:
    """What `to_csv` makes of arrays from Parquet: no commas, and long ones over several lines."""
    _as_csv(baskets, file)


def _json_in_cells(baskets: pd.DataFrame, file: Path) -> None:
    _as_csv(baskets.assign(items=baskets["items"].map(json.dumps)), file)


def _delimited_cells(baskets: pd.DataFrame, file: Path) -> None:
    _as_csv(baskets.assign(items=baskets["items"].map(",".join)), file)


def _wide(baskets: pd.DataFrame, file: Path, is_padded: bool = True) -> None:
    width = baskets["items"].map(len).max()
    header = ",".join(["id", *(f"Item {at + 1}" for at in range(width))])
    rows = zip(baskets["id"], baskets["items"], strict=True)
    lines = (f"{record},{','.join(items)}{',' * (width - len(items)) * is_padded}" for record, items in rows)
    file.write_text("\n".join([header, *lines]))


def _ragged(baskets: pd.DataFrame, file: Path) -> None:
    _wide(baskets, file, is_padded=False)


def _one_hot(baskets: pd.DataFrame, file: Path, kind: type = np.int8) -> None:
    rows = _rows(baskets)
    items = rows["item"].combine_chunks().dictionary_encode()
    marks = np.zeros((len(items.dictionary), len(baskets)), kind)
    marks[items.indices, rows["id"]] = 1
    arrow_csv.write_csv(pa.table(list(marks), items.dictionary.to_pylist()), file)


def _json_lines(baskets: pd.DataFrame, file: Path) -> None:
    baskets.to_json(file, orient="records", lines=True)


def _json_array(baskets: pd.DataFrame, file: Path) -> None:
    baskets.to_json(file, orient="records")


def _basket_file(baskets: pd.DataFrame, file: Path) -> None:
    file.write_text("\n".join(baskets["items"].map(" ".join)))


def _quoted_basket_file(baskets: pd.DataFrame, file: Path) -> None:
    with file.open("w", newline="") as text:
        csv.writer(text).writerows(baskets["items"])


def _workbook(baskets: pd.DataFrame, file: Path) -> None:
    _rows(baskets).to_pandas().to_excel(file, index=False, engine="xlsxwriter")


def _delta(baskets: pd.DataFrame, folder: Path) -> None:
    from deltalake import write_deltalake

    write_deltalake(folder, baskets, partition_by=["period"])


def _texts(baskets: pd.DataFrame, file: Path) -> None:
    def sentence(items: np.ndarray) -> str:
        return " ".join(f"{FILLERS[at % len(FILLERS)]} {item}{',' * (at % 3 == 2)}" for at, item in enumerate(items))

    pd.DataFrame({"text": baskets["items"].map(sentence)}).to_parquet(file, row_group_size=32_000)


def _customers(write: Callable[[pd.DataFrame, Path], object], seed: int, baskets: pd.DataFrame, file: Path) -> None:
    """An id, a remark, ten categories, four amounts with gaps, three scores, and a churn that two of those drive."""
    random, rows = np.random.default_rng(seed), len(baskets)
    table = pd.DataFrame({"customer_id": range(rows), "remark": [f"note {row:x}" for row in range(rows)]})
    for at in range(10):
        table[f"category{at}"] = random.choice([f"value {value}" for value in range(2 + at)], rows)
    for at in range(4):
        table[f"amount{at}"] = np.where(random.random(rows) < 0.05, np.nan, random.lognormal(5, 1, rows).round(2))
    for at, highest in enumerate((5, 80, 500)):
        table[f"score{at}"] = random.integers(1, highest + 1, rows)
    write(table.assign(churn=random.random(rows) < np.where((table.score0 > 3) & (table.score1 < 15), 0.6, 0.11)), file)


def _parquet(file: Path) -> object:
    return pq.read_table(file, use_threads=False)


def _csv(file: Path) -> object:
    return arrow_csv.read_csv(
        file, arrow_csv.ReadOptions(use_threads=False), arrow_csv.ParseOptions(newlines_in_values=True)
    )


def _lines(file: Path) -> object:
    return arrow_csv.read_csv(
        file, arrow_csv.ReadOptions(use_threads=False), arrow_csv.ParseOptions(delimiter="\x1f", quote_char=False)
    )


def _json(file: Path) -> object:
    return arrow_json.read_json(file, arrow_json.ReadOptions(use_threads=False))


def _sheet(file: Path) -> object:
    from python_calamine import CalamineWorkbook

    return CalamineWorkbook.from_path(file).get_sheet_by_index(0).to_python()


def _delta_table(folder: Path) -> object:
    from deltalake import DeltaTable

    return DeltaTable(folder).to_pyarrow_table()
