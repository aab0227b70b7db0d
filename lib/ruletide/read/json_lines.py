"""JSON Lines, read as columns of text and of lists of text."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

from ruletide.errors import InputError
from ruletide.read.request import column_key
from ruletide.read.text import BadRows, Block
from ruletide.read.types import TEXT_LIST, Types

# Numbers keep their spelling, so that a long id loses no digits.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_SOME_LINES = re.compile(r"(?s).{1,131072}[^\n]*\n?")


@dataclass(frozen=True)
class JsonLines:
    titles: list[str]
    types: list[pa.DataType]
    body = 0

    def parse(self, block: Block, positions: Sequence[int], bad_rows: BadRows) -> pa.Table:
        schema = pa.schema((self.titles[at], self.types[at]) for at in positions)
        return _read_by_arrow(block.text, schema) or self._parse_each_line(block, positions, bad_rows)

    def _parse_each_line(self, block: Block, positions: Sequence[int], bad_rows: BadRows) -> pa.Table:
        rows, misfits = _objects(block, bad_rows), dict[int, str]()
        keys = set(chain.from_iterable(rows.values()))
        columns = []
        for title, kind in ((self.titles[at], self.types[at]) for at in positions):
            values = [row.get(title) for row in rows.values()]
            for key in (key for key in keys.difference(self.titles) if column_key(key) == column_key(title)):
                values = [row.get(key, value) for row, value in zip(rows.values(), values, strict=True)]
            columns.append(_column(dict(zip(rows, values, strict=True)), title, kind == TEXT_LIST, misfits))
        for line, fault in sorted(misfits.items()):
            bad_rows.reject(line, fault, json.dumps(rows[line]))
        table = pa.table(columns, [self.titles[at] for at in positions])
        return table.filter([line not in misfits for line in rows]) if misfits else table


def sniff_json(texts: Iterable[str], names: Sequence[str] | None, bad_rows: BadRows) -> JsonLines:
    """The keys of the first objects, and of as many more as it takes to meet all `names`. None asks for every key."""
    types: Types = {}
    titles: dict[str, str] = {}
    block = Block()
    for text in (lines[0] for piece in texts for lines in _SOME_LINES.finditer(piece)):
        block = Block(block.line_at(len(block.text)), text)
        for key, value in chain.from_iterable(row.items() for row in _objects(block, bad_rows).values()):
            title = titles.get(key) or titles.setdefault(key, titles.setdefault(column_key(key), key))
            if types.setdefault(title, pa.null()) == pa.null() and value not in (None, ""):
                types[title] = TEXT_LIST if isinstance(value, list) else pa.string()
        known = {column_key(title) for title, kind in types.items() if kind != pa.null()}
        if names is not None and known.issuperset(map(column_key, names)):
            break
    return JsonLines(list(types), list(types.values()))


def is_array(head: str) -> bool:
    return head.lstrip().startswith("[")


def as_lines(texts: Iterator[str], path: str) -> Iterator[str]:
    """A file that is one array, as many APIs give, is read whole and gets an element on each line."""
    first = next(texts, "")
    if not is_array(first):
        return chain([first], texts)
    try:
        return iter(["".join(json.dumps(row) + "\n" for row in _DECODER.decode("".join([first, *texts])))])
    except (ValueError, RecursionError) as error:
        message = f"{path} is neither JSON Lines nor one JSON array ({error}). Put one object on each line."
        raise InputError(message) from None


def _read_by_arrow(text: str, schema: pa.Schema) -> pa.Table | None:
    """Several times as quick, but only where each line is one object with every key, as texts or as whole numbers."""
    lines = text.count("\n")
    if text.count("}\n{") != lines - 1 or re.search(r"-0[\s,\]}]", text):  # -0 would lose its spelling
        return None
    with suppress(ValueError, KeyError, TypeError, RecursionError, pa.ArrowException):
        first, content = json.loads(text[: text.index("\n")]), text.encode()
        stored = pa.schema((field.name, _stored_type(first[field.name], field.type)) for field in schema)
        table = arrow_json.read_json(
            pa.BufferReader(content),
            arrow_json.ReadOptions(use_threads=False, block_size=len(content) + 1),
            arrow_json.ParseOptions(explicit_schema=stored, unexpected_field_behavior="ignore"),
        )
        table.validate(full=True)  # for half a surrogate
        if len(table) == lines and not any(column.null_count for column in table.columns):
            return table.cast(schema)
    return None


def _stored_type(example: Any, kind: pa.DataType) -> pa.DataType:
    if kind == TEXT_LIST:
        return pa.list_(_stored_type(next(iter(example), ""), pa.string()))
    return pa.int64() if type(example) is int else pa.string()


def _objects(block: Block, bad_rows: BadRows) -> dict[int, dict[str, Any]]:
    rows = {}
    for number, line in enumerate(block.text.split("\n"), block.first_line):
        if line := line.strip():
            try:
                row, end = _DECODER.raw_decode(line)
            except (ValueError, RecursionError):
                row, end = None, 0
            if isinstance(row, dict) and line[end:] in ("", ","):
                rows[number] = row
            else:
                bad_rows.reject(number, "is not one JSON object", line)
    return rows


def _column(values: dict[int, Any], title: str, is_list: bool, misfits: dict[int, str]) -> pa.Array:
    kind = TEXT_LIST if is_list else pa.string()
    try:
        # Arrow would take a string for a list of its letters.
        if not is_list or str not in set(map(type, values.values())):
            return pa.array(list(values.values()), kind)
    except (pa.ArrowException, UnicodeError):
        pass
    for line, value in values.items():
        try:
            values[line] = _as_list(value) if is_list else _as_text(value)
        except ValueError:
            expected = "a list of plain values" if is_list else "a plain value"
            values[line], misfits[line] = None, f"should have {expected} for {title!r}"
    return pa.array(list(values.values()), kind)


def _as_text(value: Any) -> str | None:
    if isinstance(value, list | dict):
        raise ValueError
    return (
        json.dumps(value) if isinstance(value, bool) else value and value.encode().decode()
    )  # Half a surrogate raises.


def _as_list(value: Any) -> list[str | None] | None:
    if value not in (None, "") and not isinstance(value, list):
        raise ValueError
    return list(map(_as_text, value)) if isinstance(value, list) else None
