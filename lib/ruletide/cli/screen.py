"""Standard output, be it a terminal or a pipe."""

import sys

import click
from rich.console import Console, Group, RenderableType

# Output to a pipe has no width, and wrapped names would defeat grep.
PIPE_WIDTH = 400


class Screen:
    def __init__(self) -> None:
        self.is_terminal = sys.stdout.isatty()
        self.console = Console(width=None if self.is_terminal else PIPE_WIDTH)

    def lines(self, *parts: RenderableType) -> list[str]:
        with self.console.capture() as captured:
            self.console.print(Group(*parts))
        return [line.rstrip(" ") for line in captured.get().split("\n")[:-1]]

    def print(self, *parts: RenderableType) -> None:
        if parts:
            click.echo("\n".join(self.lines(*parts)), color=True)
