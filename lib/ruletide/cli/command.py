"""What every command has in common."""

from collections import Counter

import click

from ruletide.errors import InputError


class Command(click.Command):
    """Refuses a second value for an option that takes one, where click would drop the first without a word."""

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(context).parse_args(list(args))
        for option, times in Counter(given).items():
            is_single = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
            if is_single and times > 1 and not context.resilient_parsing:
                raise InputError(f"{option.opts[0]} takes one value, and was given {times} times. Give it once.")
        return super().parse_args(context, args)
