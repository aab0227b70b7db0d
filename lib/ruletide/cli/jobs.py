"""The commands that run a job. Their options are made from the settings."""

from collections.abc import Callable
from typing import Any, get_origin

import click

from ruletide.cli.command import Command
from ruletide.settings import (
    DiscoverSettings,
    EvaluateSettings,
    InputSettings,
    ItemsetSettings,
    MineSettings,
    RecommendSettings,
    spelled,
)

SECTIONS = {
    "Where the items are": "--record --item --items --item-separator --one-hot --wide --baskets --ignore",
    "Tables of attributes": "--attributes --target --bins --edges --discrete",
    "Text": "--text --words --vocabulary",
    "Reading": "--from-table --where --sheet --no-header --encoding --skip-bad-rows",
    "Periods and groups": "--time --period --time-format --time-zone --period-column --by --min-records",
    "Labels, categories and money": (
        "--label --fold-case --exclude --max-record-size --item-table --item-key --item-sheet --level --across --value"
    ),
    "What to list": (
        "--kind --estimator --top --top-per-antecedent --min-size --max-size --max-antecedent --keep-redundant "
        "--classic --max-consequent --combine --no-fill --measure --trends"
    ),
    "Filters": "--min-count --min-support --min-confidence --min-lift --significance --antecedents --consequents",
    "Measuring": "--truth --ranks --tune-at --hit-rate-at",
    "Running": "--out --to-tables --engine --keep-stored --follow-input --recut --config --json",
}


class _JobCommand(Command):
    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        from ruletide.scores.estimators import BUILT_IN

        super().format_options(context, formatter)
        if any(option.name == "max_antecedent" for option in self.params):
            with formatter.section("Estimators (n records hold the antecedent, c hold the whole rule)"):
                formatter.write_dl([(name, estimator.summary) for name, estimator in BUILT_IN.items()])


def _options(settings: type[InputSettings]) -> list[click.Parameter]:
    options: list[click.Parameter] = []
    for name, field in settings.model_fields.items():
        extra: Any = field.json_schema_extra or {}
        shown = f"  [default: {field.default}]" if field.default else ""
        is_flag = field.annotation is bool
        option = click.Option(
            [spelled(name), name],
            is_flag=is_flag,
            default=None,
            multiple=get_origin(field.annotation) is list,
            metavar=extra.get("metavar"),
            help=f"{field.description}{shown}",
        )
        options.append(option)
    return [
        *options,
        click.Option(["--config"], metavar="FILE.toml", help="A job file of these options. The command line wins."),
        click.Option(["--json", "as_json"], is_flag=True, help="Print the summary as JSON, for a scheduler."),
    ]


def _job(settings: type[InputSettings], *arguments: str) -> Callable[[Callable[..., None]], click.Command]:
    def declare(function: Callable[..., None]) -> click.Command:
        def run(inputs: tuple[str, ...], as_json: bool, **options: Any) -> None:
            leading = [options.pop(argument.lower()) for argument in arguments]
            given = {name: value for name, value in options.items() if value not in (None, ())}
            out = settings.load(given).out
            if not out:
                raise click.UsageError("Name the result folder with --out.")
            from ruletide.cli.running import run_job

            run_job(function.__name__, [*leading, list(inputs) or None], given, out, as_json)

        parameters = [
            *(click.Argument([name]) for name in arguments),
            click.Argument(["inputs"], nargs=-1, metavar="INPUT..."),
        ]
        return _JobCommand(
            function.__name__,
            callback=run,
            params=parameters + _options(settings),
            help=function.__doc__,
            sections=SECTIONS,
            short_help=(function.__doc__ or "").partition("\n")[0],
        )

    return declare


@_job(DiscoverSettings)
def discover() -> None:
    """Find what goes together, what stands in for what, and what changed.

    It ends with one screen of findings, and writes links, bundles, substitutes, companions and rules; with periods or
    groups also what differs between them; and report.html.

    INPUT is Parquet, CSV, JSON Lines, workbooks, basket files or Delta tables: files, folders or globs. Where a row is
    one item of a record, give --record and --item. Without such options, each line is a record.

    Examples:
      ruletide discover baskets.txt --out found
      ruletide discover sales.xlsx --record invoice --item product --time date --period month --out found
      ruletide discover tickets.csv --text message --words --out found
    """


@_job(MineSettings)
def mine() -> None:
    """Find the strongest rules in each period.

    INPUT is Parquet, CSV, JSON Lines, workbooks, basket files or Delta tables: files, folders or globs. Unless an
    option says where the items are, each line is a record. Run again, it recomputes only the periods that changed.

    Examples:
      ruletide mine sales.csv --record invoice --item product --max-antecedent 2 --out rules
      ruletide mine customers.csv --attributes --target churn --out rules
      ruletide mine baskets.txt --classic --min-support 0.01 --min-confidence 0.5 --out rules
    """


@_job(ItemsetSettings)
def itemsets() -> None:
    """Find the sets of items that occur together most.

    By default these are the 10,000 commonest closed itemsets of two or more items in each period, with no support to
    guess. With --min-support or --min-count alone, all that reach it are listed. INPUT is as for `mine`.

    Examples:
      ruletide itemsets sales.csv --record invoice --item product --min-size 3 --out sets
      ruletide itemsets baskets.txt --kind maximal --min-support 0.01 --out sets
    """


@_job(EvaluateSettings)
def evaluate() -> None:
    """Tell which estimator and parameter to trust on your data.

    With --truth, each estimator is tuned on one period and scored by its recall on the next. Without, rules are
    judged by how well they hold in the next period.

    Examples:
      ruletide evaluate sales.csv --record invoice --item product --time date --period month --out trial
      ruletide evaluate news.parquet --text text --truth cities.csv --time date --period half-year --out trial
    """


@_job(RecommendSettings, "DIR")
def recommend() -> None:
    """Suggest items for each record, from the companions or rules in DIR.

    INPUT is read as it was for DIR, unless an option says where the items are.

    Examples:
      ruletide recommend found carts.csv --top 5 --out offers
    """
