"""One screen of a discovery's findings, as many as there is room for."""

import math
import shlex

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ruletide.cli.screen import Screen, summary_table
from ruletide.errors import printable
from ruletide.explore.contents import Contents, Selection
from ruletide.explore.findings import Finding, Overview, Topic, overview_of

INDENT, HANGING = "  ", "    "
# A bundle is cut off here in any terminal, and in a pipe.
BUNDLE_LINES, BUNDLE_LENGTH = 2, 200


def print_findings(contents: Contents, selection: Selection, path: str, summary: list[tuple[str, str]]) -> None:
    """The findings, the lines of `summary`, and the commands that lead on."""
    screen, overview = Screen(), overview_of(contents, selection)
    console, closing = screen.console, summary_table(summary)
    margin = max(len(heading) for heading, line in [*summary, ("Next", "...")] if line) + 2
    commands = [
        Text.assemble((("" if place else "Next").ljust(margin), "bold"), printable(command))
        for place, command in enumerate(_next_commands(overview, selection, path))
    ]
    taken = 1 + len(screen.lines(closing)) + sum(math.ceil(command.cell_len / console.width) for command in commands)
    screen.print(*_finding_lines(overview, console, screen.height - taken), Text(), closing)
    console.print(*commands, sep="\n", soft_wrap=True)  # The terminal wraps them, so that they can be copied whole.


def _next_commands(overview: Overview, selection: Selection, path: str) -> list[str]:
    show = ["ruletide", "show", path, *([] if selection.period is None else ["--period", selection.period])]
    if not overview.topics:
        return [shlex.join([*show, "--table", "items"])]
    groups = [word for _, value in overview.unit.group for word in ("--group", value)]
    first, *others = sorted(dict.fromkeys(topic.table for topic in overview.topics), key=lambda table: table != "links")
    return [
        shlex.join([*show, *groups, "--table", first]) + f"  # or {', '.join([*others, 'rules'])}",
        shlex.join([*show, "--table", "companions", "--out", "together.csv"]),
    ]


def _finding_lines(overview: Overview, console: Console, height: int) -> list[Text]:
    """Every topic has its first finding, whatever the height. Then they take turns."""
    topics = overview.topics
    entries = [[_entry(finding, console) for finding in topic.findings] for topic in topics]

    def lines(counts: list[int], spaced: bool) -> list[Text]:
        gap, found = [Text()] * spaced, _wrapped(Text(overview.title, "bold"), console, "", "")
        for topic, told, count in zip(topics, entries, counts, strict=True):
            found += [*gap, *_wrapped(_heading(topic), console, "", INDENT)]
            found += [line for entry in told[:count] for line in entry]
        if overview.absent:
            found += [*gap, *_wrapped(Text(overview.absent), console, "", "")]
        return found

    counts = [1] * len(topics)
    spaced = len(lines([2] * len(topics), spaced=True)) <= height
    for turn in range(1, max(map(len, entries), default=0)):
        for place in range(len(topics)):
            more = [count + (at == place) for at, count in enumerate(counts)]
            if counts[place] == turn and len(lines(more, spaced)) <= height:
                counts = more
    return lines(counts, spaced)


def _heading(topic: Topic) -> Text:
    return Text.assemble((topic.heading, "bold cyan"), (f": {topic.meaning}", "dim"))


def _entry(finding: Finding, console: Console) -> list[Text]:
    if finding.members:
        return _bundle(finding, console)
    subject, evidence = Text(finding.subject), Text(finding.evidence, "dim")
    if cell_len(f"{INDENT}{subject}: {evidence}") <= console.width:
        return [Text.assemble(INDENT, subject, ": ", evidence)]
    return _wrapped(subject, console, INDENT, HANGING) + _wrapped(evidence, console, HANGING, HANGING)


def _bundle(finding: Finding, console: Console) -> list[Text]:
    """As many members as fit, and at least two."""
    lines: list[Text] = []
    for count in range(2, len(finding.members) + 1):
        left_out = len(finding.members) - count
        line = Text.assemble(" + ".join(finding.members[:count]), (f" + {left_out:,} more" * bool(left_out), "dim"))
        longer = _wrapped(line, console, INDENT, HANGING)
        if not lines or (len(longer) <= BUNDLE_LINES and len(line) <= BUNDLE_LENGTH):
            lines = longer
        elif left_out > 1:
            break
    return lines


def _wrapped(line: Text, console: Console, first: str, later: str) -> list[Text]:
    if cell_len(first) + line.cell_len <= console.width:
        return [Text.assemble(first, line)]
    parts = line.wrap(console, max(console.width - len(later), 1), overflow="fold")
    return [Text.assemble(later if place else first, part) for place, part in enumerate(parts)]
