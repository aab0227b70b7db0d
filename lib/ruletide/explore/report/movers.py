"""The rules whose confidence rose or fell the most, and how many are new or gone."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.explore.contents import Contents
from ruletide.explore.grids import Grid, numbers, texts
from ruletide.explore.histories import read_histories
from ruletide.explore.keys import rule_of
from ruletide.explore.report.charts import Chart, chart, chart_text

LISTED = 8  # As many as the charts have colours.
DIRECTIONS = {"rising": ("Risers", "descending"), "falling": ("Fallers", "ascending")}
TALLIES = {"trend": ["rising", "falling", "stable", "irregular", "insufficient"], "status": ["new", "gone"]}


class Movers(NamedTuple):
    counts: dict[str, int]
    sides: list[tuple[Chart, Grid]]


def movers(contents: Contents) -> Movers:
    folder, names = contents.folder, contents.items
    of_confidence = pc.field("measure") == "confidence"
    verdicts = folder.read("trends", list(TALLIES), of_confidence)
    counts = {word: len(verdicts.filter(pc.field(name) == word)) for name, words in TALLIES.items() for word in words}

    moving = [trend for trend in DIRECTIONS if counts[trend]]
    if not moving:
        return Movers(counts, [])
    found = folder.read_few("trends", None, of_confidence & pc.field("trend").isin(moving))
    tops = [
        found.filter(pc.field("trend") == trend).sort_by([("change", DIRECTIONS[trend][1]), ("p_value", "ascending")])[
            :LISTED
        ]
        for trend in moving
    ]
    # In one pass, as history/ is long.
    confidences = np.split(read_histories(contents, pa.concat_tables(tops)).confidence, [len(tops[0])])

    sides = []
    for trend, top, confidence in zip(moving, tops, confidences, strict=False):
        title = DIRECTIONS[trend][0]
        rows = top.to_pylist()
        labels = [names.describe(rule_of(row)) for row in rows]
        observed = [series[~np.isnan(series)] for series in confidence]
        lines = [
            {
                "x": [chart_text(period) for period in contents.periods],
                "y": series.tolist(),
                "text": chart_text(label),
                "hovertemplate": "%{text}<br>%{x}: %{y:.0%}<extra></extra>",
                "mode": "lines+markers",
                "line": {"width": 1.6},
                "marker": {"size": 4},
            }
            for label, series in zip(labels, confidence, strict=True)
        ]
        picture = chart(
            title,
            f"The largest fitted changes in confidence: {len(rows)} of {counts[trend]:,} {trend}.",
            lines,
            height=280,
            showlegend=False,
            xaxis={"type": "category", "showgrid": False},
            yaxis={"title": {"text": "Confidence"}, "tickformat": ".0%", "rangemode": "tozero"},
        )
        columns = [
            texts("Rule", labels),
            *(texts(name, top[name].to_pylist()) for name in contents.by),
            numbers("First", [series[0] for series in observed], ".0%"),
            numbers("Last", [series[-1] for series in observed], ".0%"),
            numbers("p", top["p_value"].to_pylist(), ".2g"),
        ]
        sides.append((picture, Grid(title, columns)))
    return Movers(counts, sides)
