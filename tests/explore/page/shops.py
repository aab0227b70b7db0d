"""Generated sales with known Risers, mined for real."""

import pandas as pd

import ruletide

MONTHS = [f"2024-{month:02}" for month in range(1, 11)]
# By month: the records with the left item, and those of them with the right one. October is partial.
PLANTED = {
    ("tea", "jam"): ([100] * 9 + [1], [10, 18, 26, 34, 42, 50, 58, 66, 74, 1]),
    ("soap", "towel"): ([100] * 9 + [0], [90, 82, 74, 66, 58, 50, 42, 34, 26, 0]),
    # January's 1 of 1 is no start, nor is February, in which kites came on sale.
    ("kite", "string"): ([1] + [80] * 8 + [0], [1, 70, 62, 54, 46, 38, 30, 22, 14, 0]),
    # Baubles are launched in April, and then stay level.
    ("tree", "bauble"): ([200] * 9 + [0], [0, 0, 0, 40, 100, 101, 102, 103, 104, 0]),
}


def sales(shop, planted):
    rows = []
    for (left, right), (totals, counts) in planted.items():
        for month, total, count in zip(MONTHS, totals, counts, strict=True):
            rows += [(month, [left, right])] * count + [(month, [left])] * (total - count)
            rows += [(month, [right])] * 150 * (right != "bauble" and total > 0 and month != MONTHS[-1])
    return pd.DataFrame(rows, columns=["month", "items"]).assign(shop=shop)


def write_movers(path):
    """In the south, tea and jam fall."""
    totals, counts = PLANTED["tea", "jam"]
    both = pd.concat([sales("north", PLANTED), sales("south", {("tea", "jam"): (totals, [*counts[-2::-1], 0])})])
    ruletide.mine(both, items="items", period_column="month", by="shop", trends=True, out=path)
    return path
