"""--where as one sqlglot tree, from which come its operands, its SQL for Spark and its steps for Arrow.

Spark alone would read the text '0.85' > 0 as 0 > 0, or fail under ANSI rules. So each use of a column becomes an
operand, and the text that is used as a number is parsed before anything is compared.
"""

import re
from collections.abc import Callable, Collection
from typing import Any

import pyarrow as pa
import sqlglot
from sqlglot import exp

from ruletide.errors import InputError, listing, require
from ruletide.read.arrow_steps import COMPARISONS, ORDERINGS, SUMS, for_arrow
from ruletide.read.filtering import Filter, Operand, is_volatile, operand_name
from ruletide.read.names import normal_form
from ruletide.read.request import column_key, find_columns
from ruletide.read.types import Types

Node = Any

_COMPARING = (*COMPARISONS, exp.NullSafeEQ, exp.Between, exp.In)
_ARITHMETIC = (*SUMS, exp.Div, exp.IntDiv, exp.Mod, exp.Neg, exp.Abs, exp.Round, exp.Floor, exp.Ceil)
_CHOOSING = (exp.Paren, exp.Coalesce, exp.Greatest, exp.Least, exp.Nullif)


def parse_where(where: str, types: Types) -> Filter:
    tree, operands = _Condition(where, types).tree, dict[Operand, str]()
    step = for_arrow(tree, types)
    for node in list(tree.find_all(exp.Column)):
        if operand := node.meta.get("operand"):
            node.parts[0].replace(exp.to_identifier(operands.setdefault(operand, operand_name(len(operands)))))
        elif not (node.table or node.find_ancestor(exp.Query) or is_volatile(node.name)):
            raise bad_condition(where, f"There is no column {node.name!r}.", types)
    for node in tree.find_all(*COMPARISONS):
        # A function's result may be text too, as in trim(price) > 0. Against a double, Spark reads text as a double.
        if isinstance(node.left, exp.Func) and node.right.is_int and abs(node.right.to_py()) < 1e15:
            node.right.replace(exp.cast(node.right.copy(), "double"))
    return Filter(tuple(operands), tree.sql("spark", comments=False), step)


def divide_where(where: str, types: Types, shifted: Collection[str]) -> tuple[list[str], str | None]:
    """For a table in Spark: conditions to apply at once, so that Spark can skip partitions, and what is left to do.

    `shifted` are columns of instants whose zone is not the session's.
    """
    tree, early, late = _Condition(where, types).tree, [], []
    for part in tree.flatten(unnest=False) if isinstance(tree, exp.And) else [tree]:
        sql = part.sql("spark", comments=False)
        operands = {node.meta["operand"] for node in part.find_all(exp.Column) if "operand" in node.meta}
        texts = {exp.column(name, quoted=True).sql("spark") for name, _ in operands if types[name] == pa.string()}
        is_alike = not any(pa.types.is_floating(types[name]) or name in shifted for name, _ in operands)
        if is_alike and not (texts and is_volatile(sql)) and {use for _, use in operands} <= {"value", "date"}:
            # Text that is not plain waits until it has been cleaned.
            plain = (
                "^[0-9]{4}-[0-9]{2}-[0-9]{2}" if any(use == "date" for _, use in operands) else "^[!-~]([ -~]*[!-~])?"
            )
            early.append(" OR ".join([*(f"NOT {text} RLIKE '{plain}\\\\z'" for text in sorted(texts)), f"({sql})"]))
            if not texts:
                continue
        late.append(f"({sql})")
    return early, " AND ".join(late) or None


def bad_condition(where: str, cause: str, titles: Collection[str]) -> InputError:
    return InputError(
        f"--where {where!r} is not a condition that Spark SQL can apply: {cause} "
        "Text goes in 'quotes'. A name with spaces goes in `backticks`, or is written with _ as in Unit_Price. "
        f"The columns are: {listing(titles, 40)}."
    )


class _Condition:
    """`tree` has each use of a column marked with its operand."""

    def __init__(self, where: str, types: Types) -> None:
        self.types = types
        try:
            self.tree: Node = sqlglot.parse_one(normal_form(where), dialect="spark", into=exp.Condition)
        except sqlglot.errors.SqlglotError:
            raise bad_condition(where, "It cannot be parsed.", types) from None
        keys = set(map(column_key, types))
        node: Node
        for node in list(self.tree.find_all(exp.Literal)):
            # Standard SQL quotes a column as in "Unit Price" > 0. Spark would compare those two words with 0.
            is_compared = node.arg_key == "this" and isinstance(node.parent, (exp.Predicate, *_ARITHMETIC))
            if is_compared and f'"{node.name}"' in where and column_key(node.name) in keys:
                node.replace(exp.column(node.name, quoted=True))
        columns = [node for node in self.tree.find_all(exp.Column) if column_key(node.parts[0].name) in keys]
        columns = [node for node in columns if not node.find_ancestor(exp.Query)]
        for node in columns:
            title = list(types)[find_columns([node.parts[0].name], list(types), "the input")[0]]
            node.parts[0].replace(exp.to_identifier(title, quoted=True))
            node.meta["operand"] = Operand(title)
        for node in filter(self._is_text, columns):
            node.meta["operand"] = Operand(node.name, self._use(node))
        for node in list(self.tree.find_all(*ORDERINGS)):
            if all(self._is_text(side) and side.meta["operand"].use == "value" for side in (node.left, node.right)):
                self._order_as_numbers_first(node)

    def _order_as_numbers_first(self, node: Node) -> None:
        """Two columns of text are ordered as numbers in the rows where both hold one."""
        as_numbers = node.copy()
        for side in (as_numbers.left, as_numbers.right):
            side.meta["operand"] = Operand(side.name, "figure")
        either = exp.Coalesce(this=as_numbers, expressions=[node.copy()])
        self.tree = either if node is self.tree else node.replace(either).root()

    def _use(self, node: Node) -> Any:
        parent = node.parent
        others = [other for other in parent.iter_expressions() if other is not node] if parent else []
        if isinstance(parent, _ARITHMETIC):
            return "value" if any(other.find(exp.Interval) for other in others) else "number"
        if isinstance(parent, _COMPARING + _CHOOSING) and any(map(self._is_number, others)):
            return "number"
        for other in others if isinstance(parent, (*ORDERINGS, exp.Between)) else ():
            require(
                not (other.is_string and re.match(r"\d\d?[-/.]\d\d?[-/.]\d{4}", other.name)),
                f"--where would order {other.name!r} as text. Write it like '2024-01-31', and read a column of such "
                "dates with to_date(column, 'dd/MM/yyyy').",
            )
            if re.match(r"(CAST\()?'\d{4}-\d\d-\d\d|CURRENT_", other.sql("spark")):
                return "date"
        return self._use(parent) if isinstance(parent, _CHOOSING) else "value"

    def _is_number(self, node: Node) -> bool:
        if isinstance(node, _CHOOSING):
            return any(map(self._is_number, node.iter_expressions()))
        if isinstance(node, _ARITHMETIC):
            return not node.find(exp.Interval, exp.CurrentDate) and not self._has(node, pa.types.is_temporal)
        is_cast = isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.NUMERIC_TYPES)
        return node.is_number or is_cast or (isinstance(node, exp.Column) and self._has(node, _is_numeric))

    def _is_text(self, node: Node) -> bool:
        return isinstance(node, exp.Column) and self._has(node, pa.types.is_string)

    def _has(self, node: Node, test: Callable[[pa.DataType], bool]) -> bool:
        return any(test(self.types[one.meta["operand"].column]) for one in node.walk() if "operand" in one.meta)


def _is_numeric(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
