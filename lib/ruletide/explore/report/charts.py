"""Plotly figures, as the plain data that plotly.js takes."""

import html
import math
from collections import defaultdict
from statistics import fmean
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.explore.evaluation import MEASURES, filled_measures
from ruletide.explore.export import json_safe
from ruletide.explore.grids import number, text
from ruletide.explore.keys import SIDES
from ruletide.explore.labels import side_labels
from ruletide.store.folder import ResultFolder

HOVERED = ("rank", "count", "antecedent_count", "support", "confidence", "lift")


class Chart(NamedTuple):
    title: str
    note: str
    figure: dict[str, Any]


def chart(title: str, note: str, data: list[dict[str, Any]], **layout: Any) -> Chart:
    return Chart(title, note, json_safe({"data": data, "layout": {"height": 420, **layout}}))


def chart_text(value: object) -> str:
    """Plotly reads some HTML in its labels, links included."""
    return html.escape(text(value), quote=False)


def rule_hover(row: dict[str, Any], by: list[str]) -> str:
    lines = [
        chart_text(side_labels(row, "antecedent")),
        f"→ <b>{chart_text(side_labels(row, 'consequent'))}</b>",
        f"{row['count']:,} of {row['antecedent_count']:,}, lift {number(row['lift'], ',.1f')}, rank {row['rank']:,}",
        *(chart_text(row[column]) for column in by),
    ]
    return "<br>".join(lines)


def scatter_chart(rules: pa.Table, by: list[str], period: str) -> Chart:
    drawn = {*by, *SIDES, *(f"{side}_label" for side in SIDES), *HOVERED}
    rows = rules.select([name for name in rules.column_names if name in drawn]).to_pylist()
    rows.reverse()  # The best are drawn last, on top.
    lifts = [math.log10(row["lift"]) for row in rows]
    ticks = [base * 10.0**power for power in range(-2, 8) for base in (1, 2, 5)]
    if max(lifts) - min(lifts) < 1:  # Too narrow a range to hold several round values.
        ticks = [10 ** min(lifts), 10 ** max(lifts)]
    points = {
        "x": [row["support"] for row in rows],
        "y": [row["confidence"] for row in rows],
        "text": [rule_hover(row, by) for row in rows],
        "hoverinfo": "text",
        "mode": "markers",
        "marker": {
            "size": 7,
            "opacity": 0.75,
            "color": lifts,
            "colorscale": [[0, "#f0b45a"], [0.5, "#3aa6a0"], [1, "#123c63"]],
            "colorbar": {
                "title": {"text": "Lift"},
                "thickness": 10,
                "outlinewidth": 0,
                "tickvals": [math.log10(tick) for tick in ticks],
                "ticktext": [f"{tick:,.3g}" if tick < 1000 else f"{tick:,.0f}" for tick in ticks],
            },
        },
    }
    return chart(
        "Support and confidence",
        f"The best {len(rows):,} rules of {text(period)}. Point at one to read it.",
        [points],
        height=560,
        xaxis={"title": {"text": "Support"}, "type": "log", "tickformat": ".3~%", "dtick": "D2"},
        yaxis={"title": {"text": "Confidence"}, "tickformat": ".0%"},
    )


def curve_charts(folder: ResultFolder) -> list[Chart]:
    """Quality against the number of rules read, averaged over periods and groups."""
    if not folder.has("curves"):
        return []
    curves = folder.read("curves")
    charts = []
    for measure in filled_measures(curves):
        title, meaning = MEASURES[measure]
        lines = [
            {"x": list(curve), "y": list(curve.values()), "name": chart_text(ranking), "mode": "lines"}
            for ranking in folder.manifest["rankings"]
            if (curve := mean_curve(curves, ranking, measure, folder.by))
        ]
        charts.append(
            chart(
                f"{title} by rank",
                f"{title} is {meaning}. Mean over periods; higher is better.",
                lines,
                showlegend=True,
                hovermode="x unified",
                xaxis={"title": {"text": "Top k rules"}, "tickformat": ",d"},
                yaxis={"title": {"text": title}, "tickformat": ".0%", "hoverformat": ".1%", "rangemode": "tozero"},
            )
        )
    return charts


def mean_curve(curves: pa.Table, ranking: str, measure: str, by: list[str]) -> dict[int, float]:
    """A period whose list has ended keeps its last value, so that every point averages the same periods."""
    points: dict[int, dict[tuple[Any, ...], float]] = defaultdict(dict)
    for row in curves.filter(pc.field("ranking") == ranking).to_pylist():
        if row[measure] is not None:
            points[row["rank"]][tuple(row[name] for name in [*by, "period"])] = row[measure]
    latest: dict[tuple[Any, ...], float] = {}
    means = {}
    for rank in sorted(points):
        latest.update(points[rank])
        means[rank] = fmean(latest.values())
    return means
