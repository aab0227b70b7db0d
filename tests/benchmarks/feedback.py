"""How well ratings reorder rules: `python -m tests.benchmarks.feedback`."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from ruletide.explore import open_result
from ruletide.explore.feedback.weights import TERMS, choose_weights, only
from ruletide.explore.rule_list import RuleList
from tests.benchmarks.analyst import precisions, topics, was_tuned_on

RETAIL = Path(os.environ.get("RULETIDE_DATA", "../shared/data")) / "online-retail"
MINING = ["--record", "InvoiceNo", "--item", "StockCode", "--label", "Description", "--where", "Quantity > 0"]
MINING += ["--time", "InvoiceDate", "--period", "month", "--trends"]


def measure_analyst(folder: Path) -> None:
    contents = open_result(folder).contents
    listed = RuleList(contents, contents.select(contents.newest_first[0], estimator=contents.rankings[0]))
    held_out = [rules for word, rules in topics(listed).items() if not was_tuned_on(word)]
    print(f"Simulated analyst: {len(listed.table):,} rules of {contents.newest_first[0]}, {len(held_out)} topics")
    contrast = {term.name: 1 for term in TERMS if term.dissimilar}
    unassisted = choose_weights({term.name: 0 for term in TERMS} | {"dislike": 0})
    orders = {
        "default weights": choose_weights(),
        "default weights, words=0": choose_weights({"words": 0}),
        "the six terms together": choose_weights({term.name: 0 for term in TERMS} | contrast),
        **{f"{term.name} alone": only(term.name) for term in TERMS},
        "unassisted": unassisted,
    }
    for name, weights in orders.items():
        found = precisions(listed, held_out, weights)
        print(f"  {name:26} mean precision@20 {found.mean():.3f}, topics below 0.5: {(found < 0.5).sum()}", flush=True)


@click.command(help=__doc__)
@click.option("--result", type=Path, help="Online Retail, already mined with labels and --trends.")
def main(result: Path | None) -> None:
    with TemporaryDirectory() as scratch:
        if result is None:
            if not RETAIL.exists():
                raise click.ClickException(f"{RETAIL} is absent. Set RULETIDE_DATA to the folder that holds it.")
            result = Path(scratch) / "retail"
            command = [Path(sys.executable).with_name("ruletide"), "mine", RETAIL, *MINING, "--out", result]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        measure_analyst(result)


if __name__ == "__main__":
    main()
