"""How fast the page is with 100,000 generated rules: `python -m tests.benchmarks.page`."""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from playwright.sync_api import Page

from ruletide.explore import open_result
from ruletide.store.rule import Rule
from tests.explore.folders import mined_tables, random_rules, write_tables
from tests.explore.reviewing import NO_BROWSER, chromium, review_server

RULES, ITEMS, PERIODS, RATINGS, STARTS, ROUNDS = 100_000, 4_000, 12, 200, 5, 30
PAUSE_MS = 150  # Between two actions, as of a quick typist.

# Milliseconds from a key, or from a control's new value, until the frame after the rows have changed.
TIME_AN_ACTION = """([label, value]) => new Promise(done => {
    const start = performance.now();
    new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    }).observe(document.querySelector(".rows"), {childList: true});
    if (!label) return document.body.dispatchEvent(new KeyboardEvent("keydown", {key: value, bubbles: true}));
    const control = Object.assign(document.querySelector(`[aria-label="${label}"]`), {value});
    for (const kind of ["input", "change"]) control.dispatchEvent(new Event(kind));
})"""
# Each is a control's label, or None for a key, and the values that it takes in turn.
ACTIONS = {
    "rating or undo": (None, list("yunu")),
    "search": ("Search items", ["i", "i1", "i12", "i12, i3", ""]),
    "least confidence": ("Confidence at least", ["5", "50", ""]),
    "trend": ("Trend", ["rising", "stable", ""]),
    "sort": ("Sort by", ["lift", "count", "support", "name", ""]),
}


def write_generated(folder: Path) -> None:
    rules, counts = random_rules(RULES, ITEMS, PERIODS, seed=0)
    result = open_result(write_tables(folder, mined_tables(rules, counts)))
    for index, rule in enumerate(rules[:RATINGS]):
        result.store.save(Rule.of(*rule), index % 2 == 0)


def time_a_start(page: Page, folder: Path) -> float:
    began = time.perf_counter()
    with review_server(folder) as address:
        page.goto(address)
        page.wait_for_function("() => document.querySelector('.grid tbody tr')")
        return 1000 * (time.perf_counter() - began)


def time_an_action(page: Page, label: str | None, value: str) -> float:
    page.wait_for_timeout(PAUSE_MS)
    return page.evaluate(TIME_AN_ACTION, [label, value])


def tell(name: str, times: list[float]) -> None:
    print(f"  {name:24} median {np.median(times):5,.0f} ms, slowest of {len(times)} {max(times):5,.0f} ms", flush=True)


@click.command(help=__doc__)
def main() -> None:
    with TemporaryDirectory() as scratch, chromium() as browser:
        if browser is None:
            raise click.ClickException(NO_BROWSER)
        write_generated(folder := Path(scratch))
        print(f"{RULES:,} rules in each of {PERIODS} periods, {RATINGS} ratings; load {os.getloadavg()[0]:.1f}")
        page = browser.new_page()
        tell("command to usable page", [time_a_start(page, folder) for _ in range(STARTS)])
        with review_server(folder) as address:
            page.goto(address)
            page.wait_for_selector(".grid tbody tr")
            for name, (label, values) in ACTIONS.items():
                tell(name, [time_an_action(page, label, values[turn % len(values)]) for turn in range(ROUNDS)])
        began = time.perf_counter()
        size = os.path.getsize(open_result(folder).report())
        print(f"  report: {size / 1e6:.1f} MB in {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    main()
