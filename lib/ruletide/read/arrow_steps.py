"""The part of --where that Arrow judges just as Spark would. That spares the rows a trip to the JVM and back."""

from contextlib import suppress
from datetime import date, datetime
from functools import reduce
from typing import Any

import pyarrow as pa
from sqlglot import exp

from ruletide.read.filtering import ArrowStep
from ruletide.read.types import Types

ORDERINGS = {exp.LT: "less", exp.LTE: "less_equal", exp.GT: "greater", exp.GTE: "greater_equal"}
COMPARISONS = {exp.EQ: "equal", exp.NEQ: "not_equal", **ORDERINGS}
SUMS = {exp.Add: "add", exp.Sub: "subtract", exp.Mul: "multiply"}
_LOGIC = {exp.And: "and_kleene", exp.Or: "or_kleene", exp.Not: "invert", exp.Coalesce: "coalesce"}
_KINDS = {"string": str, "bool": bool, "int": int, "float": float, "double": float, "date": date, "timestamp": datetime}


class _OnlySpark(Exception):
    pass


def for_arrow(tree: Any, types: Types) -> ArrowStep | None:
    """None if the condition needs Spark."""
    with suppress(_OnlySpark, RecursionError):
        step, kind = _step(tree, types)
        return step if kind is bool and tree.find(exp.Column) else None
    return None


def _step(node: Any, types: Types) -> tuple[Any, type]:
    """A step, operand or constant, and the Python type of its values."""
    if isinstance(node, exp.Column) and (operand := node.meta.get("operand")) and not node.table:
        kind = _KINDS.get(str(types[operand.column]).partition("[")[0].rstrip("0123456789"), object)
        return operand, float if operand.use in ("number", "figure") else kind
    if node.is_string or isinstance(node, exp.Boolean):
        return node.this, type(node.this)
    if node.is_number and abs(value := node.to_py()) < 2**63:
        return (value, int) if isinstance(value, int) else (float(value), float)
    parts = [_step(part, types) for part in node.iter_expressions() if not isinstance(part, exp.Null)]
    steps, kinds = [step for step, _ in parts], {kind for _, kind in parts}
    if isinstance(node, exp.Paren) and parts:
        return parts[0]
    if isinstance(node, exp.Is) and len(parts) == 1 and node.find(exp.Null):
        return ("is_valid" if node.args.get("negate") else "is_null", *steps), bool
    if any(isinstance(part, exp.Null) for part in node.iter_expressions()):
        raise _OnlySpark
    if type(node) in _LOGIC and kinds == {bool}:
        return (_LOGIC[type(node)], *steps), bool
    if type(node) in SUMS and float in kinds and kinds <= {int, float}:
        return (SUMS[type(node)], *_alike(parts)), float
    if type(node) is exp.Like and kinds == {str} and node.expression.is_string and "\\" not in steps[1]:
        return ("invert", ("match_like", *steps)) if node.args.get("negate") else ("match_like", *steps), bool
    if type(node) in COMPARISONS:
        return (COMPARISONS[type(node)], *_alike(parts)), bool
    if isinstance(node, exp.Between) and not node.args.get("symmetric"):
        value, low, high = _alike(parts)
        return ("and_kleene", ("greater_equal", value, low), ("less_equal", value, high)), bool
    if isinstance(node, exp.In) and 0 < len(node.expressions) <= 50:
        value, *options = _alike(parts)
        return reduce(lambda one, other: ("or_kleene", one, other), [("equal", value, one) for one in options]), bool
    raise _OnlySpark


def _alike(parts: list[tuple[Any, type]]) -> list[Any]:
    """The steps, all of one type."""
    kinds = {kind for _, kind in parts}
    if kinds == {int, float}:
        return [("cast", step, pa.float64(), False) if isinstance(step, tuple) else float(step) for step, _ in parts]
    if kinds in ({str, date}, {str, datetime}):
        time: Any = date if date in kinds else datetime
        with suppress(TypeError, ValueError):
            steps = [time.fromisoformat(step) if kind is str else step for step, kind in parts]
            if all(kind is time or str(new).startswith(old) for (old, kind), new in zip(parts, steps, strict=True)):
                return steps if not any(getattr(step, "tzinfo", None) for step in steps) else _alike([])
    if len(kinds) != 1 or object in kinds:
        raise _OnlySpark
    return [step for step, _ in parts]
