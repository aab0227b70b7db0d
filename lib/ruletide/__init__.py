"""Association rules on Apache Spark: exact, per period, with no minimum support to guess."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ruletide.api import Result, discover, evaluate, itemsets, mine, recommend
    from ruletide.errors import InputError, RuletideError
    from ruletide.explore import StoredResult
    from ruletide.explore import open_result as open
    from ruletide.scores.estimator import Estimator, Parameter

__version__ = "0.1.0"
__all__ = [
    "Estimator",
    "InputError",
    "Parameter",
    "Result",
    "RuletideError",
    "StoredResult",
    "discover",
    "evaluate",
    "itemsets",
    "mine",
    "open",
    "recommend",
]

# Imported on first use, so that `--help` and the executors load only what they need.
_HOMES = {
    **dict.fromkeys(["Result", "discover", "evaluate", "itemsets", "mine", "recommend"], "api"),
    **dict.fromkeys(["StoredResult", "open"], "explore"),
    **dict.fromkeys(["InputError", "RuletideError"], "errors"),
    **dict.fromkeys(["Estimator", "Parameter"], "scores.estimator"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ruletide' has no attribute {name!r}")
    return getattr(import_module(f"ruletide.{_HOMES[name]}"), "open_result" if name == "open" else name)
