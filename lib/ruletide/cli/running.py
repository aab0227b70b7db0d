"""Running a job from the command line, and its closing summary."""

import json
import os
import shlex
import time
from dataclasses import asdict
from typing import Any

import click
import pyarrow.compute as pc
from rich.console import RenderableType

import ruletide
from ruletide.cli.overview import print_findings
from ruletide.cli.progress import progress
from ruletide.cli.screen import Screen, summary_table
from ruletide.errors import listing, printable
from ruletide.explore.choice import RowChoice
from ruletide.explore.contents import Contents, Selection
from ruletide.explore.layouts import table_grid
from ruletide.explore.terminal import evaluation_tables, titled_table
from ruletide.jobs.summary import Summary, counted
from ruletide.location import Location
from ruletide.store.folder import ResultFolder

PREVIEW_ROWS = 5
BROWSING = ("show {}", "report {}", "review {}")
NEXT_STEPS = {"recommend": ("show {}",), "evaluate": ("review {}", "show {} --table comparison")}


def run_job(command: str, arguments: list[Any], options: dict[str, Any], out: str, as_json: bool) -> None:
    started = time.monotonic()
    try:
        with progress():
            summary = getattr(ruletide, command)(*arguments, **options).summary
    except KeyboardInterrupt:
        click.echo("Stopped.", err=True)
        os._exit(1)  # Python would wait for a thread that is deep in a kernel. The folder has been put in order.
    seconds = time.monotonic() - started
    if as_json:
        click.echo(json.dumps({"command": command, "out": out, "seconds": round(seconds, 1), **asdict(summary)}))
    else:
        _print_result(Contents(ResultFolder(Location.of(out))), summary, out, seconds)


def _print_result(contents: Contents, summary: Summary, out: str, seconds: float) -> None:
    folder = contents.folder
    lines = [(heading, printable(line)) for heading, line in _summary_lines(folder, summary, out, seconds)]
    if (command := folder.manifest["command"]) == "discover":
        print_findings(contents, RowChoice(), out, lines)
        return

    screen = Screen()
    if command in ("mine", "itemsets") and (summary.rules or summary.itemsets):
        screen.print(*_preview(contents, "rules" if summary.rules else "itemsets"))
    if folder.has("metrics"):
        screen.print(*evaluation_tables(contents, Selection(), details=folder.has("tuning")))
    screen.print(summary_table(lines))


def _preview(contents: Contents, table: str) -> list[RenderableType]:
    """The best of the first ranking, in the largest group of the latest complete period."""
    unit = contents.largest(Selection(rankings=tuple(contents.rankings[:1])))
    best = contents.folder.read(table, where=unit.where & (pc.field("rank") <= PREVIEW_ROWS))
    return [titled_table(table_grid(contents, table, best.sort_by("rank")))] if len(best) else []


def _summary_lines(folder: ResultFolder, summary: Summary, out: str, seconds: float) -> list[tuple[str, str]]:
    command, settings = folder.manifest["command"], folder.manifest["settings"]
    read, periods = _what_was_read(summary, settings), f" in {counted(summary.periods, 'period')}"
    dropped = ("Dropped", "; ".join(f"{reason} ({count:,})" for reason, count in summary.dropped.items()))
    engine = ("Engine", summary.engine + f", because {summary.engine_reason}" * bool(summary.engine_reason))
    wrote = ("Wrote", f"{_what_was_written(command, summary, settings)} to {out} in {seconds:.1f} s")
    outcome = [*_update_lines(summary), *(("Note", note) for note in summary.notes), wrote]
    if command == "discover":  # It leaves the screen to the findings, which name their own next steps.
        counts = f"{read}; {counted(summary.records, 'record')}{periods * (summary.periods > 1)}"
        return [("Read", counts), dropped, *[engine] * (summary.engine != "embedded"), *outcome]
    records = ("Records", f"{summary.records:,}{periods * bool(summary.periods)}")
    commands = "  |  ".join(f"ruletide {step.format(shlex.quote(out))}" for step in NEXT_STEPS.get(command, BROWSING))
    return [
        ("Read", read),
        dropped,
        records,
        engine,
        ("Chose", _what_was_fitted(summary)),
        *outcome,
        ("Next", commands),
    ]


def _what_was_read(summary: Summary, settings: dict[str, Any]) -> str:
    if not (summary.files or summary.rows):
        return "nothing: no file has changed"
    origin = counted(summary.files, "file") if summary.files else settings["from_table"]
    return f"{counted(summary.rows, 'row')} from {origin}"


def _what_was_fitted(summary: Summary) -> str:
    return "; ".join(
        f"{name}: {values[0]:g}" + f" to {values[-1]:g}, by period" * (len(values) > 1)
        for name, values in summary.fitted.items()
    )


def _what_was_written(command: str, summary: Summary, settings: dict[str, Any]) -> str:
    return {
        "mine": counted(summary.rules, "rule"),
        "itemsets": counted(summary.itemsets, f"{settings.get('kind')} itemset"),
        "recommend": counted(summary.recommendations, "recommendation"),
    }.get(command, "tables and report.html")


def _update_lines(summary: Summary) -> list[tuple[str, str]]:
    if not (summary.unchanged or summary.kept or summary.removed):
        return []
    return [
        ("Recomputed", listing(summary.recomputed, 12) or "no period"),
        ("Unchanged", listing(summary.unchanged)),
        ("Kept", listing(summary.kept)),
        ("Removed", listing(summary.removed, 12)),
    ]
