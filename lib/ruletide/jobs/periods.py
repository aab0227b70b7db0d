"""The driver's view of periods: which are mined, which are complete, and the periods table."""

from collections.abc import Iterable, Mapping
from itertools import accumulate
from statistics import median

import pyarrow as pa

from ruletide.errors import InputError, listing
from ruletide.jobs.reports import LEADERS, UnitReport
from ruletide.jobs.summary import Summary
from ruletide.read.periods import PeriodLength, period_bounds
from ruletide.records.units import Unit, UnitSize, natural_order
from ruletide.runners.parts import Tables

# Of the next period's records, the most that one stray period may have, and several together.
STRAY_SHARE, STRAYS_SHARE = 0.1, 0.01


def thick_enough(sizes: Mapping[Unit, UnitSize], min_records: int, summary: Summary) -> dict[Unit, UnitSize]:
    thin = sorted((unit for unit, size in sizes.items() if size.records < min_records), key=lambda unit: unit.order)
    if thin:
        summary.dropped["records in periods under --min-records"] = sum(sizes[unit].records for unit in thin)
        summary.notes.append(f"Skipped for having fewer than {min_records:,} records: {listing(thin)}.")
    return {unit: size for unit, size in sizes.items() if size.records >= min_records}


def incomplete_periods(
    days: Mapping[str | None, Iterable[int]],
    period: PeriodLength | None,
    records: Mapping[str | None, int],
) -> set[str | None]:
    """The periods that the data covers only in part. `records` has the number in each."""
    strays = _strays(records)
    labels = sorted(days.keys() - strays, key=natural_order)
    return strays | (_cut_short(labels, days, period) if period and labels else set())


def _strays(records: Mapping[str | None, int]) -> set[str | None]:
    """Periods at either end that have far fewer records than is usual."""
    labels = sorted(records.keys() - {None}, key=natural_order)
    # The size of the median record's period, which no number of stray periods can lower.
    sizes = sorted(records[label] for label in labels)
    usual = next((size for size, so_far in zip(sizes, accumulate(sizes), strict=True) if 2 * so_far >= sum(sizes)), 0)
    full = [place for place, label in enumerate(labels) if records[label] >= STRAY_SHARE * usual]
    if len(full) < 2:  # nothing shows what is usual
        return set()
    # A season or years of growth may dwarf the rest, so a stray must also be small beside its neighbours.
    first, last = labels[: full[0]], labels[: full[-1] : -1]
    return {*_dwarfed(first, labels[full[0]], records), *_dwarfed(last, labels[full[-1]], records)}


def _dwarfed(edge: list[str | None], inner: str | None, records: Mapping[str | None, int]) -> list[str | None]:
    """`edge` runs inwards, up to `inner`. Gives its periods before the last leap in size."""
    sizes = [records[label] for label in (*edge, inner)]
    shares = [so_far / max(size, 1) for so_far, size in zip(accumulate(sizes), sizes[1:], strict=False)]
    leaps = [strays for strays, share in enumerate(shares, 1) if share < (STRAYS_SHARE if strays > 1 else STRAY_SHARE)]
    return edge[: max(leaps, default=0)]


def _cut_short(
    labels: list[str | None], days: Mapping[str | None, Iterable[int]], period: PeriodLength
) -> set[str | None]:
    """The first and last period, if they start later or end earlier than the periods between usually do."""
    late, early = {}, {}
    for label in labels:
        first, last = period_bounds(min(days[label]), period)
        late[label], early[label] = min(days[label]) - first, last - max(days[label])
    edges = ((labels[0], late), (labels[-1], early))
    return {edge for edge, gaps in edges if gaps.pop(edge) > median(gaps.values() or [0])}


def periods_table(
    tables: Tables, reports: Iterable[UnitReport], incomplete: set[str | None], stored_rows: Iterable[dict] = ()
) -> pa.Table:
    rows = list(stored_rows)
    for report in reports:
        facts = {name: getattr(report, name) for name in ("records", "items", "pairs", "true_rules")}
        rows.append({**tables.keys(report.unit), **facts})

    def order(row: dict) -> list:
        return [natural_order(None if row[name] is None else str(row[name])) for name in ("period", *tables.by)]

    rows = [row | {"complete": row["period"] not in incomplete} for row in sorted(rows, key=order)]
    return pa.Table.from_pylist(rows, tables.schemas["periods"])


def remark(reports: list[UnitReport], incomplete: set[str | None], summary: Summary) -> None:
    """Add to the summary what the user should know of these units."""
    if incomplete:
        labels = sorted(incomplete, key=natural_order)
        named = " and ".join(map(str, labels)) if len(labels) < 3 else listing(labels)
        summary.notes.append(f"The data covers only part of {named}.")
    if twins := next((report.twins for report in reports if report.twins), None):
        pair = f"such as {twins[0]!r} and {twins[1]!r}"
        summary.notes.append(
            f"Some items differ by letter case alone, {pair}. --fold-case makes them one."
            if twins[0].casefold() == twins[1].casefold()
            else f"Some items look alike, {pair}. They were counted apart."
        )
    for report in reports:
        for label, value in report.fitted.items():
            summary.fitted.setdefault(label, []).append(value)
    summary.fitted = {label: sorted(set(values)) for label, values in summary.fitted.items()}


def remark_on_chance(
    reports: list[UnitReport], incomplete: set[str | None], summary: Summary, of_attributes: bool
) -> None:
    """For the top that the user sees first, or else for all the tops together."""
    whole = [report for report in reports if report.leaders == LEADERS and report.unit.period not in incomplete]
    latest = [report for report in whole if report.unit.period == whole[-1].unit.period]
    for some in (latest, whole):
        leaders, unsurprising = sum(each.leaders for each in some), sum(each.unsurprising for each in some)
        if leaders and 3 * unsurprising >= leaders:
            where = f" of {latest[0].unit.period}" if some is latest and len(whole) > len(latest) else ""
            or_target = ", and --target what leads to one column's values" * of_attributes
            cause = "common values" if of_attributes else "long records and common items"
            summary.notes.append(
                f"Chance explains much of the top{where}: {unsurprising / leaders:.0%} of the {LEADERS} best rules are "
                f"seen less than twice as often as {cause} alone would make them. "
                f"`ruletide discover` finds what really goes together{or_target}."
            )
            return


def check_truth(periods: pa.Table, reports: list[UnitReport], path: str, summary: Summary) -> None:
    true_rules = periods["true_rules"].to_pylist()
    if true_rules and not any(true_rules):
        cause = (
            "no record holds both items of any of its pairs"
            if any(report.truth_present for report in reports)
            else "the input never has both items of any of its pairs. Check their spelling and letter case"
        )
        raise InputError(f"The truth file {path} matches nothing: {cause}.")
    if 2 * sum(report.truth_lean for report in reports) < -max(20, sum(report.truth_present for report in reports)):
        summary.notes.append(
            f"The columns of {path} may be swapped: its first items are mostly commoner than its second. "
            "The antecedent (such as the city) comes first, and the consequent (its region) second."
        )
    if not all(true_rules):
        empty = [period for period, count in zip(periods["period"].to_pylist(), true_rules, strict=True) if not count]
        summary.notes.append(f"No true rule occurs in {listing(dict.fromkeys(empty))}, so recall is null there.")
