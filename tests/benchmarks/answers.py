"""Comparing answers. A fast wrong answer is no result, so every difference raises."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tests.benchmarks.held import Digest
from tests.oracles.brute_force import Rule, in_total_order, without_redundant

COUNTED = ["antecedent", "consequent", "count", "antecedent_count"]
RANKED = ["rank", *COUNTED, "score", "consequent_count"]
IN_PERIODS = ["period", *RANKED, "records"]
RULES_RECOUNTED = 15  # of up to 4 items, which each get a bit of a 64-bit number


class MismatchError(AssertionError):
    """Two answers to one question differ."""


def rules_in(folder: Path) -> pa.Table:
    return pq.read_table(folder / "rules")


def same_rules(ours: pa.Table, theirs: pa.Table, columns: Sequence[str] = tuple(IN_PERIODS)) -> str:
    """Exact, scores included: both sides divide the same two numbers."""
    database = duckdb.connect()
    database.register("ours", ours.select(columns))
    database.register("theirs", theirs.select(columns))
    only_ours = database.sql("FROM ours EXCEPT ALL FROM theirs ORDER BY ALL LIMIT 3").fetchall()
    only_theirs = database.sql("FROM theirs EXCEPT ALL FROM ours ORDER BY ALL LIMIT 3").fetchall()
    if only_ours or only_theirs:
        raise MismatchError(
            f"{ours.num_rows:,} rules against {theirs.num_rows:,}, as {', '.join(columns)}. "
            f"Only ours: {only_ours}. Only theirs: {only_theirs}."
        )
    return f"the same {ours.num_rows:,} rules"


def same_top(ours: pa.Table, candidates: Iterable[dict], top: int, penalty: float) -> str:
    """A threshold miner gives unranked rules. They are scored, pruned and cut here, off its clock."""
    scored = [
        Rule(
            tuple(sorted(rule["antecedent"])),
            tuple(rule["consequent"]),
            rule["count"] / (rule["antecedent_count"] + penalty),
            rule["count"],
            rule["antecedent_count"],
            consequent_count=0,
        )
        for rule in candidates
    ]
    best = in_total_order(without_redundant(scored))[:top]
    theirs = [{"rank": rank, **rule._asdict()} for rank, rule in enumerate(best, start=1)]
    columns = ["rank", *COUNTED, "score"]
    return same_rules(ours, pa.Table.from_pylist(theirs, ours.select(columns).schema), columns)


def same_itemsets(ours: Digest, theirs: Digest) -> str:
    if ours != theirs:
        raise MismatchError(f"The itemsets or their counts differ: {ours} against {theirs}.")
    return f"the same {ours.itemsets:,} itemsets"


def same_counts(ours: pa.Table, baskets: Path) -> str:
    """Where no peer can find the rules: some of them, from the first to the last, are counted again by DuckDB."""
    rules = ours.take(np.linspace(0, len(ours) - 1, RULES_RECOUNTED).astype(int)).select(COUNTED).to_pylist()
    items = sorted({item for rule in rules for item in rule["antecedent"] + rule["consequent"]})
    bits = {item: 1 << place for place, item in enumerate(items)}
    database = duckdb.connect()
    database.register("wanted", pa.table({"item": list(bits), "bit": list(bits.values())}))
    holdings = database.sql(f"""
        SELECT held, count(*) FROM (
            SELECT bit_or(bit) AS held
            FROM (SELECT id, unnest(items) AS item FROM '{baskets}/*.parquet') JOIN wanted USING (item) GROUP BY id
        ) GROUP BY held
    """).fetchall()
    for rule in rules:
        masks = [sum(map(bits.get, side)) for side in (rule["antecedent"] + rule["consequent"], rule["antecedent"])]
        counts = [sum(records for held, records in holdings if held & mask == mask) for mask in masks]
        if counts != [rule["count"], rule["antecedent_count"]]:
            raise MismatchError(f"DuckDB counts {counts} for {rule}.")
    return f"the same counts for {len(rules)} of {len(ours):,} rules"


def same_recommendations(ours: pa.Table, predictions: pa.Table, top: int) -> str:
    """FPGrowth lists every item that a rule suggests, unranked. Ours must be `top` of those, or all of them."""
    database = duckdb.connect()
    database.register("ours", ours)
    database.register("predictions", predictions)
    wrong = database.sql(f"""
        SELECT id, coalesce(chosen, []) AS items, prediction
        FROM predictions FULL JOIN (SELECT id, list(item) AS chosen FROM ours GROUP BY id) USING (id)
        WHERE prediction IS NULL OR NOT list_has_all(prediction, items)
           OR len(list_distinct(items)) != least({top}, len(prediction))
        LIMIT 3
    """).fetchall()
    if wrong:
        raise MismatchError(f"Recommendations differ, as id, ours, theirs: {wrong}")
    return f"{ours.num_rows:,} items, all among the peer's"
