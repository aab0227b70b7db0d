"""--where over columns of text, which compare as numbers where the condition treats them as numbers.

Spark alone would read '0.85' > 0 as 0 > 0, or fail under ANSI rules. So the condition is rewritten over copies of its
columns, and the copies that it uses as numbers are parsed before Spark sees them.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.inputs.request import column_key, find_columns
from ruletide.inputs.text import normal_form

_TOKEN = re.compile(
    r"""(?P<string>[rR]?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"))
      | (?P<comment>--[^\n]*|/\*.*?\*/)
      | (?P<number>(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?:bd|[lsydf])?(?!\w))
      | (?P<name>`(?:[^`]|``)*`|\w+)
      | (?P<compare><=>|<>|[<>!=]=|[<>=])
      | (?P<sign>\|\||::|->|\S)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_PREDICATES = {"not", "in", "is", "between", "like", "ilike", "rlike"}
_KEYWORDS = _PREDICATES | {"and", "or", "null", "true", "false", "when", "then", "else", "as"}
# The condition is matched in outline: c is a column of text, 9 a number or a column of numbers, < a comparison,
# + arithmetic, and ! B & I the words NOT, BETWEEN, AND and IN.
_OUTLINES = {"not": "!", "between": "B", "and": "&", "in": "I", "(": "(", ")": ")", ",": ",", "||": "|"}
_OUTLINES |= dict.fromkeys(("+", "-", "*", "/", "%", "div"), "+")
_NUMBER = r"[(+]*9"
_NUMBER_FOLLOWS = re.compile(rf"\)*(?:\+|<{_NUMBER}|<\(*c\+|!?[BI]{_NUMBER})")
_NUMBER_PRECEDES = re.compile(r"(?:(?:\+|9\)*<|\+c\)*<|9!?B(?:c&)?)\(*)$")
# What follows the first digits in 1,234.5 and 1,234,567, in 1.234,5 and in 1 234,5, with the mark to drop.
_GROUPED = {r"((,\d{3})+\.\d+|(,\d{3}){2,})": ",", r"(\.\d{3})+,\d+": r"\.", r"([\pZ']\d{3})+([.,]\d+)?": r"[\pZ']"}
_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", r"\n"]


@dataclass(frozen=True)
class Operand:
    column: str
    as_number: bool
    must_be_number: bool = False


@dataclass(frozen=True)
class Condition:
    sql: str  # over columns named by `operand_name`
    operands: tuple[Operand, ...]


def operand_name(position: int) -> str:
    return f"_operand{position}"


def rewrite(where: str, types: Mapping[str, pa.DataType]) -> Condition:
    where = normal_form(where)
    tokens = [token for token in _TOKEN.finditer(where) if token.lastgroup != "comment"]
    columns = _columns_named(tokens, list(types))
    outline = "".join(
        _outline_of_type(types[columns[at]]) if at in columns else _outline_of_token(token)
        for at, token in enumerate(tokens)
    )
    operands: dict[Operand, str] = {}

    def use(at: int, as_number: bool, must_be_number: bool = False) -> str:
        return operands.setdefault(Operand(columns[at], as_number, must_be_number), operand_name(len(operands)))

    edits: dict[int, str] = {}
    # Two columns of text are ordered as numbers in the rows where both hold one.
    for pair in re.finditer(r"(?<![+|])c<c(?![+|])", outline):
        left, operator, right = pair.start(), tokens[pair.start() + 1][0], pair.start() + 2
        if operator in ("<", ">", "<=", ">="):
            both = (f"{use(left, as_number)} {operator} {use(right, as_number)}" for as_number in (True, False))
            edits |= {left: f"coalesce({', '.join(both)})", left + 1: "", right: ""}
    for at in sorted(columns.keys() - edits.keys()):
        # In length(code) > 4 the number is compared with the function's result.
        is_argument = re.search(r"(f\(+|,)$", outline[:at]) and outline[at + 1 : at + 2] == ")"
        follows = not is_argument and _NUMBER_FOLLOWS.match(outline, at + 1)
        as_number = outline[at] == "c" and bool(follows or _NUMBER_PRECEDES.search(outline[:at]))
        # coalesce(price, 0) gives a number in place of a missing one.
        if outline[at : at + 2] == "c," and re.match(_NUMBER, outline[at + 2 :]) and at >= 2:
            as_number = as_number or tokens[at - 2][0].lower() in ("coalesce", "nvl", "ifnull", "greatest", "least")
        edits[at] = use(at, as_number, as_number)
    # A function's result may be text too, as in trim(price) > 0. Against a double, Spark reads text as a double.
    for found in re.finditer(r"\)<\+?9", outline):
        if (literal := tokens[found.end() - 1][0]).isdigit() and len(literal) < 16:
            edits.setdefault(found.end() - 1, literal + "D")

    sql = where
    for at in sorted(edits, reverse=True):
        sql = sql[: tokens[at].start()] + edits[at] + sql[tokens[at].end() :]
    return Condition(sql, tuple(operands))


def parse_numbers(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Text as doubles, and a mask of the values that are neither a number nor a usual way to write none."""
    encoded = pc.dictionary_encode(texts)
    plain = pc.utf8_lower(pc.utf8_trim_whitespace(encoded.dictionary))
    spelled = plain = pc.replace_substring(plain, "−", "-")
    if pc.match_substring_regex(plain, r"[,\pZ']").true_count:
        for pattern, thousands in _GROUPED.items():
            is_grouped = pc.match_substring_regex(plain, rf"^[-+]?[1-9]\d?\d?{pattern}$")
            plain = pc.if_else(is_grouped, pc.replace_substring_regex(plain, thousands, ""), plain)
        # A decimal comma, unless it could part thousands as in 1,234.
        could_be_either = pc.match_substring_regex(plain, r"^[-+]?[1-9]\d?\d?,\d{3}$")
        plain = pc.if_else(could_be_either, plain, pc.replace_substring(plain, ",", "."))
    is_number = pc.match_substring_regex(plain, r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$")
    numbers = pc.if_else(is_number, plain, None).cast(pa.float64())
    unreadable = pc.invert(pc.or_(is_number, pc.is_in(spelled, pa.array(_MISSING))))
    return numbers.take(encoded.indices), pc.fill_null(unreadable.take(encoded.indices), False)


def _columns_named(tokens: list[re.Match[str]], titles: list[str]) -> dict[int, str]:
    keys = set(map(column_key, titles))
    columns = {}
    for at, token in enumerate(tokens):
        following = tokens[at + 1] if at + 1 < len(tokens) else None
        # Standard SQL quotes a column as in "Unit Price" > 0. Spark would compare those two words with 0.
        is_compared = following and (following.lastgroup == "compare" or following[0].lower() in _PREDICATES)
        if token[0].startswith("`") or (token[0].startswith('"') and is_compared):
            name = token[0][1:-1].replace("``", "`")
        elif token.lastgroup == "name" and token[0].lower() not in _KEYWORDS:
            name = token[0]
        else:
            continue
        # A column may be called date, but date(x), DATE '2024-01-01' and CAST(x AS date) do not mean it.
        is_syntax = following and (following[0] == "(" or following.lastgroup == "string")
        is_syntax = is_syntax or (at > 0 and tokens[at - 1][0].lower() in ("as", "::", "."))
        if column_key(name) in keys and not is_syntax:
            columns[at] = titles[find_columns([name], titles, "the input")[0]]
    return columns


def _outline_of_type(kind: pa.DataType) -> str:
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    return "c" if kind == pa.string() else "9" if is_number else "?"


def _outline_of_token(token: re.Match[str]) -> str:
    word = token[0].lower()
    by_group = {"number": "9", "compare": "<", "name": "?" if word in _KEYWORDS else "f"}
    return _OUTLINES.get(word) or by_group.get(token.lastgroup or "", "?")
