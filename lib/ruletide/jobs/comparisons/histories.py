"""history/, trends/ and contrasts/: rules are counted in other periods and groups, in one pass over the records."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.analysis.history import History, Timeline
from ruletide.analysis.trends import FEWEST_PERIODS
from ruletide.analysis.watchlist import LISTED, Watchlist
from ruletide.jobs.comparisons.contrasts import Contraster, comparisons_among
from ruletide.jobs.comparisons.pair_choice import contrasted_pairs
from ruletide.jobs.comparisons.recount import Recount
from ruletide.jobs.comparisons.stored_counts import GroupCounts, count_in_groups, counts_to_store
from ruletide.jobs.comparisons.unread import Unread
from ruletide.jobs.comparisons.watchlists import Lister, Shortened
from ruletide.jobs.sinks import Sink
from ruletide.limits import limits
from ruletide.miners.miner import Rows
from ruletide.progress import begin_stage
from ruletide.records.units import Group, Unit, UnitChunk, UnitSize, by_group
from ruletide.runners.parts import WHOLE_TABLE, Part
from ruletide.runners.runner import Flow, Message, Runner
from ruletide.schema import Columns

# `discover` has no options to ask for less with, so it follows as many rules as fit in these.
HISTORY_ROWS, FEWEST_HISTORIES = 2_000_000, 100
PAIRS, PAIRS_IN_ALL_UNITS, FEWEST_PAIRS = 60_000, 6_000_000, 150


def put_histories(
    runner: Runner,
    chunks: Flow[UnitChunk],
    sizes: Mapping[Unit, UnitSize],
    unread: Unread | None,
    incomplete: set[str | None],
    unchanged: set[str | None],
    sink: Sink,
    across: pa.Table | None = None,
) -> list[str]:
    """Returns sentences for the summary. `sizes` are of the units that were read. `across` is as in `Query`."""
    has_history, has_contrasts = (table in sink.tables.schemas for table in ("history", "contrasts"))
    records = {unit: size.records for unit, size in sizes.items()} | (unread.records if unread else {})
    units, groups = sorted(records, key=lambda unit: unit.order), by_group(records)
    # Records with no period label have no place in time.
    complete = list(dict.fromkeys(unit.period for unit in units if unit.period not in {*incomplete, None}))
    comparisons = comparisons_among(units, complete) if has_contrasts else []
    remarks = _remark_on_periods(len(complete), has_history, has_contrasts, bool(comparisons))
    if not (has_history or comparisons):
        return remarks

    begin_stage("Counting rules in every " + ("period" if has_history else "group"), runner.done)
    entries = {unit: size.entries for unit, size in sizes.items()}
    entries |= unread.entries_in(complete[-2:]) if unread else {}
    timelines = {group: _timeline(own, entries, complete) for group, own in groups.items()}
    watchlists = runner.send([Message(number, Watchlist.empty(), number) for number in range(len(groups))])
    if has_history:
        periods = {group: timeline.periods for group, timeline in timelines.items()}
        lister = Lister(periods, complete[-2:], _room_for_histories(timelines) if has_contrasts else None)
        watchlists = watchlists.union(lister.watchlists(runner, sink))
    most_pairs = min(PAIRS, max(FEWEST_PAIRS, PAIRS_IN_ALL_UNITS // len(units)))
    pairs = contrasted_pairs(sink, most_pairs, across) if comparisons else None
    historian = _Historian(timelines, pairs.watchlist if pairs else Watchlist.empty())

    tasks = min(len(groups), runner.cores)
    recounts = watchlists.exchange(tasks, ordered=True).map(historian.recount)
    counts, notes = count_in_groups(runner, chunks, sizes, unread, recounts, unchanged, sink).keep()
    parts = counts.map(historian.histories).union(counts.map(historian.trends))
    if has_history and sink.takes_aids:
        parts = parts.union(counts.map(counts_to_store))
    if pairs:
        contraster = Contraster(pairs, comparisons, dict(sizes))
        tallies = counts.map(contraster.tally_pairs).union(chunks.map(contraster.tally_items))
        parts = parts.union(tallies.exchange(1).map(contraster.tell))
    sink.put(parts)
    is_cut = most_pairs < PAIRS and pairs and pairs.are_some
    return remarks + _remark_on_room(notes.of(Shortened), len(historian.pairs) if is_cut else None, len(units))


def _timeline(records: Mapping[Unit, int], entries: Mapping[Unit, int], complete: list[str | None]) -> Timeline:
    units, periods = list(records), [unit.period for unit in records]
    latest = [periods.index(period) for period in complete[-2:] if period in periods]
    is_complete = np.array(list(map(set(complete).__contains__, periods)))
    latest_two, latest_entries = latest * (len(latest) == 2), sum(entries.get(units[at], 0) for at in latest)
    return Timeline(periods, np.array(list(records.values())), is_complete, latest_two, latest_entries)


def _room_for_histories(timelines: Mapping[Group, Timeline]) -> dict[Group, int]:
    """How many rules each group may follow. Its share of the rows is its share of the records."""
    rows = min(HISTORY_ROWS, limits().history_rows_in_a_group)
    records = sum(int(timeline.records.sum()) for timeline in timelines.values())
    return {
        group: max(FEWEST_HISTORIES, rows * int(timeline.records.sum()) // (records * len(timeline.periods)))
        for group, timeline in timelines.items()
    }


def _remark_on_periods(complete: int, has_history: bool, has_contrasts: bool, compares: bool) -> list[str]:
    if not has_contrasts:
        contrasts = "`ruletide discover` contrasts any two."
    elif compares:
        contrasts = "The contrasts say what changed." if complete > 1 else "The contrasts compare only the groups."
    else:
        contrasts = "There are no contrasts, which need two complete periods or two groups."
    if has_history and complete < FEWEST_PERIODS:
        return [f"Too few periods for trends: they need {FEWEST_PERIODS} complete ones, not {complete}. {contrasts}"]
    return [contrasts] if has_contrasts and not compares else []


def _remark_on_room(groups: list[Shortened], pairs: int | None, units: int) -> list[str]:
    listed, followed = sum(group.listed for group in groups), sum(group.followed for group in groups)
    fewer = [f"histories follow only the strongest {followed:,} of {listed:,} rules"] * (followed < listed)
    fewer += [f"contrasts test only {pairs:,} pairs"] if pairs else []
    return [f"With {units:,} periods or groups, {', and '.join(fewer)}."] if fewer else []


@dataclass(frozen=True)
class _Historian:
    """A message's address and turn are the number of its group."""

    timelines: dict[Group, Timeline]
    pairs: Watchlist  # to contrast, the same for every group

    @cached_property
    def _pairs_alone(self) -> Recount:
        return Recount.of(self.pairs)

    def recount(self, watchlists: Iterator[Message[Watchlist]]) -> Iterator[Message[Recount]]:
        for number, parts in groupby(watchlists, lambda message: message.address):
            own = [part.content for part in parts if len(part.content)]
            if own or len(self.pairs):
                recount = Recount.of(Watchlist.merge([*own, self.pairs])) if own else self._pairs_alone
                yield Message(number, recount, number)

    def histories(self, counted: Iterator[Message[GroupCounts]]) -> Iterator[Message[Part]]:
        for group, history in self._read(counted):
            yield from _as_parts("history", group, history.history_rows())

    def trends(self, counted: Iterator[Message[GroupCounts]]) -> Iterator[Message[Part]]:
        for group, history in self._read(counted):
            yield from _as_parts("trends", group, history.trend_rows())

    def _read(self, counted: Iterator[Message[GroupCounts]]) -> Iterator[tuple[Group, History]]:
        for _, (group, counts, recount), _ in counted:
            if not (is_listed := recount.watchlist.marked(LISTED)).any():
                continue
            listed = recount.watchlist.only(is_listed)
            items = pc.index_in(listed.names, recount.watchlist.names).to_numpy()
            rows = recount.rule_row[is_listed], recount.antecedent_row[is_listed], recount.item_row[items]
            yield group, History(listed, self.timelines[group], *(counts[each] for each in rows))


def _as_parts(table: str, group: Group, slices: Iterator[Columns]) -> Iterator[Message[Part]]:
    return (Message(0, Part(Unit(None, group), WHOLE_TABLE, Rows(table, columns))) for columns in slices)
