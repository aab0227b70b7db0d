"""Result folders written straight from counts, so that tests of reading them need no Spark."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ruletide.schema import FORMAT_VERSION, ITEMS, TABLES

RECORDS, ANTECEDENT_COUNT = 1000, 100
RISING, FALLING, ZIGZAG = [20, 40, 60, 80], [90, 70, 50, 30], [50, 10, 10, 55]
HOSTILE = ["<script>window.hacked=1</script>", "=SUM(A1)", "9\" pan, 'œuf'", "\x1b[31mred\x9b0m", "[bold]x[/]"]
HOSTILE += ['<a href="/x"><img src=x onerror="window.hacked=1">link</a>']

# Each rule's count in the four periods. In the last, ranks follow this order.
SHOP = {
    "tea > jam": RISING,
    "bread > butter": [75, 75, 75, 75],
    "wine > cheese": [70, 72, 68, 70],
    "bread milk > butter": [60, 65, 66, 60],
    "soap > towel": ZIGZAG,
    "tea > scone": FALLING,
    "cheese > wine": [25, 20, 25, 20],
    "jam > tea": [4, 6, 8, 10],
}


def write_tables(path, tables, *, command="mine", rankings=("direct",), by=(), summary=None, **settings):
    """Tables are Arrow tables, or lists of rows in which the columns left out are null."""
    path = Path(path)
    for name, table in tables.items():
        if isinstance(table, list):
            groups = [(column, pa.array([row[column] for row in table]).type) for column in by]
            table = pa.Table.from_pylist(table, pa.schema([*groups, *TABLES[name].items()]))
        (path / name).mkdir(parents=True, exist_ok=True)
        pq.write_table(table, path / name / "part-0.parquet")
    manifest = {
        "ruletide_format": FORMAT_VERSION,
        "version": "0",
        "command": command,
        "settings": {"by": list(by), **settings},
        "rankings": list(rankings),
        "tables": list(tables),
        "inputs": ["generated"],
        "summary": summary or {},
    }
    (path / "manifest.json").write_text(json.dumps(manifest))
    return path


def mined_tables(rules, counts, *, periods=None, partial=(), labels=None, trends=True, rankings=("direct",)):
    """`rules` are pairs of item lists, and `counts` has a row for each. A count of 0 leaves a rule unlisted."""
    counts = np.array(counts, int).reshape(len(rules), -1 if len(rules) else len(periods))
    periods = periods or [f"2024-{month + 1:02}" for month in range(counts.shape[1])]
    sides = {name: [rule[index] for rule in rules] for index, name in enumerate(["antecedent", "consequent"])}
    keys = pa.table({name: pa.array(items, ITEMS) for name, items in sides.items()})
    named = keys
    for name, items in sides.items() if labels else ():
        named = named.append_column(f"{name}_label", pa.array([list(map(labels.get, side)) for side in items], ITEMS))

    listed, history = [], []
    for period, count in zip(periods, counts.T, strict=True):
        history.append(_table("history", keys, period=period, **_measures(count)))
        order = np.argsort(-count, kind="stable")[: np.count_nonzero(count)]
        for position, ranking in enumerate(rankings):
            # Every other estimator ranks the rules backwards.
            rows = order[::-1] if position % 2 else order
            ranks = {"rank": np.arange(len(rows)) + 1, "score": count[rows] / 105, "lift": count[rows] / 10}
            names = {"period": period, "estimator": ranking.partition(":")[0], "ranking": ranking}
            listed.append(_table("rules", named.take(rows), **names, **ranks, **_measures(count[rows])))

    items = sorted({item for rule in rules for side in rule for item in side})
    tables = {
        "rules": pa.concat_tables(listed),
        "items": [{"period": periods[0], "item": item, "label": (labels or {}).get(item)} for item in items],
        "periods": [{"period": period, "records": RECORDS, "complete": period not in partial} for period in periods],
    }
    if trends:
        change = (counts[:, -1] - counts[:, 0]) / ANTECEDENT_COUNT
        trend = np.select([change > 0.3, change < -0.3], ["rising", "falling"], "stable")
        tables["history"] = pa.concat_tables(history)
        tables["trends"] = pa.concat_tables(
            [
                _table("trends", keys, measure="support", trend="irregular", change=change / 10, p_value=0.5),
                _table("trends", keys, measure="confidence", trend=trend, change=change, p_value=0.01),
            ]
        )
    return tables


def shop_tables(counts=SHOP, **options):
    rules = [[side.split() for side in rule.split(">")] for rule in counts]
    return mined_tables(rules, list(counts.values()), **options)


def write_shop(path, counts=SHOP, **options):
    return write_tables(path, shop_tables(counts, **options), rankings=options.get("rankings", ["direct"]))


def write_grouped(path, column, shops):
    """`shops` maps each value of the group column to its counts."""
    kind, parts = pa.array(list(shops)).type, {}
    for value, counts in shops.items():
        for name, table in shop_tables(counts).items():
            if isinstance(table, list):
                table = pa.Table.from_pylist(table, pa.schema(TABLES[name]))
            parts.setdefault(name, []).append(table.add_column(0, column, pa.array([value] * len(table), kind)))
    return write_tables(path, {name: pa.concat_tables(tables) for name, tables in parts.items()}, by=[column])


def write_hostile(path):
    rules = [([name], [HOSTILE[index - 1]]) for index, name in enumerate(HOSTILE)]
    tables = mined_tables(rules, [RISING] * len(rules), periods=HOSTILE[-4:])
    return write_tables(path, tables, summary={"notes": HOSTILE[:1]})


def random_rules(count, items, periods, seed):
    """Distinct pair rules over items of Zipf-like popularity, with random counts."""
    random = np.random.default_rng(seed)
    popularity = 1 / np.arange(10, items + 10) ** 0.7
    pairs = np.unique(random.choice(items, (2 * count, 2), p=popularity / popularity.sum()), axis=0)
    pairs = random.permutation(pairs[pairs[:, 0] != pairs[:, 1]])[:count]
    assert len(pairs) == count
    return [([f"i{body}"], [f"i{head}"]) for body, head in pairs], random.integers(10, 90, (count, periods))


def write_evaluation(path, measure="recall"):
    """Two estimators scored on two periods at two ranks."""
    scores = {("direct", 10): [0.2, 0.4], ("direct", 50): [0.6, 0.8], ("mle", 10): [0.1, 0.1], ("mle", 50): [0.5, 0.3]}
    metrics = [
        {"period": period, "estimator": name, "ranking": name, "rank": rank, measure: value}
        | ({"hits": round(value * 20), "true_rules": 20} if measure == "recall" else {})
        for (name, rank), values in scores.items()
        for period, value in zip(["spring", "autumn"], values, strict=True)
    ]
    means = [
        {"estimator": name, "rank": rank, "measure": measure, "periods": 2, "mean": np.mean(values), "deviation": 0.05}
        for (name, rank), values in scores.items()
    ]
    tables = {
        "periods": [{"period": period, "records": 9, "complete": True} for period in ["winter", "spring", "autumn"]],
        "tuning": [{"period": "winter", "estimator": "direct", "ranking": "direct", "parameter": 2.5}],
        "metrics": metrics,
        "curves": metrics,
        "means": means,
        "comparison": [{"estimator": "direct", "baseline": "mle", "rank": 50, "mean_difference": 0.3, "p_value": 0.19}],
    }
    return write_tables(path, tables, command="evaluate", rankings=["direct", "mle"])


def _measures(count):
    totals = {"antecedent_count": ANTECEDENT_COUNT, "records": RECORDS}
    return {"count": count, **totals, "support": count / RECORDS, "confidence": count / ANTECEDENT_COUNT}


def _table(name, keys, **values):
    """The table's own columns in their order, then any others. A single value fills its column."""
    given = dict(zip(keys.column_names, keys.columns, strict=True)) | values

    def column(field):
        value, kind = given.get(field), TABLES[name].get(field)
        if isinstance(value, pa.ChunkedArray):
            return value
        return pa.array(value, kind) if isinstance(value, np.ndarray) else pa.repeat(pa.scalar(value, kind), len(keys))

    return pa.table({field: column(field) for field in {**TABLES[name], **given}})
