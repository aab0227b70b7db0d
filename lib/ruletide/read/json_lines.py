"""JSON Lines, read as columns of text and of lists of text."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from ruletide.errors import InputError
from ruletide.read.request import column_key
from ruletide.read.text import BadRows, Block, in_pieces
from ruletide.read.types import TEXT_LIST, Types

# Numbers keep their spelling, so that a long id loses no digits.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_CHARACTERS_TRIED = 1 << 17
_SOME_LINES = re.compile(rf"(?s).{{1,{_CHARACTERS_TRIED}}}[^\n]*\n?")
_BEFORE_ELEMENT, _AFTER_ELEMENTS = re.compile(r"\A\[\s*+(?!\])|\s*,\s*"), re.compile(r"(\A\[)?\s*\]\s*")
_PLAIN_KEY = re.compile(r"\w[\w ]*", re.ASCII)
_NUMBER = r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?"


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


def as_lines(texts: Iterator[str], path: str, characters: int) -> Iterator[str]:
    """A file that is one array, as many APIs give, is read whole and gets an element on each line."""
    first = next(texts, "")
    if not is_array(first):
        return chain([first], texts)
    return in_pieces(_elements("".join([first, *texts]), path), characters)


def _elements(array: str, path: str) -> Iterator[str]:
    """As they are written, which is quicker than to write them again."""
    array, end = array.lstrip(), 0
    try:
        while before := _BEFORE_ELEMENT.match(array, end):
            end = _DECODER.raw_decode(array, before.end())[1]
            yield array[before.end() : end].replace("\n", " ") + "\n"
        if not _AFTER_ELEMENTS.fullmatch(array, end):
            raise json.JSONDecodeError("Expecting a comma or the end", array, end)
    except (ValueError, RecursionError) as error:
        message = f"{path} is neither JSON Lines nor one JSON array ({error}). Put one object on each line."
        raise InputError(message) from None


def _read_by_arrow(text: str, schema: pa.Schema) -> pa.Table | None:
    """Several times as quick, but only where each line is one object, and Arrow keeps the spelling of its values."""
    lines = text.count("\n")
    is_regular = text.startswith("{") and text.count("}\n{") == lines - 1
    if not is_regular or re.search(r"-0[\s,\]}]", text):  # -0 would become 0
        return None
    with suppress(ValueError, TypeError, RecursionError, pa.ArrowException):
        for title in schema.names:
            text = _with_decimals_quoted(text, title)
        first, content = json.loads(text[: text.index("\n")]), text.encode()
        stored = pa.schema((field.name, _stored_type(first.get(field.name), field.type)) for field in schema)
        table = arrow_json.read_json(
            pa.BufferReader(content),
            arrow_json.ReadOptions(use_threads=False, block_size=len(content) + 1),
            arrow_json.ParseOptions(explicit_schema=stored, unexpected_field_behavior="ignore"),
        )
        table.validate(full=True)  # for half a surrogate
        gapped = (title for title in schema.names if table[title].null_count)
        if len(table) == lines and all(_has_one_spelling(text, title) for title in gapped):
            return table.cast(schema)
    return None


def _with_decimals_quoted(text: str, key: str) -> str:
    """If the first lines give the key a number such as 2.50, all its numbers become texts."""
    before = rf'"{re.escape(key)}": ?'
    if not (_PLAIN_KEY.fullmatch(key) and re.search(rf"{before}-?\d+\.", text[:_CHARACTERS_TRIED])):
        return text
    return pc.replace_substring_regex(pa.array([text]), f"({before})({_NUMBER})", r'\1"\2"')[0].as_py()


def _has_one_spelling(text: str, key: str) -> bool:
    """Where a line seems to lack the key, it may spell it another way."""
    loosely = '(?i)"[ _]*' + "[ _]+".join(column_key(key).split()) + '[ _]*"'
    is_plain = bool(_PLAIN_KEY.fullmatch(key))
    return is_plain and pc.count_substring_regex(pa.array([text]), loosely)[0].as_py() == text.count(f'"{key}"')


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
    if isinstance(value, bool):
        return json.dumps(value)
    return value and value.encode().decode()  # Half a surrogate raises.


def _as_list(value: Any) -> list[str | None] | None:
    if value not in (None, "") and not isinstance(value, list):
        raise ValueError
    return list(map(_as_text, value)) if isinstance(value, list) else None
