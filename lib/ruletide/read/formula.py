"""--value as arithmetic on columns. It is worked out while rows are packed, so every route gives the same numbers."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from ruletide.errors import InputError
from ruletide.read.names import normal_form

# A column's name, a constant, or a function's name followed by its arguments. NaN stands for null.
_Term = str | float | tuple[Any, ...]


def _rounded(numbers: np.ndarray, places: float = 0) -> np.ndarray:
    """Halves go away from zero, as in Spark, also where a double falls just short of one."""
    return np.sign(numbers) * np.floor(np.round(np.abs(numbers) * 10**places, 6) + 0.5) / 10**places


# By the names of sqlglot's nodes.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": lambda above, below: above / np.where(below == 0, np.nan, below),
    "neg": np.negative,
    "paren": np.positive,
    "abs": np.abs,
    "round": _rounded,
    "coalesce": lambda *terms: reduce(lambda first, other: np.where(np.isnan(first), other, first), terms),
    "greatest": lambda *terms: reduce(np.fmax, terms),
    "least": lambda *terms: reduce(np.fmin, terms),
}


@dataclass(frozen=True)
class Formula:
    columns: tuple[str, ...]
    term: _Term

    @classmethod
    def parse(cls, text: str) -> "Formula":
        if not re.search(r"""[-+*/(`"'<>=]""", text):  # a name alone, which may hold spaces or be a number
            return cls((text.strip(),), text.strip())
        import sqlglot  # it takes a tenth of a second

        try:
            tree = sqlglot.parse_one(normal_form(text), dialect="spark", into=sqlglot.exp.Condition)
        except sqlglot.errors.SqlglotError:
            raise _refusal(text, "cannot be parsed") from None
        columns: list[str] = []
        term = _term_of(tree, text, columns)
        if not columns:
            raise _refusal(text, "names no column")
        return cls(tuple(dict.fromkeys(columns)), term)

    def apply(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        def worked_out(term: _Term) -> Any:
            if isinstance(term, tuple):
                return _FUNCTIONS[term[0]](*map(worked_out, term[1:]))
            return columns[term] if isinstance(term, str) else term

        with np.errstate(all="ignore"):
            return worked_out(self.term)


def _term_of(node: Any, text: str, columns: list[str]) -> _Term:
    """`columns` gains those that it names. Standard SQL quotes one as in "Unit Price", which Spark takes for text."""
    if (node.key == "column" and not node.table) or (node.is_string and f'"{node.name}"' in text):
        columns.append(node.name)
        return node.name
    if node.key == "literal" and node.is_number:
        return float(node.name)
    if node.key in ("cast", "trycast") and node.to.is_type("double", "float"):
        return _term_of(node.this, text, columns)
    if node.key not in _FUNCTIONS:
        raise _refusal(text, f"cannot work out {node.sql('spark')}")
    return (node.key, *(_term_of(part, text, columns) for part in node.iter_expressions()))


def _refusal(text: str, cause: str) -> InputError:
    return InputError(
        f"--value {text!r} {cause}. It takes columns, numbers, + - * /, abs, round, coalesce, greatest and least, as "
        'in Quantity * "Unit Price", where a name with spaces is in double quotes.'
    )
