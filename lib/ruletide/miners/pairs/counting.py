"""Counting the pairs of one antecedent at a time into a flat array, so that most pairs never exist as rows."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ruletide.jit import inner_kernel, int64, subroutine
from ruletide.limits import limits
from ruletide.miners.pairs.batch import Pairs
from ruletide.miners.shard import Shard
from ruletide.progress import passed, reached
from ruletide.records.lists import FETCHED_AHEAD, Lists, fetch, fetch_ahead
from ruletide.records.segments import places_within
from ruletide.records.sorting import sort_order
from ruletide.scores.pair_counts import NO_PAIRS, PairCounts

# The units of a cohort take turns, so that one batch raises all their floors, and the next can skip their rare items.
ITEMS_IN_A_TURN = 32


class _Scratch(NamedTuple):
    counts: np.ndarray  # of each item with the present antecedent; zeros between antecedents
    met: np.ndarray
    pairs_with_count: np.ndarray  # among the antecedents of the present count
    # A batch's results, as rows of antecedent, consequent and count; and of the columns of PairCounts.
    listed: np.ndarray
    cells: np.ndarray


class PairCounter:
    """Lists pairs with `allowed` consequents. If it `tallies`, every pair that it meets goes into `pair_counts`."""

    def __init__(self, shard: Shard, allowed: np.ndarray, tallies: bool) -> None:
        self._shard, self._allowed, self._tallies = shard, allowed, tallies
        self._tallied = [NO_PAIRS]
        self._room = limits().pairs_in_a_batch
        self._tallied_under = shard.dictionary.counts * shard.dictionary.units + shard.dictionary.unit_of
        items, most = len(shard.dictionary), int(shard.dictionary.counts.max(initial=0)) if tallies else 0
        self._scratch = _Scratch(
            np.zeros(items, np.int32),
            np.empty(items + 1, np.uint32),
            np.zeros(most + 1, np.int64),
            np.empty((3, self._room + items), np.int32),
            np.empty((3, self._room + 2 * most), np.int64),
        )

    @property
    def pair_counts(self) -> PairCounts:
        return PairCounts.merge(self._tallied)

    def batches(self, chosen: np.ndarray, least_count: Callable[[int], int | np.ndarray]) -> Iterator[Pairs]:
        """The pairs of the `chosen` antecedents. `least_count` gets the lowest antecedent count of each batch."""
        dictionary, antecedents = self._shard.dictionary, np.flatnonzero(chosen)
        turns = places_within(dictionary.unit_starts)[antecedents] // ITEMS_IN_A_TURN
        antecedents = antecedents[sort_order(dictionary.counts[antecedents], turns)]
        work_before = np.append(0, dictionary.reach[antecedents].cumsum())
        common = np.append(np.flatnonzero(is_common(self._shard, antecedents)), len(antecedents))
        turn = 0
        while turn < len(antecedents):
            next_common = common[common.searchsorted(turn)]
            end = min(next_common, work_before.searchsorted(work_before[turn] + limits().pairs_between_reports))
            if is_counted := bool(next_common == turn):
                self._count_common(int(antecedents[turn]))
            least = np.full(dictionary.units, least_count(int(dictionary.counts[antecedents[turn]])), np.int64)
            done, pairs = self._list(antecedents[turn : max(end, turn + 1)], is_counted, least)
            yield pairs
            passed((work_before[turn + done] - work_before[turn]) / work_before[-1])
            turn += done

    def _count_common(self, item: int) -> None:
        if item in self._shard.summed_counts:
            self._scratch.counts[:] = self._shard.pair_counts_of(item)
            return
        for records, visits in visits_in_steps(self._shard, item):
            _add_up(records, visits, self._scratch.counts)

    def _list(self, antecedents: np.ndarray, is_counted: bool, least_counts: np.ndarray) -> tuple[int, Pairs]:
        shard, scratch = self._shard, self._scratch
        done, listed, cells = _list_pairs(
            shard.records,
            shard.holders,
            self._tallied_under,
            antecedents,
            is_counted,
            self._allowed,
            least_counts,
            self._tallies,
            self._room,
            scratch,
        )
        self._tallied.append(PairCounts(*scratch.cells[:, :cells].copy()))
        antecedent, consequent, count = scratch.listed[:, :listed].copy()
        return done, Pairs(antecedent, consequent, count, evidence=count)


def is_common(shard: Shard, items: np.ndarray) -> np.ndarray:
    """Such an item makes a batch of its own. It meets most others, so noting each as it is met would be a waste."""
    least_reach = min(max(4 * len(shard.dictionary), limits().pairs_in_a_batch), limits().pairs_between_reports)
    common = shard.dictionary.reach[items] > least_reach
    return common | np.isin(items, list(shard.summed_counts)) if shard.summed_counts else common


def visits_in_steps(shard: Shard, item: int) -> Iterator[tuple[Lists, np.ndarray]]:
    """As `Shard.visit`, with a chance to stop the task after each step."""
    step = 1 + limits().pairs_between_reports * int(shard.dictionary.counts[item]) // int(shard.dictionary.reach[item])
    for records, visits in shard.visit(item):
        for first in range(0, len(visits), step):
            yield records, visits[first : first + step]
            reached()


@inner_kernel
def _add_up(records: Lists, visits: np.ndarray, counts: np.ndarray) -> None:
    for place in range(len(visits)):
        fetch_ahead(records, visits, place)
        record = visits[place]
        for position in range(records.starts[record], records.starts[record + 1]):
            counts[records.values[position]] += 1


@inner_kernel
def _list_pairs(
    records: Lists,
    holders: Lists,
    tallied_under: np.ndarray,
    antecedents: np.ndarray,
    is_counted: bool,
    allowed: np.ndarray,
    least_counts: np.ndarray,
    tallies: bool,
    room: int,
    scratch: _Scratch,
) -> tuple[int, int, int]:
    """Stops once `room` is used. Returns how many antecedents it did, pairs it listed, and cells it filled."""
    counts, met, pairs_with_count, rows, cell_rows = scratch
    done = listed = cells = highest = int64(0)
    is_last = False
    while not is_last:
        antecedent = antecedents[done]
        least_count, distinct = least_counts[tallied_under[antecedent] % len(least_counts)], int64(0)
        if is_counted:
            distinct = _list_nonzero(counts, met)
        elif tallies or holders.starts[antecedent + 1] - holders.starts[antecedent] >= least_count:
            distinct = _meet(records, holders, antecedent, counts, met)
        counts[antecedent] = 0
        for place in range(distinct):
            consequent = met[place]
            count, counts[consequent] = counts[consequent], 0
            if tallies:
                pairs_with_count[np.uint32(count)] += 1
                highest = count if count > highest else highest
            if count >= least_count and allowed[consequent]:
                rows[0, listed], rows[1, listed], rows[2, listed] = antecedent, consequent, count
                listed += 1
        done += 1
        is_last = done == len(antecedents) or listed >= room or cells >= room
        if is_last or tallied_under[antecedents[done]] != tallied_under[antecedent]:
            cells = _move_to_cells(pairs_with_count, highest, tallied_under[antecedent], cell_rows, cells)
            highest = int64(0)
    return done, listed, cells


@subroutine
def _meet(records: Lists, holders: Lists, item: int, counts: np.ndarray, met: np.ndarray) -> int:
    """Add up the items of the records that hold `item`. They are listed in `met`, whose used length is returned."""
    visits, distinct = holders.values[holders.starts[item] : holders.starts[item + 1]], np.uint64(0)
    for place in range(FETCHED_AHEAD if len(visits) > FETCHED_AHEAD else len(visits)):
        fetch(records, visits[place])
    # Where most items will be met, finding them afterwards is quicker than noting each.
    middle = visits[len(visits) // 2] if len(visits) else np.uint32(0)
    meets_most = len(visits) > 0 and len(visits) * (records.starts[middle + 1] - records.starts[middle]) > len(counts)
    for place in range(len(visits)):
        fetch_ahead(records, visits, place)
        record = visits[place]
        for position in range(records.starts[record], records.starts[record + 1]):
            other = records.values[position]
            count = counts[other]
            counts[other] = count + 1
            if not meets_most:
                met[distinct] = other
                distinct += np.uint64(count == 0)  # No branch: whether an item is new cannot be predicted.
    return _list_nonzero(counts, met) if meets_most else int64(distinct)


count_together = inner_kernel(_meet)


@subroutine
def _list_nonzero(counts: np.ndarray, met: np.ndarray) -> int:
    distinct = 0
    for item in range(len(counts)):
        met[distinct] = item
        distinct += counts[item] > 0
    return distinct


@subroutine
def _move_to_cells(
    pairs_with_count: np.ndarray, highest: int, antecedent_count: int, rows: np.ndarray, cells: int
) -> int:
    for count in range(1, highest + 1):
        if pairs_with_count[count]:
            rows[0, cells], rows[1, cells], rows[2, cells] = count, antecedent_count, pairs_with_count[count]
            pairs_with_count[count] = 0
            cells += 1
    return cells
