"""Writes docs/options.md from the settings: `python -m tests.docs.options`."""

from pathlib import Path

from ruletide.cli import jobs

PAGE = Path(__file__).parents[2] / "docs" / "options.md"
INTRODUCTION = """# Options

The command line, Python and job files take the same options. Python spells them with underscores, and takes a list
where an option is repeatable. A job file is TOML with the options' names as keys, and `input` for the input paths;
`conf/` has examples. Its paths are relative to the working directory.
`ruletide COMMAND --help` covers the other commands.
"""


def page():
    commands = (jobs.discover, jobs.mine, jobs.itemsets, jobs.evaluate, jobs.recommend)
    sections = {heading: {} for heading in jobs.SECTIONS}
    for command in commands:
        for heading, options in command.grouped(command.params).items():
            for option in options:
                usage = " ".join(filter(None, [option.opts[0], option.metavar])).replace("|", r"\|")
                row = f"| `{usage}` | {' '.join(option.help.split())} |"
                sections.setdefault(heading, {}).setdefault(row, []).append(command.name)

    def lines(rows):
        return "".join(
            f"{row} {'All' if len(own) == len(commands) else ', '.join(own)} |\n" for row, own in rows.items()
        )

    return INTRODUCTION + "".join(
        f"\n## {heading}\n\n| Option | Meaning | Commands |\n|---|---|---|\n{lines(rows)}"
        for heading, rows in sections.items()
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
