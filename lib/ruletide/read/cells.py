"""A list of items in one cell: plain, or as Python, JSON, Spark, Postgres or R writes it."""

import ast
import json
import re
from contextlib import suppress
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import require
from ruletide.read.arrays import each_distinct, either, matching
from ruletide.read.types import TEXT_LIST

_CALLS = "c|list|character|integer|array|set|frozenset|List|Vector|ArraySeq|ArrayBuffer|WrappedArray"
_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_SQUARE, _CURLY, _ROUND = (rf"(?:{_QUOTED}|[^\{a}\{z}]|\{a}[^\{z}]*\{z})*\{z}" for a, z in ("[]", "{}", "()"))
# The first bracket must close last, which it does not in "[new] tea,jam [large]". "(none)" is an item too.
LIST = rf"(?s)^(?:\[{_SQUARE}|\{{{_CURLY}|(?:(?:{_CALLS})\(|\((?:{_QUOTED}|[^()])*,){_ROUND}|\(\))$"
# Nearly all lists have no escape, null, quote or comma in a name. Those are cut at their commas.
_NAME, _WORD = r"""[^'"\\,]*""", r"""[^'"\\()\[\]{}]*"""
_SIMPLE = rf"""^[\[{{](?:'{_NAME}'(?:, ?'{_NAME}')*|"{_NAME}"(?:, ?"{_NAME}")*|{_WORD})[\]}}]$"""
_HAS_GAPS = r"(?i)[\[{ ,](null|none|nan)\s*[,\]}]|^\[[^,]*\d\s+[-.\d]"
_ALL_QUOTED = rf"(?s)^(?:\w+\([\[{{]?|[\[{{(])(?:{_QUOTED})(?:(?:,\s*|\s+)(?:{_QUOTED}))*,?[)\]}}]+$"
_SPACED_NUMBERS = r"^\[\s*\d[\d\s]*\]$"
_CUT = "\x1f"
_WITH_KNOWN_ESCAPES = re.compile(r"""(?:[^\\]|\\[\\'"nrtxuU])*+""")  # Python warns of others
_INSIDE = re.compile(r"(?:character|integer)\(0\)|\w+\([\[{](.*)[\]}](?:,\s*dtype=.*)?\)|\w*.(.*).", re.DOTALL)
_ELEMENT = re.compile(rf"\s*(?:np\.\w+\()?(?:({_QUOTED})(?=[\s,)]|$)\)?\s*,?|([^,]+),?)", re.DOTALL)
_NUMBER_OR_NULL = re.compile(r"[-+.e\d]*|None|nan|NaN|<NA>|null|NULL")


def split_cells(texts: pa.Array, separator: str) -> pa.Array:
    """Each trimmed text as a list of items, which are not yet trimmed."""
    split_plain = partial(pc.split_pattern, pattern=separator)
    if not any(pc.ends_with(texts, bracket).true_count for bracket in ")]}"):
        return split_plain(texts)

    def split_others(others: pa.Array) -> pa.Array:
        return either(others, matching(others, LIST), partial(_split_lists, separator=separator), split_plain)

    is_simple = matching(texts, _SIMPLE) & ~matching(texts, _HAS_GAPS) & (separator == ",")
    return either(texts, is_simple, _split_simple, split_others)


def _split_simple(lists: pa.Array) -> pa.Array:
    cut = pc.split_pattern(pc.utf8_slice_codeunits(lists, 1, -1), ",")
    return pa.ListArray.from_arrays(cut.offsets, pc.ascii_trim(cut.values, " '\""))


def _split_lists(lists: pa.Array, separator: str) -> pa.Array:
    """Only what is left after the quicker ways passes through Python."""
    parse = partial(each_distinct, change=partial(_parsed, separator=separator), kind=TEXT_LIST)

    def split_others(others: pa.Array) -> pa.Array:
        return either(others, matching(others, _SPACED_NUMBERS), _split_spaced, parse)

    return either(lists, matching(lists, _ALL_QUOTED) & ~matching(lists, _CUT), _split_quoted, split_others)


def _split_quoted(lists: pa.Array) -> pa.Array:
    """A cut after each name leaves pieces that end in its closing quote."""
    marked = pc.replace_substring_regex(lists, f"(?s){_QUOTED}", rf"\0{_CUT}")
    cut = pc.split_pattern(pc.ascii_rtrim(marked, f"{_CUT},)]}}"), _CUT)
    names = each_distinct(cut.values, lambda piece: _unquoted(piece[piece.index(piece[-1]) :]), pa.string())
    return pa.ListArray.from_arrays(cut.offsets, names)


def _split_spaced(lists: pa.Array) -> pa.Array:
    return pc.ascii_split_whitespace(pc.ascii_trim(lists, "[] \t\r\n"))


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
    if "\\" in quoted:
        for read in (json.loads, ast.literal_eval) if _WITH_KNOWN_ESCAPES.fullmatch(quoted) else (json.loads,):
            with suppress(ValueError, SyntaxError):
                return read(quoted).encode().decode()
    return quoted[1:-1]
