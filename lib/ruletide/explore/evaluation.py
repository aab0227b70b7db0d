"""The tables of `evaluate` and `mine --truth`, laid out for reading."""

from collections.abc import Callable
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow.compute as pc

from ruletide.explore.contents import EVERYTHING
from ruletide.explore.grids import BLANK, Column, Grid, number, numbers, text, texts
from ruletide.explore.verdict import CLEAR_P_VALUE, standings
from ruletide.store.folder import ResultFolder

TableRow = dict[str, Any]

MEASURES = {
    "recall": ("Recall", "the share of the period's true rules that are among its top k rules"),
    "held_out_confidence": ("Next-period confidence", "how often the top k rules held in the period after"),
    "hit_rate": ("Hit rate", "how often an item hidden from a record was among those recommended"),
}
TITLES = {
    "period": "Period",
    "true_rules": "True rules",
    "ranking": "Estimator",
    "estimator": "Estimator",
    "baseline": "Baseline",
}


def summary_grids(folder: ResultFolder, group: pc.Expression = EVERYTHING) -> list[Grid]:
    """The outcome: means and significance, or the recall of each period where nothing was averaged."""
    return (_means(folder, group) + comparison_grids(folder, group)[:1]) or _metrics(folder, group)


def detail_grids(folder: ResultFolder, group: pc.Expression = EVERYTHING) -> list[Grid]:
    """What the means were made from."""
    return _tuning(folder, group) + _metrics(folder, group) if _rows(folder, "means", group) else _tuning(folder, group)


def periods_grid(folder: ResultFolder, group: pc.Expression) -> Grid:
    rows = _rows(folder, "periods", group)
    columns = [texts(name, [row[name] for row in rows]) for name in folder.by]
    columns.append(texts("Period", [text(row["period"]) + " (partial)" * (row["complete"] is False) for row in rows]))
    titles = {"records": "Records", "items": "Items", "pairs": "Pairs", "true_rules": "True rules"}
    columns += [numbers(titles[name], [row[name] for row in rows]) for name in titles if _filled(rows, name)]
    return Grid("Periods", columns)


def _rows(folder: ResultFolder, table: str, group: pc.Expression = EVERYTHING) -> list[TableRow]:
    return folder.read(table, None, group).to_pylist() if folder.has(table) else []


def _filled(rows: list[TableRow], name: str) -> bool:
    return any(row.get(name) is not None for row in rows)


def _means(folder: ResultFolder, group: pc.Expression) -> list[Grid]:
    def cell(row: TableRow) -> str:
        spread = number(row["deviation"], ".3f")
        return number(row["mean"], ".3f") + ("" if spread == BLANK else f" ± {spread}")

    grids = []
    means = sorted(_rows(folder, "means", group), key=lambda row: row["rank"] or 0)
    for measure, (title, meaning) in MEASURES.items():
        if rows := [row for row in means if row["measure"] == measure]:
            periods = max(row["periods"] for row in rows)
            columns = _pivot(
                sorted(rows, key=lambda row: _place(folder, row["estimator"])),
                [*folder.by, "estimator"],
                _top,
                cell,
            )
            note = f"{title} is {meaning}. Mean ± standard deviation over {periods:,} period{'s' * (periods != 1)}."
            grids.append(Grid(f"Mean {title.lower()}", columns, note))
    return grids


def comparison_grids(folder: ResultFolder, group: pc.Expression = EVERYTHING) -> list[Grid]:
    """A table for each estimator against the others, the best estimator's first."""
    best = [row["estimator"] for row in standings(folder, group)[:1]]
    rows = _rows(folder, "comparison", group)
    rows.sort(key=lambda row: (_place(folder, row["estimator"]), _place(folder, row["baseline"]), row["rank"]))
    rows.sort(key=lambda row: row["estimator"] not in best)
    measure = "recall" if folder.manifest["settings"].get("truth") else "next-period confidence"
    note = f"Mean lead in {measure} over each baseline. It counts as more than chance where p is under {CLEAR_P_VALUE} "
    note += "(one-sided paired t-test over periods)."
    grids = []
    for estimator, found in groupby(rows, lambda row: row["estimator"]):
        columns = _pivot(list(found), [*folder.by, "baseline"], _top, _lead)
        grids.append(Grid(f"Is {text(estimator)} better?", columns, note))
    return grids


def _lead(row: TableRow) -> str:
    p_value = number(row["p_value"], ".3f")
    return f"{number(row['mean_difference'], '+.3f')} (p {'<0.001' if p_value == '0.000' else p_value})"


def _metrics(folder: ResultFolder, group: pc.Expression) -> list[Grid]:
    rows = _by_period(folder, "metrics", group)
    grids = []
    for measure, (title, meaning) in MEASURES.items():
        if scored := [row for row in rows if row.get(measure) is not None]:
            keys = [*folder.by, "period", *(["true_rules"] if measure == "recall" else []), "ranking"]
            # A period has one hit rate, which metrics/ repeats at every rank.
            heading = (lambda row: "Hit rate") if measure == "hit_rate" else _top
            columns = _pivot(scored, keys, heading, _share(measure))
            found = " In brackets: how many those are." if measure == "recall" else ""
            grids.append(Grid(f"{title} by period", columns, f"{title} is {meaning}.{found}"))
    return grids


def _top(row: TableRow) -> str:
    return "Mean" if row["rank"] is None else f"Top {row['rank']:,}"


def _share(measure: str) -> Callable[[TableRow], str]:
    return lambda row: number(row[measure], ".1%") + (f" ({number(row['hits'])})" if measure == "recall" else "")


def _tuning(folder: ResultFolder, group: pc.Expression) -> list[Grid]:
    rows = [row for row in _by_period(folder, "tuning", group) if row["parameter"] is not None]
    if not rows:
        return []

    keys = [*folder.by, "period"]
    scored = itemgetter(*keys, "ranking")
    used = {scored(row): _parameters(row) for row in _rows(folder, "metrics", group)}

    def cell(row: TableRow) -> str:
        return _parameters(row) + (f" ({used[scored(row)]})" if scored(row) in used else "")

    note = "The parameter that was best for each period in hindsight. In brackets, the one that was used: "
    if not folder.manifest["settings"].get("truth"):
        note += "the value that mining chooses, with no sight of later records."
    else:
        note += "the best of the period before, or else the default."
    return [Grid("Tuned parameters", _pivot(rows, keys, lambda row: row["ranking"], cell), note)]


def _parameters(row: TableRow) -> str:
    return ", ".join(number(row[name], ".3g") for name in ("parameter", "second_parameter") if row[name] is not None)


def _by_period(folder: ResultFolder, table: str, group: pc.Expression) -> list[TableRow]:
    """In time order, and then by rank and estimator."""
    unit = itemgetter(*folder.by, "period")
    position = {unit(row): index for index, row in enumerate(_rows(folder, "periods", group))}
    return sorted(
        _rows(folder, table, group),
        key=lambda row: (position.get(unit(row), 0), row.get("rank") or 0, _place(folder, row["ranking"])),
    )


def _place(folder: ResultFolder, ranking: str) -> int:
    return [*folder.manifest["rankings"], ranking].index(ranking)


def _pivot(
    rows: list[TableRow], keys: list[str], heading: Callable[[TableRow], str], cell: Callable[[TableRow], str]
) -> list[Column]:
    """A line for each value of `keys`, and a column for each heading."""
    lines: dict[tuple[Any, ...], dict[str, str]] = {}
    for row in rows:
        lines.setdefault(tuple(row[key] for key in keys), {})[heading(row)] = cell(row)
    columns = []
    for position, key in enumerate(keys):
        values = [line[position] for line in lines]
        title = TITLES.get(key, key)
        columns.append(numbers(title, values) if key == "true_rules" else texts(title, values))
    for title in dict.fromkeys(map(heading, rows)):
        columns.append(Column(text(title), [cells.get(title, BLANK) for cells in lines.values()], numeric=True))
    return columns
