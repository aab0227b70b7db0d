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
# Nearly all lists have no escape, null, quote or comma in a name. Arrow cuts those.
_NAME, _WORD = r"""[^'"\\,]*""", r"""[^'"\\()\[\]{}]*"""
_SIMPLE = rf"""^[\[{{](?:'{_NAME}'(?:, ?'{_NAME}')*|"{_NAME}"(?:, ?"{_NAME}")*|{_WORD})[\]}}]$"""
_HAS_GAPS = r"(?i)[\[{ ,](null|none|nan)\s*[,\]}]|^\[[^,]*\d\s+[-.\d]"
_INSIDE = re.compile(r"(?:character|integer)\(0\)|\w+\([\[{](.*)[\]}](?:,\s*dtype=.*)?\)|\w*.(.*).", re.DOTALL)
_ELEMENT = re.compile(rf"\s*(?:np\.\w+\()?(?:({_QUOTED})(?=[\s,)]|$)\)?\s*,?|([^,]+),?)", re.DOTALL)
_NUMBER_OR_NULL = re.compile(r"[-+.e\d]*|None|nan|NaN|<NA>|null|NULL")


def split_cells(texts: pa.Array, separator: str) -> pa.Array:
    """Each trimmed text as a list of items, which are not yet trimmed."""
    if not any(pc.ends_with(texts, bracket).true_count for bracket in ")]}"):
        return pc.split_pattern(texts, separator)
    is_simple = _matching(texts, _SIMPLE) & ~_matching(texts, _HAS_GAPS) & (separator == ",")
    simple, others = np.flatnonzero(is_simple), np.flatnonzero(~is_simple)
    is_list = _matching(texts.take(others), LIST)
    listed, plain = others[is_list], others[~is_list]
    cut = pc.split_pattern(pc.utf8_slice_codeunits(texts.take(simple), 1, -1), ",")
    distinct = texts.take(listed).dictionary_encode()
    parsed = pa.array([_parsed(text, separator) for text in distinct.dictionary.to_pylist()], TEXT_LIST)
    parts = [
        pa.ListArray.from_arrays(cut.offsets, pc.ascii_trim(cut.values, " '\"")),
        parsed.take(distinct.indices),
        pc.split_pattern(texts.take(plain), separator),
    ]
    return pa.concat_arrays(parts).take(np.argsort(np.concatenate([simple, listed, plain]), kind="stable"))


def _matching(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).fill_null(False).to_numpy(zero_copy_only=False)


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
