"""JSON Lines, read as columns of text and of lists of text."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from ruletide.errors import InputError
from ruletide.inputs.reading import Block, Reading, own_share
from ruletide.inputs.request import column_key

TEXT_LIST = pa.list_(pa.string())
# Numbers keep their spelling, so that a long id loses no digits.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_REGULAR_TYPES = {
    pa.string(): pa.string(),
    pa.int64(): pa.string(),
    TEXT_LIST: TEXT_LIST,
    pa.list_(pa.int64()): TEXT_LIST,
}
_FIRST_LOOK = 100
_FIRST_LOOK_CHARACTERS = 1 << 16

Numbered = tuple[int, dict[str, Any]]


class JsonLinesFile:
    """`titles` are the keys of the first objects, and of as many more as it takes to meet every one of `names`."""

    def __init__(self, reading: Reading, names: Sequence[str], every_key: bool) -> None:
        self._reading = reading
        self._types: dict[str, pa.DataType] = {}
        self._titles: dict[str, str] = {}
        look_ahead = replace(reading, skipped=Counter())  # Bad rows are counted when they are read for good.
        blocks = _blocks_of_lines(look_ahead, _FIRST_LOOK_CHARACTERS)
        objects = chain.from_iterable(self._objects(look_ahead, block) for block in blocks)
        while sample := list(islice(objects, _FIRST_LOOK)):
            for key, value in chain.from_iterable(row.items() for _, row in sample):
                title = self._titles.setdefault(column_key(key), key)
                if self._types.get(title, pa.null()) == pa.null():
                    self._types[title] = (
                        pa.null() if value in (None, "") else TEXT_LIST if isinstance(value, list) else pa.string()
                    )
            known = {column_key(title) for title, kind in self._types.items() if kind != pa.null()}
            if not every_key and known.issuperset(map(column_key, names)):
                break
        self.titles = list(self._types)

    def types(self) -> list[pa.DataType]:
        return list(self._types.values())

    def read(self, positions: Sequence[int]) -> Iterator[pa.Table]:
        titles = [self.titles[position] for position in positions]
        for block in own_share(_blocks_of_lines(self._reading)):
            regular = _read_regular(block.text, titles)
            if regular is not None and regular.schema.types == [self._types[title] for title in titles]:
                yield regular
                continue
            rows = list(self._objects(self._reading, block))
            for key in set(chain.from_iterable(row for _, row in rows)).difference(self.titles):
                if title := self._titles.get(column_key(key)):
                    for _, row in rows:
                        if key in row:
                            row[title] = row.pop(key)
            yield self._table(rows, titles)

    def _table(self, rows: list[Numbered], titles: list[str]) -> pa.Table:
        misfits: dict[int, str] = {}
        columns = [self._column(rows, title, misfits) for title in titles]
        for at, title in sorted(misfits.items()):
            expected = "a list of plain values" if self._types[title] == TEXT_LIST else "a plain value"
            self._reading.reject(rows[at][0], f"should have {expected} for {title!r}", json.dumps(rows[at][1][title]))
        table = pa.table(columns, names=titles)
        return table.filter([at not in misfits for at in range(len(rows))]) if misfits else table

    def _column(self, rows: list[Numbered], title: str, misfits: dict[int, str]) -> pa.Array:
        values = [row.get(title) for _, row in rows]
        is_list = self._types[title] == TEXT_LIST
        kind = TEXT_LIST if is_list else pa.string()
        # Arrow would take a string for a list of its letters.
        if not is_list or str not in set(map(type, values)):
            try:
                return pa.array(values, kind)
            except (pa.ArrowException, UnicodeError):
                pass
        for at, value in enumerate(values):
            try:
                values[at] = _as_list(value) if is_list else _as_text(value)
            except ValueError:
                values[at], misfits[at] = None, title
        return pa.array(values, kind)

    @staticmethod
    def _objects(reading: Reading, block: Block) -> Iterator[Numbered]:
        for number, line in enumerate(block.text.split("\n"), block.first_line):
            if line := line.strip():
                try:
                    row, end = _DECODER.raw_decode(line)
                except (ValueError, RecursionError):
                    row, end = None, 0
                if isinstance(row, dict) and line[end:] in ("", ","):
                    yield number, row
                else:
                    reading.reject(number, "is not one JSON object", line)


def _blocks_of_lines(reading: Reading, characters: int | None = None) -> Iterator[Block]:
    """A file that is one array, as many APIs give, is read whole and becomes one block with an element on each line."""
    blocks = reading.blocks(characters)
    first = next(blocks, Block(1, ""))
    if not first.text.lstrip().startswith("["):
        return chain([first], blocks)
    try:
        rows = _DECODER.decode("".join(block.text for block in chain([first], blocks)))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{reading.path} is neither JSON Lines nor one JSON array ({error}). Put one object on each line."
        ) from None
    return iter([replace(first, text="\n".join(map(json.dumps, rows)))])


def _read_regular(text: str, titles: list[str]) -> pa.Table | None:
    """Arrow is several times faster, but only fit for lines that all have every key, with text or whole numbers."""
    from pyarrow import json as arrow_json

    content = text.encode()
    try:
        example = json.loads(text[: text.find("\n")])
        types = {title: pa.infer_type([example[title]]) for title in titles}
        if not set(types.values()) <= _REGULAR_TYPES.keys():
            return None
        table = arrow_json.read_json(
            pa.BufferReader(content),
            arrow_json.ReadOptions(use_threads=False, block_size=len(content) + 1),
            arrow_json.ParseOptions(pa.schema(types), unexpected_field_behavior="ignore"),
        )
        table.validate(full=True)
    except (ValueError, LookupError, TypeError, RecursionError, pa.ArrowException):
        return None
    if any(column.null_count for column in table.columns):
        return None
    return pa.table([table[title].cast(_REGULAR_TYPES[types[title]]) for title in titles], names=titles)


def _as_text(value: Any) -> str | None:
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, list | dict):
        raise ValueError
    return value and value.encode().decode()  # Half a surrogate pair raises.


def _as_list(value: Any) -> list[str | None] | None:
    if value in (None, ""):
        return None
    if not isinstance(value, list):
        raise ValueError
    return list(map(_as_text, value))
