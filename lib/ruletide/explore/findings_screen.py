"""The findings as lines of a terminal, as many as there is room for."""

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ruletide.explore.findings import Finding, Overview, Topic

INDENT, HANGING = "  ", "    "
# A bundle is cut off here in any terminal, and in a pipe.
BUNDLE_LINES, BUNDLE_LENGTH = 2, 200


def finding_lines(overview: Overview, console: Console, height: int) -> list[Text]:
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
