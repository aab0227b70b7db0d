"""What a small job costs as a whole process, where starting is nearly all of the time."""

import csv
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from tests.benchmarks.answers import COUNTED, MismatchError, rules_in, same_rules
from tests.benchmarks.bench import Bench
from tests.benchmarks.datasets import CHECKOUT, real
from tests.benchmarks.processes import Run, time_command
from tests.benchmarks.table import Row, at_most, time_share
from tests.benchmarks.timing import REPEATS, Timing, alternated
from tests.oracles import brute_force


def bakery(bench: Bench) -> Iterator[Row]:
    """`mine` on a small file as a whole command, against importing pandas."""
    mined, floor = _beside_importing_pandas(bench, lambda: _mine_bakery(bench))
    yield Row("`mine` on bakery.csv, whole command", mined, floor, time_share(mined, floor, 3), _checked(mined.answer))


def readme(bench: Bench) -> Iterator[Row]:
    """The README's first example as a whole process, against importing pandas."""
    page = (CHECKOUT / "README.md").read_text(encoding="utf-8")
    example, shown = (re.findall(rf"(?ms)^```{language}\n(.*?)^```", page)[0] for language in ("python", "text"))

    def run() -> Run:
        printed = bench.new_folder().with_suffix(".txt")
        return replace(time_command([sys.executable, "-c", example], printed), answer=printed.read_text())

    ran, floor = _beside_importing_pandas(bench, run)
    if ran.answer != shown:
        raise MismatchError(f"The example printed\n{ran.answer}and the README shows\n{shown}")
    yield Row(
        "The README's first example, whole process", ran, floor, time_share(ran, floor, 3), "what the README shows"
    )


def first_run(bench: Bench) -> Iterator[Row]:
    """`mine` on a small file with no kernel compiled, against the run after it."""
    first, second = Timing("ruletide"), Timing("the second run")
    for _ in range(REPEATS):
        empty_cache = {"NUMBA_CACHE_DIR": str(bench.new_folder())}
        first.runs.append(_mine_bakery(bench, empty_cache))
        second.runs.append(_mine_bakery(bench, empty_cache))
    verdict = at_most(first.seconds - second.seconds, 7.5, " s more")
    yield Row("The first `mine` after installing, on bakery.csv", first, second, verdict, _checked(first.answer))


def _beside_importing_pandas(bench: Bench, run: Callable[[], Run]) -> list[Timing]:
    floor = [sys.executable, "-c", "import pandas"]
    return alternated({"ruletide": run, "`import pandas`": lambda: time_command(floor, bench.log)})


def _mine_bakery(bench: Bench, environment: dict[str, str] | None = None) -> Run:
    out, options = bench.new_folder(), ["--record", "Transaction", "--item", "Item"]
    command = [sys.executable, "-m", "ruletide", "mine", str(real("bakery.csv")), *options, "--out", str(out)]
    return replace(time_command(command, bench.log, environment), answer=out)


def _checked(result: Path) -> str:
    """Against brute force, which is given the λ that the run chose."""
    records, found = defaultdict(list), rules_in(result)
    with real("bakery.csv").open(encoding="utf-8") as lines:
        for row in csv.DictReader(lines):
            records[row["Transaction"]].append(row["Item"].strip())
    rules = brute_force.rules(records.values(), "direct", (found["parameter"][0].as_py(),))
    wanted = pa.Table.from_pylist([{"rank": rank, **rule._asdict()} for rank, rule in enumerate(rules, start=1)])
    return same_rules(found, wanted, ["rank", *COUNTED, "score"])
