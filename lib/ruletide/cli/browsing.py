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


@click.command(cls=Command)
@folder_argument
@click.option("--format", "style", type=click.Choice(["table", "csv", "json"]), default="table", show_default=True)
@click.option("--limit", type=click.IntRange(min=0), metavar="N", help="Rows to show.  [default: 20; csv, json: all]")
@click.option("--period", metavar="LABEL", help="Only this period. Without it, the latest complete one comes first.")
@click.option("--group", multiple=True, metavar="[COL=]VALUE", help="Only this group of --by. Once for each column.")
@click.option("--estimator", metavar="NAME", help="Only this estimator.")
@click.option("--item", metavar="ITEM", help="Only rules that hold this item, by its name or label.")
@click.option(
    "--sort",
    type=click.Choice(["rank", "relevance"]),
    default="rank",
    show_default=True,
    help="The estimator's order, or each rule once in the order that your ratings give.",
)
@click.option("--unrated", is_flag=True, help="With --sort relevance, leave out the rules that you have rated.")
@weight_option
def show(folder: str, style: str, limit: int | None, **choice: Any) -> None:
    """Print the rules of a result, or export them."""
    from ruletide.cli.showing import show_result
    from ruletide.explore import open_result

    show_result(open_result(folder), style, limit, choice)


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
    """Rate a rule, so that `show --sort relevance` and `review` reorder the rest."""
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
    """Rate rules on a local page, and watch the rest reorder."""
    import threading
    import webbrowser

    from ruletide.explore import open_result
    from ruletide.explore.review import create_app, serve

    def announce(address: str) -> None:
        click.echo(f"Review page: {address}  (Ctrl+C stops it; every rating is saved at once)")
        if browser and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    serve(create_app(open_result(folder), weights), port, announce)


@click.command(cls=Command)
@folder_argument
@click.option("--out", metavar="FILE", help="Where to write it.  [default: DIR/report.html]")
def report(folder: str, out: str | None) -> None:
    """Write one HTML file about a result, which opens offline."""
    from ruletide.explore import open_result

    click.echo(f"Report: {printable(open_result(folder).report(out))}")
