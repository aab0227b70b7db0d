"""The small files beside the input: true pairs, a vocabulary, and lists of items."""

import csv
import io
import os
import re

import pyarrow as pa

from ruletide.errors import InputError
from ruletide.location import Location
from ruletide.read.files import InputFile, split_name
from ruletide.read.header import SEPARATORS, find_header, rows_of
from ruletide.read.names import normal_form
from ruletide.read.request import column_key
from ruletide.read.text import texts
from ruletide.schema import SIDES

FilePath = str | os.PathLike[str]

_NAME_TITLES = {"name", "names", "item", "items", "canonical", "canonical name", "entity", "term"}
_ALIAS_TITLE = re.compile(r"(alias(es)?|synonyms?|spellings?|variants?) ?\d*")


def read_truth(path: FilePath, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """The distinct (antecedent, consequent) pairs of a file with a header. Columns after the first two are notes."""
    text = _read_text(path, encoding)
    header = find_header(text, SIDES)
    if header is None:
        raise InputError(f"The truth file {path} is empty. It needs a header and two columns: antecedent, consequent.")
    rows = _rows(text, header.separator, path, header.end)
    keys = list(map(column_key, header.cells))
    titled = [at for at, key in enumerate(keys) if key]
    sides = [keys.index(side) for side in SIDES] if set(SIDES) <= set(keys) else titled
    if len(sides) < 2:
        raise InputError(
            f"The truth file {path} has one column ({header.cells[sides[0]]}). "
            "It needs two, antecedent and consequent, parted by a comma, a semicolon or a tab."
        )
    pairs = []
    for line, cells in rows:
        antecedent, consequent = (cells[at] if at < len(cells) else "" for at in sides[:2])
        if not (antecedent and consequent) or any(cells[len(keys) :]):
            raise InputError(
                f"Line {line} of {path} is not a pair: {header.separator.join(cells)[:120]!r}. "
                "Give two names, in quotes if they hold the separator."
            )
        pairs.append((antecedent, consequent))
    top = (header.cells[sides[0]], header.cells[sides[1]])
    pairs = [pair for pair in pairs if pair != top]
    # A first row with a name that comes again in its column is no header, but a pair like the others.
    if any(pair[0] == top[0] or pair[1] == top[1] for pair in pairs):
        pairs.insert(0, top)
    if not pairs:
        raise InputError(f"The truth file {path} has a header and no pairs below it.")
    return list(dict.fromkeys(pairs))


def read_vocabulary(path: FilePath, encoding: str = "utf-8") -> dict[str, str]:
    """Every spelling with its item. A line holds a name, and after it any aliases."""
    entries = _headed_entries(text := _read_text(path, encoding), path)
    if entries is None:
        entries = [cells for _, cells in _rows(text, _alias_separator(text, path), path)]
        entries = [list(filter(None, cells)) for cells in _without_title(entries)]
    vocabulary: dict[str, str] = {}
    for name, *aliases in entries:
        for spelling in (name, *aliases):
            if vocabulary.setdefault(spelling, name) != name:
                raise InputError(
                    f"In {path}, {spelling!r} stands for both {vocabulary[spelling]!r} and {name!r}. Keep one of them."
                )
    if not vocabulary:
        raise InputError(f"The vocabulary {path} has no names. Put one on each line.")
    return vocabulary


def read_items(path: FilePath, encoding: str = "utf-8") -> list[str]:
    """The distinct items of a file with one on each line."""
    lines = (line.strip().rstrip(",;").strip() for line in _read_text(path, encoding).split("\n"))
    # A spreadsheet quotes an item that holds a comma or a quote.
    items = [line[1:-1].replace('""', '"').strip() if re.fullmatch(r'"([^"]|"")*"', line) else line for line in lines]
    items = [item for item in items if item and not item.startswith("# ")]
    if not items:
        raise InputError(f"{path} lists no items. Put one on each line.")
    return list(dict.fromkeys(items))


def _read_text(path: FilePath, encoding: str) -> str:
    try:
        content = Location.of(path).read()
    except FileNotFoundError:
        raise InputError(f"There is no file {path}.") from None
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {path}: {error}") from None
    if content.startswith((b"PAR1", b"PK\x03\x04")):
        raise InputError(f"{path} is not a text file. Save it as CSV.")
    with InputFile(os.fspath(path), content=pa.py_buffer(content)).open() as unpacked:
        return normal_form("".join(texts(unpacked, os.fspath(path), encoding)))


def _rows(text: str, separator: str, path: FilePath, start: int = 0) -> list[tuple[int, list[str]]]:
    """The rows from `start` on that are neither empty nor comments, with their line numbers."""
    body = re.sub(r"(?m)^(# .*|sep=.)$", "", text[start:])
    body = re.sub(rf'" +(?=[{re.escape(separator)}\n])', '"', body)
    reader = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True, strict=True)
    line = above = text.count("\n", 0, start)
    rows = []
    try:
        for cells in reader:
            line = above + reader.line_num
            if any(cells := [cell.strip() for cell in cells]):
                rows.append((line, cells))
    except csv.Error:
        raise InputError(
            f'Line {line + 1} of {path} has a quote that is not closed. Write a quote in a name as "".'
        ) from None
    return rows


def _headed_entries(text: str, path: FilePath) -> list[list[str]] | None:
    """Names with their aliases, if a header says which columns hold them. Other columns are ignored."""
    for separator in SEPARATORS:
        for position, row in enumerate(rows_of(text, separator)):
            keys = list(map(column_key, row.cells))
            aliases = [at for at, key in enumerate(keys) if _ALIAS_TITLE.fullmatch(key)]
            names = [at for at, key in enumerate(keys) if key in _NAME_TITLES]
            names = names or [at for at, key in enumerate(keys) if key and aliases and at not in aliases]
            is_header = (position == 0 and row.filled > 1) or (aliases and _NAME_TITLES.intersection(keys))
            if not (names and is_header):
                continue
            entries = []
            for line, cells in _rows(text, separator, path, row.end):
                cells += [""] * (len(keys) - len(cells))
                if not cells[names[0]]:
                    raise InputError(f"Line {line} of {path} has no name under {row.cells[names[0]]!r}. Fill it in.")
                listed = "|".join([*(cells[at] for at in aliases), *(cells[len(keys) :] if aliases else ())])
                entries.append([cells[names[0]], *filter(None, map(str.strip, re.split("[|;]", listed)))])
            return entries
    return None


def _alias_separator(text: str, path: FilePath) -> str:
    """Outside a .csv file, a comma and a space are part of a name, as in Washington, D.C."""
    unquoted = re.sub(r'(?m)^# .*|"[^"\n]*"', "", text)
    counts = {mark: len(re.findall(rf"\S *{re.escape(mark)}", unquoted)) for mark in "\t|;"}
    counts[","] = len(re.findall("," if split_name(os.fspath(path))[1] == ".csv" else ",(?! )", unquoted))
    separator = max(counts, key=counts.__getitem__)
    return separator if counts[separator] else "\t"


def _without_title(rows: list[list[str]]) -> list[list[str]]:
    return rows[1:] if rows and column_key("".join(rows[0])) in _NAME_TITLES else rows
