"""What every command has in common."""

import inspect
from collections import Counter
from collections.abc import Mapping
from typing import Any

import click

from ruletide.cli.without_pandas import start_arrow_without_pandas
from ruletide.errors import InputError

EXAMPLES, OTHER = "Examples:", "Other"


class Command(click.Command):
    """Its help lists the options under the headings of `sections`, and ends with the examples in its docstring."""

    def __init__(self, *arguments: Any, sections: Mapping[str, str] | None = None, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.sections = sections or {}
        self.help, _, examples = inspect.cleandoc(self.help or "").partition(EXAMPLES)
        self.examples = examples.strip("\n").splitlines()

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        """Refuses a second value for an option that takes one, where click would drop the first without a word."""
        _, _, given = self.make_parser(context).parse_args(list(args))
        for option, times in Counter(given).items():
            is_single = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
            if is_single and times > 1 and not context.resilient_parsing:
                raise InputError(f"{option.opts[0]} takes one value, and was given {times} times. Give it once.")
        return super().parse_args(context, args)

    def invoke(self, context: click.Context) -> Any:
        start_arrow_without_pandas()
        return super().invoke(context)

    def grouped(self, parameters: list[click.Parameter]) -> dict[str, list[click.Option]]:
        rest = {option.opts[0]: option for option in parameters if isinstance(option, click.Option)}
        groups = {
            heading: [rest.pop(name) for name in names.split() if name in rest]
            for heading, names in self.sections.items()
        }
        groups[OTHER if self.sections else "Options"] = list(rest.values())
        return {heading: options for heading, options in groups.items() if options}

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, options in self.grouped(self.get_params(context)).items():
            with formatter.section(heading):
                formatter.write_dl([entry for option in options if (entry := option.get_help_record(context))])

    def format_epilog(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        """Unwrapped, so that they can be copied."""
        formatter.write("\n".join(["", EXAMPLES, *self.examples, ""]))
