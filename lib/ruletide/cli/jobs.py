"""The commands that run a job. Their options are made from the settings."""

from collections.abc import Callable
from inspect import get_annotations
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


class _JobCommand(Command):
    """Lists options under the headings of the settings that declare them."""

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        from ruletide.scores.estimators import BUILT_IN

        sections: dict[str, list[tuple[str, str]]] = {}
        for option in self.get_params(context):
            if entry := option.get_help_record(context):
                sections.setdefault(getattr(option, "heading", "Other"), []).append(entry)
        if "Rules" in sections:
            sections["Estimators (n records hold the antecedent, c hold the whole rule)"] = [
                (name, estimator.summary) for name, estimator in BUILT_IN.items()
            ]
        for heading, entries in sections.items():
            with formatter.section(heading):
                formatter.write_dl(entries)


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
        owner = next(model for model in settings.__mro__ if name in get_annotations(model))
        option.heading = owner.__doc__  # type: ignore[attr-defined]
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
    """


@_job(MineSettings)
def mine() -> None:
    """Find the strongest rules in each period.

    INPUT is Parquet, CSV, JSON Lines, workbooks, basket files or Delta tables: files, folders or globs. With none of
    --items, --item, --text, --one-hot and --wide, each line is a record. Run again, it recomputes only the periods
    that changed.
    """


@_job(ItemsetSettings)
def itemsets() -> None:
    """Find the sets of items that occur together most.

    By default these are the 10,000 commonest closed itemsets of two or more items in each period, with no support to
    guess. With --min-support or --min-count alone, all that reach it are listed. INPUT is as for `mine`.
    """


@_job(EvaluateSettings)
def evaluate() -> None:
    """Tell which estimator and parameter to trust on your data.

    With --truth, each estimator is tuned on one period and scored by its recall on the next. Without, rules are
    judged by how well they hold in the next period.
    """


@_job(RecommendSettings, "DIR")
def recommend() -> None:
    """Suggest items for each record, from the companions or rules in DIR."""
