"""How often contrasts are wrong, and how many planted changes they find: `python -m tests.benchmarks.contrasts`.

Real records are dealt at random into periods or groups, so that nothing differs but what is then planted.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import ruletide
from tests.benchmarks.datasets import Datasets, real

# Each planted change adds its consequent to this share of the antecedent's records that lack it, on one side.
ADDED_SHARE = 0.3
LEAST_ANTECEDENT_COUNT = 200  # on each side
LAYOUTS = {"periods": ({"period_column": "side"}, 4), "groups": ({"by": "side"}, 8)}


def dealt(records: list[list[str]], sides: int, random: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame({"side": random.integers(sides, size=len(records)), "items": records})


def plant(rows: pd.DataFrame, changes: int, random: np.random.Generator) -> set[tuple[str, str]]:
    """Changes the records of side 1. No item is in two changes. The antecedents are common enough to show one."""
    counts = Counter(item for record in rows["items"] for item in record)
    ranked = [item for item, _ in sorted(counts.items(), key=lambda each: (-each[1], each[0]))]
    common = [item for item in ranked if counts[item] >= LEAST_ANTECEDENT_COUNT * rows["side"].nunique()]
    antecedents = random.permutation(common)[: min(changes, (len(common) + 1) // 2)].tolist()
    # A consequent that most records hold already has little room to rise.
    others = [item for item in ranked if item not in antecedents and 2 * counts[item] < len(rows)][
        : 2 * len(common) + 10
    ]
    pairs = dict(zip(antecedents, random.permutation(others).tolist(), strict=False))

    def changed(record: list[str]) -> list[str]:
        return [*record, *(pairs[item] for item in record if item in pairs and random.random() < ADDED_SHARE)]

    rows["items"] = [changed(record) if side == 1 else record for side, record in rows.itertuples(index=False)]
    return set(pairs.items())


def found(contrasts: pd.DataFrame, planted: set[tuple[str, str]], layout: str) -> tuple[int, int]:
    """How many are listed as rises on side 1, and how many of those are not set apart."""
    side = contrasts["period" if layout == "periods" else "side"].astype(str)
    rises = contrasts[(side == "1") & (contrasts["change"] > 0)]
    hits = [row for row in rises.itertuples() if (row.antecedent[0], row.consequent[0]) in planted]
    return len(hits), sum(pd.isna(row.explained_by) for row in hits)


def measure(records: list[list[str]], layout: str, seeds: int) -> dict[str, int]:
    options, sides = LAYOUTS[layout]
    figures: Counter[str] = Counter()
    for seed in range(seeds):
        result = ruletide.discover(dealt(records, sides, np.random.default_rng(seed)), items="items", **options)
        figures["runs with a contrast"] += bool(len(result.to_arrow("contrasts")))
        if layout == "periods":
            figures["runs with new or gone"] += bool(result.to_pandas("trends")["status"].notna().any())
    for seed in range(1 + seeds // 5):
        random = np.random.default_rng(seed)
        planted = plant(rows := dealt(records, 2, random), 30, random)
        listed, own = found(ruletide.discover(rows, items="items", **options).to_pandas("contrasts"), planted, layout)
        figures.update({"planted": len(planted), "found": listed, "found and not set apart": own})
    return dict(figures)


def real_sets(cache: Path) -> dict[str, list[list[str]]]:
    datasets = Datasets(cache, 1, 0)
    folders = {
        "Online Retail": datasets.online_retail(by_month=False),
        **{name: datasets.fimi(name) for name in ("retail.dat", "BMS2.txt", "mushroom.dat")},
    }
    queries = {
        name: f"SELECT list_sort(items) FROM '{folder}/*.parquet' ORDER BY id" for name, folder in folders.items()
    }
    queries["The bakery"] = f"""
        SELECT list_sort(list(DISTINCT Item)) FROM '{real("bakery.csv")}' GROUP BY "Transaction" ORDER BY "Transaction"
    """
    return {name: [items for (items,) in duckdb.sql(query).fetchall()] for name, query in queries.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = parser.parse_args().seeds
    with tempfile.TemporaryDirectory() as cache:
        for name, records in real_sets(Path(cache)).items():
            for layout in LAYOUTS:
                print(f"{name}, {layout}, {seeds} seeds: {measure(records, layout, seeds)}", flush=True)


if __name__ == "__main__":
    main()
