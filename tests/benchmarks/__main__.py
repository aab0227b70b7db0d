"""Run benchmarks, and print each row of a Markdown table as soon as it is measured.

Exit status 1 means that answers differed or that a run broke. A missed target shows in the table only.
"""

import argparse
import os
import platform
import sys
import tempfile
import traceback
from importlib.metadata import version
from pathlib import Path

import psutil

from tests.benchmarks.bench import Bench
from tests.benchmarks.datasets import CHECKOUT, Datasets, MissingDataError
from tests.benchmarks.suites import discovery, experiment, features, inputs, itemsets, longer, pairs, scale, starting
from tests.benchmarks.table import GIGABYTE, Row, header

WITH_TARGETS = [
    starting.bakery,
    starting.readme,
    starting.first_run,
    pairs.command_retail,
    pairs.command_1m,
    pairs.command_10m,
    discovery.discover_1m,
    discovery.discover_10m,
    pairs.pairs_retail,
    pairs.pairs_1m,
    longer.longer,
    longer.search,
    longer.search_untuned,
    longer.dense,
    longer.classic,
    longer.classic_command,
    longer.recommend,
    itemsets.itemsets,
    itemsets.itemsets_call,
    itemsets.itemsets_spark,
    experiment.evaluate_newspaper,
    experiment.evaluate_retail,
    scale.nightly,
    scale.nightly_trends,
    scale.groups,
    scale.groups_default_top,
    scale.giant,
    scale.giant_longer,
    scale.giant_shared,
]
WHEN_NAMED = [features.features, features.ways_in, inputs.inputs, inputs.inputs_spark]
BENCHMARKS = {run.__name__.replace("_", "-"): run for run in [*WITH_TARGETS, *WHEN_NAMED]}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: every benchmark that has a target")
    parser.add_argument("--list", action="store_true", help="describe the benchmarks and exit")
    parser.add_argument("--scale", type=float, default=1.0, help="share of the records; targets are set for 1")
    parser.add_argument("--seed", type=int, default=0, help="seed of the generated data")
    parser.add_argument("--cap", type=float, metavar="SECONDS", help="replaces each slow peer's own time cap")
    parser.add_argument(
        "--skip",
        action="append",
        default=[],
        choices=pairs.SECOND_PEERS,
        help="leave out a second peer: fastapriori, which needs over 21 GB for 10M records, or the plan on strings",
    )
    parser.add_argument("--data", type=Path, default=CHECKOUT / "out" / "bench-data", help="where inputs are kept")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is named {', '.join(unknown)}. The names are: {', '.join(BENCHMARKS)}")
    return arguments


def describe_machine() -> str:
    libraries = ", ".join(
        f"{name} {version(name)}" for name in ("pyspark", "duckdb", "fastapriori", "pyfim", "mlxtend")
    )
    memory = psutil.virtual_memory().total / GIGABYTE
    hardware = f"{os.cpu_count()} cores ({platform.machine()}), {memory:.0f} GB"
    return f"{hardware}, Python {platform.python_version()}, {libraries}"


def run_benchmark(name: str, data: Datasets, log: Path, cap: float | None, skipped_peers: list[str]) -> bool:
    """Whether it ran soundly, or was skipped."""
    sound = True
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=data.cache, ignore_cleanup_errors=True) as scratch:
        # A JVM that is ended at a cap cannot remove its shuffle files, so they go where they are removed anyway.
        os.environ["SPARK_LOCAL_DIRS"] = scratch
        try:
            for row in BENCHMARKS[name](Bench(data, Path(scratch), log, cap, skipped_peers)):
                print(row.markdown(name), flush=True)
                sound = sound and not (row.ours and row.ours.failure)
        except MissingDataError as reason:
            print(Row(f"Skipped: {reason}").markdown(name), flush=True)
        except Exception as error:
            print(Row(f"**BROKEN: {type(error).__name__}**").markdown(name), flush=True)
            traceback.print_exc()
            return False
    return sound


def main() -> int:
    arguments = parse_arguments()
    if arguments.list:
        print("\n".join(f"{name:20}{run.__doc__}" for name, run in BENCHMARKS.items()))
        return 0
    data = Datasets(arguments.data.resolve(), arguments.scale, arguments.seed)
    data.cache.mkdir(parents=True, exist_ok=True)
    log = data.cache / "runs.log"
    log.write_text("")
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}

    print(f"{describe_machine()}. Scale {data.scale:g}, seed {data.seed}.\n\n{header()}", flush=True)
    names = arguments.names or [name for name, run in BENCHMARKS.items() if run in WITH_TARGETS]
    broken = [name for name in names if not run_benchmark(name, data, log, arguments.cap, arguments.skip)]
    if broken:
        print(f"\nBroken: {', '.join(broken)}. The output of every run is in {log}.", file=sys.stderr)
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
