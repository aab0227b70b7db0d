"""What `show` prints or writes for each kind of result."""

import sys
from dataclasses import replace
from pathlib import PurePath

import click
import pyarrow as pa
from rich.text import Text

from ruletide.cli.overview import print_findings
from ruletide.cli.screen import Screen
from ruletide.errors import printable, require
from ruletide.explore import StoredResult, open_result
from ruletide.explore.choice import RELEVANCE, SEARCHES, RowChoice
from ruletide.explore.contents import LATEST
from ruletide.explore.export import export, ids_changed_in_csv, text_chunks
from ruletide.explore.layouts import table_grid
from ruletide.explore.rows import first_rows
from ruletide.explore.sheets import findings_sheets
from ruletide.explore.terminal import evaluation_tables, titled_table
from ruletide.explore.workbook import write_workbook

TABLE_ROWS = 20
EXPORTS = ("csv", "json", "xlsx")
MAIN_TABLES = {"mine": "rules", "itemsets": "itemsets", "evaluate": "metrics", "recommend": "recommendations"}
# With no other options than these, `show` tells the outcome of the job, and lists no one table.
WHOLE_UNDER = {"discover": {"period", "group", "category"}, "evaluate": {"group", "limit"}}


def show_result(path: str, table: str | None, choice: RowChoice, style: str | None, out: str | None) -> None:
    result, style = open_result(path), _style(style, out)
    command = result.folder.manifest["command"]
    is_whole = not table and choice.given.keys() <= WHOLE_UNDER.get(command, set())
    if is_whole and (command, style) == ("evaluate", "table"):
        Screen().print(*evaluation_tables(result.contents, result.contents.select(group=choice.group), details=True))
    elif is_whole and (command, style) == ("discover", "table"):
        print_findings(result.contents, choice, path, [])
    elif is_whole and (command, style) == ("discover", "xlsx") and out:
        _export_findings(result, choice, out)
    else:
        _show_table(result, table or MAIN_TABLES.get(command, "rules"), choice, style, out)


def _show_table(result: StoredResult, table: str, choice: RowChoice, style: str, out: str | None) -> None:
    if table == "companions" and choice.period is None:  # A shop wants one list for each item.
        choice = replace(choice, period=LATEST)
    if style == "table":
        _print_table(result, table, choice)
    else:
        _export(result.arrow_table(table, **choice.given), table, style, out)


def _style(style: str | None, out: str | None) -> str:
    if out is None:
        require(style != "xlsx", "A workbook cannot be printed. Name its file, as in --out rules.xlsx.")
        return style or "table"
    ending = PurePath(out).suffix.lower().removeprefix(".")
    style = style or ending
    require(style in EXPORTS, "--out writes an export. End its name with .csv, .json or .xlsx, or give that --format.")
    require(
        style == ending or ending not in (*EXPORTS, "html", "parquet", "xls"),
        f"--format {style} does not fit the name {out}. End it with .{style}.",
    )
    return style


def _export_findings(result: StoredResult, choice: RowChoice, out: str) -> None:
    sheets = findings_sheets(result, choice)
    file = write_workbook(sheets, out)
    click.echo(printable(f"Wrote the sheets {', '.join(sheet.name for sheet in sheets)} to {file}"))


def _export(rows: pa.Table, table: str, style: str, out: str | None) -> None:
    if out is None:
        sys.stdout.writelines(text_chunks(rows, style))
    else:
        periods = rows["period"].unique() if "period" in rows.column_names else []
        of_period = f", period {periods[0]}," if len(periods) == 1 else ""
        file = export(rows, table, style, out)
        click.echo(printable(f"Wrote {len(rows):,} row{'s' * (len(rows) != 1)} of {table}{of_period} to {file}"))
    if style == "csv" and (changed := ids_changed_in_csv(rows, table)):
        click.echo(
            f"Note: ids that a spreadsheet or a terminal could obey were changed, such as {changed[0]!r} "
            f"({len(changed):,} in all). --format json keeps them exactly.",
            err=True,
        )


def _print_table(result: StoredResult, table: str, choice: RowChoice) -> None:
    limit = TABLE_ROWS if choice.limit is None else choice.limit
    found = result.arrow_table(table, **choice.given | {"limit": limit + 1})
    rows = first_rows(result.contents, table, found, limit)
    notes = _search_notes(result, choice)
    if len(found) > len(rows):
        notes.append(f"The first {limit:,}. --limit shows more, and --format csv exports all.")
    if choice.sort == RELEVANCE:
        notes += _relevance_notes(result)

    if len(found):
        shown = titled_table(table_grid(result.contents, table, rows, choice.sort), spaced=False)
    elif len(result.folder.dataset(table).head(1)):
        shown = Text("Nothing matches.")
    else:
        reasons = result.folder.manifest.get("summary", {}).get("notes", []) if table in MAIN_TABLES.values() else []
        shown = Text(printable(" ".join([f"The table {table} has no rows.", *reasons])))
    Screen().print(shown, *(Text(printable(note), style="dim") for note in notes))


def _search_notes(result: StoredResult, choice: RowChoice) -> list[str]:
    """A part of a name may find more than was meant."""
    searches = {option: str(text) for option, text in choice.given.items() if option in SEARCHES}
    return [
        f"--{option} {text!r} matches {found:,} items."
        for option, text in searches.items()
        if (found := len(result.items.search(text))) > 1
    ]


def _relevance_notes(result: StoredResult) -> list[str]:
    if not result.store.current():
        return ["No rule is rated yet, so this is the estimator's order. Use `ruletide rate` or `ruletide review`."]
    return [] if result.folder.has("history") else ["The time-series terms are off: mine with --trends to use them."]
