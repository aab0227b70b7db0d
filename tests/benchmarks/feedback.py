"""How well and how fast ratings reorder rules: `python -m tests.benchmarks.feedback`."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from ruletide.explore import open_result
from ruletide.explore.feedback.weights import TERMS, choose_weights, only
from ruletide.explore.rule_list import RuleList
from ruletide.store.rule import Rule
from tests.benchmarks.analyst import precisions, topics, was_tuned_on
from tests.explore.folders import mined_tables, random_rules, write_tables
from tests.explore.reviewing import NO_BROWSER, chromium, review_server

RETAIL = Path(os.environ.get("RULETIDE_DATA", "../shared/data")) / "online-retail"
MINING = ["--record", "InvoiceNo", "--item", "StockCode", "--label", "Description", "--where", "Quantity > 0"]
MINING += ["--time", "InvoiceDate", "--period", "month", "--trends"]
RULES, ITEMS, PERIODS, RATINGS, STARTS, PRESSES = 100_000, 4_000, 12, 200, 5, 60

# Milliseconds from a key press until the frame after the table has changed.
TIME_A_PRESS = """key => new Promise(done => {
    const start = performance.now();
    new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    }).observe(document.getElementById("rules"), {childList: true});
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
})"""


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


def measure_speed(folder: Path) -> None:
    rules, counts = random_rules(RULES, ITEMS, PERIODS, seed=0)
    result = open_result(write_tables(folder, mined_tables(rules, counts)))
    for index, rule in enumerate(rules[:RATINGS]):
        result.store.save(Rule.of(*rule), index % 2 == 0)

    starts = []
    with chromium() as browser:
        if browser is None:
            raise click.ClickException(NO_BROWSER)
        page = browser.new_page()
        for _ in range(STARTS):
            began = time.perf_counter()
            with review_server(folder) as address:
                page.goto(address)
                page.wait_for_selector("#rules tr")
                starts.append(time.perf_counter() - began)
        with review_server(folder) as address:
            page.goto(address)
            page.wait_for_selector("#rules tr")
            presses = np.array([page.evaluate(TIME_A_PRESS, "yunu"[press % 4]) for press in range(PRESSES)])

    print(f"{RULES:,} generated rules in each of {PERIODS} periods, {RATINGS} ratings; load {os.getloadavg()[0]:.1f}")
    print(f"  command to usable page: median {np.median(starts):.2f} s, slowest of {STARTS} {max(starts):.2f} s")
    for name, times in {"rating": presses[::2], "undo": presses[1::2]}.items():
        print(
            f"  {name} to redrawn list: median {np.median(times):.0f} ms, slowest of {len(times)} {max(times):.0f} ms"
        )


@click.command(help=__doc__)
@click.option("--only", "part", type=click.Choice(["analyst", "speed"]))
@click.option("--result", type=Path, help="Online Retail, already mined with labels and --trends.")
def main(part: str | None, result: Path | None) -> None:
    with TemporaryDirectory() as scratch:
        if part != "analyst":
            measure_speed(Path(scratch) / "generated")
        if part == "speed":
            return
        if result is None:
            if not RETAIL.exists():
                raise click.ClickException(f"{RETAIL} is absent. Set RULETIDE_DATA to the folder that holds it.")
            result = Path(scratch) / "retail"
            command = [Path(sys.executable).with_name("ruletide"), "mine", RETAIL, *MINING, "--out", result]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        measure_analyst(result)


if __name__ == "__main__":
    main()
