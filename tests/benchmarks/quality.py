"""How good the rankings are, as Markdown tables: `python -m tests.benchmarks.quality`."""

import pandas as pd

import ruletide
from ruletide.scores.estimators import BUILT_IN
from tests.benchmarks.datasets import CHECKOUT, Datasets, real

FIXED_LAMBDAS = [f"direct:{value}" for value in (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128)]
BY_MONTH = {"items": "items", "period_column": "period"}


def means(data, **options):
    rows = ruletide.evaluate(data, **options).to_pandas("means")
    return rows.pivot(index="estimator", columns=["measure", "rank"], values="mean")


def show(title, rows):
    table = pd.DataFrame(rows).reset_index()
    cells = [table.columns, ["---"] * table.shape[1], *table.round(3).itertuples(index=False)]
    print(f"\n{title}\n", *(f"| {' | '.join(map(str, row))} |" for row in cells), sep="\n", flush=True)


def recall_on_news():
    estimators = [*BUILT_IN, "direct:auto", "shared:auto"]
    corpora = {
        "reuters": ("world", {"time": "date", "period": "week", "min_records": 500, "ranks": [50, 200, 600]}),
        "wikinews-ja": ("japan", {"period_column": "part", "ranks": [150, 500, 1500]}),
    }
    tables = {
        name: means(
            real(f"{name}.parquet"), text="text", truth=real(f"places/{places}.csv"), estimator=estimators, **options
        )
        for name, (places, options) in corpora.items()
    }
    show("Mean walk-forward recall", pd.concat(tables, axis=1).loc[estimators])


def held_out_on_retail(data):
    table = means(data.online_retail(by_month=True), **BY_MONTH)["held_out_confidence"]
    show(
        "Held-out confidence on Online Retail, month to next month",
        table.loc[table.index.intersection(list(BUILT_IN))].T,
    )


def chosen_lambda(data):
    bakery = {"record": "Transaction", "item": "Item", "where": "Item != 'NONE'", "time": "Date", "period": "month"}
    sets = {
        "Online Retail, by month": (data.online_retail(by_month=True), BY_MONTH),
        "The bakery, by month": (real("bakery.csv"), bakery),
        "retail.dat, held-out records": (real("fimi/retail.dat"), {}),
        "BMS2, held-out records": (real("fimi/BMS2.txt"), {}),
        "Generated, 70,000 items": (data.generated("catalogue"), BY_MONTH),
    }
    rows = {}
    for name, (path, options) in sets.items():
        held = means(path, estimator=["direct:auto", *FIXED_LAMBDAS], ranks=[1000], **options)[
            "held_out_confidence", 1000
        ]
        chosen = held.pop("direct:auto")
        rows[name] = {"chosen": round(chosen, 3), "best": held.idxmax(), "its": round(held.max(), 3)}
        rows[name]["share"] = f"{chosen / held.max():.1%}"
    show("Held-out confidence of the top 1,000", pd.DataFrame(rows).T)


if __name__ == "__main__":
    datasets = Datasets(CHECKOUT / "out" / "bench-data", scale=1, seed=0)
    recall_on_news()
    held_out_on_retail(datasets)
    chosen_lambda(datasets)
