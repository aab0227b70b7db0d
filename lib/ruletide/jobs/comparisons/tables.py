"""Making history/, trends/ and contrasts/, for which rules are counted in every unit in one pass over the records."""

from functools import reduce

import pyarrow as pa

from ruletide.analysis.trends import FEWEST_PERIODS
from ruletide.analysis.watchlist import Watchlist
from ruletide.jobs.comparisons.contrasts import Contraster, comparisons_among
from ruletide.jobs.comparisons.histories import Historian, timelines_of
from ruletide.jobs.comparisons.pair_choice import contrasted_pairs
from ruletide.jobs.comparisons.stored_counts import count_in_groups, counts_to_store
from ruletide.jobs.comparisons.units import ComparedUnits
from ruletide.jobs.comparisons.watchlists import Lister, Shortened, room_for_histories
from ruletide.jobs.sinks import Sink
from ruletide.progress import begin_stage
from ruletide.runners.parts import Part
from ruletide.runners.runner import Flow
from ruletide.store.ledger import Period


def put_comparisons(units: ComparedUnits, incomplete: set[Period], across: pa.Table | None, sink: Sink) -> list[str]:
    """Returns sentences for the summary. `across` is as in `Query`."""
    has_history, has_contrasts = (table in sink.tables.schemas for table in ("history", "contrasts"))
    # Records with no period label have no place in time.
    periods = dict.fromkeys(unit.period for unit in units.records)
    complete: list[Period] = [period for period in periods if period is not None and period not in incomplete]
    comparisons = comparisons_among(list(units.records), complete) if has_contrasts else []
    remarks = _remark_on_periods(len(complete), has_history, has_contrasts, bool(comparisons))
    if not (has_history or comparisons):
        return remarks

    begin_stage("Counting rules in every " + ("period" if has_history else "group"), units.job.runner.done)
    pairs = contrasted_pairs(sink, len(units.records), across) if comparisons else None
    lister = Lister(
        {group: len(own) for group, own in units.groups.items()},
        complete[-2:],
        room_for_histories(units.groups) if has_contrasts else None,
        pairs.watchlist if pairs else Watchlist.empty(),
    )
    counts, notes = count_in_groups(units, lister, sink)

    made: list[Flow[Part]] = []
    if has_history:
        historian = Historian(timelines_of(units, complete))
        made += map(counts.map, [historian.histories, historian.trends, *[counts_to_store] * sink.takes_aids])
    if pairs:
        made.append(Contraster(pairs, comparisons, units.sizes).contrasts(counts, units.chunks))
    sink.put(reduce(lambda left, right: left.union(right), made))
    tested = len(pairs.watchlist) if pairs and pairs.are_fewer else None
    return remarks + _remark_on_room(notes.of(Shortened), tested, len(units.records))


def _remark_on_periods(complete: int, has_history: bool, has_contrasts: bool, compares: bool) -> list[str]:
    if not has_contrasts:
        contrasts = "`ruletide discover` contrasts any two."
    elif compares:
        contrasts = "The contrasts say what changed." if complete > 1 else "The contrasts compare only the groups."
    else:
        contrasts = "There are no contrasts, which need two complete periods or two groups."
    if has_history and complete < FEWEST_PERIODS:
        too_few = f"Too few periods for trends: they need {FEWEST_PERIODS} complete ones, not {complete}."
        return [f"{too_few} {contrasts}" + " Shorter periods would show what changed." * (complete < 2)]
    return [contrasts] if has_contrasts and not compares else []


def _remark_on_room(groups: list[Shortened], pairs: int | None, units: int) -> list[str]:
    listed, followed = sum(group.listed for group in groups), sum(group.followed for group in groups)
    fewer = [f"histories follow only the strongest {followed:,} of {listed:,} rules"] * (followed < listed)
    fewer += [f"contrasts test only {pairs:,} pairs"] if pairs else []
    return [f"With {units:,} periods or groups, {', and '.join(fewer)}."] if fewer else []
