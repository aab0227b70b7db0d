"""Every kind of input and option on items, by CPU time at two sizes, beside a library that only reads the file."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import psutil
import pyarrow as pa

from tests.benchmarks import input_files, ours
from tests.benchmarks.answers import RANKED, rules_in, same_rules
from tests.benchmarks.bench import Bench
from tests.benchmarks.input_files import Input
from tests.benchmarks.processes import Run, Worker
from tests.benchmarks.table import Row, Verdict
from tests.benchmarks.timing import Timing

RECORDS, GROWTH = 200_000, 10
ON_SPARK = ("standard arrays", "standard till lines", "punctuated lists in cells", "--where", "attributes in CSV")


def inputs(bench: Bench) -> Iterator[Row]:
    """Seconds of CPU for `mine` on each kind of input, and against a tenth of the records. Runs only when named."""
    answers: dict[str, pa.Table] = {}
    for small, large in _at_both_sizes(bench):
        with bench.worker() as worker:  # its own, so that the memory is this input's
            yield _row(bench, worker, "embedded", small, large, answers)


def inputs_spark(bench: Bench) -> Iterator[Row]:
    """The same for a few of them in a warm session, with the JVM's CPU. Runs only when named."""
    answers: dict[str, pa.Table] = {}
    with bench.worker() as worker:
        for small, large in _at_both_sizes(bench):
            if large.name in ON_SPARK:
                yield _row(bench, worker, "spark", small, large, answers)


def _at_both_sizes(bench: Bench) -> Iterable[tuple[Input, Input]]:
    return zip(*(input_files.inputs(bench.data, records) for records in (RECORDS // GROWTH, RECORDS)), strict=True)


def _row(bench: Bench, worker: Worker, engine: str, small: Input, large: Input, answers: dict[str, pa.Table]) -> Row:
    """Inputs that hold the same records must give the same rules."""

    def mine(own: Input) -> Run:
        return _by_cpu(worker, partial(ours.mine, own.file, bench.new_folder(), engine, **own.options))

    mine(large if engine == "spark" else small)  # The JVM compiles only what has run for long.
    tenth, whole = mine(small), mine(large)
    _warm_up, read = (_by_cpu(worker, partial(_read_by_library, own)) for own in (small, large))
    rules = answers[large.name] = rules_in(whole.answer)
    checked = same_rules(rules, answers[large.same_as], RANKED) if large.same_as in answers else ""
    growth = Verdict(f"{whole.seconds / tenth.seconds:.1f}× the time of a tenth")
    return Row(large.name, Timing("ruletide", [whole]), Timing("Reading alone", [read]), growth, checked)


def _read_by_library(own: Input) -> None:
    own.library(own.file)


def _by_cpu(worker: Worker, work: Callable[[], Path | None]) -> Run:
    run = worker.run(_with_cpu, work)
    return replace(run, seconds=run.answer[0], answer=run.answer[1])


def _with_cpu(work: Callable[[], Any]) -> tuple[float, Any]:
    before, answer = _cpu_so_far(), work()
    return _cpu_so_far() - before, answer


def _cpu_so_far() -> float:
    """Of this process and all below it, with the workers that those have ended."""
    seconds = time.process_time()
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            seconds += sum(process.cpu_times()[:4])
    return seconds
