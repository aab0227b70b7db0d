"""The item network, as an arc diagram: items in a column, so that long names never overlap, and a rule an arc."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa

from ruletide.explore.grids import text
from ruletide.explore.keys import SIDES
from ruletide.explore.labels import side_labels
from ruletide.explore.report.charts import Chart, chart, chart_text, rule_hover

ITEMS, LINKS, LABEL_LENGTH = 32, 70, 34
# Without this bound, one or two hubs would fill the picture.
RULES_AN_ANTECEDENT = 3
COLOURS = ["#0b7285", "#e07b1a", "#6a4fb3", "#2f9e5b", "#c2416b", "#3c78d8"]
HALF_TURN = np.linspace(0, np.pi, 25)

Arcs = dict[tuple[str, str], dict[str, Any]]


def network_chart(rules: pa.Table, period: str) -> Chart:
    labels, links = leading_links(rules)
    items, clusters = _arrange(list(labels), links)
    position = {item: index for index, item in enumerate(items)}
    colours = [COLOURS[cluster % len(COLOURS)] for cluster in clusters]
    arcs = [
        _arc(position[start], position[end], colours[position[start]], rule) for (start, end), rule in links.items()
    ]
    dots = {
        "x": [0] * len(items),
        "y": list(range(len(items))),
        "text": [chart_text(labels[item]) for item in items],
        "hoverinfo": "text",
        "mode": "markers",
        "marker": {"size": 9, "color": colours, "line": {"color": "white", "width": 1}},
    }
    widest = max(max(arc["x"]) for arc in arcs)
    return chart(
        "Item network",
        f"The best rules of {text(period)}, at most {RULES_AN_ANTECEDENT} for each antecedent. "
        "An arrow points to the consequent; a colour is a cluster.",
        [*arcs, dots],
        height=560,
        showlegend=False,
        xaxis={"visible": False, "range": [-0.06 * widest, 1.06 * widest], "fixedrange": True},
        yaxis={
            "range": [len(items) - 0.5, -0.5],
            "tickvals": dots["y"],
            "ticktext": [chart_text(_shortened(labels[item])) for item in items],
            "tickfont": {"size": 11},
            "showgrid": False,
            "showline": False,
            "fixedrange": True,
        },
    )


def leading_links(rules: pa.Table) -> tuple[dict[str, str], Arcs]:
    """Items with their labels, and the links among them, from the best rule down until the picture is full."""
    labels: dict[str, str] = {}
    links: Arcs = {}
    drawn: Counter[tuple[str, ...]] = Counter()
    for row in (row for batch in rules.to_batches(LINKS) for row in batch.to_pylist()):
        drawn[tuple(row["antecedent"])] += 1
        if drawn[tuple(row["antecedent"])] > RULES_AN_ANTECEDENT:
            continue
        named = {item: label for side in SIDES for item, label in zip(row[side], side_labels(row, side), strict=True)}
        if links and (len(labels | named) > ITEMS or len(links) >= LINKS):
            break
        labels |= named
        for start in row["antecedent"]:
            for end in row["consequent"]:
                links.setdefault((start, end), row)
    return labels, links


def _arrange(items: list[str], links: Arcs) -> tuple[list[str], list[int]]:
    """Clusters follow one another, and within one, linked items lie close together."""
    near = {item: [other for other in items if (item, other) in links or (other, item) in links] for item in items}
    order: list[str] = []
    clusters: list[int] = []
    # Cuthill and McKee's order. SciPy has it, but takes as long to import as the whole report does to write.
    while left := [item for item in items if item not in order]:
        cluster = _breadth_first(_breadth_first(left[0], near)[-1], near)
        clusters += [len(set(clusters))] * len(cluster)
        order += cluster
    return order, clusters


def _breadth_first(start: str, near: dict[str, list[str]]) -> list[str]:
    reached = [start]
    for item in reached:
        reached += sorted((other for other in near[item] if other not in reached), key=lambda other: len(near[other]))
    return reached


def _arc(start: int, end: int, colour: str, rule: dict[str, Any]) -> dict[str, Any]:
    # Arcs that run upward bulge a little more, so that a → b and b → a stay apart.
    bulge = abs(end - start) ** 0.7 * (1.25 if end < start else 1)
    arrow_at = len(HALF_TURN) * 5 // 6
    return {
        "x": (bulge * np.sin(HALF_TURN)).round(3).tolist(),
        "y": ((start + end + (start - end) * np.cos(HALF_TURN)) / 2).round(3).tolist(),
        "mode": "lines+markers",
        "line": {"color": colour, "width": 1.3},
        "opacity": 0.75,
        "marker": {
            "symbol": "arrow",
            "angleref": "previous",
            "size": [8 * (index == arrow_at) for index in range(len(HALF_TURN))],
            "opacity": 1,
            "line": {"width": 0},
        },
        "text": rule_hover(rule, []),
        "hoverinfo": "text",
    }


def _shortened(label: str) -> str:
    return label if len(label) <= LABEL_LENGTH else f"{label[: LABEL_LENGTH - 1]}…"
