"""What `surprise` and `discover` cost beside a default `mine`, as whole commands."""

from collections.abc import Iterator
from functools import partial

from tests.benchmarks import ours
from tests.benchmarks.answers import rules_in, same_rules
from tests.benchmarks.bench import Bench
from tests.benchmarks.datasets import count_records
from tests.benchmarks.suites.pairs import run_peer
from tests.benchmarks.table import Row, speed_up, time_share
from tests.benchmarks.timing import REPEATS, alternated, peer

COMMANDS = {"`mine`": ["mine"], "surprise": ["mine", "--estimator", "surprise"], "discover": ["discover"]}


def discover_1m(bench: Bench) -> Iterator[Row]:
    """1M generated records: `surprise` and `discover` against `mine`, and `discover` against DuckDB's top pairs."""
    yield from _beside_mining(bench, 1_000_000)


def discover_10m(bench: Bench) -> Iterator[Row]:
    """The same on 10M."""
    yield from _beside_mining(bench, 10_000_000)


def _beside_mining(bench: Bench, records: int) -> Iterator[Row]:
    data, small = bench.data.generated(records=records), bench.data.small.generated()
    runs = {name: partial(bench.command, *words, data, **ours.BASKETS) for name, words in COMMANDS.items()}
    mined, surprising, discovered = alternated(runs, REPEATS)
    work = f"{count_records(data):,} generated records, whole command"
    answers = same_rules(rules_in(discovered.answer), rules_in(surprising.answer))
    yield Row(f"`mine --estimator surprise`, {work}", surprising, mined, time_share(surprising, mined, 1.5))
    yield Row(f"`discover`, {work}", discovered, mined, time_share(discovered, mined, 4), f"as `surprise`: {answers}")

    run = partial(run_peer, bench, "duckdb_pairs")
    pairs = peer("DuckDB, the top pairs alone", partial(run, data), partial(run, small), bench.cap(400))
    yield Row("The same", discovered, pairs, speed_up(discovered, pairs, 1))
