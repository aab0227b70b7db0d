"""`show`, `rate`, `review` and `report`. Each imports its work late, so that `--help` answers at once."""

import sys
from typing import Any

import click

from ruletide.cli.command import Command
from ruletide.errors import printable, require


def _weights(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    weights = dict(pair.partition("=")[::2] for pair in given)
    require(len(weights) == len(given), "--weight names one weight twice. Give each once.")
    return weights


folder_argument = click.argument("folder", metavar="DIR")
weight_option = click.option(
    "--weight",
    "weights",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_weights,
    help="A relevance weight from 0 to 1: similar, words, omega1 to omega6, dislike or breadth. Repeatable.",
)


@click.command(
    cls=Command,
    sections={
        "Which rows": "--table --period --group --estimator --item --antecedent --consequent --category --limit",
        "Filters": "--min-count --min-support --min-confidence --min-lift",
        "Order": "--sort --reverse --unrated --weight",
        "Export": "--format --out",
    },
)
@folder_argument
@click.option("--table", metavar="NAME", help="Any table of the folder, such as links or bundles.  [default: rules]")
@click.option(
    "--period",
    metavar="LABEL",
    help="Only this period, or latest.  [default: all, the latest complete one first; for companions, latest]",
)
@click.option("--group", multiple=True, metavar="[COL=]VALUE", help="Only this group of --by. Once for each column.")
@click.option("--estimator", metavar="NAME", help="Only this estimator.")
@click.option("--item", metavar="ITEM", help="Only rows with this item: its name or label, or else a part of either.")
@click.option("--antecedent", metavar="ITEM", help="The same, on the left of a rule.")
@click.option("--consequent", metavar="ITEM", help="The same, on the right.")
@click.option("--category", metavar="[COL=]NAME", help="Only rows with an item of this category of the item table.")
@click.option("--min-count", metavar="N", help="The least number of records that hold the whole rule or pair.")
@click.option("--min-support", metavar="SHARE", help="The same as a share of all records.")
@click.option("--min-confidence", metavar="SHARE", help="The least confidence.")
@click.option("--min-lift", metavar="X", help="The least lift.")
@click.option(
    "--sort",
    default="rank",
    show_default=True,
    metavar="COLUMN",
    help="Any column, the best or largest first. relevance gives each rule once, in the order that your ratings give.",
)
@click.option("--reverse", is_flag=True, help="The other way round.")
@click.option("--unrated", is_flag=True, help="With --sort relevance, leave out the rules that you have rated.")
@weight_option
@click.option("--limit", type=click.IntRange(min=0), metavar="N", help="Rows to show.  [default: 20; in exports, all]")
@click.option(
    "--format",
    "style",
    type=click.Choice(["table", "csv", "json", "xlsx"]),
    help="[default: table, or as the name given to --out ends]",
)
@click.option("--out", metavar="FILE", help="Write the export here. It replaces nothing but an earlier export.")
def show(folder: str, table: str | None, style: str | None, out: str | None, **choice: Any) -> None:
    """Read, search or export a result.

    It lists the rules, or the table that --table names. Of a discovery, with no option but --period, --group and
    --category, it gives the findings: on one screen, or as a workbook with a sheet for each kind.

    Examples:
      ruletide show DIR --table links --item "lunch bag"
      ruletide show DIR --consequent jam --min-count 20 --sort lift
      ruletide show DIR --table companions --format csv > together.csv
      ruletide show DIR --category Dairy --out findings.xlsx
    """
    from ruletide.cli.showing import show_result
    from ruletide.explore.choice import RowChoice

    show_result(folder, table, RowChoice(**choice), style, out)


@click.command(cls=Command)
@folder_argument
@click.option("--antecedent", multiple=True, required=True, metavar="ITEM", help="By name or label. Repeatable.")
@click.option("--consequent", multiple=True, required=True, metavar="ITEM", help="By name or label.")
@click.option("--relevant", is_flag=True, help="Raise rules like this one.")
@click.option("--not-relevant", is_flag=True, help="Sink rules like this one.")
@click.option("--clear", is_flag=True, help="Take the rating back.")
def rate(
    folder: str, antecedent: list[str], consequent: list[str], relevant: bool, not_relevant: bool, clear: bool
) -> None:
    """Rate a rule as relevant or not.

    `show --sort relevance` and `review` then reorder the rest.

    Examples:
      ruletide rate DIR --antecedent tea --consequent jam --relevant
    """
    if relevant + not_relevant + clear != 1:
        raise click.UsageError("Give exactly one of --relevant, --not-relevant and --clear.")
    from ruletide.explore import open_result

    result = open_result(folder)
    rule = result.rate(antecedent, consequent, None if clear else relevant)
    outcome = "Rating cleared" if clear else "Rated relevant" if relevant else "Rated not relevant"
    click.echo(f"{outcome}: {printable(result.items.describe(rule))}")


@click.command(cls=Command)
@folder_argument
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="[default: 8765, or any free one]")
@click.option("--browser/--no-browser", default=True, help="Open the page in a browser.  [default: open it]")
@weight_option
def review(folder: str, port: int | None, browser: bool, weights: dict[str, str]) -> None:
    """Explore a result on a local page. Rate rules there, and watch the rest reorder.

    Examples:
      ruletide review DIR
      ruletide review DIR --port 9000 --no-browser
    """
    import threading
    import webbrowser
    from contextlib import ExitStack

    from ruletide.explore import open_result
    from ruletide.explore.page.access import forwarding_file
    from ruletide.explore.page.server import serve

    def announce(address: str) -> None:
        click.echo(f"Review page: {address}  (Ctrl+C stops it; every rating is saved at once)")
        if browser and sys.stdout.isatty():
            file = while_serving.enter_context(forwarding_file(address))
            threading.Thread(target=webbrowser.open, args=[file], daemon=True).start()

    with ExitStack() as while_serving:
        serve(open_result(folder), weights, port, announce)


@click.command(cls=Command)
@folder_argument
@click.option("--out", metavar="FILE", help="Where to write it.  [default: DIR/report.html]")
def report(folder: str, out: str | None) -> None:
    """Write one HTML file about a result, which opens offline.

    Examples:
      ruletide report DIR --out quarter.html
    """
    from ruletide.explore import open_result

    click.echo(f"Report: {printable(open_result(folder).report(out))}")
