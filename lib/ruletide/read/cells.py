"""A list of items in one cell: plain, or as Python, JSON, Spark, Postgres or R writes it."""

import ast
import json
import re
import warnings
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import require
from ruletide.read.types import TEXT_LIST

_CALLS = "c|list|character|integer|array|set|frozenset|List|Vector|ArraySeq|ArrayBuffer|WrappedArray"
_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_SQUARE, _CURLY, _ROUND = (rf"(?:{_QUOTED}|[^\{a}\{z}]|\{a}[^\{z}]*\{z})*\{z}" for a, z in ("[]", "{}", "()"))
# The first bracket must close last, which it does not in "[new] tea,jam [large]". "(none)" is an item too.
LIST = rf"(?s)^(?:\[{_SQUARE}|\{{{_CURLY}|(?:(?:{_CALLS})\(|\((?:{_QUOTED}|[^()])*,){_ROUND}|\(\))$"
_SIMPLE = r"""^[\[{](?:'[^'\\,]*'(?:, ?'[^'\\,]*')*|"[^"\\,]*"(?:, ?"[^"\\,]*")*|[^'"\\(]*)[\]}]$"""
_HAS_GAPS = r"(?i)\b(null|none|nan)\s*[,\]}]|^\[[^,]*\d\s+[-.\d]"
_INSIDE = re.compile(r"(?:character|integer)\(0\)|\w+\([\[{](.*)[\]}](?:,\s*dtype=.*)?\)|\w*.(.*).", re.DOTALL)
_ELEMENT = re.compile(rf"\s*(?:np\.\w+\()?(?:({_QUOTED})(?=[\s,)]|$)\)?\s*,?|([^,]+),?)", re.DOTALL)
_NUMBER_OR_NULL = re.compile(r"[-+.e\d]*|None|nan|NaN|<NA>|null|NULL")


def split_cells(texts: pa.Array, separator: str) -> pa.Array:
    """Each trimmed text as a list of items, which are not yet trimmed."""
    if not any(pc.ends_with(texts, bracket).true_count for bracket in ")]}"):
        return pc.split_pattern(texts, separator)
    is_list = pc.fill_null(pc.match_substring_regex(texts, LIST), False)
    # Nearly all lists have no escape, null or comma in a name. Arrow cuts those.
    is_simple = pc.and_not(pc.match_substring_regex(texts, _SIMPLE), pc.match_substring_regex(texts, _HAS_GAPS))
    is_simple = pc.and_kleene(is_list, pc.and_(is_simple, separator == ","))
    bare = pc.replace_substring_regex(texts, r"""^.["']?|["']?.$|["'](,) ?["']""", r"\1")
    lists = pc.split_pattern(pc.if_else(is_simple, bare, texts), separator)
    others = np.flatnonzero(pc.and_not(is_list, is_simple).to_numpy(zero_copy_only=False))
    distinct = texts.take(others).dictionary_encode()
    parsed = pa.array([_parsed(text, separator) for text in distinct.dictionary.to_pylist()], TEXT_LIST)
    places = np.arange(len(texts))
    places[others] = len(texts) + distinct.indices.to_numpy()
    return pa.concat_arrays([lists, parsed]).take(places)


def _parsed(text: str, separator: str) -> list[str | None]:
    inside = "".join(_INSIDE.findall(text)[0]).strip()
    require(
        not re.search(r"""['"\d]\s+\.\.\.\s+['"\d]""", inside),
        f"The list {text[:60]}... was cut short by numpy when it was saved. Save Python lists, or Parquet.",
    )
    if re.fullmatch(r"(?:[-\d.e+\s]|nan)+", inside):  # numpy writes no commas
        inside = ",".join(inside.split())
    elif separator != "," and re.match(f"[^'\"].*?(?<!,){re.escape(separator)}", inside):
        return list(inside.split(separator))
    elements = [(found[1], _bare(found)) for found in _ELEMENT.finditer(inside)]
    # Spark and Postgres leave names unquoted, so there None and NA may be names.
    nulls = {"null", "NULL", *["NA"] * text.startswith("c(")}
    if all(_NUMBER_OR_NULL.fullmatch(word) for _, word in elements):
        nulls |= {"None", "nan", "NaN", "<NA>"}
    return [_unquoted(quoted) if quoted else None if word in nulls else word for quoted, word in elements]


def _bare(element: re.Match[str]) -> str:
    word = (element[2] or "").strip()
    return word.removesuffix(")") if element[0].lstrip().startswith("np.") else word


def _unquoted(quoted: str) -> str:
    for read in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            return read(quoted).encode().decode()
    return quoted[1:-1]
