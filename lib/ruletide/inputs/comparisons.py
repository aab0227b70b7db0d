"""The commonest --where conditions, comparisons with constants joined by AND, applied by Arrow.

That spares the rows a trip to the JVM and back, which takes longer than parsing them.
"""

import re
from dataclasses import dataclass
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

_FUNCTIONS = {"=": "equal", "==": "equal", "!=": "not_equal", "<>": "not_equal"}
_FUNCTIONS |= {"<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal"}
_OPERATOR = "|".join(_FUNCTIONS)
_COMPARISON = re.compile(
    rf"""\s*(?P<column>\w+)\s*(?:
          (?P<operator>{_OPERATOR})\s*(?:(?P<number>-?\d{{1,15}}(?:\.\d+)?)\b|'(?P<text>[^'\\]*)')
        | \b(?P<unlike>not\s+)?like\s*'(?P<pattern>[^'\\]*)'
        | \bis\s+(?P<present>not\s+)?null\b
    )\s*(?:and\b(?=\s*\S)|\Z)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class Comparison:
    column: str
    function: str
    arguments: tuple[object, ...] = ()
    is_negated: bool = False


def as_comparisons(sql: str, types: dict[str, pa.DataType], parsed_numbers: set[str]) -> list[Comparison] | None:
    """The condition's parts, or None unless Arrow is sure to judge each as Spark would."""
    comparisons, position = [], 0
    while position < len(sql):
        found = _COMPARISON.match(sql, position)
        if not found or (column := found["column"]) not in types:
            return None
        position, is_text = found.end(), types[column] == pa.string()
        # Stored floats are left to Spark, which ranks NaN above every number.
        is_number = column in parsed_numbers or (pa.types.is_integer(types[column]) and "." not in found[0])
        if found["number"] and is_number:
            number = float(found["number"]) if column in parsed_numbers else int(found["number"])
            comparisons.append(Comparison(column, _FUNCTIONS[found["operator"]], (number,)))
        elif found["text"] is not None and is_text:
            comparisons.append(Comparison(column, _FUNCTIONS[found["operator"]], (found["text"],)))
        elif found["pattern"] is not None and is_text:
            comparisons.append(Comparison(column, "match_like", (found["pattern"],), bool(found["unlike"])))
        elif found["operator"] is None and found["pattern"] is None:
            comparisons.append(Comparison(column, "is_null", is_negated=bool(found["present"])))
        else:
            return None
    return comparisons


def judge(comparisons: list[Comparison], columns: dict[str, pa.Array]) -> pa.Array:
    """True, false or null for each row, as in SQL."""
    verdicts = []
    for comparison in comparisons:
        verdict = getattr(pc, comparison.function)(columns[comparison.column], *comparison.arguments)
        verdicts.append(pc.invert(verdict) if comparison.is_negated else verdict)
    return reduce(pc.and_kleene, verdicts)
