"""What `show` prints for each kind of result."""

import sys
from typing import Any

import pyarrow as pa
from rich.console import Console
from rich.text import Text

from ruletide.errors import InputError, printable
from ruletide.explore import StoredResult
from ruletide.explore.export import csv_chunks, json_chunks
from ruletide.explore.grids import plain_grid
from ruletide.explore.terminal import evaluation_tables, rules_table, titled_table

TABLE_ROWS = 20
EXPORTS = {"csv": csv_chunks, "json": json_chunks}
# Output to a pipe has no width, and wrapped names would defeat grep.
PIPE_WIDTH = 400


def show_result(result: StoredResult, style: str, limit: int | None, choice: dict[str, Any]) -> None:
    if style in EXPORTS:
        sys.stdout.writelines(EXPORTS[style](_rows(result, limit, choice)))
        return

    console = Console(width=None if sys.stdout.isatty() else PIPE_WIDTH)
    folder = result.folder
    limit = TABLE_ROWS if limit is None else limit
    if folder.manifest["command"] == "evaluate" and not _given(choice):
        console.print(*evaluation_tables(folder, details=True))
        return

    rows = _rows(result, limit + 1, choice)
    if not len(rows):
        notes = [] if _given(choice) else folder.manifest.get("summary", {}).get("notes", [])
        console.print(Text(printable(" ".join(["Nothing matches." if _given(choice) else "No rows.", *notes]))))
    elif folder.has("rules"):
        console.print(rules_table(rows[:limit]))
    else:
        console.print(titled_table(plain_grid(_main_table(result).capitalize(), rows[:limit])))
    if len(rows) > limit:
        console.print(Text(f"The first {limit:,}. --limit shows more, and --format csv exports all.", style="dim"))
    if choice["sort"] == "relevance":
        for note in _relevance_notes(result):
            console.print(Text(note, style="dim"))


def _given(choice: dict[str, Any]) -> set[str]:
    return {name for name, value in choice.items() if value and (name, value) != ("sort", "rank")}


def _main_table(result: StoredResult) -> str:
    return {"evaluate": "metrics", "recommend": "recommendations"}.get(result.folder.manifest["command"], "rules")


def _rows(result: StoredResult, limit: int | None, choice: dict[str, Any]) -> pa.Table:
    table = _main_table(result)
    if table == "rules":
        return result.arrow_rules(limit=limit, **choice)
    usable = {"period", "group", "estimator"} if table == "metrics" else set()
    if unusable := sorted(_given(choice) - usable):
        raise InputError(
            f"{result.folder.location} holds {table} and no rules, so --{unusable[0].removesuffix('s')} "
            "does not apply. Leave it out, or name a folder that `ruletide mine` wrote."
        )
    selection = result.contents.select(choice["period"], choice["group"], choice["estimator"])
    return result.folder.read(table, where=selection.where)[:limit]


def _relevance_notes(result: StoredResult) -> list[str]:
    if not result.store.current():
        return ["No rule is rated yet, so this is the estimator's order. Use `ruletide rate` or `ruletide review`."]
    return [] if result.folder.has("history") else ["The time-series terms are off: mine with --trends to use them."]
