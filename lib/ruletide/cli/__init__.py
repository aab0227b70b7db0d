"""The `ruletide` command."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from ruletide import __version__
from ruletide.errors import RuletideError, printable

# Each command's module, imported only when it is asked for: reading a result needs none of the jobs' settings.
HOMES = {
    **dict.fromkeys(["discover", "mine", "itemsets", "evaluate", "recommend"], "ruletide.cli.jobs"),
    **dict.fromkeys(["show", "rate", "review", "report"], "ruletide.cli.browsing"),
}


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(HOMES)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name not in HOMES:  # so that click can offer the nearest
            self.commands = {each: getattr(import_module(home), each) for each, home in HOMES.items()}
            return None
        return getattr(import_module(HOMES[name]), name)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__, prog_name="ruletide")
def ruletide() -> None:
    """Association rules on Apache Spark: exact, per period, with no minimum support to guess.

    Start with `discover`. Name the columns that say which rows belong together, and which item each row is:

    \b
      ruletide discover sales.csv --record invoice --item product --out found
      ruletide show found --table links --item tea

    Add `--time date --period month` to see what changed. A file with one basket a line needs only --out.
    """


def main(arguments: Sequence[str] | None = None) -> None:
    # Most of the objects are the libraries', and scanning them for garbage only slows a short run.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # No job multiplies matrices, and OpenBLAS's idle threads spin on the cores at first.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # To find them, it reads every installed package's files.
    # Under cron the locale may be ASCII, which has no arrow for a rule and no room for most items.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    run_guarded(ruletide, arguments)


def run_guarded(command: click.Command, arguments: Sequence[str] | None = None) -> None:
    """Exit status: 0 done, 2 wrong options or input, 1 anything else."""
    try:
        command(arguments, prog_name="ruletide")
    except RuletideError as error:
        click.echo(f"Error: {printable(str(error))}", err=True)
        sys.exit(error.exit_status)
    except Exception as error:
        if os.environ.get("RULETIDE_TRACEBACK"):
            raise
        lines = [line.strip() for line in str(error).splitlines() if line.strip() and not line.startswith("\t")]
        # Spark puts a task's own error last, after its traceback.
        cause = printable(lines[-1])[:500] if lines else ""
        click.echo(f"Error: {type(error).__name__}: {cause} (RULETIDE_TRACEBACK=1 shows the details.)", err=True)
        sys.exit(1)
