"""One screen of a discovery's findings, as many as there is room for."""

import math
import shlex
from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ruletide.cli.screen import Screen, summary_table
from ruletide.errors import printable
from ruletide.explore.choice import RowChoice
from ruletide.explore.contents import Contents
from ruletide.explore.findings import TOLD, Finding, Overview, Topic, abridged, overview_of

INDENT, HANGING = "  ", "    "
BUNDLE_WIDTH = 120  # also in a pipe
# Blank lines, and a bundle's second line, are spent only where each topic still gets this many findings.
ROOMY_FINDINGS = 2
# Many notes make a small terminal scroll, and do not crowd the findings out.
FEWEST_LINES = 12


def print_findings(contents: Contents, choice: RowChoice, path: str, summary: list[tuple[str, str]]) -> None:
    """The findings, the lines of `summary`, and the commands that lead on."""
    screen, overview = Screen(), overview_of(contents, contents.select(choice.period, choice.group), choice.category)
    console, closing = screen.console, summary_table(summary)
    margin = max(len(heading) for heading, line in [*summary, ("Next", "...")] if line) + 2
    commands = [
        Text.assemble((("" if place else "Next").ljust(margin), "bold"), printable(command))
        for place, command in enumerate(_next_commands(overview, choice, path))
    ]
    taken = 1 + len(screen.lines(closing)) + sum(math.ceil(command.cell_len / console.width) for command in commands)
    screen.print(*_finding_lines(overview, console, max(screen.height - taken, FEWEST_LINES)), Text(), closing)
    console.print(*commands, sep="\n", soft_wrap=True)  # The terminal wraps them, so that they can be copied whole.


def _next_commands(overview: Overview, choice: RowChoice, path: str) -> list[str]:
    chosen = {"--period": choice.period, "--category": choice.category}
    show = ["ruletide", "show", path, *(str(word) for pair in chosen.items() if pair[1] is not None for word in pair)]
    groups = [word for _, value in overview.unit.group for word in ("--group", value)]
    if not overview.topics:
        return [shlex.join([*show, *groups, "--table", "items"]) + "  # what was read"]
    first, *others = sorted(dict.fromkeys(topic.table for topic in overview.topics), key=lambda table: table != "links")
    return [
        shlex.join([*show, *groups, "--table", first]) + f"  # or {', '.join(others or ['rules'])}",
        shlex.join([*show, "--out", "findings.xlsx"]),
        shlex.join([*show, "--table", "companions", "--out", "together.csv"]),
    ]


def _finding_lines(overview: Overview, console: Console, height: int) -> list[Text]:
    """Every topic has its first finding. Then they take turns, the links first, while there is room."""
    topics = overview.topics

    def lines(counts: list[int], is_roomy: bool) -> list[Text]:
        gap, found = [Text()] * is_roomy, _wrapped(Text(overview.title, "bold"), console, "", "")
        for topic, count in zip(topics, counts, strict=True):
            found += [*gap, *_wrapped(_heading(topic), console, "", INDENT)]
            found += [line for finding in topic.findings[:count] for line in _entry(finding, console, is_roomy)]
        if overview.absent:
            found += [*gap, *_wrapped(Text(overview.absent), console, "", "")]
        return found

    counts, is_roomy = [1] * len(topics), len(lines([ROOMY_FINDINGS] * len(topics), is_roomy=True)) <= height
    for turn in range(1, TOLD):
        for place in sorted(range(len(topics)), key=lambda place: topics[place].title != "Links"):
            more = [count + (at == place) for at, count in enumerate(counts)]
            if counts[place] == turn and len(lines(more, is_roomy)) <= height:
                counts = more
    return lines(counts, is_roomy)


def _heading(topic: Topic) -> Text:
    return Text.assemble((topic.heading, "bold cyan"), (f": {topic.meaning}", "dim"))


def _entry(finding: Finding, console: Console, is_roomy: bool) -> list[Text]:
    if finding.members:
        rows = _packed(finding.members, min(console.width, BUNDLE_WIDTH) - len(HANGING), 2 if is_roomy else 1)
        return [
            line
            for at, row in enumerate(rows)
            for line in _wrapped(Text(row), console, HANGING if at else INDENT, HANGING)
        ]
    subject, evidence = Text(finding.subject), Text(finding.evidence, "dim")
    if cell_len(f"{INDENT}{subject}: {evidence}") <= console.width:
        return [Text.assemble(INDENT, subject, ": ", evidence)]
    return _wrapped(subject, console, INDENT, HANGING) + _wrapped(evidence, console, HANGING, HANGING)


def _packed(members: Sequence[str], width: int, most_rows: int) -> list[str]:
    """As many whole names as fit, and at least two."""
    for count in range(min(len(members), width), 1, -1):
        rows = [members[0]]
        for name in abridged(members, count)[1:]:
            rows[-1:] = [longer] if cell_len(longer := f"{rows[-1]} + {name}") <= width else [rows[-1], f"+ {name}"]
        if len(rows) <= most_rows:
            break
    return rows


def _wrapped(line: Text, console: Console, first: str, later: str) -> list[Text]:
    if cell_len(first) + line.cell_len <= console.width:
        return [Text.assemble(first, line)]
    parts = line.wrap(console, max(console.width - len(later), 1), overflow="fold")
    return [Text.assemble(later if place else first, part) for place, part in enumerate(parts)]
