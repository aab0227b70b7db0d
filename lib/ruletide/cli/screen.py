"""Standard output, be it a terminal or a pipe."""

import sys

import click
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

# Output to a pipe has no width, and wrapped names would defeat grep.
PIPE_WIDTH = 400
SHORTEST, TALLEST = 24, 40


class Screen:
    def __init__(self) -> None:
        self.is_terminal = sys.stdout.isatty()
        self.console = Console(width=None if self.is_terminal else PIPE_WIDTH, emoji=False, highlight=False)

    @property
    def height(self) -> int:
        """The lines of one screen, less one for the next prompt."""
        return min(max(self.console.height, SHORTEST), TALLEST) - 1 if self.is_terminal else TALLEST - 1

    def lines(self, *parts: RenderableType) -> list[str]:
        with self.console.capture() as captured:
            self.console.print(Group(*parts))
        return [line.rstrip(" ") for line in captured.get().split("\n")[:-1]]

    def print(self, *parts: RenderableType) -> None:
        if parts:
            click.echo("\n".join(self.lines(*parts)), color=True)


def summary_table(lines: list[tuple[str, str]]) -> Table:
    """Headings beside their texts, which are printable already. One with no text is left out."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for heading, line in lines:
        if line:
            table.add_row(heading, Text(line))
    return table
