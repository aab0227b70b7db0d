"""Kill `ruletide mine` at random moments while ratings come in, and check what each kill leaves.

Most runs use one Spark Connect server: they start sooner, and their tasks outlive them. Every tenth has its own JVM.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

import click
import duckdb
import pandas as pd
import psutil

from ruletide.location import Location
from ruletide.store.ratings import RatingStore
from ruletide.store.rule import Rule
from tests.setups.servers import connect_server, kill_tree

TABLES = ("rules", "items", "periods")
PERIODS, VERSIONS = 30, 4
Contents = dict[tuple[str, str], list[str]]


def write_input(file: Path, draw: random.Random) -> Path:
    rows = (f"{period},{' '.join(draw.sample('abcdefghijkl', 3))}\n" for period in range(PERIODS) for _ in range(20))
    file.write_text("period,items\n" + "".join(rows))
    return file


def start(data: Path, out: Path, remote: str | None) -> psutil.Popen:
    command = [sys.executable, "-m", "ruletide", "mine", str(data), "--out", str(out)]
    command += ["--items", "items", "--item-separator", " ", "--period-column", "period"]
    own = {"SPARK_REMOTE": remote} if remote else {"SPARK_LOCAL_DIRS": str(out.parent)}
    return psutil.Popen(command, env=os.environ | own, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def finish(run: psutil.Popen) -> None:
    errors = run.communicate()[1]
    assert run.returncode == 0, errors


def contents(out: Path) -> Contents:
    """The rows of each table and period, on which pandas and DuckDB must agree."""
    found: Contents = {}
    for table in TABLES:
        rows = pd.read_parquet(out / table)
        counts = duckdb.sql(f"SELECT period, count(*) FROM '{out / table}/*.parquet' GROUP BY period").fetchall()
        assert dict(counts) == Counter(rows["period"])
        for row in rows.to_numpy().tolist():
            found.setdefault((table, row[0]), []).append(str(row))
    return {key: sorted(rows) for key, rows in found.items()}


def aim(out: Path, draw: random.Random, run_seconds: float) -> tuple[Callable[[], bool], float]:
    """A sign to wait for, and how long after it to kill. Files are written and moved in a sliver of a run."""
    earlier = set(out.glob("_staging/*"))
    journal = out / "_journal.json"

    def is_staging() -> bool:
        return bool(set(out.glob("_staging/*")) - earlier)

    moment = draw.choices(["moving", "staging", "mending", "any"], [5, 3, 4 * journal.exists(), 1])[0]
    if moment == "moving":
        return lambda: journal.exists() and is_staging(), draw.uniform(0, 0.004)
    if moment == "staging":
        return is_staging, draw.uniform(0, 0.2)
    if moment == "mending":
        changed = (out / "rules").stat().st_mtime_ns
        return lambda: (out / "rules").stat().st_mtime_ns != changed or not journal.exists(), 0
    return lambda: True, draw.uniform(0, run_seconds)


def kill(run: psutil.Popen, sign: Callable[[], bool], delay: float) -> bool:
    """False if the run ended first."""
    while run.poll() is None:
        with suppress(FileNotFoundError):
            if sign():
                break
        time.sleep(0.0005)
    time.sleep(delay)
    with suppress(psutil.NoSuchProcess):
        run.suspend()  # finding its children takes longer than the moment lasts
    kill_tree(run)
    errors = run.communicate()[1]
    assert run.returncode in (0, -signal.SIGKILL), errors
    return run.returncode != 0


def keep_rating(out: Path, saved: list[Rule], ended: threading.Event) -> None:
    while not ended.wait(0.2):
        rule = Rule.of([f"item {len(saved)}"], ["a"])
        RatingStore(Location.of(out)).save(rule, True)
        saved.append(rule)


@click.command(help=__doc__)
@click.option("--kills", default=50)
@click.option("--seed", default=0)
def soak(kills: int, seed: int) -> None:
    draw, began = random.Random(seed), time.monotonic()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name, connect_server(Path(name)) as remote:
        out = Path(name) / "out"
        inputs = [write_input(Path(name) / f"{version}.csv", draw) for version in range(VERSIONS)]
        expected = []
        for data in inputs:
            started = time.monotonic()
            finish(start(data, data.with_suffix(""), remote))
            run_seconds = time.monotonic() - started
            expected.append(contents(data.with_suffix("")))
        finish(start(inputs[0], out, remote))

        saved: list[Rule] = []
        outcomes: Counter[str] = Counter()
        ended = threading.Event()
        rater = threading.Thread(target=keep_rating, args=(out, saved, ended), daemon=True)
        rater.start()
        for turn in count(1):
            version = turn % VERSIONS
            moment = aim(out, draw, run_seconds)
            was_killed = kill(start(inputs[version], out, remote if turn % 10 else None), *moment)
            found = contents(out)
            assert found.keys() == expected[0].keys(), "a period is missing"
            torn = [key for key, rows in found.items() if all(rows != whole[key] for whole in expected)]
            assert not torn, f"torn periods: {torn}"
            assert set(saved.copy()) <= RatingStore(Location.of(out)).current().keys(), "a rating is lost"
            if was_killed:
                outcomes[outcome := what_is_left(out, found in expected)] += 1
                click.echo(f"kill {outcomes.total()}: {outcome}")
                if outcomes.total() % 10 and outcomes.total() < kills:
                    continue
                finish(start(inputs[version], out, remote))
            assert contents(out) == expected[version], "a finished run differs from one from scratch"
            if outcomes.total() == kills:
                break
        assert rater.is_alive(), "a rating could not be saved"
        ended.set()
        rater.join()
        assert RatingStore(Location.of(out)).current().keys() == set(saved)
    click.echo(
        f"{kills} kills in {time.monotonic() - began:.0f} s: no torn period, and all {len(saved):,} ratings kept"
    )
    for outcome, times in outcomes.most_common():
        click.echo(f"{times:4} {outcome}")


def what_is_left(out: Path, is_one_version: bool) -> str:
    if not is_one_version:
        return "old and new periods side by side"
    if (out / "_journal.json").exists():
        return "a journal to carry out"
    return "staged files" if (out / "_staging").exists() else "nothing to mend"


if __name__ == "__main__":
    soak()
