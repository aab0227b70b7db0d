"""Weka's ARFF, dense or sparse, read as text columns."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ruletide.errors import InputError, require
from ruletide.read.arrays import each_distinct
from ruletide.read.text import BadRows, Block
from ruletide.read.types import ENCODED_TEXT

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_WORD = rf"""(?:{_QUOTED}|[^\s,{{}}%'"][^,\t{{}}%]*+)"""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)")
# A row may end in a weight, which is dropped, and in a comment.
_END = r"\s*(?:,?\s*\{[\d.eE-]+\}\s*)?(?:%.*)?"
_DENSE = re.compile(rf"((?:{_WORD}(?:\s*,\s*|\s+|(?=[{{%])|$))+){_END}")
_SPARSE = re.compile(rf"\{{\s*((?:\d+\s+{_WORD}\s*,?\s*)*)\}}{_END}")
_WORDS, _ENTRIES = re.compile(_WORD), re.compile(rf"(\d+)\s+({_WORD})")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True)
class Arff:
    titles: list[str]
    types: list[pa.DataType]  # a dictionary for a nominal attribute
    omitted: list[str | None]  # what a sparse row holds where it says nothing
    body: int

    def parse(self, block: Block, positions: Sequence[int], bad_rows: BadRows) -> pa.Table:
        dense: list[list[str]] = []
        sparse: list[dict[int, str]] = []
        is_sparse = []
        for number, line in enumerate(map(str.strip, block.text.split("\n")), block.first_line):
            if not line or line.startswith("%"):
                continue
            if (row := self._row(line)) is None:
                bad_rows.reject(number, f"is not a row of {len(self.titles)} ARFF values", line)
                continue
            is_sparse.append(isinstance(row, dict))
            if isinstance(row, dict):
                sparse.append(row)
            else:
                dense.append(row)
        parts = zip(_dense_columns(dense, positions), self._sparse_columns(sparse, positions), strict=True)
        order = np.argsort(np.argsort(is_sparse, kind="stable"))
        return pa.table([pa.concat_arrays(own).take(order) for own in parts], list(map(str, positions)))

    def _row(self, line: str) -> list[str] | dict[int, str] | None:
        if found := _SPARSE.fullmatch(line):
            entries = {int(at): word for at, word in _ENTRIES.findall(found[1])}
            return entries if max(entries, default=0) < len(self.titles) else None
        if not re.search(r"""['"{%\t ]""", line):
            words = line.removesuffix(",").split(",")
        elif found := _DENSE.fullmatch(line):
            words = _WORDS.findall(found[1])
        else:
            return None
        words = line.split() if len(words) == 1 < len(self.titles) else words
        return words if len(words) == len(self.titles) else None

    def _sparse_columns(self, rows: list[dict[int, str]], positions: Sequence[int]) -> Iterable[pa.Array]:
        given: defaultdict[int, dict[int, str]] = defaultdict(dict)
        for number, row in enumerate(rows):
            for at, word in row.items():
                given[at][number] = word
        for at in positions:
            places = np.zeros(len(rows), np.int32)
            places[list(given[at])] = np.arange(1, len(given[at]) + 1)
            yield pa.array([self.omitted[at], *map(_value, given[at].values())], pa.string()).take(places)


def is_arff(head: str) -> bool:
    return bool(re.match(r"(?i)(?:\s*+%.*+)*+\s*+@(relation|attribute)\s", head))


def sniff_arff(texts: Iterable[str], path: str) -> Arff:
    head = ""
    for text in texts:
        if data := re.search(r"(?im)^[ \t]*@data\b.*\n", head := head + text):
            break
    else:
        require(not head.strip(), f"{path} has no line @data, which starts the rows of an ARFF file.")
        return Arff([], [], [], 0)
    lines = [line.strip() for line in head[: data.start()].split("\n")]
    declared = [_declared(line, path) for line in lines if line.lower().startswith("@attribute")]
    require(declared, f"{path} declares no @attribute above @data.")
    # By the format, a sparse row omits the first value. Where that is the only one and is written out, it omits none.
    sparse = filter(None, map(_SPARSE.match, head[data.end() :].split("\n")))
    written = {(int(at), _value(word)) for row in sparse for at, word in _ENTRIES.findall(row[1])}
    lone = {(at, values[0]) for at, (_, _, values) in enumerate(declared) if len(values) == 1}
    omitted = [
        (None if len(values) == 1 and lone & written else values[0]) if values else "0" if is_numeric else None
        for _, is_numeric, values in declared
    ]
    types = [ENCODED_TEXT if values else pa.string() for _, _, values in declared]
    return Arff([title for title, _, _ in declared], types, omitted, data.end())


def _declared(line: str, path: str) -> tuple[str, bool, list[str | None]]:
    """An attribute's name, whether it is numeric, and its values if it is nominal."""
    found = _ATTRIBUTE.fullmatch(line)
    if not (found and re.match(r"(?i)\{|numeric|real|integer|string|date", kind := found[2])):
        raise InputError(f"Cannot read {line[:80]!r} in {path}. Its type must be numeric, string, date or {{a,b}}.")
    listed = re.match(rf"\{{((?:{_QUOTED}|[^}}])*+)", kind)
    values = list(map(_value, _WORDS.findall(listed[1]))) if listed else []
    return _value(found[1]) or "?", bool(re.match("(?i)numeric|real|integer", kind)), values


def _dense_columns(rows: list[list[str]], positions: Sequence[int]) -> Iterable[pa.Array]:
    return (each_distinct(pa.array([row[at] for row in rows], pa.string()), _value, pa.string()) for at in positions)


def _value(word: str) -> str | None:
    word = word.strip()
    if word.startswith(("'", '"')):
        return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), word[1:-1])
    return None if word == "?" else word
