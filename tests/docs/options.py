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
    sections = {}
    for command in (jobs.discover, jobs.mine, jobs.itemsets, jobs.evaluate, jobs.recommend):
        for option in command.params:
            if getattr(option, "help", None):
                commands, rows = sections.setdefault(getattr(option, "heading", "Other"), ({}, {}))
                commands[f"`{command.name}`"] = None
                usage = " ".join(filter(None, [option.opts[0], option.metavar])).replace("|", r"\|")
                rows[usage] = f"| `{usage}` | {' '.join(option.help.split())} |\n"
    sections["Other"] = sections.pop("Other")
    return INTRODUCTION + "".join(
        f"\n## {heading}\n\nFor {', '.join(commands)}.\n\n| Option | Meaning |\n|---|---|\n{''.join(rows.values())}"
        for heading, (commands, rows) in sections.items()
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
