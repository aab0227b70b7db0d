"""The kinds of value that options take, from the command line, Python or a job file."""

import os
import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ruletide.errors import require


def option(default: Any, metavar: str, help_text: str, **bounds: Any) -> Any:
    return Field(default, description=help_text, json_schema_extra={"metavar": metavar}, **bounds)


def flag(help_text: str) -> Any:
    return Field(False, description=help_text)


def _as_list(value: Any) -> list:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _split_commas(value: Any) -> list:
    parts = [part for each in _as_list(value) for part in (each.split(",") if isinstance(each, str) else [each])]
    return [part.strip() if isinstance(part, str) else part for part in parts]


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _as_name(value: Any) -> Any:
    """Under --no-header, and in pandas, a column may be called by a number."""
    return str(value) if type(value) is int else value


class GivenFrame(str):
    """A DataFrame in the place of a path. Messages and manifests show only that it is one."""

    frame: Any


def is_frame(value: Any) -> bool:
    """Of Spark or of pandas. Neither is imported to tell."""
    return hasattr(value, "sparkSession") or (hasattr(value, "columns") and hasattr(value, "iloc"))


def _as_table(value: Any) -> str | None:
    if is_frame(value):
        given = GivenFrame("the DataFrame")
        given.frame = value
        return given
    require(value is None or isinstance(value, str | os.PathLike), "should be a path or a DataFrame")
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def column_and_edges(text: str) -> tuple[str, list[float]]:
    name, _, numbers = text.rpartition("=")
    is_sound = name and all(re.fullmatch(r"[-+]?\d*\.?\d+", each.strip()) for each in numbers.split(","))
    require(is_sound, f"Cannot read --edges {text}. Give a column and where its ranges start, as in age=18,40,65.")
    edges = list(map(float, numbers.split(",")))
    require(edges == sorted(set(edges)), f"The numbers of --edges {text} must rise, and have no commas of their own.")
    return name, edges


def _as_values(value: Any) -> list:
    """Also from a set, an array or a Series."""
    is_many = hasattr(value, "__iter__") and not isinstance(value, str)
    values = (value.tolist() if hasattr(value, "tolist") else list(value)) if is_many else [value]
    require(values, "should name at least one item")
    names = [os.fspath(each) if isinstance(each, os.PathLike) else _as_name(each) for each in values]
    return sorted(names, key=str) if isinstance(value, set | frozenset) else names


Name = Annotated[str, BeforeValidator(_as_name)]
Names = Annotated[list[Name], BeforeValidator(_as_list)]
Path = Annotated[str, BeforeValidator(lambda value: os.fspath(value) if isinstance(value, os.PathLike) else value)]
Values = Annotated[list[str], BeforeValidator(_as_values)]
Positive = Annotated[int, Field(ge=1, le=2**31 - 1)]
Limit = Annotated[Positive | Literal["all"], BeforeValidator(_lower)]
PeriodOption = Annotated[Literal["day", "week", "month", "quarter", "half-year", "year"], BeforeValidator(_lower)]
Table = Annotated[Any, BeforeValidator(_as_table)]
# For an option of another type, as in Annotated[list[Positive], COMMA_SEPARATED].
ANY_CASE, REPEATABLE, COMMA_SEPARATED = map(BeforeValidator, (_lower, _as_list, _split_commas))
