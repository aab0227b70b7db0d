"""The `ruletide` command."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

import click

from ruletide import __version__
from ruletide.cli import browsing, jobs
from ruletide.errors import RuletideError, printable

COMMANDS = [
    jobs.discover,
    jobs.mine,
    jobs.itemsets,
    jobs.evaluate,
    jobs.recommend,
    browsing.show,
    browsing.rate,
    browsing.review,
    browsing.report,
]


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_Commands, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120}
)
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
