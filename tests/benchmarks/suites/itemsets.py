"""Every frequent, closed or maximal itemset above a count, against three peers that are given the same count."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

from tests.benchmarks import held, ours
from tests.benchmarks.answers import same_itemsets
from tests.benchmarks.bench import Bench
from tests.benchmarks.datasets import Datasets, count_records
from tests.benchmarks.peers import mlxtend_itemsets, pyfim, spark
from tests.benchmarks.peers.thresholds import Thresholds
from tests.benchmarks.processes import Run, Worker
from tests.benchmarks.table import Row, at_least, speed_up
from tests.benchmarks.timing import Timing, peer, race, repeated

RETAIL = "Online Retail"
# Least counts, set by the peer's times alone: pyfim takes from about 0.1 to 2 s, and mlxtend from 1 to 10 s.
AGAINST_PYFIM = {
    "chess.dat": {"frequent": (1600, 1300), "closed": (1600, 1300), "maximal": (1400, 800)},
    "mushroom.dat": {"frequent": (800, 400), "closed": (20, 2), "maximal": (20, 2)},
    "retail.dat": {"frequent": (50, 4), "closed": (50, 4), "maximal": (50, 4)},
    "BMS2.txt": {"frequent": (15, 8), "closed": (30, 5), "maximal": (30, 5)},
    RETAIL: {"frequent": (150, 55), "closed": (150, 55), "maximal": (150, 55)},
}
AGAINST_MLXTEND = {
    "chess.dat": {"frequent": (1900,), "maximal": (1900,)},
    "mushroom.dat": {"frequent": (800,), "maximal": (200,)},
    "retail.dat": {"frequent": (50,), "maximal": (50,)},
    "BMS2.txt": {"frequent": (50,), "maximal": (50,)},
    RETAIL: {"frequent": (150,), "maximal": (150,)},
}
# On the sparse sets FPGrowth is too slow for the lower of pyfim's counts.
AGAINST_FPGROWTH = {
    "chess.dat": {"frequent": (1600, 1300)},
    "mushroom.dat": {"frequent": (800, 400)},
    "retail.dat": {"frequent": (200, 50)},
    "BMS2.txt": {"frequent": (50, 15)},
    RETAIL: {"frequent": (300, 150)},
}
# On a sample, a lower count would list every subset of its long records.
LOWEST_ON_A_SAMPLE = 30

_Counts = Mapping[str, Mapping[str, Sequence[int]]]


class Case(NamedTuple):
    name: str
    data: Path
    kind: str
    thresholds: Thresholds

    def __str__(self) -> str:
        return f"{self.kind.capitalize()} itemsets in {self.thresholds.count:,} records, {self.name}"

    @property
    def query(self) -> dict[str, Any]:
        return {"kind": self.kind, "min_count": self.thresholds.count}

    @property
    def easy(self) -> "Case":
        """For a peer's warm-up, which is to load the data and find little."""
        count = max(2 * self.thresholds.count, self.thresholds.records // 50)
        return self._replace(thresholds=self.thresholds._replace(count=min(count, self.thresholds.records * 9 // 10)))


class Rival(NamedTuple):
    name: str
    algorithms: Mapping[str, Sequence[str]]  # for each kind
    call: Callable[[str, Case], Callable[[], Any]]  # what its worker is to time, for an algorithm


def itemsets(bench: Bench) -> Iterator[Row]:
    """Itemsets of each kind, from records in memory to a ranked table of names, against pyfim's fastest algorithm."""

    def search(case: Case) -> Callable[[], Any]:
        return partial(ours.itemsets_alone, case.data, **case.query)

    def theirs(algorithm: str, case: Case) -> Callable[[], Any]:
        return partial(pyfim.itemsets, algorithm, case.data, case.kind, case.thresholds)

    rival = Rival("pyfim", dict.fromkeys(pyfim.TARGETS, pyfim.ITEMSET_ALGORITHMS), theirs)
    return _with_mean(_rows(bench, AGAINST_PYFIM, "search alone", search, rival), 2)


def itemsets_call(bench: Bench) -> Iterator[Row]:
    """The whole Python call for itemsets, from Parquet to pandas, against mlxtend's fastest algorithm."""

    def call(case: Case) -> Callable[[], Any]:
        return partial(ours.itemsets_in_pandas, case.data, **case.query, min_size=1)

    def theirs(algorithm: str, case: Case) -> Callable[[], Any]:
        return partial(mlxtend_itemsets.itemsets, algorithm, case.data, case.thresholds)

    rival = Rival("mlxtend", mlxtend_itemsets.ALGORITHMS, theirs)
    return _with_mean(_rows(bench, AGAINST_MLXTEND, "whole call", call, rival), 20)


def itemsets_spark(bench: Bench) -> Iterator[Row]:
    """Frequent itemsets from Parquet to Parquet in a warm Spark session, against FPGrowth's `freqItemsets`."""

    def job(case: Case) -> Callable[[], Any]:
        return partial(ours.itemsets, case.data, bench.new_folder(), **case.query, min_size=1)

    def theirs(_: str, case: Case) -> Callable[[], Any]:
        return partial(spark.fpgrowth_itemsets, case.data, bench.new_folder(), case.thresholds)

    rival = Rival("FPGrowth's", {"frequent": ["freqItemsets"]}, theirs)
    return _with_mean(_rows(bench, AGAINST_FPGROWTH, "warm Spark session", job, rival), 10)


def _rows(
    bench: Bench, counts: _Counts, how: str, call: Callable[[Case], Callable[[], Any]], rival: Rival
) -> Iterator[Row]:
    def row(case: Case) -> Row:
        found = repeated(lambda: _timed(worker, call(case)))
        digest = worker.run(held.digest).answer
        other, other_digest = _fastest(bench, other_worker, rival, case)
        checked = same_itemsets(digest, other_digest) if other_digest else ""
        return Row(f"{case}, {how}", found, other, speed_up(found, other), checked)

    with bench.worker() as worker, bench.worker() as other_worker:
        yield from map(row, _cases(bench, counts))


def _cases(bench: Bench, counts: _Counts) -> Iterator[Case]:
    for name, kinds in counts.items():
        data = _baskets(bench.data, name)
        records = count_records(data)
        share = records / count_records(_baskets(replace(bench.data, scale=1), name))
        for kind, own in kinds.items():
            for count in own:
                scaled = max(ceil(count * share), min(count, LOWEST_ON_A_SAMPLE))
                yield Case(name, data, kind, Thresholds(records, scaled, confidence=0))


def _baskets(data: Datasets, name: str) -> Path:
    return data.online_retail(by_month=False) if name == RETAIL else data.fimi(name)


def _fastest(bench: Bench, worker: Worker, rival: Rival, case: Case) -> tuple[Timing, held.Digest | None]:
    """With the digest of the first answer that it gives."""
    digests = []

    def measure(algorithm: str, cap: float) -> Timing:
        timing = peer(
            f"{rival.name} {algorithm}",
            lambda cap: _timed(worker, rival.call(algorithm, case), cap),
            lambda: _timed(worker, rival.call(algorithm, case.easy)),
            cap,
        )
        if timing.runs and not digests:
            digests.append(worker.run(held.digest).answer)
        return timing

    return race(rival.algorithms[case.kind], measure, bench.cap(60))[0], next(iter(digests), None)


def _timed(worker: Worker, call: Callable[[], Any], cap: float | None = None) -> Run:
    """Freeing the last answer is on neither side's clock."""
    worker.run(held.release)
    return worker.run(held.hold, call, cap=cap)


def _with_mean(rows: Iterable[Row], target: float) -> Iterator[Row]:
    """A peer that was ended at the cap counts as having finished then. One that failed is left out."""
    ratios = []
    for row in rows:
        if row.other.runs or row.other.at_least_seconds:
            ratios.append((row.other.at_least_seconds or row.other.seconds) / row.ours.seconds)
        yield row
    yield Row(f"The geometric mean of {len(ratios)}", verdict=at_least(geometric_mean(ratios), target, "× as fast"))
